# Your own documents, scored without labels.
# The configuration page of the manual describes every key.
profile: own
seed: 0

sources: []

# What `outlinevec data fetch` gets (configs/datasets.yaml), and what the models are scored on.
datasets: []
benchmarks: []

annotate:
  windows: [-1]

prepare:
  dev_share: 0.1
  test_share: 0.03
  dev_sentences: 1500
  near_copy_similarity: 0.85
  max_repeats: 2
  min_words: 3
  max_words: 30
  vocabulary_size: 20000
  min_count: 2
  oov_positions: 4
  word_size: 128
  cbow_epochs: 1

# Each family's defaults. Its study's best values replace those that configs/search/ names.
models:
  ours:
    hidden_size: 128
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
    dropout: 0.1
  ours-dep:
    hidden_size: 128
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
    dropout: 0.1
  cse1:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.1
  cse2:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.1
  skip-thought:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.1
  static:
    base: ibm-granite/granite-embedding-30m-english
    kinds: null  # the weights follow from the corpus
    boosts: {}  # factors on those weights, by kind
    learning_rate: 40
    batch_size: 512
    scale: 10
    distractors: 0.5
  transformer:
    base: ibm-granite/granite-embedding-30m-english
    kinds: null
    learning_rate: 0.0003
    batch_size: 64
    scale: 20
    distractors: 0.5
    top_layers: 4
    blend: 0.9

# With `trials: 0` the defaults are used as they are.
tune:
  static: {trials: 6, steps: 40, checks: 2, dev_targets: 1024, seconds: 120}

# The families to train. The weights with the lowest development loss are kept.
train:
  static: {study: static, steps: 60, checks: 2, dev_targets: 1024}

# `static` in one vector with the frozen base, or with `transformer` if that is trained.
join:
  hybrid: {static_share: null}  # chosen on the development queries

evaluate:
  # Scored unadapted, besides the models that the families start from.
  base_models: []
  loss_targets: 3000

# `[ours]` also scores coreference with that family, which takes some minutes more.
coreference: []

# What `outlinevec prune`, and the end of each retraining, keep. `retention: null` keeps everything.
retention:
  rollbacks: 2  # earlier champions, of each family and of the best of all
  newest: 1  # versions of each family, promoted or not
  days: 30  # of Prefect's runs
