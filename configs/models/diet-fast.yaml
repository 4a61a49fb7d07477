description: A smaller DIET on a short schedule, which trains in seconds.
family: diet
params:
  normalize: true
  tokenizer: turkish
  epochs: 16
  batch_size: 48
  batch_strategy: sequence
  learning_rate: 0.005
  decay_learning_rate: true
  transformer_size: 128
  feed_forward_size: 128
  number_of_transformer_layers: 1
  embedding_dimension: 128
  connection_density: 0.3
  regularization_constant: 0
  number_of_negative_examples: null
  label_smoothing: 0.3
  share_sparse_layer: true
  sparse_drop_rate: 0.7
  precision: fp32
