# The tree as text and drawing, its split scan, one row's path, and importance.
_target_: ensemble_lab.studies.explain.ExplainStudy
fit_on: all  # or train: the rows of the model that is shown. Test scores always hold rows out.
row: 0  # whose path to trace: a position, or values such as {hours_late: 3, notional: 12}
permutations: 3  # shuffles per feature; 0 skips permutation importance
forecast_rows: []  # positions of the rows whose forecasts go to tables/forecasts.csv
