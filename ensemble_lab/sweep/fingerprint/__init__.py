"""Fingerprints of our own code and of the libraries, as far as they can change a result."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from hashlib import blake2b
from importlib import metadata
from pathlib import Path

from ensemble_lab.config.configs import digest

PACKAGE = Path(__file__).parents[2]
GENERATORS = "ensemble_lab.data.builtin.synthetic."
# Each library that any cell may rest on, with its distributions.
LIBRARIES = {
    "numpy": ["numpy"],
    "pandas": ["pandas"],
    "pyarrow": ["pyarrow"],
    "scipy": ["scipy"],
    "sklearn": ["scikit-learn"],
    "numba": ["numba", "llvmlite"],
    "xgboost": ["xgboost", "xgboost-cpu"],
}
# These count only for the components whose module mentions them.
_EXTRAS = ("lightgbm", "catboost", "optuna")
# Whether a file or folder can change a stored result. The longest match decides, and what is not
# listed counts. Tests check this against what studies and models import, and really run.
_COUNTS = {
    "cli.py": False,
    "config/": False,  # What it composes is in the key.
    "config/targets.py": True,
    "data/": False,  # What it reads is in the key.
    "data/dataset.py": True,
    "data/io/names.py": True,
    "environment.py": False,
    "executors/": False,
    "forecasting/": False,
    "inference/": False,
    "inference/bootstrap.py": True,  # A user's study may call it.
    "inference/intervals.py": True,
    "paper/": False,
    "quoting.py": False,
    "report/": False,
    "runs/": False,
    "runs/archive.py": True,
    "runs/columns.py": True,
    "runs/predictions.py": True,
    "runs/results.py": True,
    "runs/source.py": True,
    "studies/presenters/": False,
    "sweep/": False,
    "sweep/building.py": True,
    "sweep/encoding.py": True,
    "sweep/store.py": True,
    "sweep/worker/": True,
}
_COMMENT_OR_STRING = re.compile(
    rb"""#.*|[rf]{0,2}(?:"{3}(?s:.*?)"{3}|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
)


def library_versions() -> dict[str, str]:
    """The versions of Python and of the libraries that every cell may rest on."""
    names = [name for names in LIBRARIES.values() for name in names]
    return {"python": platform.python_version(), **versions_of(names)}


def versions_of(names: Iterable[str]) -> dict[str, str]:
    """The versions of those distributions that are installed."""
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def counts(name: str) -> bool:
    """Whether the package's file `name` is part of `own_code`."""
    matches = [start for start in _COUNTS if name.startswith(start)]
    return _COUNTS[max(matches, key=len)] if matches else True


@cache
def own_code() -> str:
    """The fingerprint of this package's computing code and of the libraries.

    It is taken once a process, since that is also how often the code is imported.
    """
    return digest([library_versions(), _hash(filter(counts, _files()))])


@cache
def generator_code() -> str:
    """The fingerprint of the code that draws the built-in generators' rows.

    It stands for the rows themselves, since drawing every seed's to hash them would take long.
    """
    names = [name for name in _files() if name.startswith("data/")]
    return _hash(name for name in names if not name.startswith("data/io/"))


@cache
def extras_of(target: str) -> dict[str, str]:
    """The versions of the optional libraries that one of our own targets may import."""
    module = "/".join(target.split(".")[1:-1])
    names = [name for name in _files() if name.startswith((f"{module}.py", f"{module}/"))]
    source = "".join((PACKAGE / name).read_text(encoding="utf-8") for name in names)
    return versions_of(extra for extra in _EXTRAS if extra in source)


@cache
def _files() -> list[str]:
    return sorted(path.relative_to(PACKAGE).as_posix() for path in PACKAGE.rglob("*.py"))


def _hash(names: Iterable[str]) -> str:
    hashed = blake2b(digest_size=16)
    for name in names:
        source = (PACKAGE / name).read_bytes()
        # Elsewhere a sentence may be a note that is stored with the result.
        hashed.update(name.encode() + (_without_prose(source) if name[:5] == "data/" else source))
    return hashed.hexdigest()


def _without_prose(source: bytes) -> bytes:
    r"""`source` less its comments, its strings of several words, and the lines that they filled.

    Examples
    --------
    >>> _without_prose(b'stop("auc",  # Why.\n    "Too few rows.")')
    b'stop("auc",\n    )'
    """
    code = _COMMENT_OR_STRING.sub(lambda m: b"" if re.search(rb"^#|\s", m[0]) else m[0], source)
    return b"\n".join(line.rstrip() for line in code.splitlines() if line.strip())
