"""The experiments, tables, figures and verdicts of the stream study."""
