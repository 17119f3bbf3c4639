"""Classifiers for drifting streams, their data and their evaluation."""
