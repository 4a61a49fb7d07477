description: Niyet's own model in seconds, with entities. Frozen multilingual MiniLM, blended with n-grams.
family: instant
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
