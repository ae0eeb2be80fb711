# Any key of models.static in params.yaml: a range {low, high, log}, or a list of choices.
# Higher rates fit the corpus's own pairs better, but cost general similarity.
learning_rate: {low: 50, high: 150, log: true}
