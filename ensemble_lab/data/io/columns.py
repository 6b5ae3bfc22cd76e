"""Typing each column as numbers, dates or categories."""

import unicodedata
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ensemble_lab.data.io import dates
from ensemble_lab.data.io.missing import MISSING, MISSING_NUMBER, any_case, marks_of
from ensemble_lab.data.io.names import tidy
from ensemble_lab.data.io.numbers import readings
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import AnyOptions, Problem, Unsettled, listed, quoted
from ensemble_lab.data.target import label
from ensemble_lab.errors import counted

LARGEST = float(np.finfo(np.float32).max)  # Trees and XGBoost compare in single precision.
_FLAGS = {"true": "1", "false": "0"}
_MOST_MERGED = 100_000  # More labels than this are refused as a feature anyway.


def scope_marks(frame: pd.DataFrame, options: AnyOptions) -> AnyOptions:
    """Confine each word in dataset.missing to the columns of numbers or dates that hold it.

    The code C in a column of returns is then missing, while the ticker C and the rating C stay.
    A word that no such column holds is meant for the labels, and applies everywhere.
    """
    words = [mark for mark in options.missing if isinstance(mark, str)]
    if not words:
        return options
    as_written = replace(options, missing=())
    labels = (options.entity, *options.categorical)
    scoped: dict[str, list] = {word: [] for word in words}
    for name, column in frame.items():
        if name in labels or not _is_text(column, options):
            continue
        text = _text(column, as_written).dropna()
        rest = text[~text.isin(any_case(*words))]
        if len(rest) < len(text) and len(rest) and (readings(rest) or dates.dates_in_text(rest)):
            for word in words:
                scoped[word] += [f"{name}:{word}"] if text.isin(any_case(word)).any() else []
    marks = [one for mark in options.missing for one in scoped.get(str(mark)) or [mark]]
    return replace(options, missing=tuple(marks))


def type_columns(
    frame: pd.DataFrame,
    features: list[str],
    options: Options,
    usual_decimal: str | None,
    notes: list[str],
) -> pd.DataFrame:
    """The columns in use, each as float64, datetime64[ns] or a categorical."""
    names = list(dict.fromkeys([*features, *options.roles.values()]))
    texts = {name: _text(frame[name], options) for name in names if _is_text(frame[name], options)}
    numbers = _numbers(texts, options, usual_decimal, notes)
    typed, problems = {}, list[Problem]()
    for name in names:
        try:
            column = _typed(frame[name], texts.get(name), numbers.get(name), options)
            typed[name] = _for_role(column, options)
        except Unsettled as error:
            problems += error.problems
    if problems:
        raise Unsettled(*problems)
    return pd.DataFrame(typed, copy=False)


def type_unused(frame: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Columns that only the checks look at: as numbers where they are, and never refused."""
    typed = {}
    for name, column in frame.items():
        if _is_text(column, options):
            column = _text(column, options)
            marks = readings(column)
            numbers = marks.get(str(options.decimal), next(iter(marks.values()), None))
            if numbers is not None and np.isfinite(numbers).sum() > column.count() / 2:
                column = pd.Series(numbers, column.index)
        if column.dtype.kind in "fiu":
            numbers = column.to_numpy(float, na_value=np.nan)
            column = pd.Series(np.where(np.isinf(numbers), np.nan, numbers), column.index)
        typed[name] = column
    return pd.DataFrame(typed, frame.index, copy=False)


def among_categories(
    column: pd.Series, dtype: pd.CategoricalDtype, options: Options
) -> tuple[pd.Series, pd.Series]:
    """The column in categories that are already fixed, and its cells that are none of them."""
    text = _text(column, options)
    codes, distinct = pd.factorize(text)
    known = {_label_key(label(name)): code for code, name in enumerate(dtype.categories)}
    # A number is the same label however it is spelt, and flags were read as 1 and 0.
    numbers = pd.to_numeric(distinct.str.lower().map(lambda v: _FLAGS.get(v, v)), errors="coerce")
    found = [
        known.get(_label_key(spelt), known.get(label(float(number)), -1))
        for spelt, number in zip(distinct, numbers, strict=True)
    ]
    codes = np.append(found, -1).astype(np.int64)[codes]
    typed = pd.Series(pd.Categorical.from_codes(codes, dtype=dtype), column.index, name=column.name)
    return typed, text[(codes < 0) & text.notna()]


def _label_key(text: str) -> str:
    """What the spellings of one label share, whatever their spaces, case and width."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


def _is_text(column: pd.Series, options: Options) -> bool:
    is_time = column.name in (options.time, options.label_end)
    if column.dtype == "category":
        return is_time or (not column.cat.ordered and column.cat.categories.dtype.kind == "O")
    is_period = isinstance(column.dtype, pd.PeriodDtype)
    return not is_period and column.dtype.kind not in ("fiuM" if is_time else "fiuMmb")


def _text(column: pd.Series, options: Options) -> pd.Series:
    text = pc.utf8_trim_whitespace(pa.array(column.astype("str"), pa.large_string()))
    marks = [""] if column.name == options.entity else MISSING  # NA is a ticker too.
    own = any_case(*map(label, marks_of(column.name, options)))
    absent = pc.is_in(text, pa.array([*marks, *own]))
    if pc.any(absent).as_py():
        text = pc.if_else(absent, None, text)
    return pd.Series(text, column.index, "str", column.name)


def _numbers(
    texts: dict[str, pd.Series], options: Options, usual_decimal: str | None, notes: list[str]
) -> dict[str, np.ndarray]:
    """Read the columns that hold numbers. Where 1.234 has two readings, the others decide."""
    read = {name: readings(text) for name, text in texts.items() if name != options.entity}
    read = {name: marks for name, marks in read.items() if marks}
    evidence = {mark for marks in read.values() if len(marks) == 1 for mark in marks}
    mark = options.decimal or (evidence.pop() if len(evidence) == 1 else None)
    for name, marks in read.items():
        if mark or len(marks) == 1:
            continue
        differ = (marks["point"] < marks["comma"]) | (marks["point"] > marks["comma"])
        if not differ.any():
            continue
        at = differ.argmax()
        value = f"{quoted(texts[name].iloc[at])} ({quoted(name)}, row {texts[name].index[at]})"
        point, comma = (label(marks[one][at]) for one in ("point", "comma"))
        if usual_decimal is None:
            cause = f"{value} is {point} with dataset.decimal=point, and {comma} with =comma."
            raise Unsettled(Problem(cause, {"decimal": "point"}))
        mark = usual_decimal
        if "," in texts[name].iloc[at]:
            notes.append(f"Read {value} as {point}; dataset.decimal=comma would make it {comma}.")
    return {name: marks.get(str(mark), next(iter(marks.values()))) for name, marks in read.items()}


def _typed(
    column: pd.Series, text: pd.Series | None, numbers: np.ndarray | None, options: Options
) -> pd.Series:
    if text is not None:
        # Numbered categories stay categories.
        coded = column.dtype == "category" and column.name not in options.roles.values()
        typed = _from_text(text, numbers, options)
        return _as_categories(typed) if coded and typed.dtype.kind == "f" else typed
    if column.dtype == "category" and column.cat.categories.dtype.kind == "M":
        column = column.astype(column.cat.categories.dtype)
    if column.name == options.entity:
        return _labels(_as_categories(column).astype("str"))
    if column.dtype == "category":
        return _as_categories(column)
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "M":
        return dates.nanoseconds(column)
    if column.dtype.kind == "m":
        return column / pd.Timedelta(days=1)
    if column.dtype.kind in "fiu":
        return pd.Series(column.to_numpy(float, na_value=np.nan), column.index, name=column.name)
    return _from_text(_text(column, options), None, options)


def _from_text(text: pd.Series, numbers: np.ndarray | None, options: Options) -> pd.Series:
    name = str(text.name)
    if numbers is not None and np.isnan(numbers).sum() == text.isna().sum():
        return pd.Series(numbers, text.index, name=name)
    present = text.notna() & ~text.isin(MISSING_NUMBER)
    unread = text[present if numbers is None else present & np.isnan(numbers)]
    is_labels = name == options.entity or name in options.categorical
    is_dates = not is_labels and dates.dates_in_text(unread) and len(unread) > present.sum() / 2
    if numbers is not None:
        column = pd.Series(numbers, text.index, name=name)
        if unread.empty:
            return column
        if not is_labels and not is_dates:
            _refuse_stray_words(column, unread, options)
    if len(unread) and (is_dates or name in (options.time, options.label_end)):
        return dates.text_as_time(text[present], options).reindex(text.index)
    column = _labels(text)
    return column if name in (options.target, options.entity) else _as_flag(column)


def _as_flag(column: pd.Series) -> pd.Series:
    """True and false as 1 and 0; other categories as they are."""
    keys = column.cat.categories.str.lower()
    if not keys.isin(["true", "false"]).all():
        return column
    values = np.append(keys == "true", np.nan)[column.cat.codes]
    return pd.Series(values, column.index, name=column.name)


def _refuse_stray_words(column: pd.Series, unread: pd.Series, options: Options) -> None:
    name, words, count = str(column.name), unread.unique().tolist(), column.count()
    few_words, many_numbers = len(words) <= 5, column.nunique() > 10
    if count <= len(unread) and not (few_words and many_numbers):
        return
    cause = (
        f"{quoted(name)} holds numbers, but row {unread.index[0]} has {quoted(words[0])} "
        f"({counted(len(unread), 'such row')}). Correct it, list it in dataset.missing, or name "
        "the column in dataset.categorical."
    )
    remedy: dict[str, list] = {"drop": [name]}
    if few_words and (many_numbers or len(unread) < count / 50 or name in options.roles.values()):
        remedy = {"missing": words}
    elif name in options.roles.values():
        remedy = {}
    elif column.nunique() < count / 2:
        remedy = {"categorical": [name]}
    raise Unsettled(Problem(cause, remedy))


def _labels(text: pd.Series) -> pd.Series:
    """Sorted categories. Spellings that differ in case or spaces merge into the commonest."""
    codes, distinct = pd.factorize(text, sort=True)
    if len(distinct) <= _MOST_MERGED:
        spelt = pd.Series([tidy(value) for value in distinct.tolist()], dtype="str")
        group, _ = pd.factorize(spelt.map(_label_key), sort=True)
        count = np.bincount(codes[codes >= 0], minlength=len(spelt))
        order = np.lexsort((-count, group))
        distinct = pd.Index(spelt.iloc[order[np.unique(group[order], return_index=True)[1]]])
        codes = np.append(group, -1)[codes]
    return pd.Series(pd.Categorical.from_codes(codes, distinct), text.index, name=text.name)


def _as_categories(column: pd.Series) -> pd.Series:
    """Categories named by text, in the order of their values unless they have their own."""
    column = column.astype("category")
    if not column.cat.ordered:
        column = column.cat.remove_unused_categories()
        column = column.cat.reorder_categories(column.cat.categories.sort_values())
    return column.cat.rename_categories(label)


def _for_role(column: pd.Series, options: Options) -> pd.Series:
    name, is_dates = str(column.name), column.dtype.kind == "M"
    if column.dtype.kind == "f":
        column = _finite(column, options)
    elif name in options.quantities or (name == options.target and is_dates):
        examples = listed(column.dropna().head(3).astype(str).tolist())
        raise Unsettled(Problem(f"{quoted(name)} must hold numbers for its role, not {examples}."))
    if name in (options.time, options.label_end):
        return column if is_dates else dates.numbers_as_time(column, options)
    if name in options.categorical and name not in options.quantities:
        return _as_categories(column)
    if is_dates and name in options.keep:
        return (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
    return column


def _finite(column: pd.Series, options: Options) -> pd.Series:
    if marks := [mark for mark in marks_of(column.name, options) if isinstance(mark, int | float)]:
        column = column.mask(column.isin(marks))
    wrong = np.abs(column.to_numpy()) > LARGEST
    if not wrong.any():
        return column
    values = column[wrong].unique().tolist()
    cause = (
        f"{quoted(column.name)} is {values[0]:g} in row {column.index[wrong][0]}, but values "
        f"must be finite and within ±{LARGEST:.1e}. Correct it, or list it in dataset.missing."
    )
    raise Unsettled(Problem(cause, {"missing": values} if len(values) <= 5 else {}))
