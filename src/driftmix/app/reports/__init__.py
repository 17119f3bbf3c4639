"""Reports on a user's own file."""
