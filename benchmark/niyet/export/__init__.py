"""Makes a small copy of a saved model that predicts without torch, checks it, and loads it."""
