# @package _global_
defaults:
  - override /study: vote

question: How often is a vote of weak voters right, and what does their correlation cost?

grid:
  - "study.n_classes,study.p,study.correlation":
      - [2, 0.55, 0.0]
      - [2, 0.55, 0.1]
      - [2, 0.6, 0.0]
      - [3, 0.4, 0.0]
    study.n_estimators: [1, 5, 11, 31, 101, 301]

report:
  figures:
    - name: vote_accuracy
      x: study.n_estimators
      colour: metric
      panels: [study.n_classes, study.p, study.correlation]
