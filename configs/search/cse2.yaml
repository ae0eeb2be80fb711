# Any key of models.cse2 in params.yaml: a range {low, high, log}, or a list of choices.
learning_rate: {low: 0.0005, high: 0.01, log: true}
freeze_words: [false, true]
