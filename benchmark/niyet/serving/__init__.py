"""Trains a model, saves it as a self-contained folder, and predicts with it."""
