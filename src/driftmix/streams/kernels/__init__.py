"""Compiled functions on arrays. Classes are codes from 0; nothing here validates input."""
