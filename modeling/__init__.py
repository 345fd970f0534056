"""A table in, a model and its evidence out. Knows nothing of MIMIC, eICU or SQL."""
