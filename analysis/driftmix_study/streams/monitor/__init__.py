"""The study of DriftMonitor: streams with known changes, other detectors, and the runs."""
