"""Improving a bot from its logs: choosing rows to label, and writing the labels back."""
