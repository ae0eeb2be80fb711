"""Takes in what is new in the sources, and decides whether it is fit to learn from."""
