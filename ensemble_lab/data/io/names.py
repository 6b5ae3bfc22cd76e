"""Column names: tidying them, and matching what the user typed."""

import re
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import replace
from difflib import get_close_matches

import pandas as pd

from ensemble_lab.data.options import COLUMN_LISTS, Options
from ensemble_lab.data.problems import Problem, Unsettled, listed, quoted
from ensemble_lab.errors import InputError, suggest

MAX_COLUMNS = 20_000
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\u200e\u200f"))


def tidy(text: object) -> str:
    """The text without invisible characters or spare spaces."""
    return " ".join(unicodedata.normalize("NFC", str(text)).translate(_INVISIBLE).split())


def name_key(name: object) -> str:
    """What the spellings of one name share: 'Adj Close' is 'adj_close', and '$close' is 'close'."""
    return re.sub(r"^\$(?=[a-z])", "", tidy(str(name).replace("_", " ")).casefold())


def words(name: str) -> list[str]:
    """The lower-case words of a name.

    Examples
    --------
    >>> words("loanID"), words("Trade_Date")
    (['loan', 'id'], ['trade', 'date'])
    """
    return re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_unnamed(name: str) -> bool:
    """Whether this is the name that `name_columns` gives a column without one."""
    return re.fullmatch(r"column_\d+", name) is not None


def check_width(count: int) -> None:
    """Refuse a table with too many columns."""
    if count > MAX_COLUMNS:
        raise InputError(f"The table has {count:,} columns; keep at most {MAX_COLUMNS:,}.")


def name_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """Give each column a tidy name of its own, and each row a number to cite in messages."""
    check_width(frame.shape[1])
    if not (pd.api.types.is_integer_dtype(frame.index) and frame.index.is_unique):
        frame = frame.reset_index(drop=True)
    names: dict[str, None] = {}
    for position, given in enumerate(frame.columns, start=1):
        name = tidy(given)
        if not name or re.fullmatch(r"Unnamed: \d+|\.\.\.\d+", name):  # From pandas and readr.
            name = f"column_{position}"
        while name in names:
            name += f"_{position}"
        names[name] = None
    return frame.set_axis(list(names), axis=1)


def find_column(name: str, columns: pd.Index) -> str | None:
    """The column of this name, or else the first with another spelling of it."""
    if name in columns:
        return name
    key = name_key(name)
    return next((column for column in columns if name_key(column) == key), None)


def resolve(options: Options, columns: Iterable[str]) -> Options:
    """Replace the names in `options` by the columns that they mean."""
    columns = list(columns)
    spellings = {name_key(name): name for name in reversed(columns)} | {n: n for n in columns}
    problems = []

    def meant(key: str) -> dict[str, str]:
        """The spellings that a wrong name may stand for: the target has no other use."""
        target = name_key(options.target) if key not in ("target", "price", "returns") else None
        return {spelt: name for spelt, name in spellings.items() if name_key(name) != target}

    def find(key: str, name: str) -> str | None:
        found = spellings.get(tidy(name), spellings.get(name_key(name)))
        if found is None:
            near = suggest(name, list(dict.fromkeys(meant(key).values())))
            problems.append(f"dataset.{key}: there is no column {quoted(name)}. {near}")
        return found

    changes: dict = {role: find(role, name) for role, name in options.roles.items()}
    for key in COLUMN_LISTS:
        if names := getattr(options, key):
            changes[key] = tuple(dict.fromkeys(find(key, name) for name in names))
    if problems:
        remedy = _nearest(options, changes, meant)
        raise Unsettled(*(Problem(cause, remedy) for cause in problems))
    if options.header_name is None:
        raise InputError(
            "Name the column to predict with dataset.target. To predict a forward return, name "
            "dataset.price or dataset.returns, or set dataset.wide=true. The columns are "
            f"{listed(columns, 30)}."
        )
    return replace(options, **changes)


def _nearest(options: Options, found: dict, meant: Callable[[str], dict[str, str]]) -> dict:
    """The options that hold an unknown name, corrected; nothing if a name is near no column."""
    remedy: dict = {}
    for key, value in found.items():
        many = isinstance(value, tuple)
        if None in (value if many else [value]):
            typed = getattr(options, key) if many else [getattr(options, key)]
            spellings = meant(key)
            near = [get_close_matches(name_key(name), spellings, n=1) for name in typed]
            if not all(near):
                return {}
            names = tuple(dict.fromkeys(spellings[match] for (match,) in near))
            remedy[key] = names if many else names[0]
    return remedy
