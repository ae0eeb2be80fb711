# The structure paper's settings, for a GPU. `outlinevec reproduce --steps N` takes fewer steps.
# The paper states no sizes, vocabulary or learning rate; those here are ours.
profile: paper-structure
seed: 0

# The paper took 807,647 articles at random. For a dump, name it here and set a `share`.
sources:
  - name: wikipedia
    path: data/corpora/wikipedia-linked-2017

datasets: [wikipedia, mrpc]
benchmarks: [mrpc]

annotate:
  windows: [-1]

prepare:
  dev_share: 0.05
  test_share: 0.1
  max_words: 30
  vocabulary_size: 20000
  oov_positions: 4
  word_size: 256
  cbow_epochs: 10

models:
  ours:
    hidden_size: 256
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
    max_governors: 8
  ours-dep:
    hidden_size: 256
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
  skip-thought:
    hidden_size: 256
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64

tune:
  ours: {trials: 0, steps: 1000}

train:
  ours: {study: ours, steps: 300000, checks: 20}
  ours-dep: {study: ours, steps: 300000, checks: 20}
  skip-thought: {study: ours, steps: 300000, checks: 20}

join: {}

evaluate:
  loss_targets: 640000

# `[ours]` also scores coreference with that family, which takes some minutes more.
coreference: []

# What `outlinevec prune`, and the end of each retraining, keep. `retention: null` keeps everything.
retention:
  rollbacks: 2  # earlier champions, of each family and of the best of all
  newest: 1  # versions of each family, promoted or not
  days: 30  # of Prefect's runs
