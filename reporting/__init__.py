"""Figures, reports and the calculator, from modelling results. Computes no statistic."""
