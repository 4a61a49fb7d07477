description: The recipe of niyet-instant on EmbeddingGemma, under Gemma's terms. Never run on its real weights.
family: instant
params:
  checkpoint: google/embeddinggemma-300m
  prefix: "task: classification | query: "
