"""Logs a run's parameters, losses and scores to TensorBoard, MLflow or Weights & Biases."""
