# @package _global_
defaults:
  - override /dataset: settlement

question: Can many small, early-stopped SVMs stand in for one full SVM as the rows grow?

estimator:
  class_weight: balanced

grid:
  dataset.n_rows: [2000, 4000, 8000, 16000]
  estimator: [bagged_svm, svm]

report:
  metric: [auc, support_vectors, seconds]
  baseline: svm
  figures:
    - {name: auc, x: dataset.n_rows, metrics: [auc, support_vectors], colour: estimator, log: x}
    - {name: seconds, x: dataset.n_rows, metrics: [seconds], colour: estimator, log: xy}
