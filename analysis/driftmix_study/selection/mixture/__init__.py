"""The study of ContaminatedMixture."""
