description: English BERT (uncased), fine-tuned. For the English controls.
family: finetune
params:
  checkpoint: google-bert/bert-base-uncased
