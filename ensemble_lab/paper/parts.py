"""The paper's parts: one per experiment, and one per topic of the source works."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ensemble_lab.paper.sources import Check, Topic
from ensemble_lab.report.build import compose_report
from ensemble_lab.report.measures import SECONDS
from ensemble_lab.report.tables.table import Table
from ensemble_lab.runs import Run
from ensemble_lab.studies.presenters import PRESENTERS

_NO_TIMINGS = (
    "Timings differ from run to run, so they are left out here. The command shows them as well."
)


@dataclass
class Experiment:
    """An experiment's share of the paper. `absence` says why it has none, if so.

    `files` holds contents and `captions` the PNG files' captions, both by their path in the paper.
    """

    name: str
    question: str
    command: str
    absence: str = ""
    findings: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    captions: dict[str, str] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    def keep(self, earlier: Mapping[str, bytes]) -> None:
        """Take its files from those of the `earlier` paper."""
        own = re.compile(rf"(tables|figures)/{re.escape(self.name)}[.-].*")
        self.files = {path: content for path, content in earlier.items() if own.fullmatch(path)}
        if self.files:
            self.absence += " Its tables and figures from an earlier run are kept."

    def fill(self, run: Run) -> None:
        """Take the findings, the tables and the figures from `run`."""
        options = run.manifest["report"]
        timeless = _timeless(options)
        report = compose_report(run, timeless | {"full": True}, PRESENTERS)
        self.findings = [section.finding for section in report.contents.sections]
        self.tables = [table for table in report.contents.tables if not table.aside]
        self.notes = [*report.contents.notes, *([_NO_TIMINGS] if timeless else [])]
        for suffix in ("md", "csv", "tex"):
            self.files[f"tables/{self.name}.{suffix}"] = report.files[f"summary.{suffix}"]
        for table in report.contents.tables:
            own = report.files[f"tables/{table.name}.tex"]
            self.files[f"tables/{self.name}-{table.name}.tex"] = own
        for figure, caption in report.captions.items():
            stem = self.name if figure == self.name else f"{self.name}-{figure}"
            self.captions[f"figures/{stem}.png"] = caption
            for suffix in ("png", "pdf", "csv"):
                self.files[f"figures/{stem}.{suffix}"] = report.files[f"figures/{figure}.{suffix}"]


@dataclass
class Reproduction:
    """A topic of a source work, with the command that gives our side of it."""

    topic: Topic
    command: str
    checks: list[Check]
    absence: str = ""


def _timeless(options: Mapping[str, Any]) -> dict[str, Any]:
    """The changes that take the timings out of an experiment's report; none if it has none."""

    def is_timed(metrics: Any) -> bool:
        return SECONDS in (metrics if isinstance(metrics, list) else [metrics])

    changes: dict[str, Any] = {}
    if is_timed(options["metric"]):
        changes["metric"] = [name for name in options["metric"] if name != SECONDS]
    figures = options["figures"] or []
    if timed := [figure for figure in figures if is_timed(figure.get("metrics"))]:
        changes["figures"] = [figure for figure in figures if figure not in timed]
    return changes
