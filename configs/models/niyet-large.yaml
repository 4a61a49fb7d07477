description: The recipe of niyet-small on multilingual mpnet, which takes four times the arithmetic.
family: blend
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
  learning_rate: 7.0e-5
