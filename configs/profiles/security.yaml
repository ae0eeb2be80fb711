# Three security corpora and public benchmarks, sized for two CPU cores.
# The configuration page of the manual describes every key.
profile: security
seed: 0

sources:
  - name: attack
    path: data/corpora/security-attack
    url: https://attack.mitre.org
  - name: blogs
    path: data/corpora/security-blogs
  - name: reference
    path: data/corpora/security-reference

# What `outlinevec data fetch` gets (configs/datasets.yaml), and what the models are scored on.
datasets: [security-attack, security-blogs, security-reference, attack, tram, annoctr, mrpc, sick, stsbenchmark,
           wikicoref, gap]
benchmarks: [mrpc, sick, stsb, tram, annoctr]

annotate:
  windows: [-1]

prepare:
  dev_share: 0.05
  test_share: 0.05
  dev_sentences: 1000
  near_copy_similarity: 0.85
  max_repeats: 2
  min_words: 3
  max_words: 30
  vocabulary_size: 20000
  min_count: 2
  oov_positions: 4
  word_size: 128
  cbow_epochs: 6

# Each family's defaults. Its study's best values replace those that configs/search/ names.
models:
  ours:
    hidden_size: 128
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
    dropout: 0.0
  ours-dep:
    hidden_size: 128
    optimizer: adagrad
    learning_rate: 0.03
    batch_size: 64
    dropout: 0.0
  cse1:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.0
  cse2:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.0
  skip-thought:
    hidden_size: 128
    optimizer: adam
    learning_rate: 0.002
    batch_size: 64
    dropout: 0.0
  static:
    base: sentence-transformers/all-MiniLM-L6-v2
    kinds: null  # the weights follow from the corpus
    boosts: {}  # factors on those weights, by kind
    learning_rate: 60
    batch_size: 1024
    scale: 10
    distractors: 0.5
  transformer:
    base: sentence-transformers/all-MiniLM-L6-v2
    kinds: {link: 1, table: 1, title: 0.02, heading: 0.002}
    learning_rate: 0.0003
    batch_size: 64
    scale: 20
    distractors: 0.5
    top_layers: 4
    blend: 0.9

# With `trials: 0` the defaults are used as they are.
tune:
  ours: {trials: 6, steps: 100}
  cse2: {trials: 6, steps: 100}
  skip-thought: {trials: 6, steps: 100}
  static: {trials: 6, steps: 40, checks: 2, dev_targets: 1024, seconds: 120}
  transformer: {trials: 2, steps: 8, checks: 1, dev_targets: 128}

# The families to train. The weights with the lowest development loss are kept.
train:
  ours: {study: ours, steps: 2000}
  ours-dep: {study: ours, steps: 2000}
  cse1: {study: cse2, steps: 2000}
  cse2: {study: cse2, steps: 2000}
  skip-thought: {study: skip-thought, steps: 2000}
  static: {study: static, steps: 400, checks: 2, dev_targets: 2048}
  transformer: {study: transformer, steps: 150, checks: 3, dev_targets: 256}

# `static` and `transformer` in one vector. Write `join: {}` to do without.
join:
  hybrid: {static_share: 0.6}  # more gains little on TRAM, and nears the gate's tolerance on SICK

evaluate:
  # Scored unadapted, besides the models that the families start from.
  base_models: [sentence-transformers/all-mpnet-base-v2]
  loss_targets: 3000

# `[ours]` also scores coreference with that family, which takes some minutes more.
coreference: []

search:
  # `champion` would take about half an hour of CPU to index this corpus.
  model: static

# What `outlinevec prune`, and the end of each retraining, keep. `retention: null` keeps everything.
retention:
  rollbacks: 2  # earlier champions, of each family and of the best of all
  newest: 1  # versions of each family, promoted or not
  days: 30  # of Prefect's runs
