"""Splits, metrics, portfolios and inference."""
