"""What a user can say about a table. Each field is a `dataset.*` key."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any, Self

from ensemble_lab.errors import InputError, require_choice, require_number, suggest

ROLES = ("target", "time", "entity", "label_end", "price", "returns", "weight")
COLUMN_LISTS = ("features", "drop", "keep", "categorical")
PERIODS = {"day": "D", "week": "W", "month": "M", "quarter": "Q", "year": "Y"}
_LISTS = (*COLUMN_LISTS, "missing", "lags", "columns")
_CHOICES = {
    "task": ("classification", "regression"),
    "classes": ("sign", "threshold"),
    "period": PERIODS,
    "decimal": ("point", "comma"),
    "dayfirst": (True, False),
    "normalize": (True, False),
    "wide": (True, False),
    "percent": (True, False),
    "jumps": ("keep", "drop"),
    "relative": ("demean", "rank"),
    "pad_rows": (True, False),
}


@dataclass(frozen=True)
class Options:
    """How to turn a table into a dataset; `prepare` describes the fields."""

    target: str | None = None
    features: tuple[str, ...] | None = None
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    weight: str | None = None

    task: str | None = None
    positive: object = None
    classes: str | None = None
    threshold: float = 0.02
    center: float = 0.0
    relative: str | None = None

    time: str | None = None
    entity: str | None = None
    label_end: str | None = None
    price: str | None = None
    returns: str | None = None
    percent: bool | None = None
    wide: bool | None = None
    jumps: str | None = None
    horizon: int | None = None
    lags: tuple[int, ...] | None = None
    period: str | None = None
    normalize: bool = False

    missing: tuple[object, ...] = ()
    decimal: str | None = None
    dayfirst: bool | None = None
    date_format: str | None = None

    @classmethod
    def parse(cls, **given: Any) -> Self:
        """Check options as typed. None means the default, and one value stands for a list."""
        known = [field.name for field in fields(cls)]
        for key in given:
            if key not in known:
                raise InputError(f"dataset.{key} is not an option. {suggest(key, known)}")
        options = cls(**{key: _tidy(key, v) for key, v in given.items() if v is not None})
        options._check()
        return options

    @property
    def forward(self) -> bool:
        """Whether the target is the forward return of the price, or of the column of returns."""
        return self.traded is not None and self.target in (None, self.price, self.returns)

    @property
    def traded(self) -> str | None:
        """The column that the assets' returns come from. Ready returns go before a price."""
        return self.returns or self.price

    @property
    def quantities(self) -> tuple[str | None, ...]:
        """The columns whose role needs numbers."""
        return self.price, self.returns, self.weight

    @property
    def header_name(self) -> str | None:
        """A name that the table's header must hold."""
        return self.target or self.traded

    @property
    def roles(self) -> dict[str, str]:
        """The column of each role that has one."""
        return {role: name for role in ROLES if (name := getattr(self, role)) is not None}

    def _check(self) -> None:
        for key, valid in _CHOICES.items():
            if getattr(self, key, None) is not None:
                require_choice(f"dataset.{key}", getattr(self, key), valid)
        require_number("dataset.threshold", self.threshold, 0)
        require_number("dataset.center", self.center)
        if self.horizon is not None:
            require_number("dataset.horizon", self.horizon, 1, 1_000_000, whole=True)
        for lag in self.lags or ():
            require_number("dataset.lags", lag, 1, 1_000_000, whole=True)
        if self.lags and not (self.traded or self.wide):
            raise InputError(
                "dataset.lags are past returns; name dataset.price or dataset.returns."
            )
        if self.percent and not self.returns:
            raise InputError("dataset.percent gives the unit of dataset.returns; name that column.")
        if self.label_end is not None and self.horizon is not None:
            raise InputError("dataset.label_end and dataset.horizon both end a label; give one.")
        if self.classes is not None and self.task == "regression":
            raise InputError("dataset.classes and dataset.task=regression conflict; give one.")


@dataclass(frozen=True)
class FileOptions(Options):
    """Options, and how to find the table in a file; `files.load` describes the fields."""

    columns: tuple[str, ...] | None = None
    table: int | str | None = None
    sheet: str | None = None
    pad_rows: bool = False
    delimiter: str | None = None
    encoding: str | None = None


def _tidy(key: str, value: Any) -> Any:
    if key in _LISTS:
        many = isinstance(value, Iterable) and not isinstance(value, str)
        items = tuple(value) if many else (value,)
        return items if key in ("missing", "lags") else tuple(map(str, items))
    if key in (*ROLES, "sheet", "date_format", "delimiter", "encoding"):
        return str(value)
    return value
