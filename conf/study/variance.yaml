# The bagging variance formula beside the measured variance of refitted ensembles.
_target_: ensemble_lab.studies.variance.VarianceStudy
replicates: 40  # training sets: half for the formula's terms, half for the measurement
pilot_members: 10  # members per ensemble in the formula's half
test_rows: 1000  # the most test rows to average over
