description: The thesis's comparison for a CPU, with stand-ins for its Turkish checkpoints.
models:
  - mbert
  - distilmbert
  - diet
  - diet-minilm
  - {model: rasa-diet, optional: true}
datasets: [scld-synth]
