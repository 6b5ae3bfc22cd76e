"""Who won each problem, and how the candidates rank across datasets."""

from __future__ import annotations

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.tables.scores import places
from ensemble_lab.report.tables.table import Table, Text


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
    what = words.listing(dict.fromkeys(w.measure.label for w in winners))
    notes = ["Corrected: without the luck of being picked as the best."]
    notes.append("Tied: rivals that cannot be told from the winner.")
    return Table(
        f"Winners by {what}", [Text(name) for name in header], rows, 2, notes, name="winners"
    )


def _score(value: float, decimals: int) -> Text:
    return Text(digits.number(value, decimals), order=value)


def ranks_table(comparison: Comparison) -> Table:
    """The mean ranks across datasets, with their test."""
    ranks, test = comparison.across, comparison.across.iloc[0]
    named = zip(ranks["candidate"], ranks["mean_rank"], strict=True)
    rows = [[Text(words.capital(name)), _score(rank, 2)] for name, rank in named]
    note = (
        f"1 is best. {rank_test(comparison)}. Ranks closer than the critical difference, "
        f"{test['critical_difference']:.2f}, cannot be told apart."
    )
    title = f"Mean rank by {comparison.criterion} across datasets"
    header = [Text("Candidate"), Text("Mean rank")]
    return Table(title, header, rows, 1, [note], aside=len(rows) > 8, name="ranks")


def rank_test(comparison: Comparison) -> str:
    """The test of the mean ranks, with its p-value."""
    return f"Friedman's test, {digits.p_value(comparison.across['test_p_value'].iloc[0])}"
