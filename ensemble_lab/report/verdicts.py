"""Who won each problem, and how the candidates rank across datasets."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison, Entry, grouped, is_problem
from ensemble_lab.report.estimates import rank_across_datasets
from ensemble_lab.report.options import Measure
from ensemble_lab.report.tables import Table, Text, places


@dataclass(frozen=True)
class Contest:
    """The scored candidates of one problem, and the winner's score without its selection bias."""

    winner: Entry
    rivals: list[Entry]
    corrected: float
    deflated_sharpe: float
    decimals: int

    @property
    def tied(self) -> list[Entry]:
        """The rivals that cannot be told from the winner."""
        return [entry for entry in self.rivals if entry.tied]


@dataclass(frozen=True)
class Ranking:
    """Candidates' mean ranks over the datasets, from the best down."""

    measure: Measure
    ranks: dict[str, float]
    p_value: float
    critical_difference: float


def judged(comparison: Comparison, measures: Sequence[Measure]) -> list[Measure]:
    """The measures that decide: for each setting, the first held-out one that has a best."""
    chosen: list[Measure] = []
    covered: set[Any] = set()
    for measure in measures:
        entries = [entry for entry in comparison.entries(measure) if not math.isnan(entry.value)]
        problems = {entry.problem for entry in entries if entry.best}
        if measure.partition != "train" and problems - covered:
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
            scores = [record.get(name, math.nan) for name in ("corrected", "deflated_sharpe")]
            others = [entry for entry in rivals if entry is not winner]
            found.append(Contest(winner, others, scores[0], scores[1], decimals[winner]))
    return found


def winners_table(found: Sequence[Contest]) -> Table:
    """Each problem's winner, with its naive score beside the corrected one."""
    deflated = any(not math.isnan(contest.deflated_sharpe) for contest in found)
    several = len({contest.winner.measure for contest in found}) > 1
    header = ["Problem", "Winner", "Naive", "Corrected", "Tied", *["Deflated Sharpe"] * deflated]
    rows = []
    for contest in found:
        winner = contest.winner
        metric = f" ({words.metric_words(winner.measure.metric)})" * several
        row = [Text(words.setting_words(dict(winner.problem)) + metric)]
        row.append(Text(words.setting_words(winner.candidate)))
        row += [_score(score, contest.decimals) for score in (winner.value, contest.corrected)]
        row.append(Text(f"{len(contest.tied)} of {len(contest.rivals)}", order=len(contest.tied)))
        rows.append(row + [_score(contest.deflated_sharpe, 3)] * deflated)
    what = words.listing(dict.fromkeys(words.measure_words(c.winner.measure) for c in found))
    notes = ["Corrected: without the luck of being picked as the best."]
    notes.append("Tied: rivals that cannot be told from the winner.")
    return Table(f"Winners by {what}", [Text(name) for name in header], rows, 2, notes)


def _score(value: float, decimals: int) -> Text:
    return Text(digits.number(value, decimals), order=value)


def ranking(comparison: Comparison, measure: Measure) -> Ranking | None:
    """The mean ranks, if several candidates met on several datasets."""
    if not any(map(is_problem, comparison.keys)):
        return None
    ranks = rank_across_datasets(comparison.estimates(measure))
    if ranks is None:
        return None
    table = ranks.table.sort_values("mean_rank", kind="stable")
    keys = [key for key in comparison.keys if key in table]
    names = map(words.setting_words, words.settings(table, keys))
    means = dict(zip(names, table["mean_rank"].tolist(), strict=True))
    return Ranking(measure, means, ranks.p_value, ranks.critical_difference)


def ranks_table(ranked: Ranking) -> Table:
    """The mean ranks with Friedman's test."""
    rows = [[Text(name), _score(rank, 2)] for name, rank in ranked.ranks.items()]
    note = (
        f"1 is best. Friedman's test: {digits.p_value(ranked.p_value)}. Ranks closer than the "
        f"critical difference, {ranked.critical_difference:.2f}, cannot be told apart."
    )
    title = f"Mean rank by {words.measure_words(ranked.measure)} across datasets"
    return Table(title, [Text("Candidate"), Text("Mean rank")], rows, 1, [note])
