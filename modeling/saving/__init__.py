"""The `model/` folder."""
