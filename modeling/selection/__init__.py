"""Choosing predictors on training rows."""
