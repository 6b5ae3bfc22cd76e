"""Check the options that name metrics and baselines, which only the results can confirm."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from ensemble_lab.errors import InputError, suggest
from ensemble_lab.report import words
from ensemble_lab.report.comparison import Comparison
from ensemble_lab.report.options import METRIC, ReportOptions


def match_options(
    options: ReportOptions, comparisons: Sequence[Comparison], typed: Collection[str]
) -> tuple[words.Labels, list[str]]:
    """Give each comparison its baseline and the options that hold; return labels and remarks.

    An option that the results cannot meet is refused if the user typed it. One that came with an
    experiment is set aside, since an override may have changed what it spoke of.
    """
    remarks = []

    def holds(option: str, fault: str | None) -> bool:
        if fault and option in typed:
            raise InputError(fault)
        if fault:
            remarks.append(f"report.{option} was set aside. {fault}")
        return not fault

    if not holds("metric", _missing_metric(comparisons, options.metric)):
        options = replace(options, metric=None)
    drawn = [measure for spec in options.figures or () for measure in spec.metrics or ()]
    if not holds("figures", _missing_metric(comparisons, drawn)):
        options = replace(options, figures=None)
    if isinstance(options.margin, Mapping):
        holds("margin", _missing_metric(comparisons, list(options.margin)))
    labels, fault = _match_labels(options.labels or {}, comparisons)
    holds("labels", fault)
    for key, value in options.baseline or ():
        holds("baseline", _set_baseline(comparisons, key, value))
    for comparison in comparisons:
        comparison.options = options
    return labels, remarks


def _missing_metric(comparisons: Sequence[Comparison], wanted: Sequence[str] | None) -> str | None:
    if any((comparison.run.cells["status"] != "done").all() for comparison in comparisons):
        return None  # The metric may be one of a study that has no results.
    for measure in wanted or ():
        if not any(comparison.find([measure]) for comparison in comparisons):
            known = [m for comparison in comparisons for m in comparison.measures.offered]
            names = [str(m) if "." in measure else m.name for m in known]
            return f"This run has no metric {measure}. {suggest(measure, names)}"
    return None


def _set_baseline(comparisons: Sequence[Comparison], key: str | None, value: Any) -> str | None:
    wanted = _spelling(value)
    known: list[str] = []
    for comparison in comparisons:
        levels = [
            (name, level)
            for name in comparison.keys
            if key in (None, name)
            for level in comparison.run.cells[name].dropna().unique().tolist()
        ]
        known += [_spelling(level) for _, level in levels]
        matches = [pair for pair in levels if _spelling(pair[1]) == wanted]
        if len(matches) > 1:
            forms = " or ".join(f"{name}:{wanted}" for name, _ in matches)
            return f"report.baseline={wanted} is ambiguous; write {forms}."
        comparison.baseline.update(matches)
    if wanted in known:
        return None
    hint = suggest(wanted, known) if known else "Sweep it beside another."
    return f"The baseline {wanted} is not among the swept values. {hint}"


def _match_labels(
    given: Mapping[str, Any], comparisons: Sequence[Comparison]
) -> tuple[words.Labels, str | None]:
    """The labels by what they name, and a fault if one names nothing in the run."""
    # Later entries win, so that a weighting called accuracy goes before the metric of that name.
    metrics = [
        measure.name for comparison in comparisons for measure in comparison.measures.offered
    ]
    targets = {name: f"{METRIC}={m}" for m in metrics for name in (m, f"{METRIC}.{m}")}
    for key in comparisons[0].run.keys:
        targets |= dict.fromkeys([key, key.rpartition(".")[2]], key)
        for value in {v for c in comparisons for v in c.run.cells[key].dropna().tolist()}:
            names = [f"{k}.{_spelling(value)}" for k in (key, key.rpartition(".")[2])]
            names += [_spelling(value)] if isinstance(value, str) else []
            targets |= dict.fromkeys(names, f"{key}={words.value_text(value)}")
    labels: dict[str | tuple[str, str], str] = {}
    fault = None
    for name, own in given.items():
        nested = isinstance(own, Mapping)
        texts = {f"{name}.{_spelling(v)}": t for v, t in own.items()} if nested else {name: own}
        for target, text in texts.items():
            if str(target) in targets:
                labels[targets[str(target)]] = str(text)
            else:
                fault = f"report.labels: this run has no {target}. {suggest(target, targets)}"
    return labels, fault


def _spelling(value: Any) -> str:
    """One text for 3, 3.0 and "3", and for each way of writing no limit."""
    if value is None or str(value).lower() in ("null", "none", "inf", "no limit"):
        return "null"
    return words.value_text(value).replace(",", "").removesuffix(".0")
