"""Fill the page's template."""

from __future__ import annotations

import math
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from ensemble_lab.report import words
from ensemble_lab.report.figures.choosing import Drawn
from ensemble_lab.report.sections import Section, missing_cells
from ensemble_lab.report.tables.table import BEST, Table, Text
from ensemble_lab.runs import Run

_MOST_ROWS = 2000  # Browsers crawl on much longer tables.
_PREVIEWED = 8
_PIXELS_PER_INCH = 140


def render(run: Run, sections: Sequence[Section], drawn: Sequence[Drawn]) -> str:
    """The page's HTML."""
    environment = Environment(
        loader=PackageLoader("ensemble_lab.report.page", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pictures = [
        {
            "section": section,
            "name": chart.name,
            "caption": chart.caption,
            "width": round(chart.figure.get_figwidth() * _PIXELS_PER_INCH),
            "png": b64encode(images["png"]).decode(),
        }
        for section, chart, images in drawn
    ]
    labels = words.cell_labels(run)
    return environment.get_template("page.html").render(
        manifest=run.manifest,
        notes=run.notes,
        sections=sections,
        pictures=pictures,
        missing=missing_cells(run),
        previews=[_preview(run, name, labels) for name in run.tables],
        most_rows=_MOST_ROWS,
        best=BEST,
        is_number=math.isfinite,
    )


def _preview(run: Run, name: str, labels: dict[str, str]) -> Table:
    top, length = run.table_head(name, _PREVIEWED)
    top = top.assign(cell=top["cell"].map(labels))
    rows = [[_text(value) for value in row] for row in top.itertuples(index=False)]
    note = f"The first {len(top)} of {length:,} rows." if len(top) < length else ""
    return Table(
        f"tables/{run.table_file(name)}", [Text(str(column)) for column in top], rows, 1, [note]
    )


def _text(value: Any) -> Text:
    if isinstance(value, float):
        return Text("" if math.isnan(value) else f"{value:,.5g}", order=value)
    return Text("" if pd.isna(value) else str(value))
