"""What a command asks for, as plain data: its cells' configs, and the settings of the run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ensemble_lab.config.configs import Config
from ensemble_lab.config.nested import ABSENT, value_at, with_texts

# Stands for the run folder in the settings, until that folder has been made.
RUN_FOLDER = "<the run folder>"


@dataclass(frozen=True)
class Request:
    """A command, understood.

    Attributes
    ----------
    keys
        The keys that were set or swept, in the order given.
    typed
        The keys on the command line.
    settings
        `store`, `report`, ``hydra.launcher`` and the like, resolved for the first cell.
    folder, is_pattern
        The run folder that the config names, and whether its name holds the time.
    environment
        The variables that ``hydra.job.env_set`` and ``env_copy`` give every cell.
    files
        The text of what Hydra saves with a job, by its path within the run folder.
    """

    command: str
    configs: list[Config]
    keys: list[str]
    typed: list[str]
    settings: dict[str, Any]
    folder: Path
    is_pattern: bool
    environment: dict[str, str]
    files: dict[str, str]
    module_folders: list[str]

    def setting(self, key: str) -> Any:
        """One of the settings; None if the root config lacks it."""
        value = value_at(self.settings, key)
        if value is ABSENT:
            return None
        return with_texts(value, lambda text: text.replace(RUN_FOLDER, str(self.folder)))

    def save(self) -> None:
        """Write `files` into the run folder."""
        for name, text in self.files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text, encoding="utf-8")
