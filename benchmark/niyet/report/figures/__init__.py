"""Figures for a paper, drawn with matplotlib, each with its numbers."""

FORMATS = ("pdf", "svg", "png")
