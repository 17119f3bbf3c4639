"""What every stage shares: paths, parameters, data, cached runs and publishing."""
