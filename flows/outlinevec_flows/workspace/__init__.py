"""Makes a workspace, upgrades it, fills it with data sets, and describes it."""
