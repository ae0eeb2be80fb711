# The pipeline's one statement. `outlinevec run` and the Prefect deployment run these same stages.
#
# Outputs persist, so a stage that fails leaves the earlier result whole; each stage replaces its
# outputs by renaming. data/fingerprints/ stands for the installed code that a stage uses.
vars:
  # The two folders find the command where its environment is not activated.
  - stage: env PATH="$PATH:state/bin:.venv/bin" outlinevec stage

stages:
  ingest:
    cmd: ${stage} ingest
    always_changed: true
    # It also resets data/parents/, which is no output because `retrain` puts champions there.
    outs:
      - data/raw: {persist: true}
      - data/manifest.jsonl: {persist: true}
      - data/fingerprints: {persist: true}

  annotate:
    cmd: ${stage} annotate
    deps: [data/manifest.jsonl, data/fingerprints/annotate]
    params: [annotate]
    outs:
      - data/corpus: {persist: true}

  validate:
    cmd: ${stage} validate
    deps: [data/corpus, configs/expectations, data/fingerprints/validate]
    outs:
      - reports/validation.json: {persist: true}

  prepare:
    cmd: ${stage} prepare
    deps:
      - data/corpus
      - reports/validation.json
      - data/benchmarks
      - configs/sources.yaml
      - data/fingerprints/prepare
    params: [seed, sources, benchmarks, prepare]
    outs:
      - data/prepared: {persist: true}
      - data/pairs: {persist: true}

  tune:
    foreach: ${tune}
    do:
      cmd: ${stage} tune ${key}
      deps:
        - data/prepared
        - data/pairs
        - configs/search/${key}.yaml
        - data/fingerprints/${key}
      params:
        - seed
        - models.${key}
        - tune.${key}
      outs:
        - reports/tuning/${key}.json: {persist: true}

  train:
    foreach: ${train}
    do:
      cmd: ${stage} train ${key}
      deps:
        - data/prepared
        - data/pairs
        - data/parents/${key}
        - reports/tuning/${item.study}.json
        - data/fingerprints/${key}
      params:
        - seed
        - models.${key}
        - train.${key}
      outs:
        - models/${key}: {persist: true}
        - reports/curves/${key}.csv: {persist: true}

  join:
    foreach: ${join}
    do:
      cmd: ${stage} join ${key}
      deps:
        - models/static
        - models/transformer
        - data/pairs
        - data/fingerprints/${key}
      params:
        - join.${key}
      outs:
        - models/${key}: {persist: true}

  baselines:
    cmd: ${stage} baselines
    deps: [data/prepared, data/pairs, data/benchmarks, data/fingerprints/evaluate]
    params: [benchmarks, evaluate]
    outs:
      - reports/evaluation/baselines.json: {persist: true}

  evaluate:
    foreach: ${train}
    do: &evaluation
      cmd: ${stage} evaluate ${key}
      deps:
        - models/${key}
        - data/prepared
        - data/pairs
        - data/benchmarks
        - data/fingerprints/evaluate
      params: [benchmarks, evaluate]
      outs:
        - reports/evaluation/${key}.json: {persist: true}
      metrics:
        - reports/metrics/${key}.json: {persist: true}

  evaluate_joined:
    foreach: ${join}
    do: *evaluation

  coreference:
    foreach: ${coreference}
    do:
      cmd: ${stage} coreference ${item}
      deps:
        - models/${item}
        - data/benchmarks
        - configs/coreference.yaml
        - data/fingerprints/coreference
      outs:
        - reports/coreference/${item}.md: {persist: true}

  promote:
    cmd: ${stage} promote
    always_changed: true
    deps: [models, reports/curves, reports/evaluation, configs/gate.yaml]
    outs:
      - reports/results.md: {persist: true, cache: false}

plots:
  - reports/curves:
      x: step
      y: [train_loss, dev_loss]
      y_label: nats per token
