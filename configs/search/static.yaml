# Any key of models.static in params.yaml: a range {low, high, log}, or a list of choices.
# `boosts.KIND` is a factor on the weight of a kind of pair, and `steps_share` one on the steps.
learning_rate: {low: 25, high: 80, log: true}
steps_share: {low: 0.7, high: 2.0, log: true}
boosts.title: {low: 0.5, high: 2.0, log: true}
boosts.heading: {low: 0.5, high: 2.0, log: true}
boosts.list: {low: 0.5, high: 2.0, log: true}
boosts.key: {low: 0.5, high: 2.0, log: true}
boosts.anchor: {low: 0.5, high: 2.0, log: true}
boosts.footnote: {low: 0.5, high: 2.0, log: true}
boosts.link: {low: 0.5, high: 2.0, log: true}
boosts.table: {low: 0.5, high: 2.0, log: true}
