"""This compendium's experiments, claims and published values, and the support of its stages."""
