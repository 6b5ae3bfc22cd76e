"""One study's estimates, in the plain form that tables, findings and figures all read."""

from __future__ import annotations

import copy
import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, TypeVar

from ensemble_lab.evaluation.metrics import CLASSIFICATION, REGRESSION
from ensemble_lab.inference.candidates import problem_keys
from ensemble_lab.inference.estimates import Estimates, estimate
from ensemble_lab.report import words
from ensemble_lab.report.options import Measure, ReportOptions
from ensemble_lab.report.words import Setting
from ensemble_lab.runs import Run

Item = TypeVar("Item")
SECONDS = Measure("seconds")

_SHOWN = {
    "variance": "variance_formula variance_measured correlation",
    "bias_variance": "mse bias2 variance noise",
    "explain": "auc r2 leaves",
    "vote": "threshold_probability vote_accuracy simulated_accuracy",
    "uniqueness": "bag_uniqueness correlation auc r2",
    "backtest": "sharpe benchmark_sharpe mean_return volatility t_stat_newey_west",
}
_MOST_UNKNOWN = 6  # Of a user's study, the metrics that are shown unasked.


@dataclass(frozen=True, eq=False)
class Estimate:
    """One setting's estimate of one measure. `status` says why any of its cells are missing."""

    setting: Setting
    measure: Measure
    value: float = math.nan
    low: float = math.nan
    high: float = math.nan
    counted: int = 0
    expected: int = 0
    best: bool = False
    tied: bool = False
    difference: float = math.nan
    difference_low: float = math.nan
    difference_high: float = math.nan
    p_value: float = math.nan
    corrected: float = math.nan
    deflated_sharpe: float = math.nan
    deflated_excess_sharpe: float = math.nan
    status: str = ""
    is_baseline: bool = False

    @property
    def reach(self) -> float:
        """The longer side of the interval."""
        return max(self.high - self.value, self.value - self.low)

    @property
    def problem(self) -> tuple[tuple[str, Any], ...]:
        """The part of the setting within which candidates compete."""
        return tuple(pair for pair in self.setting.items() if is_problem(pair[0]))

    @property
    def candidate(self) -> Setting:
        """The rest of the setting."""
        return {key: value for key, value in self.setting.items() if not is_problem(key)}

    def at(self, keys: Iterable[str]) -> tuple[Any, ...]:
        """The values of `keys`, among which ``metric`` gives the measure."""
        return tuple(self.setting.get(key, self.measure) for key in keys)


STATISTICS = [f.name for f in fields(Estimate)][2:-5]  # From `value` to `p_value`.


def is_problem(key: str) -> bool:
    """Whether `key` changes what is predicted or tested, and not who predicts."""
    return bool(problem_keys([key]))


def grouped(items: Iterable[Item], by: Callable[[Item], Hashable]) -> dict[Any, list[Item]]:
    """`items` by their value of `by`, in first-seen order."""
    groups = defaultdict(list)
    for item in items:
        groups[by(item)].append(item)
    return dict(groups)


@dataclass(eq=False)
class Comparison:
    """The cells of one study, estimated measure by measure as they are asked for.

    Attributes
    ----------
    run
        The run with only this study's cells.
    keys
        The parameters that tell its settings apart. Seeds are averaged unless they are laid out.
    available
        Its measures, with None for a partition that would say nothing.
    """

    study: str
    run: Run
    keys: list[str]
    available: list[Measure]
    options: ReportOptions
    baseline: dict[str, Any] = field(default_factory=dict)
    _estimates: dict[Measure, Estimates] = field(default_factory=dict)
    _entries: dict[Measure, list[Estimate]] = field(default_factory=dict)

    def find(self, wanted: Iterable[Measure]) -> list[Measure]:
        """Those of the `wanted` measures that this study has."""
        found = []
        for metric, partition in wanted:
            choices = [Measure(metric, p) for p in ("test", "oob", "train")]
            choices += [measure for measure in [*self.available, SECONDS] if measure[0] == metric]
            if partition is not None:
                choices = [Measure(metric, partition), Measure(metric)]
                choices = choices if partition == "test" else choices[:1]
            found += [m for m in choices if m in self.available or m == SECONDS][:1]
        return list(dict.fromkeys(found))

    @property
    def presenter(self) -> str:
        """The name of the study's presenter."""
        return self.study

    @cached_property
    def described(self) -> list[Measure]:
        """The measures that the finding is about."""
        return self.find(self.options.metric or ()) or self.usual()

    @cached_property
    def deciding(self) -> list[Measure]:
        """For each problem, the first held-out measure that has a best."""
        chosen: list[Measure] = []
        covered: set[Any] = set()
        for measure in self.described if self.keys else ():
            problems = {entry.problem for entry in self.estimates(measure) if entry.best}
            if measure.partition != "train" and problems and not problems & covered:
                chosen.append(measure)
                covered |= problems
        return chosen

    @cached_property
    def winners(self) -> list[Estimate]:
        """The best of each problem on which several candidates have a score."""
        return [each for each in self.estimates(*self.deciding) if each.best and self.rivals(each)]

    def rivals(self, entry: Estimate) -> list[Estimate]:
        """The other candidates that have a score on the same problem."""
        scored = self.scored(entry.measure)
        return [each for each in scored if each.problem == entry.problem and each is not entry]

    def scored(self, wanted: Measure | str) -> list[Estimate]:
        """The finite estimates of a measure, or of a metric by its name."""
        measures = self.find([Measure(wanted)]) if isinstance(wanted, str) else [wanted]
        return [entry for entry in self.estimates(*measures) if math.isfinite(entry.value)]

    def beside(self, entry: Estimate, wanted: Measure | str) -> Estimate | None:
        """Another measure's estimate for the same setting."""
        return next((each for each in self.scored(wanted) if each.setting == entry.setting), None)

    def pairs(self, first: Measure | str, second: Measure | str) -> list[tuple[Estimate, Estimate]]:
        """The estimates of two measures, for each setting that has both."""
        others = {each.at(self.keys): each for each in self.scored(second)}
        both = [each for each in self.scored(first) if each.at(self.keys) in others]
        return [(each, others[each.at(self.keys)]) for each in both]

    def cell(self, entry: Estimate) -> str:
        """The first finished cell of an estimate's setting."""
        return self.first_cells[entry.at(self.keys)]

    @cached_property
    def shown(self) -> list[Measure]:
        """The measures of the table: those asked for, or else those that suit the study."""
        if asked := self.find(self.options.metric or ()):
            return asked
        return self.usual() if self.keys else self.available

    def usual(self) -> list[Measure]:
        """The measures that suit the study."""
        own = " ".join(self.run.manifest["metrics"]) if self.study == "score" else ""
        usual = "auc r2" if self.study == "score" else _SHOWN.get(self.study, "")
        known = self.find(map(Measure, f"{own} {usual}".split()))
        return known or self.find(Measure(m.metric) for m in self.available)[:_MOST_UNKNOWN]

    def inferred(self, measure: Measure) -> Estimates:
        """What inference makes of `measure`."""
        if measure not in self._estimates:
            self._estimates[measure] = estimate(
                self.run, measure.metric, measure.partition or "test", self.keys, self.baseline
            )
        return self._estimates[measure]

    def estimates(self, *measures: Measure) -> list[Estimate]:
        """An entry for each setting that has each of `measures`, or that may have but failed."""
        for measure in measures:
            if measure not in self._entries:
                self._entries[measure] = self._read(measure)
        return [entry for measure in measures for entry in self._entries[measure]]

    @property
    def subject(self) -> str:
        """The estimator and the data in words, as far as all cells share them."""
        fixed = [key for key in self.run.keys if key not in self.keys]
        (setting,) = words.settings(self.run.cells[:1], fixed)
        data = (
            "dataset.path"
            if "dataset.path" in self.run.keys and setting.get("dataset") == "file"
            else "dataset"
        )
        names = (words.value_words(key, setting.get(key)) for key in ("estimator", data))
        return " on ".join(filter(None, names))

    @cached_property
    def first_cells(self) -> dict[tuple[Any, ...], str]:
        """The first finished cell of each setting, by its values of `keys`."""
        done = self.run.cells[self.run.cells["status"] == "done"][::-1]
        places = (tuple(setting.values()) for setting in words.settings(done, self.keys))
        return dict(zip(places, done["cell"], strict=True))

    def _read(self, measure: Measure) -> list[Estimate]:
        cells = self.run.cells
        settings = words.settings(cells, self.keys)
        members = grouped(range(len(cells)), lambda row: tuple(settings[row].values()))
        status = cells["status"].tolist()
        found = self._statistics(measure)
        entries = []
        for values, rows in members.items():
            missing = next((status[row] for row in rows if status[row] != "done"), "")
            if values in found or all(status[row] != "done" for row in rows):
                setting = settings[rows[0]]
                own = all(setting[key] in (value, None) for key, value in self.baseline.items())
                statistics = found.get(values, {})
                entries.append(
                    Estimate(setting, measure, **statistics, status=missing, is_baseline=own)
                )
        return entries

    def _statistics(self, measure: Measure) -> dict[tuple[Any, ...], dict[str, Any]]:
        cells, results = self.run.cells, self.run.results
        rows = results["metric"] == measure.metric
        if measure.partition is not None:
            rows &= results["partition"] == measure.partition
        timed = cells["status"] == "done"
        scored = cells[timed if measure == SECONDS else cells["cell"].isin(results["cell"][rows])]
        have = {tuple(setting.values()) for setting in words.settings(scored, self.keys)}
        table, winners = self.inferred(measure).table, self.inferred(measure).winners
        of_best = [name for name in winners if name.startswith(("corrected", "deflated"))]
        if self.keys:
            table = table.merge(winners[[*self.keys, *of_best]], how="left", on=self.keys)
        records = table[[name for name in [*STATISTICS, *of_best] if name in table]].to_dict(
            "records"
        )
        places = [tuple(setting.values()) for setting in words.settings(table, self.keys)]
        return {place: r for place, r in zip(places, records, strict=True) if place in have}


def compare(run: Run, options: ReportOptions) -> list[Comparison]:
    """A comparison for each study of `run`."""
    laid_out = [*(options.rows or ()), *(options.columns or ())]
    for spec in options.figures or ():
        laid_out += [str(key) for key in (spec.x, spec.y, spec.colour, *(spec.panels or ()))]
    keys = [key for key in run.keys if key != "seed" or key in laid_out]
    comparisons = []
    for study in run.cells["study"].unique():
        part = copy.copy(run)
        part.cells = words.with_short_paths(run.cells[run.cells["study"].isin([study])])
        part.results = run.results[run.results["study"].isin([study])]
        if "dataset.path" in run.keys:
            paths = part.results["cell"].map(part.cells.set_index("cell")["dataset.path"])
            part.results = part.results.assign(**{"dataset.path": paths})
        varying = words.varying_keys(part.cells, keys)
        comparisons.append(Comparison(str(study), part, varying, _available(part), options))
    return comparisons


def _available(run: Run) -> list[Measure]:
    pairs = run.results[["metric", "partition"]].drop_duplicates()
    metrics = set(pairs["metric"])
    # "Test" says something of a forecast's score, or of a metric that has other partitions too.
    split = {*CLASSIFICATION, *REGRESSION, *run.manifest["metrics"]}
    split |= set(pairs["metric"][pairs["partition"] != "test"])
    return [
        Measure(metric, partition if metric in split else None)
        for metric, partition in pairs.itertuples(index=False)
        if not (
            metric.endswith("_se") and metric.removesuffix("_se").removesuffix("_shared") in metrics
        )
    ]
