"""Build the objects that a config names, each once."""

import inspect
from collections import OrderedDict
from dataclasses import replace
from functools import cache
from typing import Any

from ensemble_lab.choices import Choice
from ensemble_lab.config.configs import CHOICES, FRAME, Component, Config
from ensemble_lab.config.nested import value_at, with_value
from ensemble_lab.config.targets import bind, target_of
from ensemble_lab.data.dataset import Dataset
from ensemble_lab.errors import InputError
from ensemble_lab.seeds import stream
from ensemble_lab.studies.base import Cell, Study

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

    def model(self, config: Config) -> Any:
        """The config's model, or None if its study fits none."""
        unused = self.study(config).unused()
        used: Any = {slot: part for slot, part in config.components.items() if slot not in unused}
        if "estimator" not in used:
            return None
        return self._model(used["estimator"], *map(used.get, ("weighting", "sampler", "tune")))

    def cell(self, config: Config, data_seed: int | None = None) -> Cell:
        """The config's cell, on the data of `data_seed` if that is given."""
        study = self.study(config)
        unused = study.unused()
        used: Any = {slot: part for slot, part in config.components.items() if slot not in unused}
        data: Any = None
        if "dataset" in used:
            data = self._data(used["dataset"], config.seed if data_seed is None else data_seed)
        model = self.model(config)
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
        return "seed" in inspect.signature(target_of(dataset)).parameters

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
            data = bind(dataset)(**drawn)
        elif isinstance(self.frame, Dataset):
            data = self.frame
        else:
            data = bind(dataset, passed=1)(self.frame)
        return _require(dataset, data, Dataset, "a Dataset; ensemble_lab.prepare makes one")

    def _build(self, component: Component | None) -> Any:
        if component is None:
            return None
        group = component.slot.partition(".")[0]
        component = self._with_choices(component)
        if group == "metric":
            from ensemble_lab.evaluation.metrics import Metric

            higher_is_better = component.options.get("higher_is_better")
            if not isinstance(higher_is_better, bool):
                raise InputError(f"{component} needs higher_is_better: true or false in its YAML.")
            function = bind(component, _PASSED[group], ["higher_is_better"])
            return Metric.from_function(component.name, function, higher_is_better)
        if group in _PASSED:
            return bind(component, _PASSED[group])
        built = bind(component)()
        if group == "study":
            return _require(component, built, Study, "a subclass of ensemble_lab.Study")
        if group == "estimator":
            from ensemble_lab.models.adapter import as_model

            return as_model(built)
        if group == "split":
            from ensemble_lab.evaluation.foreign_splits import as_split

            return as_split(built)
        return built

    def choice(self, component: Component) -> Choice:
        """`component` as something that can be built again with other values."""

        def build(**changes: Any) -> Any:
            return self._build(replace(component, options=component.options | changes))

        hidden = ("_target_", CHOICES)
        options = {key: value for key, value in component.options.items() if key not in hidden}
        return Choice(component.name, options, build)

    def _with_choices(self, component: Component) -> Component:
        """`component` with a `Choice` in place of each name of an option."""
        options = dict(component.options)
        for path, named in options.pop(CHOICES, {}).items():
            choices = {
                name: self.choice(Component(named["group"], name, config))
                for name, config in named["configs"].items()
            }
            value = value_at(options, path)
            if isinstance(value, list):
                value = [choices.get(str(name), name) for name in value]
            else:
                value = choices.get(str(value), value)
            options = with_value(options, path, value)
        return replace(component, options=options)

    def _assemble(self, *components: Component | None) -> Any:
        estimator, weighting, sampler, search = map(self._built, components)
        model = estimator.assembled(weighting, sampler)
        return model if search is None else model.tuned(search)


def _require(component: Component, built: Any, kind: type, wanted: str) -> Any:
    if not isinstance(built, kind):
        raise InputError(f"{component} gave a {type(built).__name__}, and must give {wanted}.")
    return built
