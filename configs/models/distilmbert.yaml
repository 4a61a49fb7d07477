description: Multilingual DistilBERT, fine-tuned.
family: finetune
params:
  checkpoint: distilbert/distilbert-base-multilingual-cased
  learning_rate: 1e-4
