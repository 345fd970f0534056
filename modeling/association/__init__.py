"""Estimates of association, with intervals that are valid."""
