description: English DistilBERT (uncased), fine-tuned. For the English controls.
family: finetune
params:
  checkpoint: distilbert/distilbert-base-uncased
  learning_rate: 1e-4
