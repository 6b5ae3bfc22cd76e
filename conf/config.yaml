defaults:
  - _self_
  - hydra/ensemble_lab
  - study: score
  - dataset: settlement
  - estimator: random_forest
  - weighting: uniform
  - sampler: bootstrap
  - tune: none
  - split: holdout
  - metric: null
  - report: full
  - experiment: null
  - local: null

seed: 0  # Drives the synthetic draw, the split and the estimator, through separate streams.
store: outputs/store  # Finished cells are kept here and reused; null keeps none.
memory_gb: null  # What the fits may hold at once; null takes the machine's or the task's limit.
dry_run: false  # Show the plan and stop.
detach: false  # Under submitit: submit and return.
question: null  # The report's title.
grid: null  # Values to sweep, as in experiments/.
