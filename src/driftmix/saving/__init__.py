"""Saving and loading fitted models, in a format that outlives the kernels."""
