description: The recipe of niyet-instant on multilingual mpnet, frozen.
family: instant
params:
  checkpoint: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
