# A first run, on fictional posts. Its scores are a smoke test and measure nothing.
# The configuration page of the manual describes every key.
profile: sample
seed: 0

sources:
  - name: sample
    path: data/corpora/sample

# What `outlinevec data fetch` gets (configs/datasets.yaml), and what the models are scored on.
datasets: [sample]
benchmarks: [sample-paraphrase, sample-similarity, sample-techniques]

annotate:
  windows: [-1]

prepare:
  dev_share: 0.12
  test_share: 0.12
  dev_sentences: 1000
  near_copy_similarity: 0.85
  max_repeats: 2
  min_words: 3
  max_words: 30
  vocabulary_size: 20000
  min_count: 2
  oov_positions: 4
  word_size: 64
  cbow_epochs: 30

# Each family's defaults. Its study's best values replace those that configs/search/ names.
models:
  ours:
    hidden_size: 64
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 32
    dropout: 0.2
  ours-dep:
    hidden_size: 64
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 32
    dropout: 0.2
  cse1:
    hidden_size: 64
    optimizer: adam
    learning_rate: 0.003
    batch_size: 32
    dropout: 0.2
  cse2:
    hidden_size: 64
    optimizer: adam
    learning_rate: 0.003
    batch_size: 32
    dropout: 0.2
  skip-thought:
    hidden_size: 64
    optimizer: adam
    learning_rate: 0.003
    batch_size: 32
    dropout: 0.2
  static:
    base: sentence-transformers/all-MiniLM-L6-v2
    kinds: null  # the weights follow from the corpus
    boosts: {}  # factors on those weights, by kind
    learning_rate: 40
    batch_size: 512
    scale: 10
    distractors: 0.5
  transformer:
    base: sentence-transformers/all-MiniLM-L6-v2
    kinds: {link: 1, table: 1, title: 0.02, heading: 0.002}
    learning_rate: 0.0003
    batch_size: 16
    scale: 20
    distractors: 0.5
    top_layers: 4
    blend: 0.9

# With `trials: 0` the defaults are used as they are.
tune:
  ours: {trials: 3, steps: 20}
  cse2: {trials: 3, steps: 20}
  skip-thought: {trials: 3, steps: 20}
  static: {trials: 3, steps: 20, checks: 2}
  transformer: {trials: 0, steps: 1}

# The families to train. The weights with the lowest development loss are kept.
train:
  ours: {study: ours, steps: 80, checks: 5}
  ours-dep: {study: ours, steps: 80, checks: 5}
  cse1: {study: cse2, steps: 80, checks: 5}
  cse2: {study: cse2, steps: 80, checks: 5}
  skip-thought: {study: skip-thought, steps: 80, checks: 5}
  static: {study: static, steps: 40, checks: 5, dev_targets: 256}
  transformer: {study: transformer, steps: 8, checks: 2, dev_targets: 32}

# `static` and `transformer` in one vector. Write `join: {}` to do without.
join:
  hybrid: {static_share: 0.5}

evaluate:
  # Scored unadapted, besides the models that the families start from.
  base_models: []
  loss_targets: 1000

# `[ours]` also scores coreference with that family, which takes some minutes more.
coreference: []

# What `outlinevec prune`, and the end of each retraining, keep. `retention: null` keeps everything.
retention:
  rollbacks: 2  # earlier champions, of each family and of the best of all
  newest: 1  # versions of each family, promoted or not
  days: 30  # of Prefect's runs
