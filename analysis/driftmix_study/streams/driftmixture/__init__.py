"""DriftMixture against its peers: the streams, experiments, tables and figures."""
