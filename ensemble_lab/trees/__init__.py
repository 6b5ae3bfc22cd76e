"""Decision trees: one compiled grower and the estimators built on it."""
