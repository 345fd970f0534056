"""Plumbing that every part shares: errors, progress, outputs and resource limits."""
