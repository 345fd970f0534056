"""The classifiers that a study compares."""
