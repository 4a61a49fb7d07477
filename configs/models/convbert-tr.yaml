description: Turkish ConvBERT (cased), fine-tuned. Never run on its real weights.
family: finetune
params:
  checkpoint: dbmdz/convbert-base-turkish-cased
  casing: keep
