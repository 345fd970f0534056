"""One module for each command, holding its Python function."""
