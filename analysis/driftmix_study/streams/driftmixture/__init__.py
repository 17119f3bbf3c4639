"""DriftMixture against its peers: the streams, the experiments and their results."""
