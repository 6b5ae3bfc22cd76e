"""Build the objects that a config names, each once."""

import inspect
import sys
from collections import OrderedDict
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ensemble_lab.config.configs import FRAME, Component, Config
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError, suggest
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study
from ensemble_lab.sweep.fingerprint import targets

_DATA_CACHE_BYTES = 128 * 2**20
_DATA_CACHE_ENTRIES = 16
# What the framework passes, in order, to each kind of plain function.
_PASSED = {"weighting": 1, "sampler": 3, "metric": 2}


class Builder:
    """Builds cells. `frame` is the table behind ``dataset=dataframe``, if there is one."""

    def __init__(self, frame: Any = None) -> None:
        self.frame = frame
        self._datasets: OrderedDict[tuple, tuple[Dataset, int]] = OrderedDict()
        self._built = cache(self._build)
        self._model = cache(self._assemble)
        self.takes_seed = cache(self._takes_seed)

    def __reduce__(self) -> tuple:
        return Builder, (self.frame,)

    def study(self, config: Config) -> Study:
        """The config's study."""
        return self._built(config.components["study"])

    def cell(self, config: Config, data_seed: int | None = None) -> Cell:
        """The config's cell, on the data of `data_seed` if that is given."""
        study = self.study(config)
        unused = study.unused()
        used: Any = {slot: part for slot, part in config.components.items() if slot not in unused}
        data: Any = None
        if "dataset" in used:
            data = self._data(used["dataset"], config.seed if data_seed is None else data_seed)
        model: Any = None
        if "estimator" in used:
            model = self._model(used["estimator"], used.get("weighting"), used.get("sampler"))
        declared = study.declaration.metrics if study.declaration else ()
        metrics = {metric.name: metric for metric in declared if metric.formula}
        metrics |= {
            part.name: self._built(part)
            for slot, part in used.items()
            if slot.startswith("metric.") and "metric" not in unused
        }
        return Cell(study, data, model, self._built(used.get("split")), config.seed, metrics)

    def _is_frame(self, dataset: Component) -> bool:
        return dataset.name == FRAME and self.frame is not None

    def _takes_seed(self, dataset: Component) -> bool:
        """Whether the dataset is drawn afresh for each seed."""
        if self._is_frame(dataset) or "seed" in dataset.options:
            return False
        return "seed" in inspect.signature(_target(dataset)).parameters

    def _data(self, dataset: Component, seed: int) -> Dataset:
        drawn = {"seed": stream(seed, "dataset")} if self.takes_seed(dataset) else {}
        key = (dataset, *drawn.values())
        if key not in self._datasets:
            data = self._read(dataset, drawn)
            self._datasets[key] = data, 8 * data.X.size
            while len(self._datasets) > _DATA_CACHE_ENTRIES or (
                len(self._datasets) > 1
                and sum(size for _, size in self._datasets.values()) > _DATA_CACHE_BYTES
            ):
                self._datasets.popitem(last=False)
        self._datasets.move_to_end(key)
        return self._datasets[key][0]

    def _read(self, dataset: Component, drawn: dict[str, int]) -> Dataset:
        if not self._is_frame(dataset):
            data = _bound(dataset)(**drawn)
        elif isinstance(self.frame, Dataset):
            data = self.frame
        else:
            data = _bound(dataset, passed=1)(self.frame)
        return _require(dataset, data, Dataset, "a Dataset; ensemble_lab.prepare makes one")

    def _build(self, component: Component | None) -> Any:
        if component is None:
            return None
        group = component.slot.partition(".")[0]
        if group == "metric":
            from ensemble_lab.evaluation.metrics import Metric

            higher_is_better = component.options.get("higher_is_better")
            if not isinstance(higher_is_better, bool):
                raise InputError(f"{component} needs higher_is_better: true or false in its YAML.")
            function = _bound(component, _PASSED[group], ["higher_is_better"])
            return Metric.from_function(component.name, function, higher_is_better)
        if group in _PASSED:
            return _bound(component, _PASSED[group])
        built = _bound(component)()
        if group == "study":
            return _require(component, built, Study, "a subclass of ensemble_lab.Study")
        return built

    def _assemble(
        self, estimator: Component, weighting: Component | None, sampler: Component | None
    ) -> Any:
        from ensemble_lab.models.adapter import as_model

        model = as_model(self._built(estimator))
        return model.assembled(self._built(weighting), self._built(sampler))


def _require(component: Component, built: Any, kind: type, wanted: str) -> Any:
    if not isinstance(built, kind):
        raise InputError(f"{component} gave a {type(built).__name__}, and must give {wanted}.")
    return built


def _bound(component: Component, passed: int = 0, own: Iterable[str] = ()) -> partial:
    """The component's target with its options, which must suit its signature."""
    target = _target(component)
    options = {k: v for k, v in component.options.items() if k not in ("_target_", *own)}
    for key, value in options.items():
        if value == "???":
            raise InputError(f"{component} needs {component.slot}.{key}=...")
    _check_signature(component, target, options, passed)
    return partial(target, **{key: _nested(component, value) for key, value in options.items()})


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


def _nested(component: Component, value: Any) -> Any:
    """`value` with any inner ``_target_`` built, as Hydra does it."""
    names = list(targets(value))
    if not names:
        return value
    from hydra.errors import InstantiationException
    from hydra.utils import instantiate

    for name in names:
        _locate(component, name)
    try:
        return instantiate(value, _convert_="all")
    except InstantiationException as error:
        raise InputError(f"{component} cannot be built: {error.__cause__ or error}") from error


def _target(component: Component) -> Callable:
    if "_target_" not in component.options:
        raise InputError(f"The YAML of {component} needs a line '_target_: module.name'.")
    return _locate(component, str(component.options["_target_"]))


def _locate(component: Component, dotted: str) -> Any:
    found: Any = None
    name = ""
    for part in dotted.split("."):
        name = f"{name}.{part}" if name else part
        if found is not None and hasattr(found, part):
            found = getattr(found, part)
            continue
        try:
            found = import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                remedy = f"It imports {error.name}, which is not installed."
            elif found is None:
                remedy = f"Put {name}.py in the working folder or beside the YAML, or install it."
            else:
                remedy = _missing_name(found, part)
            raise InputError(f"{component}: cannot find {dotted}. {remedy}") from None
    return found


def _missing_name(module: Any, name: str) -> str:
    for path in (Path(folder, f"{module.__name__}.py") for folder in sys.path):
        if path.is_file() and str(path) != getattr(module, "__file__", None):
            return f"{path} is hidden by an installed module of that name; rename the file."
    return suggest(name, [known for known in dir(module) if not known.startswith("_")])
