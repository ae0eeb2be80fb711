# The CSE paper's settings, for a GPU. `outlinevec reproduce --steps N` takes fewer steps.
profile: paper-cse
seed: 0

# DailyDialog's own splits. A held-out dialogue that copies a training one is dropped.
sources:
  - {name: dailydialog-train, path: data/benchmarks/dailydialog/train, split: train}
  - {name: dailydialog-dev, path: data/benchmarks/dailydialog/validation, split: dev}
  - {name: dailydialog-test, path: data/benchmarks/dailydialog/test, split: test}

datasets: [dailydialog, sick, stsbenchmark]
benchmarks: [sick, stsb]

annotate:
  windows: [-1]

prepare:
  max_repeats: 1000
  min_words: 1
  max_words: 50
  vocabulary_size: 20000
  min_count: 1
  word_size: 512
  cbow_epochs: 10

models:
  cse1:
    hidden_size: 512
    optimizer: adam
    learning_rate: 0.0005
    batch_size: 64
  cse2:
    hidden_size: 512
    optimizer: adam
    learning_rate: 0.0005
    batch_size: 64
  skip-thought:
    hidden_size: 512
    optimizer: adam
    learning_rate: 0.0005
    batch_size: 64

tune:
  cse2: {trials: 0, steps: 1000}

train:
  cse1: {study: cse2, steps: 1000000, checks: 20}
  cse2: {study: cse2, steps: 1000000, checks: 20}
  skip-thought: {study: cse2, steps: 1000000, checks: 20}

join: {}

evaluate:
  loss_targets: 10000

# `[ours]` also scores coreference with that family, which takes some minutes more.
coreference: []

# What `outlinevec prune`, and the end of each retraining, keep. `retention: null` keeps everything.
retention:
  rollbacks: 2  # earlier champions, of each family and of the best of all
  newest: 1  # versions of each family, promoted or not
  days: 30  # of Prefect's runs
