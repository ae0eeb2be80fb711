"""A package for each family, with its network, learner, settings and record."""
