"""What the neural families share: checkpoints, tokenizers, sequence packing and the trainer."""
