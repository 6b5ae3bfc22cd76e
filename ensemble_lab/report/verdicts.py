"""Who won each problem, and how the candidates rank across datasets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from ensemble_lab.inference.candidates import DATA_KEYS
from ensemble_lab.inference.estimates import rank_across_datasets
from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison, Entry, grouped, is_problem
from ensemble_lab.report.options import Measure
from ensemble_lab.report.tables import Table, Text, places


@dataclass(frozen=True)
class Contest:
    """The scored candidates of one problem, and the winner's score without its selection bias."""

    winner: Entry
    rivals: list[Entry]
    corrected: float
    deflated_sharpe: float
    deflated_excess_sharpe: float
    decimals: int

    @property
    def tied(self) -> list[Entry]:
        """The rivals that cannot be told from the winner."""
        return [entry for entry in self.rivals if entry.tied]


@dataclass(frozen=True)
class Ranking:
    """Candidates' mean ranks over the datasets, from the best down."""

    by: str
    ranks: dict[str, float]
    p_value: float
    critical_difference: float


def judged(comparison: Comparison, measures: Sequence[Measure]) -> list[Measure]:
    """The measures that decide: for each problem, the first held-out one that has a best."""
    chosen: list[Measure] = []
    covered: set[Any] = set()
    for measure in measures:
        problems = {entry.problem for entry in comparison.entries(measure) if entry.best}
        if measure.partition != "train" and problems and not problems & covered:
            chosen.append(measure)
            covered |= problems
    return chosen


def contests(comparison: Comparison, measure: Measure) -> list[Contest]:
    """One contest for each problem on which several candidates have a score."""
    entries = [entry for entry in comparison.entries(measure) if not math.isnan(entry.value)]
    winners = comparison.estimates(measure).winners
    keys = [key for key in comparison.keys if is_problem(key)]
    problems = [tuple(setting.items()) for setting in words.settings(winners, keys)]
    records = dict(zip(problems, winners.to_dict("records"), strict=True))
    decimals = places(entries)
    found = []
    for problem, rivals in grouped(entries, lambda entry: entry.problem).items():
        winner = next((entry for entry in rivals if entry.best), None)
        if winner is not None and len(rivals) > 1:
            record = records.get(problem, {})
            names = ("corrected", "deflated_sharpe", "deflated_excess_sharpe")
            scores = {name: record.get(name, math.nan) for name in names}
            others = [entry for entry in rivals if entry is not winner]
            found.append(Contest(winner, others, **scores, decimals=decimals[winner]))
    return found


def winners_table(found: Sequence[Contest]) -> Table:
    """Each problem's winner, with its naive score beside the corrected one."""
    deflated = any(not math.isnan(contest.deflated_sharpe) for contest in found)
    several = len({contest.winner.measure for contest in found}) > 1
    header = ["Problem", "Winner", "Naive", "Corrected", "Tied"]
    header += ["Deflated Sharpe", "Deflated excess Sharpe"] * deflated
    rows = []
    for contest in found:
        winner = contest.winner
        metric = f" ({words.metric_words(winner.measure.metric)})" * several
        row = [Text(words.capital(words.setting_words(dict(winner.problem))) + metric)]
        row.append(Text(words.capital(words.setting_words(winner.candidate))))
        row += [_score(score, contest.decimals) for score in (winner.value, contest.corrected)]
        row.append(Text(f"{len(contest.tied)} of {len(contest.rivals)}", order=len(contest.tied)))
        ratios = (contest.deflated_sharpe, contest.deflated_excess_sharpe)
        rows.append(row + [_score(ratio, 3) for ratio in ratios] * deflated)
    what = words.listing(dict.fromkeys(words.measure_words(c.winner.measure) for c in found))
    notes = ["Corrected: without the luck of being picked as the best."]
    notes.append("Tied: rivals that cannot be told from the winner.")
    return Table(f"Winners by {what}", [Text(name) for name in header], rows, 2, notes)


def _score(value: float, decimals: int) -> Text:
    return Text(digits.number(value, decimals), order=value)


def ranking(comparison: Comparison, measures: Sequence[Measure]) -> Ranking | None:
    """The mean ranks, if several candidates met on several datasets.

    Ranks have no unit, so datasets that are judged by AUC and by R² count alike. Variants of one
    dataset are no independent evidence, so they alone are not ranked over.
    """
    if not measures or not set(DATA_KEYS) & set(comparison.keys):
        return None
    first = comparison.estimates(measures[0])
    values = first.table["value"]
    for measure in measures[1:]:
        other = comparison.estimates(measure)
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
