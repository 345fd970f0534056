"""Occurrence and number of cases, by region and by month or week."""
