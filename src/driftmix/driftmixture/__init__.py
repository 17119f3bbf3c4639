"""DriftMixture: its estimator, and one kernel file for each of its parts."""
