# Bagged trees, each split choosing among a few random features.
_target_: ensemble_lab.models.forest.Forest
n_estimators: 100
max_samples: null  # a count or a share; null leaves it to the sampler
max_features: sqrt  # or log2, a count, a share, or null for all
criterion: gini  # or entropy; regression uses squared error
max_depth: null  # no limit
min_samples_split: 2
min_samples_leaf: 1
min_weight_fraction_leaf: 0.0
cp: 0.0  # as in rpart; 0 prunes nothing
shrinkage: 0  # in rows; pulls each node's forecast towards its ancestors'
splitter: best  # or random
max_bins: null  # exact splits; 255 is faster on long tables
max_subset_categories: 10  # a feature with more has its categories ordered once for each tree
class_weight: null  # or balanced
voting: soft  # or hard
skill_on: train  # or oob: the rows on which a weighting scheme judges each member
