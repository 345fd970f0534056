"""Made-up databases and tables, with their known truth."""
