"""Finds entities in a text, and gives them their values and roles."""
