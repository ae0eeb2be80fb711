"""Scores coreference."""
