"""HeadlongDA: its estimator, and one file for each of its parts."""
