description: ModernBERT-TR base, fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: ytu-ce-cosmos/modernbert-tr-base
