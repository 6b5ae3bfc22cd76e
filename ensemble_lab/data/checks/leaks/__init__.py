"""The general guard against leaks: a quick fit, and the scores that are beyond belief."""
