"""Runs the definitions on DuckDB or Postgres and writes feature tables."""
