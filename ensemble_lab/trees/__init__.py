"""Decision trees: one compiled grower."""
