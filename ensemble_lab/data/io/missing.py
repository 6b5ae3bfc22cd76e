"""The marks that stand for a missing value."""


def any_case(*marks: str) -> list[str]:
    """The marks as given, and in lower, upper and title case."""
    cases = (case for mark in marks for case in (mark, mark.lower(), mark.upper(), mark.title()))
    return list(dict.fromkeys(cases))


MISSING = any_case(
    *("", "NA", "N/A", "N.A.", "NaN", "NaT", "<NA>", "NULL", "\\N", "?", ".", "..", "--"),
    *("#N/A", "#NA", "#N/A N/A", "#NV", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)
# Among words these can be labels; among numbers or dates they cannot.
MISSING_NUMBER = any_case("-", "–", "—", "None", "nil", "missing", "ND", "n.d.", "k.A.")
