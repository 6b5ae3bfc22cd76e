"""A run's further tables, with each cell's parameters in place of its id."""

import math
from typing import Any

import pandas as pd

from ensemble_lab.report import words
from ensemble_lab.report.page.views import MOST_ROWS, ROWS_OF_A_LONGER, TableView
from ensemble_lab.report.sections import Contents
from ensemble_lab.report.tables.pivot import key_heading, label
from ensemble_lab.report.tables.table import Table, Text

_MOST_DOWNLOADED = 250_000  # Values in one table's CSV file, which is then a few megabytes.


def further_table(contents: Contents, name: str) -> TableView:
    """One of the run's tables. Of a long one, only the first rows are read."""
    run = contents.run
    cells = words.with_short_paths(run.cells).set_index("cell")
    keys = words.varying_keys(cells, run.keys)
    width = run.table_head(name, 1)[0].shape[1]
    frame, total = run.table_head(name, max(_MOST_DOWNLOADED // width, MOST_ROWS))
    parameters = cells.loc[frame["cell"], keys].set_axis(frame.index)
    values = frame.drop(columns="cell")

    count = total if total <= MOST_ROWS else ROWS_OF_A_LONGER
    settings, records = words.settings(parameters[:count], keys), values[:count].to_numpy(object)
    rows = [
        [*(label(*pair) for pair in setting.items()), *map(_text, record)]
        for setting, record in zip(settings, records, strict=True)
    ]
    header = [*map(key_heading, keys), *(Text(str(column)) for column in values)]
    table = Table(words.capital(name.replace("_", " ")), header, rows, len(keys) or 1, name=name)
    data = pd.concat([parameters, values], axis="columns")
    return TableView(table, contents.label(table), data, total)


def _text(value: Any) -> Text:
    if isinstance(value, float):
        return Text("" if math.isnan(value) else f"{value:,.5g}", order=value)
    if words.is_number(value):
        return Text(str(value), order=value)
    return Text("" if pd.isna(value) else str(value).removesuffix(" 00:00:00"))
