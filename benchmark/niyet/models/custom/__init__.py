"""The user's own Python code: found, read once, and then hashed, run and saved from those bytes."""
