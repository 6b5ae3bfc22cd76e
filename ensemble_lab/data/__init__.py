"""Datasets: built-in sets, files and panels."""
