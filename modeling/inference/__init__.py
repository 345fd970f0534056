"""Odds and hazard ratios with intervals, for any analysis."""
