"""What the framework itself costs as a sweep grows: python benchmarks/scaling.py [CELLS ...].

Each cell is a study that does nothing, so the whole command's time is the framework's. The last
shape is real work, to show the memory that predictions and tables take.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from measure import COMMAND, command, duration, heading, row

MOST_MILLISECONDS = 5
MOST_MEGABYTES = 1024
STUDY = """
from ensemble_lab import Result, Score, Study


class Idle(Study):
    def __init__(self, level):
        self.level = level

    def shared(self, cell):
        return {"study.level"}

    def evaluate(self, cell):
        return Result([Score("auc", 0.5 + 1 / (3 + cell.seed + self.level))])
"""


def shapes(cells: int) -> dict[str, list[str]]:
    idle = ["study=idle", "dataset=credit"]
    return {
        "Idle, a fit for each cell": [*idle, f"seed=range({cells})"],
        "Idle, 100 cells a fit": [*idle, f"seed=range({cells // 100})", "study.level=range(100)"],
        "Forests on 1,000 rows, 100 cells a fit": [
            "dataset.n_rows=1000",
            f"seed=range({cells // 100})",
            "estimator.max_depth=range(1,11)",
            "estimator.n_estimators=range(1,11)",
        ],
    }


def total_cells(folder: Path) -> int:
    return json.loads((folder / "run/manifest.json").read_text())["cells"]["total"]


def main(sizes: list[int]) -> None:
    heading("Scaling", "Shape", "Cells", "Whole command", "A cell", "MB, all processes", "Verdict")
    with TemporaryDirectory() as folder:
        Path(folder, "study").mkdir()
        Path(folder, "study/idle.py").write_text(STUDY)
        Path(folder, "study/idle.yaml").write_text("_target_: idle.Idle\nlevel: 0\n")
        common = [*COMMAND, "-m", "--config-dir", folder, "report=tables", "hydra.sweep.dir=run"]
        command([*common, "dataset.n_rows=200"])  # Compiles the kernels, if that is still to do.
        for shape in shapes(0):
            smallest = None
            for cells in sizes:
                timing = command([*common, *shapes(cells)[shape]], total_cells)
                each = timing.seconds / timing.answer
                smallest = smallest or each
                misses = {
                    "grows faster than the cells": each > smallest,
                    "too much memory": timing.megabytes > MOST_MEGABYTES,
                    "too slow": "Idle" in shape and each * 1000 > MOST_MILLISECONDS,
                }
                verdict = ", ".join(f"**{miss}**" for miss in misses if misses[miss]) or "met"
                figures = duration(timing.seconds), duration(each), f"{timing.megabytes:,.0f}"
                row(shape, f"{timing.answer:,}", *figures, verdict)


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [1_000, 10_000])
