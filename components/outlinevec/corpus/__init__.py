"""From annotated documents to training examples: shards, checks, splits and vocabulary."""
