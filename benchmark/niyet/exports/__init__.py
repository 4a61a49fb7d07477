"""Makes a small copy of a saved model that predicts without torch, and checks it."""
