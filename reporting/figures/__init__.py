"""Drawing only: each function fills an empty figure from finished numbers."""
