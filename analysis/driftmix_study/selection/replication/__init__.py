"""The experiments, tables, figures and verdicts of the selection study."""
