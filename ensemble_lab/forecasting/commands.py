"""`ensemble-lab fit` and `ensemble-lab predict`."""

import sys
from collections.abc import Sequence
from pathlib import Path

from ensemble_lab.errors import InputError, counted
from ensemble_lab.forecasting.model import load_model
from ensemble_lab.runs import write_csv
from ensemble_lab.runs.manifest import replacing
from ensemble_lab.sweep.terminal import say


def fit(folder: Path, cell: str | None, to: Path) -> int:
    """Refit a cell of the run in `folder`, and save the model."""
    from ensemble_lab.forecasting.file import is_model
    from ensemble_lab.forecasting.fitting import fit as refit

    to = to.expanduser()
    if to.exists() and not is_model(to):
        raise InputError(f"{to} exists and is no saved model; give --to another name.")
    model = refit(folder, cell)
    model.save(to)
    saved = f"Fitted on {counted(model.training['rows'], 'row')}, and saved as {to}."
    print("\n".join([*model.notes, saved]))
    return 0


def predict(path: Path, table: Path, to: Path | None, trust: bool, words: Sequence[str]) -> int:
    """Write a saved model's forecasts for a file; without `to`, print them."""
    to = to and to.expanduser()
    for source in (path.expanduser(), table.expanduser()):
        if to and to.exists() and source.exists() and to.samefile(source):
            raise InputError(f"--to {to} would overwrite an input; give it another name.")
    forecasts = load_model(path, trust).forecasts(table, _options(words))
    for note in forecasts.attrs["notes"]:
        say(note)
    if to is None:
        write_csv(forecasts, sys.stdout)
        return 0
    to.parent.mkdir(parents=True, exist_ok=True)
    with replacing(to) as temporary:
        if to.suffix.lower() in (".parquet", ".pq"):
            forecasts.to_parquet(temporary)
        else:
            write_csv(forecasts, temporary)
    print(f"Wrote {counted(len(forecasts), 'forecast')} to {to}.")
    return 0


def _options(words: Sequence[str]) -> dict:
    if not words:
        return {}  # Hydra's parser takes a while to import.
    from ensemble_lab.config.overrides import parse

    options = {}
    for item in map(parse, words):
        if not item.key.startswith("dataset.") or item.override.is_sweep_override():
            raise InputError(f"predict takes single values of dataset.* keys, but not {item.key}.")
        options[item.key.removeprefix("dataset.")] = item.override.value()
    return options
