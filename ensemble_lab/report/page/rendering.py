"""Fill the page's template."""

from __future__ import annotations

import math
from collections.abc import Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from ensemble_lab.report.figures.choosing import Drawn
from ensemble_lab.report.page.further import further_table
from ensemble_lab.report.page.views import FigureView, TableView
from ensemble_lab.report.sections import Contents, Section
from ensemble_lab.report.tables.table import BEST, Table

_MOST_OPENING_ROWS = 12


def render(contents: Contents, drawn: Sequence[Drawn]) -> str:
    """The page's HTML."""
    environment = Environment(
        loader=PackageLoader("ensemble_lab.report.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["order"] = _order
    return environment.get_template("page.html").render(
        contents=contents,
        manifest=contents.run.manifest,
        pictures=list(map(FigureView, drawn)),
        further=[further_table(contents, name) for name in contents.run.tables],
        view=lambda table: TableView.of(table, contents.label(table)),
        opening_tables=_opening_tables,
        best=BEST,
    )


def _opening_tables(section: Section) -> list[Table]:
    """The comparison table, if it compares and is short enough to stand before the figures."""
    first = section.tables[:1] if section.comparison.keys else []
    return [table for table in first if len(table.rows) <= _MOST_OPENING_ROWS]


def _order(number: float) -> str:
    """A number as JavaScript reads it."""
    return "" if math.isnan(number) else str(number).replace("inf", "Infinity")
