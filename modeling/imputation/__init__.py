"""Filling in missing values from training rows alone, and never from the outcome."""
