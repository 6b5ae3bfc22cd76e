"""`tune=`: choose a model's settings inside each training set."""


def none() -> None:
    """`tune=none` builds no search."""
