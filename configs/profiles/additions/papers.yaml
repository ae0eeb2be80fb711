# What `--with-papers` adds to a params.yaml that lacks the recurrent families.
prepare:
  cbow_epochs: 10
tune:
  ours: {trials: 4, steps: 100}
  cse2: {trials: 4, steps: 100}
  skip-thought: {trials: 4, steps: 100}
train:
  ours: {study: ours, steps: 1000}
  ours-dep: {study: ours, steps: 1000}
  cse1: {study: cse2, steps: 1000}
  cse2: {study: cse2, steps: 1000}
  skip-thought: {study: skip-thought, steps: 1000}
