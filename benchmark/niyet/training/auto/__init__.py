"""`niyet auto`: from a dataset to a saved model, within a time budget."""
