"""The model interface, the registry of families, and a model's YAML."""
