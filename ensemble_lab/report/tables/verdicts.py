"""Who won each problem, and how the candidates fare across datasets."""

import math
from typing import Any

from ensemble_lab.report import digits, words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.phrases import places
from ensemble_lab.report.simplicity import simplest
from ensemble_lab.report.tables.differences import probability
from ensemble_lab.report.tables.table import Table, Text


def winners_table(comparison: Comparison) -> Table | None:
    """The winner of each of several problems, with its naive score beside the corrected one."""
    winners = comparison.winners
    if len(winners) < 2:
        return None
    several = len({winner.measure for winner in winners}) > 1
    rows = []
    for winner in winners:
        rivals, measure = comparison.rivals(winner), winner.measure
        level = [each for each in rivals if each.is_level]
        plain = simplest([winner, *level]) or winner
        problem = comparison.problem_words(winner)
        problem += f" ({words.metric_words(measure.metric)})" if several else ""
        names = (problem, comparison.name(winner), comparison.name(plain))
        decimals = places([winner, *rivals])[winner]
        scores = [
            Text(measure.text(x, decimals), order=x) for x in (winner.value, winner.corrected)
        ]
        is_judged = any(not math.isnan(each.gap_low) for each in rivals)
        tied = (
            Text(f"{len(level)} of {len(rivals)}", order=len(level)) if is_judged else Text("n/a")
        )
        rows.append([*(Text(words.capital(name)) for name in names), *scores, tied])
    header = [Text(name) for name in ("Problem", "Winner", "Simplest tie")]
    header += [Text(name, order=winners[0].measure.direction) for name in ("Naive", "Corrected")]
    notes = [
        "Corrected: without the luck of being picked as the best.",
        "Tied: rivals whose gap to the winner may be 0 or is too small to matter.",
    ]
    title = f"Winners by {comparison.criterion}"
    return Table(title, [*header, Text("Tied")], rows, 3, notes, name="winners")


def ranks_table(comparison: Comparison) -> Table | None:
    """The mean ranks across datasets, and each candidate's record against the baseline."""
    across = comparison.across
    if across.empty:
        return None
    records = across.to_dict("records")
    header = [Text("Candidate"), Text("Mean rank", order=-1)]
    rows = [
        [Text(words.capital(each["candidate"])), _number(each["mean_rank"], 2)] for each in records
    ]
    notes = [f"1 is best. {words.capital(rank_test(comparison))}."]
    if len(across) > 2:
        gap = records[0]["critical_difference"]
        notes.append(f"Ranks closer than the critical difference, {gap:.2f}, cannot be told apart.")
    header += [Text("Wins"), Text("Ties"), Text("Losses", order=-1)]
    optional = {"relative": "Relative loss", "wilcoxon_p_value": "Wilcoxon p"}
    known = [column for column in optional if across[column].notna().any()]
    header += [Text(optional[column], order=-1) for column in known]
    rows = [row + _record(each, known) for row, each in zip(rows, records, strict=True)]
    reference = words.setting_words(comparison.baseline) or records[0]["candidate"]
    notes.append(
        f"Wins and losses against {reference}: gaps beyond the margin, significant or not."
    )
    if "relative" in known:
        notes.append(
            "Relative loss: the geometric mean of the ratio of losses, with its 95% interval; the "
            "loss of a score that ends at 1 is its shortfall from 1."
        )
    if "wilcoxon_p_value" in known:
        notes.append("Wilcoxon's p has Holm's correction.")
    title = f"Across {records[0]['datasets']} datasets, by {comparison.criterion}"
    return Table(title, header, rows, 1, notes, aside=len(rows) > 8, name="ranks")


def _record(row: Any, columns: list[str]) -> list[Text]:
    if row["is_reference"]:
        return [Text()] * (3 + len(columns))
    ratio, low, high = (row[f"relative{end}"] for end in ("", "_low", "_high"))
    decimals = digits.decimals([ratio], [(high - low) / 2])
    ends = f"[{digits.number(low, decimals)}, {digits.number(high, decimals)}]"
    cells = {
        "relative": Text(digits.number(ratio, decimals), "", ends if low < high else "", ratio),
        "wilcoxon_p_value": probability(row["wilcoxon_p_value"]),
    }
    counts = [_number(row[name], 0) for name in ("wins", "ties", "losses")]
    return counts + [cells[column] for column in columns]


def _number(value: float, decimals: int) -> Text:
    return Text(digits.number(value, decimals), order=value)


def rank_test(comparison: Comparison) -> str:
    """The test of the mean ranks by its name, with its p-value."""
    row = comparison.across.iloc[0]
    name = "sign test" if row["test"] == "sign" else "Friedman's test"
    return f"{name}, {digits.p_value(row['test_p_value'])}"
