"""Scores and predictions in, estimates out."""
