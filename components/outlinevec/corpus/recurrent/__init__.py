"""The token arrays and word vectors that only the recurrent families read."""
