description: English ALBERT, fine-tuned. For the English controls.
family: finetune
params:
  checkpoint: albert/albert-base-v2
