"""One study's part of a run, and the estimates that its tables, findings and figures read."""

from __future__ import annotations

import copy
import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import PurePath
from typing import Any

import pandas as pd

from ensemble_lab.evaluation.declaration import DATA_KEYS
from ensemble_lab.inference.across import across_datasets
from ensemble_lab.inference.table import declaration_of, estimates
from ensemble_lab.report import words
from ensemble_lab.report.estimate import Estimate, grouped
from ensemble_lab.report.measures import Measure, Measures
from ensemble_lab.report.options import ReportOptions
from ensemble_lab.runs import Run

_MOST_UNDECLARED = 6  # Of a study that declares none, the metrics that are shown unasked.


class Comparison:
    """The cells of one study, estimated measure by measure as they are asked for.

    Attributes
    ----------
    run
        The run with only this study's cells.
    keys
        The parameters that tell its settings apart. Seeds are averaged unless they are laid out.
    baseline
        The values, by key, of the setting that the others are compared with; empty if none.
    """

    def __init__(self, run: Run, study: str, options: ReportOptions) -> None:
        self.study, self.options = study, options
        self.declaration = declaration_of(run, study)
        self.run = _part(run, study)
        keys = [key for key in run.keys if key != "seed" or key in options.placed_keys]
        self.keys = words.varying_keys(self.run.cells, keys)
        self.measures = Measures(self.run, self.declaration)
        self._contests: dict[Measure, dict[Any, list[Estimate]]] = {}
        self.baseline: dict[str, Any] = {}
        self._tables: dict[Measure, pd.DataFrame] = {}
        self._estimates: dict[Measure, list[Estimate]] = {}

    def find(self, names: Iterable[str]) -> list[Measure]:
        """The measures called `names`, as far as the study has them."""
        return self.measures.find(names)

    @cached_property
    def asked(self) -> list[Measure]:
        """The measures of `report.metric`."""
        return self.find(self.options.metric or ())

    @cached_property
    def usual(self) -> list[Measure]:
        """The measures that suit the study."""
        declared = self.measures.yearly(self.find(self.declaration.shown))
        return (
            declared or self.find(each.name for each in self.measures.available)[:_MOST_UNDECLARED]
        )

    @property
    def described(self) -> list[Measure]:
        """The measures that the finding is about."""
        return self.asked or self.usual

    @property
    def shown(self) -> list[Measure]:
        """The measures of the comparison table. A single setting has room for all."""
        return self.asked or (
            self.usual if self.keys else self.measures.yearly(self.measures.available)
        )

    @property
    def published(self) -> list[Measure]:
        """The measures of the CSV files: those shown, and the per-period ones behind them."""
        own = self.find(self.declaration.shown) if self.keys else self.measures.available
        return self.asked or list(dict.fromkeys([*own, *self.shown]))

    @cached_property
    def deciding(self) -> list[Measure]:
        """The measures that pick the winners: for each problem, the first held-out one that can."""
        chosen: list[Measure] = []
        covered: set[Any] = set()
        for measure in self._judges if self.keys else ():
            problems = {each.problem for each in self.estimates(measure) if each.best}
            if measure.competes and problems and not problems & covered:
                chosen.append(measure)
                covered |= problems
        return chosen

    @cached_property
    def winners(self) -> list[Estimate]:
        """The best of each problem on which several candidates have a score."""
        return [each for each in self.estimates(*self.deciding) if each.best and self.rivals(each)]

    @cached_property
    def compared(self) -> list[Estimate]:
        """The estimates that were compared with a baseline other than themselves."""
        measures = (self.deciding or self.described) if self.baseline else []
        return [each for each in self.estimates(*measures) if each.is_compared]

    @cached_property
    def naming_keys(self) -> list[str]:
        """`keys` without the options that merely follow from the components that were swept."""
        return words.naming_keys(self.run.cells, self.keys)

    def name(self, estimate: Estimate) -> str:
        """The shortest phrase that tells an estimate's candidate from the others."""
        keys = [key for key in self.naming_keys if key in estimate.candidate]
        return estimate.name(keys) or estimate.name(estimate.candidate)

    def problem_words(self, winner: Estimate) -> str:
        """A winner's problem, with the values that set it apart from another of that setting."""
        parts, contest = [winner.words(dict(winner.problem))], [winner, *self.rivals(winner)]
        for key in self.declaration.problem_values:
            values = sorted({each.words([key]) for each in contest if key in self.keys})
            if values and len(values) < self.run.cells[key].nunique():
                parts.append(" or ".join(values))
        first, *rest = [*filter(None, parts)] or [""]
        return f"{first} ({', '.join(rest)})" if rest else first

    def baseline_of(self, estimate: Estimate) -> Estimate:
        """What an estimate was compared with."""
        rows = self.estimates(estimate.measure)
        return next(each for each in rows if each.cell == estimate.baseline_cell)

    def baseline_words(self, estimate: Estimate) -> str:
        """The baseline in words: by its name, if its keys do not apply to the estimate."""
        if any(estimate.setting[key] is not None for key in self.baseline):
            return words.setting_words(self.baseline)
        return self.name(self.baseline_of(estimate))

    @property
    def criterion(self) -> str:
        """The deciding measures in words."""
        return " or ".join(measure.label for measure in self.deciding)

    @cached_property
    def across(self) -> pd.DataFrame:
        """How each `candidate` fared across datasets, the best first; empty without several."""
        if not self.deciding or not set(DATA_KEYS) & set(self.keys):
            return pd.DataFrame()
        table = pd.concat(map(self.table, self.deciding), ignore_index=True)
        found = across_datasets(table, self.keys, self.declaration)
        keys = [key for key in self.keys if key in found]
        settings = words.settings(found, [key for key in keys if key in self.naming_keys] or keys)
        return found.assign(candidate=list(map(words.setting_words, settings)))

    def table(self, measure: Measure) -> pd.DataFrame:
        """What inference makes of `measure`."""
        if measure not in self._tables:
            partition = measure.partition or "test"
            table = estimates(
                self.run,
                measure.name,
                partition,
                self.keys,
                self.baseline,
                margin=self._margin(measure),
            )
            self._tables[measure] = table
        return self._tables[measure]

    def estimates(self, *measures: Measure) -> list[Estimate]:
        """A row for each setting that has each of `measures`, or that may have but failed."""
        for measure in measures:
            if measure not in self._estimates:
                self._estimates[measure] = self._rows(measure)
        return [each for measure in measures for each in self._estimates[measure]]

    def scored(self, wanted: Measure | str) -> list[Estimate]:
        """The finite estimates of a measure, which can be given by its name."""
        measures = self.find([wanted]) if isinstance(wanted, str) else [wanted]
        return [each for each in self.estimates(*measures) if math.isfinite(each.value)]

    def rivals(self, estimate: Estimate) -> list[Estimate]:
        """The other candidates that have a score on the same problem."""
        if estimate.measure not in self._contests:
            scored = self.scored(estimate.measure)
            self._contests[estimate.measure] = grouped(scored, lambda each: each.contest)
        contest = self._contests[estimate.measure].get(estimate.contest, [])
        return [each for each in contest if each is not estimate]

    def beside(self, estimate: Estimate, wanted: Measure | str) -> Estimate | None:
        """Another measure's estimate for the same setting."""
        return next((e for e in self.scored(wanted) if e.setting == estimate.setting), None)

    def pairs(self, first: Measure | str, second: Measure | str) -> list[tuple[Estimate, Estimate]]:
        """The estimates of two measures, for each setting that has both."""
        others = {each.at(self.keys): each for each in self.scored(second)}
        both = [each for each in self.scored(first) if each.at(self.keys) in others]
        return [(each, others[each.at(self.keys)]) for each in both]

    def cell(self, estimate: Estimate) -> str:
        """The first finished cell of an estimate's setting."""
        return self.cells[estimate.at(self.keys)][0]

    @cached_property
    def cells(self) -> dict[tuple[Any, ...], list[str]]:
        """The finished cells of each setting, by its values of `keys`."""
        done = self.run.cells[self.run.cells["status"] == "done"]
        settings = dict(zip(done["cell"], words.settings(done, self.keys), strict=True))
        return grouped(settings, lambda cell: tuple(settings[cell].values()))

    @cached_property
    def fixed(self) -> tuple[str, str]:
        """The estimator and the data in words; each is empty unless all cells share it."""
        fixed = [key for key in self.run.keys if key not in self.keys]
        (setting,) = words.settings(self.run.cells[:1], fixed)
        data = "dataset"
        if setting.get("dataset") == "file":
            data = "dataset.path"
            if data not in self.run.keys:
                config = self.run.manifest["configs"][self.run.cells["cell"].iloc[0]]
                setting[data] = PurePath(str(config.get(data) or "file")).name
        estimator, dataset = (words.value_words(k, setting.get(k)) for k in ("estimator", data))
        return estimator, dataset

    @property
    def subject(self) -> str:
        """What all cells share, for a title or a caption."""
        return " on ".join(filter(None, self.fixed))

    @cached_property
    def _judges(self) -> list[Measure]:
        return (
            self.asked or self.measures.yearly(self.find(self.declaration.deciding)) or self.usual
        )

    def _margin(self, measure: Measure) -> float | None:
        """`report.margin`. A single number is in the units of the first measure that can decide."""
        margin = self.options.margin
        if isinstance(margin, Mapping):
            return margin.get(measure.name)
        directed = [m for m in self._judges if m.competes and m.metric.higher_is_better is not None]
        same_unit = directed and measure.metric.unit == directed[0].metric.unit == "score"
        return margin if measure in directed[:1] or same_unit else None

    def _rows(self, measure: Measure) -> list[Estimate]:
        table, keys = self.table(measure), list(filter(self.declaration.is_problem, self.keys))
        rows = zip(words.settings(table, self.keys), table.to_dict("records"), strict=True)
        return [
            Estimate(measure, setting, tuple((key, setting[key]) for key in keys), row)
            for setting, row in rows
        ]


def compare(run: Run, options: ReportOptions) -> list[Comparison]:
    """A comparison for each study of `run`."""
    return [Comparison(run, str(study), options) for study in run.cells["study"].unique()]


def _part(run: Run, study: str) -> Run:
    """`run` with only the cells of `study`, and with short names for its data files."""
    part = copy.copy(run)
    part.cells = words.with_short_paths(run.cells[run.cells["study"].isin([study])])
    part.results = run.results[run.results["study"].isin([study])]
    if "dataset.path" in run.keys:
        paths = part.results["cell"].map(part.cells.set_index("cell")["dataset.path"])
        part.results = part.results.assign(**{"dataset.path": paths})
    return part
