"""What every stage shares: paths, parameters, data, stored results and publishing."""
