"""What a study says of itself. A manifest keeps it as plain data, so a report runs no study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

from ensemble_lab.errors import InputError
from ensemble_lab.evaluation.metrics import STANDARD, Metric, Periods, by_name

DATA_KEYS = ("dataset", "dataset.path", "dataset.target")  # Other keys only vary one dataset.
# These change what a model sees, and not what it is tested on.
_FEATURE_KEYS = ("dataset.features", "dataset.drop", "dataset.lags", "dataset.normalize")


@dataclass(frozen=True, kw_only=True)
class Declaration:
    """A study's metrics, and how its results are judged and shown.

    Attributes
    ----------
    metrics
        Its own metrics. The standard ones need no declaring.
    deciding
        The metrics that pick a winner: for each problem, the first of them that it has. By
        default, its own metrics that have a direction.
    shown
        The metrics of the report's table; by default its own.
    users_metrics_lead
        Whether the metrics that the user adds with ``metric=`` come first in both lists.
    problem_keys
        Its options that set the problem, and are no way of solving it, such as a trading cost.
        Settings compete only where these agree, and the dataset and the split too.
    problem_values
        Values of its other options that make a problem of their own, by key.
    deflated
        The deflated Sharpe ratios to give for a winner, each with the returns that it is of.
    presenter
        The name of ensemble_lab's own code that adds sentences, tables and figures to the report.
    figures
        Its figures, each described by a dict.
    """

    metrics: Sequence[Metric] = ()
    deciding: Sequence[str] = ()
    shown: Sequence[str] = ()
    users_metrics_lead: bool = False
    problem_keys: Sequence[str] = ()
    problem_values: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    deflated: Mapping[str, Periods] = field(default_factory=dict)
    presenter: str | None = None
    figures: Sequence[Mapping[str, Any]] = ()

    def __post_init__(self) -> None:
        if not all(isinstance(metric, Metric) for metric in self.metrics):
            raise InputError("A declaration's metrics must be records, such as Metric('spread').")
        directed = [each.name for each in self.metrics if each.higher_is_better is not None]
        defaults = {
            "deciding": directed,
            "shown": [each.name for each in self.metrics],
            "problem_keys": [],
        }
        for option, default in defaults.items():
            given = getattr(self, option)
            names = [given] if isinstance(given, str) else given or default
            object.__setattr__(self, option, tuple(names))
        for name in self.deciding:
            if self.metric(name).higher_is_better is None:
                raise InputError(
                    f"{name} cannot decide without a direction; "
                    f"declare Metric({name!r}, higher_is_better=...)."
                )

    def metric(self, name: str) -> Metric:
        """The record of `name`. A metric that nobody declared only describes."""
        return self._known.get(name) or Metric(name)

    @cached_property
    def errors(self) -> set[str]:
        """The metrics that only hold another's standard error."""
        return {name for each in self.metrics for name in (each.error, each.shared_error) if name}

    def is_problem(self, key: str) -> bool:
        """Whether `key` changes what is predicted or tested, and not who predicts."""
        of_data = key.partition(".")[0] in ("dataset", "split") and key not in _FEATURE_KEYS
        return of_data or key == "study" or key in self.problem_keys

    def with_users(self, metrics: Sequence[Metric]) -> Self:
        """This declaration with the metrics that the user added to a run."""
        first = [metric.name for metric in metrics] if self.users_metrics_lead else []
        return replace(
            self,
            metrics=[*self.metrics, *metrics],
            deciding=list(dict.fromkeys([*first, *self.deciding])),
            shown=list(dict.fromkeys([*first, *self.shown])),
        )

    def as_data(self) -> dict[str, Any]:
        """The declaration in the types of JSON."""
        entries = {name: getattr(self, name) for name in self.__dataclass_fields__}
        return entries | {"metrics": [metric.as_data() for metric in self.metrics]}

    @classmethod
    def from_data(cls, data: Mapping[str, Any]) -> Self:
        """Read what `as_data` gave."""
        records = {
            "metrics": [Metric(**metric) for metric in data["metrics"]],
            "deflated": {name: Periods(*each) for name, each in data["deflated"].items()},
        }
        return cls(**{**data, **records})

    @cached_property
    def _known(self) -> dict[str, Metric]:
        return {**STANDARD, **by_name(*self.metrics)}
