"""Who won each problem, and how the candidates rank across datasets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.estimates import rank_across_datasets
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.options import Measure
from ensemble_lab.report.tables.estimates import places
from ensemble_lab.report.tables.table import Table, Text


@dataclass(frozen=True)
class Ranking:
    """Candidates' mean ranks over the datasets, from the best down."""

    by: str
    ranks: dict[str, float]
    p_value: float
    critical_difference: float


def winners_table(comparison: Comparison) -> Table:
    """Each problem's winner, with its naive score beside the corrected one."""
    winners = comparison.winners
    several = len({winner.measure for winner in winners}) > 1
    header = ["Problem", "Winner", "Naive", "Corrected", "Tied"]
    rows = []
    for winner in winners:
        rivals = comparison.rivals(winner)
        decimals, tied = places([winner, *rivals])[winner], sum(rival.tied for rival in rivals)
        metric = f" ({words.metric_words(winner.measure.metric)})" if several else ""
        row = [Text(words.capital(words.setting_words(dict(winner.problem))) + metric)]
        row.append(Text(words.capital(words.setting_words(winner.candidate))))
        row += [_score(score, decimals) for score in (winner.value, winner.corrected)]
        rows.append([*row, Text(f"{tied} of {len(rivals)}", order=tied)])
    what = words.listing(dict.fromkeys(words.measure_words(w.measure) for w in winners))
    notes = ["Corrected: without the luck of being picked as the best."]
    notes.append("Tied: rivals that cannot be told from the winner.")
    return Table(
        f"Winners by {what}", [Text(name) for name in header], rows, 2, notes, name="winners"
    )


def _score(value: float, decimals: int) -> Text:
    return Text(digits.number(value, decimals), order=value)


def ranking(comparison: Comparison, measures: Sequence[Measure]) -> Ranking | None:
    """The mean ranks, if several candidates met on several datasets.

    Ranks have no unit, so datasets that are judged by AUC and by R² count alike. Variants of one
    dataset are no independent evidence, so they alone are not ranked over.
    """
    if not measures or not set(DATA_KEYS) & set(comparison.keys):
        return None
    first = comparison.inferred(measures[0])
    values = first.table["value"]
    for measure in measures[1:]:
        other = comparison.inferred(measure)
        sign = 1 if other.higher_is_better == first.higher_is_better else -1
        values = values.fillna(sign * other.table["value"])
    ranks = rank_across_datasets(replace(first, table=first.table.assign(value=values)))
    if ranks is None:
        return None
    table = ranks.table
    keys = [key for key in comparison.keys if key in table]
    names = map(words.setting_words, words.settings(table, keys))
    means = dict(zip(names, table["mean_rank"].tolist(), strict=True))
    by = " or ".join(map(words.measure_words, measures))
    return Ranking(by, means, ranks.p_value, ranks.critical_difference)


def ranks_table(ranked: Ranking) -> Table:
    """The mean ranks with Friedman's test."""
    rows = [[Text(words.capital(name)), _score(rank, 2)] for name, rank in ranked.ranks.items()]
    note = (
        f"1 is best. Friedman's test: {digits.p_value(ranked.p_value)}. Ranks closer than the "
        f"critical difference, {ranked.critical_difference:.2f}, cannot be told apart."
    )
    title = f"Mean rank by {ranked.by} across datasets"
    return Table(
        title, [Text("Candidate"), Text("Mean rank")], rows, 1, [note], aside=len(rows) > 8
    )
