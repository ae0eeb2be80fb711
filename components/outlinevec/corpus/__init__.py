"""The stored corpus and its training data: shards, splits, passages and pairs."""
