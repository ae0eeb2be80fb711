"""Runs the stages of dvc.yaml that are stale, for the flows and for other commands."""
