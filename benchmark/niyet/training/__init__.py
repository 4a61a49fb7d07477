"""Fits the model that is to be shipped, with its calibrator and threshold."""
