"""Definitions, as SQL and CSV files: what a cohort, a feature and a score are."""
