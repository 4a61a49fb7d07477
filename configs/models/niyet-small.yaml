description: Niyet's best model for a laptop, with entities. Fine-tuned multilingual MiniLM, blended with n-grams.
family: blend
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  learning_rate: 3.0e-4
