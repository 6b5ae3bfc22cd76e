# @package _global_
# The forest and XGBoost of Coqueret's "Decision trees and extensions". It needs dataset.path=data.RData.
defaults:
  - override /study: explain
  - override /dataset: coqueret
  - override /sampler: subsample

question: Which features do a forest and boosting use to forecast stock returns, and do they help?

grid:
  - estimator: [random_forest]
    estimator.n_estimators: [12]
    estimator.max_features: [4]
    estimator.max_samples: [3000]
    estimator.min_samples_split: [6]  # R's randomForest leaves a node of five rows unsplit.
  - estimator: [xgboost]
    estimator.n_estimators: [50]
    estimator.learning_rate: [0.4]
    estimator.max_depth: [4]
    estimator.reg_lambda: [0.1]
    estimator.gamma: [0.1]
    estimator.subsample: [0.8]
    estimator.colsample_bytree: [0.8]
    estimator.tree_method: [exact]  # These two were XGBoost's defaults when the notebook was written.
    estimator.base_score: [0.5]

report:
  metric: [train.r2, test.r2]
  rows: estimator
