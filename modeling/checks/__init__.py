"""Columns and values that would mislead a model."""
