"""The keys that hold for a whole run: the store, the report, the folder and the launcher."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hydra.errors import HydraException
from omegaconf import OmegaConf

from ensemble_lab.config.composing import Composer, Composition
from ensemble_lab.config.hydra_keys import require_honoured
from ensemble_lab.config.nested import ABSENT, paths, value_at, with_value
from ensemble_lab.config.overrides import Argument
from ensemble_lab.errors import InputError, suggest
from ensemble_lab.quoting import literal

SETTINGS = ("report", "hydra", "store", "memory_gb", "dry_run", "detach", "question", "grid")


class RunSettings:
    """The settings as stock Hydra composes them for the first cell's `choices`.

    Attributes
    ----------
    tree
        The settings as plain data, with Hydra's whole node.
    """

    def __init__(
        self, composer: Composer, choices: Mapping[str, Any], arguments: Sequence[Argument]
    ) -> None:
        self._arguments = arguments
        lines = [
            f"~{key}" if value is None else f"{key}={literal(value)}"
            for key, value in composer.signed(choices).items()
        ]
        values = [item for item in arguments if is_setting(item.key) and item.key not in choices]
        try:
            config = composer.loader.compose([*lines, *map(_line, values)])
        except KeyError as error:
            raise InputError(f"hydra.job.env_copy lists {error}, which is not set.") from None
        except (AssertionError, AttributeError):  # OmegaConf's answers to a key within a null.
            typed = " ".join(item.line for item in values)
            raise InputError(f"One of {typed} adds to a null, which Hydra cannot do.") from None
        except HydraException:
            _require_known(values, OmegaConf.to_container(composer.loader.compose(lines)))
            raise
        whole: Any = OmegaConf.to_container(config, enum_to_str=True)
        self.tree: dict[str, Any] = {key: whole[key] for key in SETTINGS if key in whole}
        given = [*_from_files(composer.compose(choices)), *(item.key for item in values)]
        require_honoured(self.tree["hydra"], [key for key in given if key.startswith("hydra.")])

    def at(self, point: Mapping[str, Any] | None, composition: Composition) -> dict[str, Any]:
        """The settings as one `point` sees them; with None, as the whole sweep does."""
        hydra = self.tree["hydra"]
        style = hydra["job"]["config"]["override_dirname"]
        lines = {
            item.key: _line_at(item, point)
            for item in self._arguments
            if not item.override.is_hydra_override()
        }
        shown = sorted(line for key, line in lines.items() if key not in style["exclude_keys"])
        runtime = {
            "job.override_dirname": style["item_sep"].join(shown).replace("=", style["kv_sep"]),
            "overrides.task": list(lines.values()),
            "runtime.choices": composition.choices,
        }
        for path, value in runtime.items():
            hydra = with_value(hydra, path, value)
        return self.tree | {"hydra": hydra}

    def require_agreement(self, compositions: Iterable[Composition]) -> None:
        """Refuse a sweep whose options' files give one setting different values."""
        typed = tuple(f"{item.key}." for item in self._arguments)
        first, *others = map(_from_files, compositions)
        for other in others:
            for key in first | other:
                differs = first.get(key, ABSENT) != other.get(key, ABSENT)
                if differs and not f"{key}.".startswith(typed):
                    raise InputError(
                        f"The options that are swept give {key} different values, and a run has "
                        f"only one. Give {key}=VALUE, or run them one at a time."
                    )


def is_setting(key: str) -> bool:
    """Whether `key` holds for the whole run."""
    return key.replace("/", ".").partition(".")[0] in SETTINGS


def _from_files(composition: Composition) -> dict[str, Any]:
    tree = {key: value for key, value in composition.tree.items() if key in SETTINGS}
    values = {path: value_at(tree, path) for path in paths(tree)}
    choices = {key: name for key, name in composition.choices.items() if is_setting(key)}
    return choices | {path: value for path, value in values.items() if not isinstance(value, dict)}


def _line(item: Argument) -> str:
    """The override for stock Hydra, where ``+`` alone would refuse a key that exists."""
    return f"++{item.line.lstrip('+')}" if item.sign == "+" else item.line


def _line_at(item: Argument, point: Mapping[str, Any] | None) -> str:
    if point is None or not item.override.is_sweep_override():
        return item.line
    return f"{item.line.partition('=')[0]}={literal(point[item.key], interpolate=True)}"


def _require_known(arguments: Iterable[Argument], tree: Any) -> None:
    for item in arguments:
        parent, _, name = item.key.rpartition(".")
        node = value_at(tree, parent) if parent else tree
        if not item.sign and isinstance(node, dict) and name not in node:
            raise InputError(f"{item.key} is not known. {suggest(name, node)}")
