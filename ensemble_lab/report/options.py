"""The `report.*` options: read into one form, and checked against what the sweep holds."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from ensemble_lab.errors import InputError, require_choice, require_number, suggest

PARTITIONS = ("train", "test", "oob")
KINDS = ("curve", "points", "heatmap", "calibration")
METRIC = "metric"  # Stands where a key may, to lay the metrics out along that direction.
_TABLE_FIGURE = {"table", "x", "y", "name", "log", "kind"}


@dataclass(frozen=True)
class FigureSpec:
    """One entry of `report.figures`. What is None follows from what was swept.

    `x` and `y` are parameters, or columns of `table` if that is given.
    """

    kind: str | None = None
    x: str | None = None
    y: str | None = None
    metrics: tuple[str, ...] | None = None
    colour: str | None = None
    panels: tuple[str, ...] | None = None
    log: str | None = None
    difference: bool = False
    name: str | None = None
    table: str | None = None


@dataclass(frozen=True)
class ReportOptions:
    """All the options. `baseline` holds (key, value) pairs, with None for a key left unsaid."""

    full: bool = True
    rows: tuple[str, ...] | None = None
    columns: tuple[str, ...] | None = None
    metric: tuple[str, ...] | None = None
    baseline: tuple[tuple[str | None, Any], ...] | None = None
    figures: tuple[FigureSpec, ...] | None = None
    margin: float | Mapping[str, float] | None = None
    labels: Mapping[str, Any] | None = None

    @property
    def placed_keys(self) -> set[str | None]:
        """The parameters that were given a place in the table or in a figure."""
        keys: set[str | None] = {*(self.rows or ()), *(self.columns or ())}
        for spec in self.figures or ():
            keys |= set() if spec.table else {spec.x, spec.y, spec.colour, *(spec.panels or ())}
        return keys


def check_options(options: Mapping[str, Any], keys: Iterable[str]) -> ReportOptions:
    """Read `options`, refusing any that is malformed or names a parameter outside `keys`."""
    keys = list(keys)
    given = _known("report", options, ReportOptions)
    require_choice("report.full", given.get("full", True), [True, False])
    rows = _keys("report.rows", given.get("rows"), keys)
    columns = _keys("report.columns", given.get("columns"), keys)
    if both := [key for key in rows or () if key in (columns or ())]:
        raise InputError(f"{both[0]} is in both report.rows and report.columns; keep it in one.")
    figures = given.get("figures")
    chosen = ReportOptions(
        full=given.get("full", True),
        rows=rows,
        columns=columns,
        metric=_names("report.metric", given.get("metric")),
        baseline=_baseline(given.get("baseline"), keys),
        figures=None if figures is None else tuple(figure_spec(f, keys) for f in _listed(figures)),
        margin=_margin(given.get("margin")),
        labels=_labels(given.get("labels", {})),
    )
    if not chosen.baseline and any(spec.difference for spec in chosen.figures or ()):
        raise InputError("report.figures: a figure of differences needs report.baseline; name one.")
    return chosen


def _known(where: str, options: Mapping[str, Any], form: type) -> dict[str, Any]:
    names = [field.name for field in fields(form)]
    for name in options:
        if name not in names:
            raise InputError(f"{where} has no option {name!r}. {suggest(name, names)}")
    return {name: value for name, value in options.items() if value is not None}


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _key(where: str, name: Any, keys: list[str] | None) -> str:
    """The key called `name`, or the only one that ends so: max_depth for estimator.max_depth."""
    if keys is None or name in keys:
        return str(name)
    ending = [key for key in keys if key.endswith(f".{name}")]
    if len(ending) != 1:
        hint = suggest(name, ending or keys)
        raise InputError(f"{where}: {name} is not a parameter of this sweep. {hint}")
    return ending[0]


def _keys(where: str, names: Any, keys: list[str] | None) -> tuple[str, ...] | None:
    if names is None:
        return None
    return tuple(
        dict.fromkeys(_key(where, name, keys and [*keys, METRIC]) for name in _listed(names))
    )


def _names(where: str, names: Any) -> tuple[str, ...] | None:
    for name in (listed := [] if names is None else _listed(names)):
        if not isinstance(name, str):
            raise InputError(f"{where}={name} is not valid; give names, as METRIC or train.METRIC.")
    return tuple(dict.fromkeys(listed)) or None


def _margin(value: Any) -> Any:
    if value is not None:
        for margin in value.values() if isinstance(value, Mapping) else [value]:
            require_number("report.margin", margin, 0)
    return value


def _labels(labels: Any) -> Mapping[str, Any]:
    def is_text(label: Any) -> bool:
        return isinstance(label, str | int | float) and str(label).strip() != ""

    if not isinstance(labels, Mapping) or not all(
        all(map(is_text, own.values() if isinstance(own, Mapping) else [own]))
        for own in labels.values()
    ):
        raise InputError(
            "report.labels takes a text for each name, as in {random_forest:Forest} or "
            "{weighting:{uniform:Equal}}."
        )
    return labels


def _baseline(value: Any, keys: list[str]) -> tuple[tuple[str | None, Any], ...] | None:
    pairs: list[tuple[str | None, Any]] = []
    for part in [] if value is None else _listed(value):
        if isinstance(part, Mapping):
            pairs += part.items()
        elif match := re.fullmatch(r"([\w.]+)[:=](.+)", str(part)):
            pairs.append((match[1], match[2]))
        else:
            pairs.append((None, part))
    return tuple((key and _key("report.baseline", key, keys), v) for key, v in pairs) or None


def figure_spec(spec: Any, keys: list[str] | None, where: str = "report.figures") -> FigureSpec:
    """Read the description of one figure. Without `keys`, its parameters are taken as written."""
    given = _known(where, spec if isinstance(spec, Mapping) else {"kind": spec}, FigureSpec)
    choices = {"kind": KINDS, "log": ("x", "y", "xy", "none"), "difference": (True, False)}
    for name in choices:
        if name in given:
            require_choice(f"{where}: {name}", given[name], choices[name])
    if "name" in given and not re.fullmatch(r"[\w-]{1,80}", str(given["name"])):
        raise InputError(f"{where}: name={given['name']} is not valid; use letters, digits, _, -.")
    if "table" in given:
        if not {"x", "y"} <= set(given) <= _TABLE_FIGURE or given.get("kind") in KINDS[2:]:
            raise InputError(
                f"{where}: a figure of a table needs its columns x and y, and can also take "
                "name, log and kind (curve or points)."
            )
        return FigureSpec(**given)
    for name in ("x", "y", "colour"):
        if name in given and (name, given[name]) != ("colour", METRIC):
            given[name] = _key(where, given[name], keys)
    given["panels"] = _keys(where, given.get("panels"), keys)
    given["metrics"] = _names(f"{where}: metrics", given.get("metrics"))
    placed = [given.get(name) for name in ("x", "y", "colour")] + list(given["panels"] or ())
    if twice := [key for key in placed if key and placed.count(key) > 1]:
        raise InputError(f"{where}: {twice[0]} has two places in one figure; keep one.")
    return FigureSpec(**given)


def overlay(saved: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A run's options with `changes`. New rows free the saved columns, and the other way round."""
    turned = changes.get("rows") is not None or changes.get("columns") is not None
    return {**saved, **({"rows": None, "columns": None} if turned else {}), **changes}
