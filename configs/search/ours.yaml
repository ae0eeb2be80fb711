# Any key of models.ours in params.yaml: a range {low, high, log}, or a list of choices.
learning_rate: {low: 0.01, high: 0.15, log: true}
freeze_words: [false, true]
