"""A figure of two columns of one of the run's further tables."""

import pandas as pd
from matplotlib.lines import Line2D

from ensemble_lab.errors import InputError, suggest
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.figures import axes, style
from ensemble_lab.report.options import FigureSpec


def table_chart(comparison: Comparison, spec: FigureSpec) -> style.Chart | None:
    """`spec.y` against `spec.x`, with a series for each setting. None if the study has no rows."""
    run, x, y = comparison.run, str(spec.x), str(spec.y)
    if spec.table is None or spec.table not in run.tables:
        hint = suggest(spec.table, run.tables) if run.tables else "This run has none."
        raise InputError(f"A figure cannot draw the table {spec.table!r}. {hint}")
    table = run.tables[spec.table]
    if not table["cell"].isin(run.cells["cell"]).any():
        return None
    for column, known in ((x, table.columns), (y, table.select_dtypes(["number", "bool"]).columns)):
        if column not in known:
            hint = suggest(column, known)
            raise InputError(f"A figure cannot draw {column!r} of the table {spec.table}. {hint}")
    settings = dict(zip(run.cells["cell"], words.settings(run.cells, comparison.keys), strict=True))
    by_name = {words.setting_words(own): own for own in settings.values()}
    setting = table["cell"].map({cell: words.setting_words(own) for cell, own in settings.items()})
    data = table.groupby([setting.rename("setting"), x], sort=False)[y].mean().reset_index()
    names = list(data["setting"].unique())
    colours = style.setting_colours({name: by_name[name] for name in names[: len(style.PALETTE)]})

    figure = style.new_figure()
    ax = figure.add_subplot(xlabel=_label(x), ylabel=_label(y))
    is_named = pd.api.types.is_string_dtype(data[x])
    for name, colour in colours.items():
        own = data[data["setting"] == name]
        own = own if is_named else own.sort_values(x)
        line = "" if is_named or spec.kind == "points" else "-"
        marker = "o" if len(own) <= 30 or not line else ""
        ax.plot(own[x], own[y], color=colour, linestyle=line, marker=marker)
    ax.set(**{f"{side}scale": "log" for side in "xy" if side in (spec.log or "")})
    if len(names) > 1:
        handles = [Line2D([], [], color=colour) for colour in colours.values()]
        axes.legend(figure, handles, [words.capital(name) for name in colours])

    caption = f"{_label(y)} by {words.key_words(x)}."
    if len(data) < setting.count():
        caption += " Seeds, and rows with the same value, are averaged."
    if len(colours) < len(names):
        caption += f" Only the first {len(colours)} of {len(names):,} settings are drawn."
    return style.Chart(str(spec.name or f"{y}_by_{x}"), figure, data, caption)


def _label(column: str) -> str:
    return words.capital(words.key_words(column))
