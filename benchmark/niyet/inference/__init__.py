"""What a saved model needs to predict, shared with training. Nothing here imports torch."""
