"""Compiled functions on arrays. Data are stored by column, so inner loops run along rows."""
