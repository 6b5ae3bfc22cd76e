"""`ensemble-lab paper`: run every shipped experiment, and publish their tables and figures."""

import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ensemble_lab.config.overrides import overrides_among, parse
from ensemble_lab.config.reading import read_request
from ensemble_lab.config.request import Request
from ensemble_lab.config.sources import BUILT_IN
from ensemble_lab.data.builtin.public import COQUERET_URL, coqueret
from ensemble_lab.errors import InputError
from ensemble_lab.paper import sources
from ensemble_lab.paper.beside import earlier_checks, tally
from ensemble_lab.paper.index import INDEX, LEDGER, publish_paper
from ensemble_lab.paper.parts import Experiment, Reproduction
from ensemble_lab.report.estimate import grouped
from ensemble_lab.report.files import own_files
from ensemble_lab.runs import Run
from ensemble_lab.sweep.folder import dated_folder
from ensemble_lab.sweep.sweeper import compute
from ensemble_lab.sweep.terminal import say, short

_STOCKS = "dataset.path"
_ALLOWED = (_STOCKS, "store", "hydra/launcher", "local")
_SKIPPED = (
    f"Skipped for lack of Coqueret's data file, which does not ship. Download {COQUERET_URL} and "
    f"add {_STOCKS}=data.RData to the paper command."
)


def write_paper(words: Sequence[str]) -> int:
    """Write the paper to the folder among `words`, under the overrides among them."""
    overrides = overrides_among(words)
    folders = [word for word in words if word not in overrides] or ["outputs/paper"]
    if len(folders) > 1:
        raise InputError(f"paper takes one folder; give the data file as {_STOCKS}=FILE.")
    names = sorted(path.stem for path in (BUILT_IN / "experiment").glob("*.yaml"))
    experiments = {name: [f"experiment={name}"] for name in names}
    return make_paper(Path(folders[0]).expanduser(), experiments, sources.printed()[1], overrides)


def make_paper(
    folder: Path,
    experiments: Mapping[str, Sequence[str]],
    topics: Sequence[sources.Topic],
    overrides: Sequence[str] = (),
) -> int:
    """Run `experiments`, each by its overrides, and `topics`. The status is 1 if any failed."""
    stocks, settings = _sorted_out(overrides)
    folder.mkdir(parents=True, exist_ok=True)
    if not os.access(folder, os.W_OK):
        raise InputError(f"{folder} is read-only; name another folder.")
    home = dated_folder()
    runner = _Runner(home, stocks, settings, own_files(folder, LEDGER))

    parts = [runner.experiment(name, lines) for name, lines in experiments.items()]
    if all(part.absence for part in parts):
        raise InputError(f"No experiment gave results, so {folder} is as it was.")
    reproductions = [runner.reproduction(f"source_{n}", t) for n, t in enumerate(topics, 1)]
    names = publish_paper(folder, parts, sources.printed()[0], reproductions)

    say("")
    for name, new in names.items():
        if name != new:
            say(f"{name} is not the paper's own, or was edited, so it stays; the new one is {new}.")
    for absence, absent in grouped(parts, lambda part: part.absence).items():
        if absence:
            say(f"{', '.join(part.name for part in absent)}. {absence}")
    say(f"Run folders: {short(home)}")
    print(f"{tally(reproductions)}\nThe paper: {folder / names[INDEX]}")
    return int(runner.has_failed)


def _sorted_out(overrides: Sequence[str]) -> tuple[list[str], list[str]]:
    """The override that names Coqueret's file, and the rest. Bad ones are refused at once."""
    stocks, settings = [], []
    for line in overrides:
        typed = parse(line)
        if typed.key not in _ALLOWED and not typed.key.startswith("hydra.launcher."):
            raise InputError(f"paper takes {_STOCKS}, store and a launcher, but not {typed.key}.")
        if typed.key != _STOCKS:
            settings.append(line)
        elif typed.override.is_sweep_override():
            raise InputError(f"{line} is not one file; give the path of Coqueret's data.RData.")
        else:
            coqueret(str(typed.override.value()))
            stocks = [line]
    read_request(settings)
    return stocks, settings


@dataclass
class _Runner:
    """Runs each part in a folder of its own under `home`, and lets none stop the others.

    A part that is skipped keeps what it had among the `earlier` paper's files.
    """

    home: Path
    stocks: list[str]
    settings: list[str]
    earlier: dict[str, bytes]
    has_failed: bool = False

    def experiment(self, name: str, lines: Sequence[str]) -> Experiment:
        part = Experiment(name, name, _command(lines))
        try:
            request = read_request(lines)
            part = Experiment(name, request.setting("question"), _command(lines, request))
            if run := self._run(name, lines, request):
                part.fill(run)
            else:
                part.absence = _SKIPPED
                part.keep(self.earlier)
        except Exception as error:
            return Experiment(name, part.question, part.command, self._failure(error))
        return part

    def reproduction(self, name: str, topic: sources.Topic) -> Reproduction:
        command = _command(topic.run)
        try:
            request = read_request(topic.run)
            command = _command(topic.run, request)
            run = self._run(name, topic.run, request)
            if not run and (kept := earlier_checks(topic, self.earlier)):
                return Reproduction(topic, command, kept, f"{_SKIPPED} These are an earlier run's.")
            return Reproduction(topic, command, sources.check(topic, run), "" if run else _SKIPPED)
        except Exception as error:
            return Reproduction(topic, command, sources.check(topic, None), self._failure(error))

    def _run(self, name: str, lines: Sequence[str], request: Request) -> Run | None:
        """None if the data is not at hand."""
        if _needs_stocks(request):
            if not self.stocks:
                return None
            lines = [*lines, *self.stocks]
        say(f"\n{name}: {shlex.join(lines)}")
        where = f"hydra.sweep.dir=outputs/{self.home.name}/{name}"
        run = compute(read_request([*lines, *self.settings, where, "detach=false"]))
        assert run is not None
        if len(causes := run.cells["error"].dropna()):
            raise InputError(f"{len(causes):,} of {len(run.cells):,} cells: {causes.iloc[0]}")
        return run

    def _failure(self, error: Exception) -> str:
        self.has_failed = True
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        say(text := f"Failed. {cause}")
        return text


def _needs_stocks(request: Request) -> bool:
    return any(config.components["dataset"].name == "coqueret" for config in request.configs)


def _command(lines: Sequence[str], request: Request | None = None) -> str:
    """The command for a reader, whose copy of the data is not where ours is."""
    stocks = [f"{_STOCKS}=data.RData"] if request and _needs_stocks(request) else []
    return shlex.join(["ensemble-lab", "-m", *lines, *stocks])
