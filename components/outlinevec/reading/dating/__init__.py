"""The date that a document states. A wrong date is worse than none, so a doubtful one is none."""
