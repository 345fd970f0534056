"""Filling in missing values: for prediction from training rows alone, and never the outcome."""
