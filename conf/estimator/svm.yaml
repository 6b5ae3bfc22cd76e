# One full support vector machine; its time grows with the square of the rows.
_target_: ensemble_lab.models.svm.SVM
C: 1.0
kernel: rbf
gamma: scale
max_iter: -1  # until it converges
class_weight: null  # or balanced
