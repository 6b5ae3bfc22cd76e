# Members are added one at a time, whichever lowers the held-out squared error most.
_target_: ensemble_lab.models.weights.greedy
steps: 50
