"""A results folder: its schema, its store, and its predictions as arrays."""
