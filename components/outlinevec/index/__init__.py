"""Search over a corpus, by vectors and by words."""
