"""A run's page and its models' cards. A part that has no data is a `str` that says why."""
