"""HeadlongDA against its peers: the tables, experiments and figures."""
