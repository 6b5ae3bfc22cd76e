"""Write values in the grammar of Hydra's overrides."""

import re

_PLAIN = re.compile(r"(?!(?:null|true|false|inf|nan)$)[a-z_][\w.-]*", re.ASCII | re.IGNORECASE)


def literal(value: object, *, interpolate: bool = False) -> str:
    """The text that Hydra reads as `value`. With `interpolate`, ``${key}`` stays a reference.

    Examples
    --------
    >>> print(literal(["id", "ISIN Code", "null", None, 0.5]))
    [id,"ISIN Code","null",null,0.5]
    """
    if isinstance(value, tuple | list):
        return f"[{','.join(literal(item, interpolate=interpolate) for item in value)}]"
    if isinstance(value, dict):
        items = (f"{key}:{literal(item, interpolate=interpolate)}" for key, item in value.items())
        return f"{{{','.join(items)}}}"
    if not isinstance(value, str):
        return "null" if value is None else str(value).lower()
    if _PLAIN.fullmatch(value):
        return value
    # Hydra reads a backslash as an escape only before a quote or an interpolation.
    special = r'(\\*)("|\Z)' if interpolate else r'(\\*)("|\$\{|\Z)'
    return '"' + re.sub(special, lambda m: m[1] * 2 + (m[2] and "\\" + m[2]), value) + '"'
