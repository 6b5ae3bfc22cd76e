"""Set each figure that the source works print beside ours, and judge whether they agree."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from importlib.resources import files
from statistics import fmean
from typing import Any, NamedTuple

import yaml

from ensemble_lab.paper.facts import Fact, facts
from ensemble_lab.report import digits
from ensemble_lab.runs import Run

SAME, WITHIN, DIFFERS, ABSENT = "same", "within noise", "differs", "not computed"


@dataclass(frozen=True)
class Topic:
    """Figures of one work that one run answers. printed.yaml describes the fields."""

    work: str
    title: str
    run: list[str]
    figures: list[dict[str, Any]]
    by: list[str] = field(default_factory=list)
    note: str = ""
    otherwise: str = ""


class Check(NamedTuple):
    """A printed figure beside ours. `spread` is our range over seeds, or our standard error."""

    figure: str
    printed: str
    ours: str = ""
    spread: str = ""
    verdict: str = ABSENT
    explanation: str = ""


def printed() -> tuple[dict[str, str], list[Topic]]:
    """The credit of each work, and the topics."""
    listed = yaml.safe_load((files(__package__) / "printed.yaml").read_bytes())
    return listed["works"], [Topic(**topic) for topic in listed["topics"]]


def check(topic: Topic, run: Run | None) -> list[Check]:
    """The topic's figures, judged against `run`. Without a run there is only the printed side."""
    found = facts(run, topic.by) if run else {}
    checks = []
    for figure in (one for entry in topic.figures for one in _spelt_out(entry)):
        checked = _check(figure, found)
        if checked.verdict == DIFFERS:
            checked = checked._replace(explanation=figure.get("why", topic.otherwise))
        checks.append(checked)
    return checks


def _spelt_out(entry: Mapping[str, Any]) -> Iterator[Mapping[str, Any]]:
    if "each" not in entry:
        yield entry
        return
    for place, word in enumerate(entry["each"]):
        texts = {key: entry[key].format(word) for key in entry.keys() & {"name", "ours", "formula"}}
        listed = {"printed": entry["printed"][place]} if "printed" in entry else {}
        yield {**entry, **texts, **listed}


def _check(figure: Mapping[str, Any], found: Mapping[str, Sequence[Any]]) -> Check:
    name, values = figure["name"], found.get(figure["ours"], [])
    if not values:
        return Check(name, figure.get("printed", ""))
    if "formula" in figure:
        formula = found[figure["formula"]][0]
        errors = [found.get(f"{figure[side]} error", [0.0])[0] for side in ("formula", "ours")]
        if any(errors):
            return _simulated(name, formula, values[0], math.hypot(*errors))
        return _number(name, f"{formula:.6f}", values)
    if isinstance(values[0], str):
        return _word(name, figure["printed"], values)
    return _number(name, figure["printed"], values, figure.get("step"))


def _simulated(name: str, formula: float, measured: float, error: float) -> Check:
    places = digits.decimals([formula], [error])
    theirs, ours, margin = (digits.number(x, places) for x in (formula, measured, 1.96 * error))
    verdict = WITHIN if abs(formula - measured) <= 1.96 * error else DIFFERS
    return Check(name, theirs, ours, f"±{margin}", verdict)


def _word(name: str, text: str, values: Sequence[Fact]) -> Check:
    ((usual, count),) = Counter(values).most_common(1)
    verdict = SAME if usual == text else WITHIN if text in values else DIFFERS
    spread = f"({count} of {len(values)})" if len(values) > 1 else ""
    return Check(name, text, str(usual), spread, verdict)


def _number(name: str, text: str, values: Sequence[float], step: float | None = None) -> Check:
    """A printed number stands for all those that round to it: to `step`, or to its last digit."""
    bare, unit = text.removesuffix("%").replace(",", ""), "%" if text.endswith("%") else ""
    values = [value * (100 if unit else 1) for value in values]
    places = len(bare.partition(".")[2])
    slack = (step or 10.0**-places) / 2 * (1 + 1e-9)  # 0.625 may be printed as 0.63.
    low, high = min(values), max(values)
    agrees = low - slack <= float(bare) <= high + slack
    if low == high:
        # A figure of few digits gets more, which shows how near the edge of its rounding it lies.
        places = max(places, min(places + 3, digits.decimals(values)))
        return Check(name, text, f"{low:,.{places}f}{unit}", verdict=SAME if agrees else DIFFERS)
    places = min(places, digits.decimals([fmean(values)], [high - low]))
    while not agrees and round(low, places) <= round(float(bare), places) <= round(high, places):
        places += 1  # Rounding must not make the range seem to hold the printed figure.
    ours, *ends = (digits.number(value, places) + unit for value in (fmean(values), low, high))
    return Check(name, text, ours, f"[{' to '.join(ends)}]", WITHIN if agrees else DIFFERS)
