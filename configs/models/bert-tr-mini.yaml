description: Turkish BERT with 4 layers (uncased), fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: ytu-ce-cosmos/turkish-mini-bert-uncased
  casing: lower
