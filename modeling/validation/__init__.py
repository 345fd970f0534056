"""The evidence on a developed model: validation, recalibration and sensitivity analyses."""
