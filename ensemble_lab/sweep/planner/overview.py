"""A plan in words, for `dry_run` and for the start of a sweep."""

from ensemble_lab.config.configs import describe
from ensemble_lab.errors import counted
from ensemble_lab.executors.base import Executor
from ensemble_lab.runs.columns import STANDARD_KEYS
from ensemble_lab.sweep.plan import Plan
from ensemble_lab.sweep.planner.resources import Needs, duration, size

_CELLS_LISTED = 200


def overview(plan: Plan, executor: Executor) -> str:
    """How many cells there are, how many models must be fitted, and what that should take."""
    fits, reused = plan.manifest["model_fits"], plan.manifest["cells"]["reused"]
    text = f"{counted(len(plan.cells), 'cell')} in {counted(fits['total'], 'fit')}"
    text += f"; {reused:,} stored, {counted(fits['to_run'], 'fit')} to run."
    if not plan.jobs:
        return text
    needs, workers = Needs.of(plan), min(executor.workers, len(plan.jobs))
    spread = f" ({duration(needs.seconds / workers)} on {workers:,} cores)" if workers > 1 else ""
    return (
        f"{text}\nEstimate: {duration(needs.seconds)} of CPU time{spread}, "
        f"{size(needs.memory)} of memory for the largest fit, and {size(needs.disk)} of disk."
    )


def listing(plan: Plan) -> str:
    """A line for each of the first cells. Those of one group share their fits."""
    needed = {place for job in plan.jobs for place in job.cells}
    numbers = {place: number for number, fit in enumerate(plan.fits, 1) for place in fit.cells}
    keys = plan.keys or STANDARD_KEYS
    lines = [
        f"{cell.id}  group {numbers[place]:<{len(str(len(plan.fits)))}}  "
        f"{'new   ' if place in needed else 'stored'}  {describe(cell.parameters(keys), keys)}\n"
        for place, cell in enumerate(plan.cells[:_CELLS_LISTED])
    ]
    if len(plan.cells) > _CELLS_LISTED:
        lines.append(f"and {len(plan.cells) - _CELLS_LISTED:,} more\n")
    return "".join(lines)
