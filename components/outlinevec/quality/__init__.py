"""Checks the corpus against expectations, and new documents against the corpus."""
