"""What holds across datasets."""

import math

from ensemble_lab.inference.intervals import ALPHA
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.tables.verdicts import rank_test

_MOST_NAMED = 3


def over_datasets(comparison: Comparison) -> list[str]:
    """The significant tests across datasets: against the baseline, or else of the ranks."""
    across = comparison.across
    if across.empty:
        return []
    if across["wilcoxon_p_value"].notna().any():
        significant = across[across["wilcoxon_p_value"] < ALPHA][:_MOST_NAMED]
        return [_against_baseline(comparison, row) for row in significant.to_dict("records")]
    if not across["test_p_value"].iloc[0] < ALPHA:
        return []
    first, second = across["mean_rank"].iloc[:2]
    place = "ranks first" if first < second else "shares the first rank"
    return [
        f"by rank alone, whatever the size of the gaps, {across['candidate'].iloc[0]} {place} "
        f"across the datasets ({rank_test(comparison)})"
    ]


def _against_baseline(comparison: Comparison, row: dict) -> str:
    baseline = words.setting_words(comparison.baseline)
    size = (
        ""
        if math.isnan(row["relative"])
        else f"its loss is {row['relative']:.3f} times as large, and "
    )
    return (
        f"taken over the datasets, {row['candidate']} differs from {baseline} (Wilcoxon's test, "
        f"{digits.p_value(row['wilcoxon_p_value'])}): {size}its record is {row['wins']} won, "
        f"{row['ties']} tied and {row['losses']} lost"
    )
