"""Sampling, weighting and voting, and the ensembles assembled from them."""
