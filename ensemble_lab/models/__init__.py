"""What `estimator=` builds, and the samplers and weighting schemes of its ensembles."""
