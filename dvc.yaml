# The pipeline's graph. `dvc repro`, `outlinevec run` and the deployments run these same stages.
# `outlinevec upgrade` writes this file from the installed stages, and keeps your edits.
#
# Outputs persist, so a stage that fails leaves the earlier result whole; each stage replaces its
# outputs by renaming. data/fingerprints/ stands for the installed code that a stage uses.
# state/bin and .venv/bin find the command where its environment is not activated.
vars:
- stage: env PATH="$PATH:state/bin:.venv/bin:$DVC_ROOT/state/bin" outlinevec stage
stages:
  ingest:
    cmd: ${stage} ingest
    always_changed: true
    outs:
    - data/raw:
        persist: true
    - data/manifest.jsonl:
        persist: true
    - data/judgments:
        persist: true
    - data/fingerprints:
        persist: true
  annotate:
    cmd: ${stage} annotate
    deps:
    - data/manifest.jsonl
    - data/fingerprints/annotate
    params:
    - annotate
    outs:
    - data/corpus:
        persist: true
  validate:
    cmd: ${stage} validate
    deps:
    - data/corpus
    - configs/expectations
    - data/fingerprints/validate
    outs:
    - reports/validation.json:
        persist: true
  prepare:
    cmd: ${stage} prepare
    deps:
    - data/corpus
    - reports/validation.json
    - data/benchmarks
    - data/fingerprints/prepare
    params:
    - seed
    - benchmarks
    - prepare
    outs:
    - data/prepared:
        persist: true
    - data/pairs:
        persist: true
  tune:
    foreach: ${tune}
    do:
      cmd: ${stage} tune ${key}
      deps:
      - data/prepared
      - data/pairs
      - configs/search
      - data/fingerprints/${key}
      params:
      - seed
      - models.${key}
      - tune.${key}
      outs:
      - reports/tuning/${key}.json:
          persist: true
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
      - models/${key}:
          persist: true
      - reports/curves/${key}.csv:
          persist: true
  join:
    foreach: ${join}
    do:
      cmd: ${stage} join ${key}
      deps:
      - models/static
      - models/transformer
      - data/prepared
      - data/pairs
      - data/fingerprints/${key}
      params:
      - join.${key}
      outs:
      - models/${key}:
          persist: true
  baselines:
    cmd: ${stage} baselines
    deps:
    - data/prepared
    - data/pairs
    - data/benchmarks
    - data/fingerprints/evaluate
    params:
    - benchmarks
    - evaluate
    outs:
    - reports/evaluation/baselines.json:
        persist: true
  evaluate:
    foreach: ${train}
    do:
      cmd: ${stage} evaluate ${key}
      deps:
      - models/${key}
      - data/prepared
      - data/pairs
      - data/benchmarks
      - data/fingerprints/evaluate
      params:
      - benchmarks
      - evaluate
      outs:
      - reports/evaluation/${key}.json:
          persist: true
      metrics:
      - reports/metrics/${key}.json:
          persist: true
          cache: false
  evaluate_joined:
    foreach: ${join}
    do:
      cmd: ${stage} evaluate ${key}
      deps:
      - models/${key}
      - data/prepared
      - data/pairs
      - data/benchmarks
      - data/fingerprints/evaluate
      params:
      - benchmarks
      - evaluate
      outs:
      - reports/evaluation/${key}.json:
          persist: true
      metrics:
      - reports/metrics/${key}.json:
          persist: true
          cache: false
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
      - reports/coreference/${item}.md:
          persist: true
  tagger:
    cmd: ${stage} tagger
    deps:
    - data/corpus
    - data/judgments/corrections.json
    - data/fingerprints/tagger
    outs:
    - data/tagger:
        persist: true
  promote:
    cmd: ${stage} promote
    always_changed: true
    deps:
    - models
    - reports/curves
    - reports/evaluation
    - data/tagger
    - configs/gate.yaml
    outs:
    - reports/results.md:
        persist: true
        cache: false
plots:
- reports/curves:
    x: step
    y:
    - train_loss
    - dev_loss
    y_label: nats per token
