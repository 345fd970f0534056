"""Developing a prediction model, gathering its evidence, and saving it."""
