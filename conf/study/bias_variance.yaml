# Squared error split into bias^2, variance and noise.
_target_: ensemble_lab.studies.bias_variance.BiasVarianceStudy
replicates: 30  # training sets
test_rows: 1000  # the most test rows to average over
