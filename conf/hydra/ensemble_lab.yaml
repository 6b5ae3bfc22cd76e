# @package _global_
# Apart from config.yaml, whose own overrides would beat those of an experiment or a local file.
defaults:
  - override /hydra/launcher: joblib
  - override /hydra/help: ensemble_lab

hydra:
  job:
    name: ensemble-lab
  run:
    dir: outputs/${now:%Y-%m-%d_%H-%M-%S}
  sweep:
    dir: ${hydra.run.dir}
