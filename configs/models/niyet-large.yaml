description: The recipe of niyet-small on multilingual mpnet, which takes four times the arithmetic.
family: blend
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
