"""Users' own methods and files, in the papers' comparisons."""
