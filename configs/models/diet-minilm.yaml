description: DIET with frozen features from multilingual MiniLM.
family: diet
params:
  normalize: true
  tokenizer: turkish
  checkpoint: sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2
  pooling: mean
