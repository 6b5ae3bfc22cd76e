"""The `ensemble-lab` command. Each branch imports what it needs, so that help comes at once."""

import argparse
import gc
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from ensemble_lab import __version__
from ensemble_lab.environment import ONE_THREAD
from ensemble_lab.errors import InputError, suggest
from ensemble_lab.sweep.startup import while_importing
from ensemble_lab.sweep.terminal import print_anywhere, say

if TYPE_CHECKING:
    from ensemble_lab.config.request import Request

COMMANDS = ("list", "status", "report", "verify", "fit", "predict", "paper")
_RUN_FLAGS = ("-m", "--multirun", "-cd", "--config-dir", "-cn", "--config-name")
# In small steps, since a refusal is shown only between two of them.
_EVERY_SWEEP_IMPORTS = ("numpy", "pyarrow", "pandas", "ensemble_lab.sweep.sweeper", "joblib")


def main() -> int:
    """The program: set up this process, and run the command in `sys.argv`."""
    os.environ.update(ONE_THREAD)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Imports make a million lasting objects, which the collector would search again and again.
    gc.set_threshold(100_000)
    status = dispatch(sys.argv[1:], may_fork=sys.platform == "linux")
    gc.freeze()
    return status


def dispatch(arguments: Sequence[str], may_fork: bool = False) -> int:
    """Run one command. The status is 1 for failed cells, 2 for a refusal, and 130 if stopped."""
    print_anywhere()
    try:
        if arguments and arguments[0] in COMMANDS:
            return _command(arguments[0], arguments[1:])
        return _sweep(arguments, may_fork)
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # As in `ensemble-lab list | head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, OSError) as error:
        if os.environ.get("HYDRA_FULL_ERROR") == "1":
            raise
        say(f"Error: {error}")
        return 2


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _command(name: str, arguments: Sequence[str]) -> int:
    parser = _Parser(prog=f"ensemble-lab {name}")
    if name == "list":
        parser.add_argument("group", nargs="?", help="show this group's options in full")
        parser.add_argument("--config-dir", "-cd", help="a folder of your own configs")
        given = parser.parse_args(arguments)
        from ensemble_lab.config.listing import listing
        from ensemble_lab.config.sources import Sources

        print(listing(Sources(given.config_dir), given.group))
        return 0
    if name == "paper":
        about = "the folder (outputs/paper), and dataset.path=FILE, store=DIR or a launcher"
        parser.add_argument("words", metavar="DIR", nargs="*", help=about)
        given = parser.parse_args(arguments)
        from ensemble_lab.paper.command import write_paper

        return write_paper(given.words)
    if name in ("fit", "predict"):
        return _forecasting(name, parser, arguments)
    if name == "report":
        parser.add_argument("words", metavar="RUN", nargs="+", help="run folders, and report.K=V")
    else:
        parser.add_argument("folder", metavar="RUN", type=Path, help="a run folder")
    if name == "verify":
        parser.add_argument("--cells", type=int, default=5, help="how many to recompute (5)")
    given = parser.parse_args(arguments)
    from ensemble_lab.sweep import commands

    if name == "report":
        return commands.report(given.words)
    if name == "verify":
        return commands.verify(given.folder, given.cells)
    return commands.status(given.folder)


def _forecasting(name: str, parser: _Parser, arguments: Sequence[str]) -> int:
    if name == "fit":
        parser.add_argument("folder", metavar="RUN", type=Path, help="a run folder")
        parser.add_argument("--cell", metavar="ID", help="the cell to refit (the run's winner)")
        parser.add_argument("--to", metavar="MODEL", type=Path, required=True, help="the new file")
    else:
        parser.add_argument("model", metavar="MODEL", type=Path, help="a file that fit saved")
        parser.add_argument("table", metavar="FILE", type=Path, help="the rows to forecast")
        parser.add_argument(
            "words", metavar="dataset.K=V", nargs="*", default=[], help="how FILE is written"
        )
        parser.add_argument("--to", type=Path, help="a CSV or Parquet file (the terminal)")
        parser.add_argument("--trust", action="store_true", help="run any code that MODEL holds")
    given = parser.parse_intermixed_args(arguments)
    from ensemble_lab.forecasting import commands

    if name == "fit":
        return commands.fit(given.folder, given.cell, given.to)
    return commands.predict(given.model, given.table, given.to, given.trust, given.words)


def _sweep(arguments: Sequence[str], may_fork: bool) -> int:
    only_runs = all(word in _RUN_FLAGS for word in arguments if word.startswith("-"))
    if may_fork and only_runs:
        request = while_importing(_EVERY_SWEEP_IMPORTS, lambda: _request(arguments))
    else:
        request = _request(arguments)
    if request is None:
        return 0
    from ensemble_lab.sweep.sweeper import execute

    run = execute(request)
    return int(run is not None and run.manifest["cells"]["failed"] > 0)


def _request(arguments: Sequence[str]) -> "Request | None":
    """What a Hydra command line asks to run; None once a flag that runs nothing is answered."""
    if "--version" in arguments:
        print(f"ensemble-lab {__version__}")
        return None
    from ensemble_lab.config.internals import flag_parser

    parser = flag_parser()
    parser.prog = "ensemble-lab"
    parser.error = _Parser(prog=parser.prog).error  # type: ignore[method-assign]
    given, rest = parser.parse_known_args(arguments)
    given.overrides += rest  # Hydra itself takes no override after a flag that follows one.
    for word in given.overrides:
        if word.startswith("-"):
            flags = [flag for action in parser._actions for flag in action.option_strings]
            raise InputError(f"{word} is not a flag. {suggest(word, flags)}")
        if word in COMMANDS:
            raise InputError(f"A command comes first: ensemble-lab {word} ...")
        if "=" not in word and word[:1] != "~" and not given.shell_completion:
            raise InputError(f"{word} is not KEY=VALUE or a command. {suggest(word, COMMANDS)}")
    if given.config_path or given.experimental_rerun:
        raise InputError("Add configs with --config-dir; --config-path and reruns are not offered.")
    given.config_name = given.config_name or "config"
    if given.help or given.hydra_help or given.cfg or given.info or given.shell_completion:
        from ensemble_lab.config.flags import show

        show(parser, given)
        return None

    from ensemble_lab.config.reading import read_request

    return read_request(
        given.overrides,
        multirun=given.multirun,
        config_dir=given.config_dir,
        config_name=given.config_name,
    )
