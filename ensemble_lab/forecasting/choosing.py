"""Which cell of a run to refit: the one named, or the winner that the run's report shows."""

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import InputError
from ensemble_lab.report.comparison import Comparison, compare
from ensemble_lab.report.options import check_options
from ensemble_lab.report.phrases import with_interval
from ensemble_lab.runs import Run

_MOST_LISTED = 6


def chosen_cell(run: Run, wanted: str | None) -> tuple[str, list[str]]:
    """The cell's id, and what to say of the choice. `wanted` may be the start of an id."""
    done = run.cells["cell"][run.cells["status"] == "done"].tolist()
    if not done:
        raise InputError(f"{run.folder} has no finished cell to fit.")
    if wanted is None:
        return _winner(run, done)
    matches = [cell for cell in done if cell.startswith(str(wanted))]
    if len(matches) != 1:
        cause = f"{len(matches) or 'No'} finished cells have an id that starts with {wanted!r}."
        raise InputError(f"{cause} {_choices(run, matches or done)}")
    return matches[0], []


def held_out(run: Run, cell: str) -> list[str]:
    """A sentence on the held-out scores of the cell's setting, as the run's report gives them."""
    scores = [
        f"{each.measure.label} {with_interval(each)}"
        for comparison in _comparisons(run)
        for each in comparison.estimates(*comparison.described)
        if each.measure.competes and cell in comparison.cells.get(each.at(comparison.keys), [])
    ]
    return [f"Held out in the run: {'; '.join(scores)}."] if scores else []


def _comparisons(run: Run) -> list[Comparison]:
    return compare(run, check_options(run.manifest["report"], run.keys))


def _winner(run: Run, done: list[str]) -> tuple[str, list[str]]:
    found: dict[str, list[str]] = {}
    for comparison in _comparisons(run):
        best = [each for each in comparison.estimates(*comparison.deciding) if each.best]
        if not best:  # Nothing competes, so each setting stands for itself.
            found |= {cells[0]: [] for cells in comparison.cells.values()}
        for winner in best:
            note = f"It is the run's winner by {winner.measure.label}"
            note += "." if winner.clear else ", though not clearly ahead of all the others."
            found[comparison.cell(winner)] = [note] if comparison.rivals(winner) else []
    if len(found) != 1:
        cause = "The run has no single winner: it holds several problems, or no metric decides."
        raise InputError(f"{cause} {_choices(run, list(found) or done)}")
    return found.popitem()


def _choices(run: Run, cells: list[str]) -> str:
    configs = [run.manifest["configs"][cell] for cell in cells]
    keys = [key for key in run.keys if len({repr(config.get(key)) for config in configs}) > 1]
    shown = [
        f"{cell} ({describe(c, keys)})".removesuffix(" ()")
        for cell, c in zip(cells, configs, strict=True)
    ]
    more = ", or another in cells.csv" if len(shown) > _MOST_LISTED else ""
    return f"Name one with --cell: {', '.join(shown[:_MOST_LISTED])}{more}."
