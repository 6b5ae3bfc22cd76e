"""The file of a saved model.

Its first line is ``ensemble-lab model VERSION SHA256``, where the checksum is of all that follows.
The rest is a zip archive of `model.json` and the numbered members that it refers to:

    {"step": NAME, "fields": {...}}    one of the predictors' steps
    {"array": MEMBER}                  a NumPy array
    {"bytes": MEMBER}                  another library's model, in its own format
    {"pickle": MEMBER, "python": V}    anything else; it is read only if the user trusts the file
"""

import io
import json
import pickle
import re
import sys
import zipfile
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from ensemble_lab.errors import InputError
from ensemble_lab.models.predictors import libraries  # noqa: F401 (This registers its steps.)
from ensemble_lab.models.predictors.steps import STEPS, Predictor
from ensemble_lab.runs.manifest import replacing

FORMAT_VERSION = 1
_FIRST_LINE = re.compile(rb"ensemble-lab model (\d+) (\w*)\n")
_PYTHON = "{}.{}".format(*sys.version_info)
_INDEX = "model.json"


def write(path: Path, description: dict[str, Any], predictor: Predictor) -> None:
    """Save a predictor with its description, which is plain data."""
    members: list[bytes] = []
    index = description | {"predictor": _encode(predictor, members)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in [(_INDEX, json.dumps(index).encode()), *enumerate(members)]:
            # A ZipInfo has no time of day, so one model always gives the same bytes.
            archive.writestr(zipfile.ZipInfo(str(name)), content, zipfile.ZIP_DEFLATED, 1)
    body = buffer.getvalue()
    first_line = f"ensemble-lab model {FORMAT_VERSION} {sha256(body).hexdigest()}\n"
    with replacing(path) as temporary:
        temporary.write_bytes(first_line.encode() + body)


def read(path: Path, trust: bool) -> tuple[dict[str, Any], Predictor]:
    """The description and the predictor that `write` saved."""
    body = _checked_body(path)
    try:
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            index = json.loads(archive.read(_INDEX))
            return index, _decode(index.pop("predictor"), archive, trust)
    except PermissionError:
        raise InputError(
            f"{path} holds an estimator that is not built in, and loading it runs code. If you "
            "trust whoever made the file, add --trust (in Python, trust=True)."
        ) from None
    except ImportError as error:
        raise InputError(f"{path} needs the module {error.name}; install it.") from None
    except (ValueError, LookupError, TypeError, AttributeError, zipfile.BadZipFile) as error:
        raise InputError(f"{path} cannot be read ({error}); fit the model again.") from None


def is_model(path: Path) -> bool:
    """Whether `path` is a file that starts as a saved model does."""
    if not path.is_file():
        return False
    with path.open("rb") as source:
        return _FIRST_LINE.fullmatch(source.readline(200)) is not None


def holds(predictor: Any, wanted: type) -> bool:
    """Whether any step of `predictor` is of this type."""
    if type(predictor) in STEPS.values() and not isinstance(predictor, wanted):
        predictor = list(vars(predictor).values())
    if isinstance(predictor, list | tuple):
        return any(holds(item, wanted) for item in predictor)
    return isinstance(predictor, wanted)


def _checked_body(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(
            f"There is no model file {path}; `ensemble-lab fit RUN --to FILE` saves one."
        )
    with path.open("rb") as source:
        first_line = _FIRST_LINE.fullmatch(source.readline(200))
        if first_line is None:
            raise InputError(
                f"{path} is damaged, or is no model that `ensemble-lab fit` saved; check the name, "
                "or fit the model again."
            )
        if (version := int(first_line[1])) not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"{path} has format {version}, and this ensemble_lab reads up to format "
                f"{FORMAT_VERSION}; use the version that wrote it."
            )
        body = source.read()
    if sha256(body).hexdigest().encode() != first_line[2]:
        raise InputError(
            f"{path} is damaged: its checksum is wrong. Copy it afresh, or fit the model again."
        )
    return body


def _encode(value: Any, members: list[bytes]) -> Any:
    def stored(kind: str, content: bytes) -> dict[str, Any]:
        members.append(content)
        return {kind: len(members) - 1}

    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str):
        return value
    if isinstance(value, list | tuple):
        return [_encode(item, members) for item in value]
    if type(value) in STEPS.values():
        fields = {name: _encode(item, members) for name, item in vars(value).items()}
        return {"step": type(value).__name__, "fields": fields}
    if isinstance(value, np.ndarray):
        buffer = io.BytesIO()
        np.save(buffer, value, allow_pickle=False)
        return stored("array", buffer.getvalue())
    if isinstance(value, bytes):
        return stored("bytes", value)
    import cloudpickle  # It stores the user's classes themselves, so the file needs no module.

    try:
        return stored("pickle", cloudpickle.dumps(value)) | {"python": _PYTHON}
    except (pickle.PicklingError, TypeError) as error:
        raise InputError(f"The model cannot be saved: {error}.") from None


def _decode(value: Any, archive: zipfile.ZipFile, trust: bool) -> Any:
    match value:
        case list():
            return [_decode(item, archive, trust) for item in value]
        case {"step": name, "fields": fields}:
            return STEPS[name](**{k: _decode(item, archive, trust) for k, item in fields.items()})
        case {"array": member}:
            return np.load(io.BytesIO(archive.read(str(member))), allow_pickle=False)
        case {"bytes": member}:
            return archive.read(str(member))
        case {"pickle": member, "python": python}:
            if not trust:
                raise PermissionError
            if python != _PYTHON:
                raise ValueError(f"its code needs Python {python}")
            return pickle.loads(archive.read(str(member)))
    return value
