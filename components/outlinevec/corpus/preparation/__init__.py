"""Makes the training and development data from the annotated corpus."""
