description: TabiBERT, a Turkish ModernBERT, fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: boun-tabilab/TabiBERT
