"""The comparison with the source works as tables, in each format."""

import io
from collections import Counter
from collections.abc import Mapping, Sequence

import pandas as pd

from ensemble_lab.paper.parts import Reproduction
from ensemble_lab.paper.sources import ABSENT, DIFFERS, SAME, WITHIN, Check, Topic
from ensemble_lab.report import words
from ensemble_lab.report.tables.frames import csv_bytes
from ensemble_lab.report.tables.latex import latex_file, latex_note, latex_table
from ensemble_lab.report.tables.markdown import markdown_table, markdown_text
from ensemble_lab.report.tables.table import Table, Text

TITLE = "The source works beside our runs"
_CSV = "tables/sources.csv"
_VERDICTS = {
    SAME: "the same to the printed digits",
    WITHIN: "within the noise of our runs",
    DIFFERS: "different",
    ABSENT: "not computed",
}
_KEY = (
    'A verdict is "same" if our figure rounds to the printed one. A figure that depends on random '
    "numbers is repeated over seeds: ours is then the mean, with the range in brackets, and the "
    'verdict is "within noise" if that range holds the printed figure. After ± stands the 95% '
    "Monte Carlo error of the difference, which serves the same end."
)


def source_files(works: Mapping[str, str], parts: Sequence[Reproduction]) -> dict[str, bytes]:
    """The comparison as Markdown, CSV and LaTeX, by their paths in the paper."""
    credits = [f"The {work}: {credit}" for work, credit in works.items()]
    tables = [table(_title(part), part.checks, part.topic.note, part.absence) for part in parts]
    markdown = [f"# {TITLE}", *map(markdown_text, [tally(parts), *credits, _KEY])]
    for part, own in zip(parts, tables, strict=True):
        markdown += [markdown_table(own), f"```\n{part.command}\n```"]
    floats = {
        f"sources-{number}": latex_table(own, f"tab:sources-{number}")
        for number, own in enumerate(tables, 1)
    }
    latex = [*floats.values(), *map(latex_note, [*credits, _KEY])]
    rows = [
        {"work": part.topic.work, "topic": part.topic.title, **check._asdict()}
        for part in parts
        for check in part.checks
    ]
    return {
        "tables/sources.md": ("\n\n".join(markdown) + "\n").encode(),
        _CSV: csv_bytes(pd.DataFrame(rows)),
        **{f"tables/{n}.tex": latex_file([text]) for n, text in floats.items()},
        "tables/sources.tex": latex_file(latex),
    }


def earlier_checks(topic: Topic, earlier: Mapping[str, bytes]) -> list[Check]:
    """The topic's checks in the files of an earlier paper; none if that did not compute them."""
    if _CSV not in earlier:
        return []
    rows = pd.read_csv(io.BytesIO(earlier[_CSV]), dtype=str, keep_default_na=False)
    rows = rows[(rows["work"] == topic.work) & (rows["topic"] == topic.title)]
    # A CSV file guards text that looks like a formula with an apostrophe.
    texts = rows[list(Check._fields)].map(lambda text: text.removeprefix("'"))
    checks = [Check(*row) for row in texts.itertuples(index=False)]
    return checks if any(check.verdict != ABSENT for check in checks) else []


def tally(parts: Sequence[Reproduction]) -> str:
    """How many figures got each verdict, as a sentence."""
    counts = Counter(check.verdict for part in parts for check in part.checks)
    shares = [
        f"{counts[verdict]} {'is' if counts[verdict] == 1 else 'are'} {text}"
        for verdict, text in _VERDICTS.items()
        if counts[verdict]
    ]
    return f"Of {counts.total()} figures in the three source works, {words.listing(shares)}."


def differences(parts: Sequence[Reproduction]) -> Table:
    """The figures that differ, of all topics."""
    checks = [
        check._replace(figure=f"{_title(part)}. {check.figure}")
        for part in parts
        for check in part.checks
        if check.verdict == DIFFERS
    ]
    return table("The figures that differ", checks)


def table(title: str, checks: Sequence[Check], *notes: str) -> Table:
    """The checks, with their explanations as numbered notes."""
    distinct = dict.fromkeys(check.explanation for check in checks if check.explanation)
    numbers = {text: f"({number})" for number, text in enumerate(distinct, 1)}
    rows = [
        [
            Text(check.figure),
            Text(check.printed),
            Text(check.ours, detail=check.spread),
            Text(check.verdict, detail=numbers.get(check.explanation, "")),
        ]
        for check in checks
    ]
    header = [Text(word) for word in ("Figure", "Printed", "Ours", "Verdict")]
    explained = [f"{number} {text}" for text, number in numbers.items()]
    return Table(title, header, rows, 1, [*filter(None, notes), *explained])


def _title(part: Reproduction) -> str:
    return f"The {part.topic.work}: {part.topic.title}"
