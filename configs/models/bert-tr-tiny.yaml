description: Turkish BERT with 2 layers (uncased), fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: ytu-ce-cosmos/turkish-tiny-bert-uncased
  casing: lower
