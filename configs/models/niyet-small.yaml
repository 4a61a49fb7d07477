description: Niyet's own model for a laptop. Multilingual MiniLM, blended with an n-gram SVM.
family: blend
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  learning_rate: 1.5e-4
