# Any key of models.transformer in params.yaml: a range {low, high, log}, or a list of choices.
learning_rate: {low: 0.0001, high: 0.0004, log: true}
