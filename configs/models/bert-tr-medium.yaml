description: Turkish BERT with 8 layers (uncased), fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: ytu-ce-cosmos/turkish-medium-bert-uncased
  casing: lower
