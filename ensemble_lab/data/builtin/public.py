"""Public datasets. The origins and licences of those that ship are in shipped/NOTICE."""

from importlib.resources import files
from typing import Any

import pandas as pd

from ensemble_lab.data.dataset import Dataset
from ensemble_lab.data.io.names import name_key
from ensemble_lab.data.options import Options
from ensemble_lab.data.preparation import prepare
from ensemble_lab.errors import InputError

COQUERET_URL = (
    "https://github.com/shokru/coqueret.github.io/raw/"
    "55f3184f4d8160b630e07e8a35bcafa9785f4b26/files/ML_course/data.RData"
)


def diamonds(**options: Any) -> Dataset:
    """Prices of 53,940 diamonds; cut, colour and clarity are ordered categories."""
    return _shipped("diamonds", "price", options)


def lending_club(**options: Any) -> Dataset:
    """9,857 Lending Club loans from early 2016; the positive class is a bad loan."""
    return _shipped("lending_club", "Class", options)


def credit(**options: Any) -> Dataset:
    """4,454 credit applications, with missing values; the positive class is a bad one."""
    return _shipped("credit", "Status", options)


def coqueret(path: str | None = None, normalize: bool = True, **options: Any) -> Dataset:
    """The monthly stocks of Guillaume Coqueret's notebook, from the user's copy of the file."""
    from ensemble_lab.data.io.formats import existing, read_r

    if path is None:
        raise InputError(
            f"dataset=coqueret states no licence, so it does not ship. Download {COQUERET_URL} "
            "and add dataset.path=data.RData."
        )
    frame = read_r(existing(path), sheet=None)
    # The notebook leaves this column out: two thirds of it are empty.
    if "esg rank" not in map(name_key, Options.parse(**options).features or ()):
        frame = frame.drop(columns="ESG_rank", errors="ignore")
    return prepare(frame, time="Date", entity="Tick", price="Close", normalize=normalize, **options)


def _shipped(name: str, target: str, options: dict[str, Any]) -> Dataset:
    with (files("ensemble_lab.data.builtin") / "shipped" / f"{name}.parquet").open("rb") as source:
        return prepare(pd.read_parquet(source), target, **options)
