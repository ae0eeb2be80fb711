"""Makes a workspace, upgrades it, fills it, describes it, and removes things from it."""
