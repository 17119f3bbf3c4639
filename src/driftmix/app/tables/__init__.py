"""Reading users' own files: formats, layout, numbers, columns and the target."""
