"""The one look of every figure, and the form in which a figure is handed over and saved."""

from __future__ import annotations

import io
import re
import textwrap
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from itertools import chain, cycle
from typing import TYPE_CHECKING, Any
from zlib import crc32

import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

if TYPE_CHECKING:
    import pandas as pd

COLUMN, PAGE = 3.5, 7.2  # A journal's column and text widths, in inches.

# Okabe and Ito's colours, with two of Paul Tol's in place of the yellow that fades on paper.
BLUE, ORANGE, GREEN, RED = "#0072B2", "#E69F00", "#009E73", "#D55E00"
PURPLE, SKY, INDIGO, WINE = "#CC79A7", "#56B4E9", "#332288", "#882255"
PALETTE = (BLUE, ORANGE, GREEN, RED, PURPLE, SKY, INDIGO, WINE)
INK, GREY = "#222222", "#777777"
SEQUENTIAL, DIVERGING = "viridis", "RdBu"
MARKERS = "os^vP<X>"  # The diamond marks the best.
# More of Tol's colours: for the built-in options beyond eight, and for users' own components.
_FURTHER = ("#999933", "#44AA99", "#AA4499", "#000000")
_USERS = ("#CC6677", "#117733", "#661100", "#6699CC", "#AA7744", "#EE3377", "#225555", "#7744BB")

# Each line lists the options of one group in the palette's order, so a name keeps its colour.
_GROUPS = (
    "random_forest tree bagging xgboost adaboost bagged_svm linear svm "
    "extra_trees lightgbm catboost blend",
    "uniform accuracy variance min_variance greedy",
    "bootstrap subsample uniqueness sequential blocks",
    "holdout kfold walk_forward shuffled combinatorial",
    "settlement diamonds lending_club credit friedman overlapping factor_panel coqueret",
    "test train oob",
    "soft hard",
    "none grid random optuna",
)
_BUILT_IN = {
    name: colour
    for group in _GROUPS
    for name, colour in zip(group.split(), PALETTE + _FURTHER, strict=False)
}
_fixed: ContextVar[dict[str, str]] = ContextVar("colours")

_SETTINGS: dict[str, Any] = {
    "font.family": "DejaVu Sans",  # Ships with matplotlib, so every machine draws the same.
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.prop_cycle": f"cycler(color={PALETTE})",
    "grid.color": "#E6E6E6",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.title_fontsize": 7,
    "legend.columnspacing": 1.2,
    "figure.labelsize": 8,
    "text.parse_math": False,  # A user's "$" is a dollar sign.
    "text.hinting": "no_hinting",  # So that the layout found for the PNG also fits the PDF.
    "pdf.fonttype": 42,
    "svg.hashsalt": "ensemble_lab",  # Its ids are random otherwise.
    "savefig.dpi": 200,
    **{f"{axis}tick.labelsize": 7 for axis in "xy"},
    **{f"{axis}tick.major.width": 0.6 for axis in "xy"},
    **{f"{axis}tick.major.size": 2.5 for axis in "xy"},
}


@dataclass(frozen=True, eq=False)
class Chart:
    """A figure, to be saved as figures/NAME.pdf and .png with its numbers in NAME.csv."""

    name: str
    figure: Figure
    data: pd.DataFrame
    caption: str


@contextmanager
def applied(components: Iterable[str] = ()) -> Iterator[None]:
    """Use the style, whatever the user's own settings. Draw and render inside this.

    Each of the run's `components` that is not built in gets one colour for all figures. It
    follows from the name, so other reports agree unless two names there ask for the same colour.
    """
    own: dict[str, str] = {}
    for name in sorted(set(components) - set(_BUILT_IN)):
        first = crc32(name.encode()) % len(_USERS)
        wishes = _USERS[first:] + _USERS[:first]
        own[name] = next((colour for colour in wishes if colour not in own.values()), wishes[0])
    token = _fixed.set(_BUILT_IN | own)
    try:
        with matplotlib.style.context(["default", _SETTINGS]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # It would come once per letter.
            yield
    finally:
        _fixed.reset(token)


def new_figure(width: float = COLUMN, height: float = 2.6) -> Figure:
    """An empty figure of any size in inches, unknown to pyplot, whose parts make room."""
    figure = Figure(figsize=(width, height), layout="constrained")
    FigureCanvasAgg(figure)
    return figure


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. Components (``xgboost``) and partitions always get the same one."""
    names, fixed = list(dict.fromkeys(names)), _fixed.get(_BUILT_IN)
    chosen: dict[str, str] = {}
    for name in names:
        if name in fixed and fixed[name] not in chosen.values():
            chosen[name] = fixed[name]
    free = chain([c for c in PALETTE + _FURTHER if c not in chosen.values()], cycle(PALETTE))
    return {name: chosen.get(name) or next(free) for name in names}


def setting_colours(settings: Mapping[str, Mapping[str, Any]]) -> dict[str, str]:
    """A colour for each setting, by its name: that of the component that tells it from the rest."""
    tags = {name: name for name in settings}
    for key in next(iter(settings.values()), {}):
        values = {name: str(setting.get(key)) for name, setting in settings.items()}
        if "." not in key and len(set(values.values())) == len(settings):
            tags = values
            break
    palette = colours(tags.values())
    return {name: palette[tag] for name, tag in tags.items()}


def wrap(text: str, width: int, lines: int = 3) -> str:
    r"""`text` in at most `lines` lines of `width` characters. If too long, it keeps its end.

    Examples
    --------
    >>> wrap("age_of_the_applicant_at_signing ≤ 49.5?", 16, 2)
    'age_of_the_\napplica… ≤ 49.5?'
    """
    wrapper = textwrap.TextWrapper(width)
    wrapper.wordsep_re = re.compile(r"(\s+|(?<=[^\W_][_-])(?=[^\W\d]))")
    parts = wrapper.wrap(text)
    if len(parts) > lines:
        end = width // 2
        parts[lines - 1 :] = [f"{parts[lines - 1][: width - end - 1]}…{text[-end:]}"]
    return "\n".join(parts)


def render(figure: Figure) -> dict[str, bytes]:
    """The figure by the suffix of each format, with no date or version to change the bytes."""
    unwritten = {
        "png": ["Software"],
        "pdf": ["CreationDate", "Creator", "Producer"],
        "svg": ["Date", "Creator", "Format", "Type"],
    }
    files = {}
    for suffix, fields in unwritten.items():
        figure.savefig(file := io.BytesIO(), format=suffix, metadata=dict.fromkeys(fields))
        figure.set_layout_engine("none")  # Laying out is half the cost, and once is enough.
        files[suffix] = file.getvalue()
    return files
