description: English RoBERTa base, fine-tuned. For the English controls.
family: finetune
params:
  checkpoint: FacebookAI/roberta-base
