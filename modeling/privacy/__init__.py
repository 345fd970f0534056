"""What is too few patients to describe, and the counting and rounding that follow from it."""
