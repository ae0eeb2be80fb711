"""A module per task, each scoring any encoder and its own simple baselines."""
