"""Find what a component's ``_target_`` names, and give it the component's options."""

import inspect
import logging
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from functools import partial
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from ensemble_lab.config.configs import Component
from ensemble_lab.errors import InputError, suggest

# Hydra's instructions for `instantiate`, which are no options of the target.
_RESERVED = ("_target_", "_partial_", "_convert_", "_recursive_", "_args_")


def targets(options: Any) -> Iterator[str]:
    """The dotted name of everything that these options call, at any depth."""
    if isinstance(options, dict):
        if "_target_" in options:
            yield str(options["_target_"])
            if str(options["_target_"]).startswith("hydra.utils.get_"):
                yield str(options.get("path"))
        options = list(options.values())
    for item in options if isinstance(options, list) else ():
        yield from targets(item)


def target_of(component: Component) -> Callable:
    """What the component's ``_target_`` names."""
    if "_target_" not in component.options:
        raise InputError(f"The YAML of {component} needs a line '_target_: module.name'.")
    return _locate(component, str(component.options["_target_"]))


def bind(component: Component, passed: int = 0, own: Iterable[str] = ()) -> partial:
    """The component's target with its options, which must suit its signature.

    The caller will add `passed` arguments, and keeps the options named in `own` for itself.
    """
    target = target_of(component)
    options = {k: v for k, v in component.options.items() if k not in (*_RESERVED, *own)}
    for key, value in options.items():
        if value == "???":
            raise InputError(f"{component} needs {component.slot}.{key}=...")
    leading = component.options.get("_args_", [])
    _check_signature(component, target, options, passed + len(leading))
    return partial(
        target,
        *(_built(component, value) for value in leading),
        **{key: _built(component, value) for key, value in options.items()},
    )


def _check_signature(
    component: Component, target: Callable, options: dict[str, Any], passed: int
) -> None:
    try:
        signature = inspect.signature(target)
    except ValueError:  # Some compiled functions have none.
        return
    rest = list(signature.parameters.values())[passed:]
    names = [p.name for p in rest if p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    takes_any = any(p.kind == p.VAR_KEYWORD for p in rest)
    for key in options.keys() - names:
        # What takes any keyword judges it itself, unless it is all but one of the named ones.
        if not takes_any or get_close_matches(key, names, cutoff=0.9):
            nearest = suggest(key, names) if names else "It has none."
            raise InputError(f"{component.slot}.{key} is not an option of {component}. {nearest}")
    drawn = {"seed": 0} if component.slot == "dataset" and "seed" in names else {}
    try:
        signature.bind(*[None] * passed, **(drawn | options))
    except TypeError as error:
        raise InputError(
            f"{component} cannot be called with {passed} arguments and its options: {error}."
        ) from None


def _built(component: Component, value: Any) -> Any:
    """`value` as Hydra passes it on: inner targets built, and containers plain by default."""
    names = list(targets(value))
    convert = component.options.get("_convert_", "all")
    if not isinstance(value, dict | list) or (not names and convert == "all"):
        return value
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    for name in names:
        _locate(component, name)
    recursive = component.options.get("_recursive_", True)
    holder = {"_target_": "builtins.dict", "_convert_": convert, "_recursive_": recursive}
    # Hydra 1.4 asks which targets may run. To 1.3 this is one more entry of the holder.
    trusted = ["builtins.dict", *names]
    try:
        return instantiate(holder | {"value": value}, _execution_whitelist_=trusted)["value"]
    except InstantiationException as error:
        raise InputError(f"{component} cannot be built: {error.__cause__ or error}") from error


def _locate(component: Component, dotted: str) -> Any:
    if dotted.startswith("ensemble_lab."):  # Workers need not import Hydra for our own targets.
        with suppress(ImportError, AttributeError, ValueError):
            return resolve_name(dotted)
    from hydra.utils import get_object, log

    level = log.level
    log.setLevel(logging.CRITICAL)  # Hydra would print the error that is reworded below.
    try:
        return get_object(dotted)
    except ImportError as error:
        cause = error.__cause__ or error
    finally:
        log.setLevel(level)
    if isinstance(cause, AttributeError) and cause.name in dotted.split("."):
        remedy = _missing_name(cause.obj, str(cause.name))
    elif not isinstance(cause, ModuleNotFoundError):
        raise cause  # The module itself failed, and its traceback says where.
    elif not f"{dotted}.".startswith(f"{cause.name}."):
        remedy = f"It imports {cause.name}, which is not installed."
    elif "." in str(cause.name):
        module, _, name = str(cause.name).rpartition(".")
        remedy = _missing_name(sys.modules[module], name)
    else:
        remedy = f"Put {cause.name}.py in the working folder or beside the YAML, or install it."
    raise InputError(f"{component}: cannot find {dotted}. {remedy}")


def _missing_name(module: Any, name: str) -> str:
    for path in (Path(folder, f"{getattr(module, '__name__', '')}.py") for folder in sys.path):
        if path.is_file() and str(path) != getattr(module, "__file__", None):
            return f"{path} is hidden by an installed module of that name; rename the file."
    return suggest(name, [known for known in dir(module) if not known.startswith("_")])
