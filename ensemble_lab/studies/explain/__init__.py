"""`study=explain`: the tree, the scan behind its first split, and what each feature does."""

from ensemble_lab.studies.explain.study import ExplainStudy

__all__ = ["ExplainStudy"]
