"""What a component receives where one of its values names an option of a config group."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, eq=False)
class Choice:
    """One option of a group, such as the ``xgboost`` among a blend's members.

    A component's YAML says which of its keys hold such names: ``_choices_: {members: estimator}``.

    Attributes
    ----------
    options
        The values in the option's own YAML.
    build
        Builds the option as a cell would. Keywords take the place of its `options`.
    """

    name: str
    options: Mapping[str, Any] = field(repr=False)
    build: Callable[..., Any] = field(repr=False)

    def __str__(self) -> str:
        return self.name
