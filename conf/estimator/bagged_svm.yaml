# Many support vector machines on small bags, each stopped early.
_target_: ensemble_lab.models.svm.BaggedSVM
n_estimators: 20
max_samples: 300  # a count or a share
C: 1.0
kernel: rbf
gamma: scale
max_iter: 200
class_weight: null  # or balanced
voting: soft  # or hard
skill_on: train  # or oob: the rows on which a weighting scheme judges each member
