"""The experiments on streams."""
