"""Scores the methods on labelled text."""
