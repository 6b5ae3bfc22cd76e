"""A fitted model with its schema: it prepares new rows, forecasts them, and is saved and loaded."""

import warnings
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ensemble_lab.data.io.shapes import row_labels
from ensemble_lab.data.new_rows import new_rows
from ensemble_lab.data.schema import Schema
from ensemble_lab.errors import InputError
from ensemble_lab.forecasting import file
from ensemble_lab.models.predictors.steps import Predictor


@dataclass(frozen=True, eq=False)
class FittedModel:
    """What `fit` and `load_model` give.

    Attributes
    ----------
    target, classes
        What it predicts. Of two classes, the second is the positive one; None for regression.
    settings
        The resolved parameters of the cell that was fitted.
    scores
        That cell's held-out scores in its run, by metric: the mean over the folds.
    training
        The `cell`'s id, the number of `rows` fitted on, and the `version` of ensemble_lab.
    notes
        What a user of the model should know.
    """

    target: str
    classes: list[str] | None
    settings: dict[str, Any] = field(repr=False)
    scores: dict[str, float] = field(repr=False)
    training: dict[str, Any]
    notes: list[str] = field(repr=False)
    schema: Schema = field(repr=False)
    predictor: Predictor = field(repr=False)

    def predict(self, frame: pd.DataFrame | str | Path, **options: Any) -> pd.DataFrame:
        """Forecast every row of a table or a file, which needs no target.

        Parameters
        ----------
        **options
            The `dataset.*` keys that say how the table is written, such as `dayfirst`.

        Returns
        -------
        DataFrame
            `row`, `date` and `entity` where there are any, and `forecast`. For classes, `class`
            and each `probability_NAME` follow. What the preparation noticed is in
            ``attrs["notes"]``, and unseen categories also give a warning.
        """
        table = self.forecasts(frame, options)
        for note in table.attrs["notes"]:
            if "unseen category" in note:
                warnings.warn(note, stacklevel=2)
        return table

    def forecasts(self, source: pd.DataFrame | str | Path, options: dict[str, Any]) -> pd.DataFrame:
        """`predict` without its warnings."""
        if not isinstance(source, pd.DataFrame | str | Path):
            raise InputError(f"predict takes a DataFrame or a path, not a {type(source).__name__}.")
        rows = new_rows(source, self.schema, **options)
        try:
            forecast = self.predictor(rows.X)
        except ImportError as error:
            raise InputError(f"This model needs {error.name}; install it.") from None
        table = rows.keys.assign(**self._columns(forecast))
        if isinstance(source, pd.DataFrame) and table["row"].is_unique:
            # The frame's own index lets the forecasts be assigned to it.
            index = source.index.take(pd.Index(row_labels(source.index)).get_indexer(table["row"]))
            table.index = index.set_names([None] * index.nlevels)
        table.attrs["notes"] = rows.notes
        return table

    def save(self, path: str | Path) -> None:
        """Write the model into one file."""
        description = vars(self) | {"schema": self.schema.as_data()}
        del description["predictor"]
        path = Path(path).expanduser()
        path.parent.mkdir(parents=True, exist_ok=True)
        file.write(path, description, self.predictor)

    def _columns(self, forecast: np.ndarray) -> dict[str, np.ndarray]:
        if self.classes is None:
            return {"forecast": forecast}
        likeliest = np.array(self.classes)[forecast.argmax(axis=1)]
        shares = {f"probability_{c}": p for c, p in zip(self.classes, forecast.T, strict=True)}
        main = forecast[:, 1] if len(self.classes) == 2 else likeliest
        return {"forecast": main, "class": likeliest, **shares}


def load_model(path: str | Path, trust: bool = False) -> FittedModel:
    """Read a model that `fit` made.

    Loading runs no code from the file, unless it holds an estimator of the user's own. That needs
    `trust`, and is refused without it.
    """
    description, predictor = file.read(Path(path).expanduser(), trust)
    description["schema"] = Schema(**description["schema"])
    return FittedModel(**description, predictor=predictor)
