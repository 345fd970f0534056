"""Comparing algorithms by nested cross-validation."""
