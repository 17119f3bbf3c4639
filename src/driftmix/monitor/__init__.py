"""Reports of change in p(x), without labels."""
