"""Contaminated-normal discriminant analysis, and variable selection for it."""
