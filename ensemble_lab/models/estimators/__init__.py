"""Our models behind scikit-learn's interface."""
