"""What a command prints at its end: the report, and what the user must know about the run."""

import shlex
from typing import Any

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import InputError, counted
from ensemble_lab.runs import Run
from ensemble_lab.runs.manifest import Damaged
from ensemble_lab.sweep.collect import ERROR_LOG
from ensemble_lab.sweep.folder import unfinished
from ensemble_lab.sweep.terminal import say, short

_CELLS_SHOWN = 5
_CAUSES_SHOWN = 10


def present(run: Run, options: dict[str, Any] | None = None) -> None:
    """Build and print the report, and then what the user must know about the run."""
    from ensemble_lab.report.build import build_report
    from ensemble_lab.studies.presenters import PRESENTERS

    try:
        if len(run.results) or not unfinished(run.manifest):
            print(build_report(run, options, PRESENTERS).rstrip("\n"), flush=True)
    except Damaged:
        raise
    except Exception as error:
        _present_state(run)
        if not isinstance(error, InputError):
            raise
        again = f"ensemble-lab report {shlex.quote(short(run.folder))}"
        raise InputError(
            f"{error} The results are saved; `{again} report.KEY=VALUE` makes the report."
        ) from error
    _present_state(run)


def _present_state(run: Run) -> None:
    counts, warnings = run.manifest["cells"], list(run.manifest.get("warnings", {}).items())
    for text, count in warnings[:_CAUSES_SHOWN]:
        say(f"{text} ({counted(count, 'time')})")
    if len(warnings) > _CAUSES_SHOWN:
        say(f"manifest.json lists {len(warnings) - _CAUSES_SHOWN:,} more warnings.")
    say(f"Run folder: {short(run.folder)}")
    if pending := unfinished(run.manifest) - counts["failed"]:
        say(f"{pending:,} of {counted(counts['total'], 'cell')} have not finished.")
    if counts["failed"]:
        _present_failures(run)


def _present_failures(run: Run) -> None:
    counts = run.manifest["cells"]
    say(f"{counts['failed']:,} of {counted(counts['total'], 'cell')} failed:")
    causes = list(run.cells.groupby("error", sort=False)["cell"])
    for cause, cells in causes[:_CAUSES_SHOWN]:
        say(f"  {cause}")
        for cell in cells[:_CELLS_SHOWN]:
            say(f"    {describe(run.manifest['configs'][cell], run.keys)}")
        if len(cells) > _CELLS_SHOWN:
            say(f"    and {len(cells) - _CELLS_SHOWN:,} more")
    if len(causes) > _CAUSES_SHOWN:
        say(f"  and {len(causes) - _CAUSES_SHOWN:,} more causes; cells.csv has them all.")
    if (run.folder / ERROR_LOG).exists():
        say(f"The tracebacks are in {short(run.folder / ERROR_LOG)}.")
    say("The same command again computes only these cells.")
