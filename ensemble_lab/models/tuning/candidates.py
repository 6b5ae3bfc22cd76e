"""A model under other settings, and which of those share a fit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ensemble_lab.choices import Choice
from ensemble_lab.errors import require_choice
from ensemble_lab.models.model import Model
from ensemble_lab.models.samplers import SAMPLERS
from ensemble_lab.models.weights import SCHEMES

GROUPS = {"weighting": SCHEMES, "sampler": SAMPLERS}


class Candidate(NamedTuple):
    """A `model`, and the `settings` in which it differs from the untuned one."""

    settings: dict[str, Any]
    model: Model

    @classmethod
    def of(cls, model: Model, settings: dict[str, Any]) -> "Candidate":
        """`model` under `settings`, which may include its weighting and sampler."""
        options = {key: value for key, value in settings.items() if key not in GROUPS}
        weighting, sampler = (
            _function(group, settings[group]) if group in settings else getattr(model, group)
            for group in GROUPS
        )
        return cls(settings, model.with_options(options).assembled(weighting, sampler))

    def shown(self) -> dict[str, Any]:
        """The settings as plain values, with a scheme or a sampler by its name."""
        return {key: _shown(value) for key, value in self.settings.items()}


def config_key(option: str) -> str:
    """An option's key in a cell's config, as `Model.nested` and `Model.unused` give it."""
    return option if option in GROUPS else f"estimator.{option}"


def by_fit(candidates: Sequence[Candidate]) -> Iterable[list[int]]:
    """The positions of one model's candidates, grouped by the fit that they share."""
    fits = defaultdict(list)
    for position, (settings, model) in enumerate(candidates):
        nested = model.nested()
        own = {key: value for key, value in settings.items() if config_key(key) not in nested}
        fits[frozenset(nested), repr(own)].append(position)
    return fits.values()


def _function(group: str, value: Any) -> Any:
    if isinstance(value, Choice):
        return value.build()
    if not callable(value):
        require_choice(f"tune.space.{group}", value, GROUPS[group])
    return value if callable(value) else GROUPS[group][value]


def _shown(value: Any) -> Any:
    if isinstance(value, bool | int | float | str | None):
        return value
    return getattr(value, "__name__", str(value))
