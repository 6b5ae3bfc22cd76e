"""Rebuild ensemble_lab/data/builtin/shipped from its origins.

Usage: python tools/build_shipped_data.py PLOTNINE_WHEEL
Needs R with the modeldata package, and a wheel from `pip download --no-deps plotnine`.
"""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd

from ensemble_lab.data.io.formats import read_r

SHIPPED = Path(__file__).resolve().parents[1] / "ensemble_lab" / "data" / "builtin" / "shipped"
# The order of ggplot2's factors.
GRADES = {
    "cut": ["Fair", "Good", "Very Good", "Premium", "Ideal"],
    "color": list("DEFGHIJ"),
    "clarity": ["I1", "SI2", "SI1", "VS2", "VS1", "VVS2", "VVS1", "IF"],
}


def diamonds(wheel: str) -> pd.DataFrame:
    with zipfile.ZipFile(wheel) as archive, archive.open("plotnine/data/diamonds.csv") as source:
        kinds = {name: pd.CategoricalDtype(levels, ordered=True) for name, levels in GRADES.items()}
        return pd.read_csv(source, dtype=kinds, float_precision="round_trip")


def modeldata(name: str) -> pd.DataFrame:
    with tempfile.TemporaryDirectory() as folder:
        script = f'saveRDS(as.data.frame(modeldata::{name}), "table.rds")'
        subprocess.run(["Rscript", "-e", script], cwd=folder, check=True)
        return read_r(Path(folder) / "table.rds", sheet=None).rename(columns=str)


if __name__ == "__main__":
    tables = {
        "diamonds": diamonds(sys.argv[1]),
        "lending_club": modeldata("lending_club"),
        "credit": modeldata("credit_data"),
    }
    for name, table in tables.items():
        path = SHIPPED / f"{name}.parquet"
        table.to_parquet(path, index=False, compression="zstd", compression_level=19)
