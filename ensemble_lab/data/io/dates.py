"""Dates as people spell them."""

import re

import numpy as np
import pandas as pd

from ensemble_lab.data.io.names import is_unnamed, tidy, words
from ensemble_lab.data.options import Options
from ensemble_lab.data.problems import Problem, Unsettled, quoted

_TIME_WORDS = re.compile(
    r"\w*(date|datum|year|jahr)|time|timestamp|ts|dt|day|month|period|yr|fy|yyyy(mm(dd)?)?|"
    r"monat|ann[eé]e|a[nñ]n?o|fecha|vintage"
)
_COUNTS = ("t", "bar", "week", "quarter", "era")
_RANGES = {
    "%Y": (1800, 2200),
    "%Y%m": (1800_01, 2200_12),
    "%Y%m%d": (1800_01_01, 2200_12_31),
    "s": (3e8, 4e9),
    "ms": (3e11, 4e12),
    "us": (3e14, 4e15),
    "ns": (3e17, 4e18),
}
_CLOCK = (
    r"[T ,]+(\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?(?: ?(?:Z|UTC|[+-]\d\d:?\d\d))?)$"
)
# Patterns for a date whose parts have been joined by dashes.
_CLEAR = (
    *("%Y-%m-%d", "%d-%b-%Y", "%b-%d-%Y", "%Y-%b-%d", "%d-%b-%y", "%b-%d-%y"),
    *("%Y-%m", "%m-%Y", "%b-%Y", "%Y-%b", "%b-%y"),
)
_DAY_FIRST = ("%d-%m-%Y", "%d-%m-%y")
_MONTH_FIRST = ("%m-%d-%Y", "%m-%d-%y")
_MONTH = (
    r"(?=(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))"
    r"...(?:r?uary|ch|il|e|y|ust|t?ember|t|ober)?(?![a-z])"
)
_YEAR, _DAY = r"(1[89]|2[01])\d\d", r"\d\d?(st|nd|rd|th)?"
_SHAPE = re.compile(
    rf"(\d\d?[-/.] ?\d\d?[-/.] ?(\d\d)?\d\d|{_YEAR}[-/.]\d\d?[-/.]\d\d?)(?![-/.]?\d)"
    rf"|{_YEAR}([-/m]\d\d?|[- ]?q[1-4]|[- ]{_MONTH}([- ]\d\d?)?)$"
    rf"|(\d\d?[-/]|q[1-4][-/ ]?){_YEAR}$"
    rf"|([a-z]+,? )?({_DAY}[-/. ]*)?{_MONTH}[-/., ]*({_DAY}[-/, ]+)?(\d\d)?\d\d\b",
    re.IGNORECASE,
)


def holds_dates(column: pd.Series) -> bool:
    """Whether a column that nobody declared as time is likely to hold dates."""
    if column.dtype.kind == "M" or isinstance(column.dtype, pd.PeriodDtype):
        return True
    if column.dtype.kind in "fiu":
        numbers = column.to_numpy(float, na_value=np.nan)
        is_whole = not (np.floor(numbers) < numbers).any()
        return (is_whole or _is_time_name(column)) and _dates_in_numbers(column.dropna())
    return dates_in_text(column.dropna().astype("str"))


def dates_in_text(values: pd.Series) -> bool:
    """Whether most of these values, of which none is missing, are spelt like dates."""
    sample = values.iloc[:: max(len(values) // 50, 1)]
    return sum(bool(_SHAPE.match(value)) for value in sample) > len(sample) / 2


def mixes_spellings(text: pd.Series) -> bool:
    """Whether these cells are dates of different kinds, such as years and months."""
    numbers = pd.to_numeric(text, errors="coerce")
    if numbers.notna().all():
        kinds = _numeric_kinds(numbers)
        return bool(kinds.all()) and kinds.nunique() > 1
    return all(map(_SHAPE.match, text[numbers.isna()])) and _text_kinds(text).nunique() > 1


def numbers_as_time(column: pd.Series, options: Options) -> pd.Series:
    """A declared time: dates where the numbers spell them, otherwise a count of bars."""
    values = column.dropna()
    spelling = options.date_format or (_numeric_spelling(values) if len(values) else None)
    if spelling is not None:
        dates = _from_numbers(values, spelling)
        # A count of bars can pass through the range of YYYYMM, but soon reaches a 13th month.
        if options.date_format or dates.notna().mean() > 0.8:
            _refuse_unread(values.map("{:.0f}".format), dates)
            return nanoseconds(dates).reindex(column.index)
    distinct = values.drop_duplicates()
    if spelling is None and ((kinds := _numeric_kinds(distinct)) > 0).mean() > 0.8:
        _refuse_mixed(distinct, kinds)
    if (fractional := values % 1 != 0).any():
        cause = (
            f"{quoted(column.name)} is {values[fractional].iloc[0]:g} in row {fractional.idxmax()},"
            " which is neither a date nor a whole count of periods."
        )
        raise Unsettled(Problem(cause))
    return column


def text_as_time(text: pd.Series, options: Options) -> pd.Series:
    """Parse text without missing values. Every value must follow one order of day and month."""
    codes, _ = pd.factorize(text)
    distinct = text[np.diff(np.maximum.accumulate(codes), prepend=-1) > 0]  # Each one's first row.
    if options.date_format:
        dates = _parse(distinct, options.date_format)
    else:
        # Daily prices often carry the exchange's offset; in UTC they would change their day.
        local = distinct.str.replace(r"[T ]00:00:00 ?[+-]\d\d:?\d\d$", "", regex=True)
        dates = (
            _parse(local, "ISO8601") if local.iloc[:50].str.match(r"\d{4}-\d\d-").all() else None
        )
        if dates is None or dates.hasnans:
            dates = _spelt_out(local, options)
    _refuse_unread(distinct, dates)
    if not options.date_format:
        _refuse_mixed(distinct, _text_kinds(distinct))
    return nanoseconds(dates).take(codes).set_axis(text.index)


def nanoseconds(dates: pd.Series) -> pd.Series:
    """Dates in the one unit that datasets use, with time zones turned to UTC."""
    if dates.dt.tz is not None:
        daily = (dates.isna() | (dates == dates.dt.normalize())).all()
        dates = dates.dt.tz_localize(None) if daily else dates.dt.tz_convert(None)
    if (far := (dates.dt.year < 1700) | (dates.dt.year > 2250)).any():
        cause = (
            f"{quoted(dates.name)} has the year {dates[far].iloc[0].year} in row {far.idxmax()}; "
            "dates must lie between 1700 and 2250."
        )
        raise Unsettled(Problem(cause))
    return dates.dt.as_unit("ns")


def _is_time_name(column: pd.Series) -> bool:
    return any(_TIME_WORDS.fullmatch(word) for word in words(str(column.name)))


def _dates_in_numbers(values: pd.Series) -> bool:
    if not len(values) or values.min() == values.max():
        return False
    name, spelling = words(str(values.name)), _numeric_spelling(values)
    if spelling in ("%Y%m", "%Y%m%d"):
        return bool(_from_numbers(values.drop_duplicates(), spelling).notna().all())
    timely = _is_time_name(values)
    ordered = values.is_monotonic_increasing or values.is_monotonic_decreasing
    if spelling is not None:
        return timely or (spelling == "%Y" and (ordered or is_unnamed(str(values.name))))
    if values.min() >= 1800 and _numeric_kinds(values).between(1, 3).all():
        return bool((values % 1 == 0).all())  # Years, months and days, mixed.
    # A count of periods. A duration has such a name too, but the rows are not in its order.
    return name == ["date"] or (ordered and len(name) == 1 and (timely or name[0] in _COUNTS))


def _numeric_spelling(values: pd.Series) -> str | None:
    low, high = values.min(), values.max()
    if low > 10_000 and high < 80_000 and {"date", "datum"} & {*words(str(values.name))}:
        return "D"  # A spreadsheet's day numbers.
    for spelling, (first, last) in _RANGES.items():
        if first <= low and high <= last and ("%" not in spelling or (values % 1 == 0).all()):
            return spelling
    return None


def _numeric_kinds(values: pd.Series) -> pd.Series:
    """Each number's own spelling, as its place in `_RANGES` from 1; 0 where it is no date."""
    numbers = values.to_numpy(float)
    fits = {key: (first <= numbers) & (numbers <= last) for key, (first, last) in _RANGES.items()}
    fits["%Y%m"] &= (numbers - 1) % 100 < 12
    fits["%Y%m%d"] &= (numbers // 100 - 1) % 100 < 12
    return pd.Series(np.select(list(fits.values()), range(1, len(fits) + 1)), values.index)


def _text_kinds(text: pd.Series) -> pd.Series:
    """0 for a quarter, 1 for a year, 2 for a month, and 3 for a day."""
    short = text[text.str.len() <= len("September, 2020")]
    parts = short.str.count(r"\d+|[A-Za-z]{3,}").clip(upper=3).mask(short.str.contains("[Qq]"), 0)
    return parts.reindex(text.index, fill_value=3)


def _refuse_mixed(values: pd.Series, kinds: pd.Series) -> None:
    if kinds.nunique() > 1:
        usual = kinds == kinds.mode()[0]
        one, other = (
            f"{quoted(str(values[row]).removesuffix('.0'))} in row {row}"
            for row in (usual.idxmax(), usual.idxmin())
        )
        cause = (
            f"{quoted(values.name)} mixes spellings of dates ({one}, {other}), so its rows have no "
            "order in time. Keep the rows of one kind, or correct the others."
        )
        raise Unsettled(Problem(cause))


def _from_numbers(values: pd.Series, spelling: str) -> pd.Series:
    if "%" not in spelling:
        origin = "1899-12-30" if spelling == "D" else "unix"
        return pd.to_datetime(values, unit=spelling, origin=origin)
    codes, distinct = pd.factorize(values)
    digits = len(pd.Timestamp(0).strftime(spelling))  # As a number, 01022020 has lost its 0.
    dates = _parse(
        pd.Series(distinct.astype(np.int64).astype(str)).str.zfill(digits), spelling
    ).rename(values.name)
    return dates.take(codes).set_axis(values.index)


def _parse(text: pd.Series, spelling: str) -> pd.Series:
    try:
        return pd.to_datetime(text, format=spelling, errors="coerce", utc=True).dt.tz_localize(None)
    except (ValueError, re.error) as error:
        raise Unsettled(Problem(f"dataset.date_format is not valid: {error}.")) from error


def _spelt_out(text: pd.Series, options: Options) -> pd.Series:
    clock = text.str.extract(_CLOCK, expand=False)
    day = text.str.replace(_CLOCK, "", regex=True)
    distinct = day.drop_duplicates()
    dates = _days(distinct, options).take(pd.factorize(day)[0]).set_axis(text.index)
    if clock.isna().all():
        return dates
    codes, clocks = pd.factorize(clock.fillna("00:00"))
    times = _parse("2000-01-01 " + pd.Series(clocks), "mixed") - pd.Timestamp("2000-01-01")
    return dates + times.to_numpy()[codes]


def _days(text: pd.Series, options: Options) -> pd.Series:
    dashed = text.map(_dashed)

    def read(spellings: tuple[str, ...]) -> pd.Series:
        dates = _parse(dashed, spellings[0])
        for spelling in spellings[1:]:
            dates = dates.fillna(_parse(dashed[dates.isna()], spelling))
        return dates

    clear, day_first, month_first = read(_CLEAR), read(_DAY_FIRST), read(_MONTH_FIRST)
    choice = options.dayfirst
    if choice is None and day_first.count() != month_first.count():
        choice = day_first.count() > month_first.count()
    differ = day_first.notna() & month_first.notna() & (day_first != month_first)
    if choice is None and differ.any():
        row = differ.idxmax()
        # The likelier reading is the one with evenly spaced dates, such as the first of each month.
        spread = [dates.sort_values().diff().std() for dates in (day_first, month_first)]
        cause = (
            f"{quoted(text.name)} is ambiguous: {quoted(text[row])} in row {row} is "
            f"{day_first[row]:%d %B %Y} with dataset.dayfirst=true, and "
            f"{month_first[row]:%d %B %Y} with dataset.dayfirst=false."
        )
        raise Unsettled(Problem(cause, {"dayfirst": not spread[0] > spread[1]}))
    dates = clear.fillna(day_first if choice else month_first)
    return _past_century(dates, short=~dashed.str.contains(r"\d{4}"))


def _past_century(dates: pd.Series, short: pd.Series) -> pd.Series:
    """Two-digit years are read as 1950 to 2049, where strptime would put 1963 in 2063."""
    return dates.mask(short & (dates.dt.year >= 2050), dates - pd.DateOffset(years=100))


def _dashed(text: str) -> str:
    """One spelling for the many: 'Friday, January 3rd, 2020' becomes 'jan-3-2020'."""
    text = tidy(text).lower()
    if quarter := re.fullmatch(r"(\d{4})\W?q([1-4])|q([1-4])\W?(\d{4})", text):
        return f"{quarter[1] or quarter[4]}-{int(quarter[2] or quarter[3]) * 3 - 2}"
    text = re.sub(r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th|m(?=\d))", " ", text)
    return "-".join(re.findall(r"\d+|[^\W\d_]+", re.sub(_MONTH, r"\1", text)))


def _refuse_unread(text: pd.Series, dates: pd.Series) -> None:
    if (unread := dates.isna()).any():
        cause = (
            f"{quoted(text.name)} has {quoted(text[unread].iloc[0])} in row {unread.idxmax()}, "
            "which is not a date, or not in the order of the others. Correct it, list it in "
            "dataset.missing, or give the pattern, as in dataset.date_format=%d/%m/%Y. If the "
            "column holds no dates, name it in dataset.categorical."
        )
        marks = text[unread].unique().tolist()
        only_words = len(marks) <= 5 and not any(re.search(r"\d", mark) for mark in marks)
        raise Unsettled(Problem(cause, {"missing": marks} if only_words and dates.count() else {}))
