description: Every model but the English ones, on every open Turkish dataset. For a GPU.
models:
  - tfidf-svm
  - knn
  - minilm-frozen
  - minilm
  - niyet-instant
  - niyet-small
  - instant-mpnet
  - niyet-large
  - {model: instant-gemma, optional: true}
  - niyet-base
  - bert
  - distilbert
  - albert
  - tabibert
  - modernbert-tr
  - convbert-tr
  - bert-tr-tiny
  - bert-tr-mini
  - bert-tr-medium
  - mbert
  - distilmbert
  - xlm-r
  - diet
  - diet-fast
  - diet-lm
  - diet-minilm
  - {model: rasa-diet, optional: true}
datasets: [massive-tr, xsid-tr, bnkd-synth, invd-synth, scld-synth]
