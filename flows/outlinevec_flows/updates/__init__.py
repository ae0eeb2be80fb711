"""What is new in the sources, whether it is fit to learn from, and what learns it."""
