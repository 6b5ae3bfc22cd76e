"""Where configs come from: the package, and the user's own folders."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ensemble_lab.errors import InputError

BUILT_IN = (Path(__file__).parents[1] / "conf").resolve()


class Sources:
    """The built-in configs, ``./conf``, ``./experiments`` and a ``--config-dir``."""

    def __init__(self, config_dir: str | Path | None = None) -> None:
        self._homes = [Path.cwd()]
        confs, experiments = [Path("conf")], [Path("experiments")]
        if config_dir is not None:
            given = Path(config_dir).expanduser().resolve()
            if not given.is_dir():
                raise InputError(f"--config-dir {config_dir} is not a folder.")
            home = given.parent if given.name == "conf" else given
            self._homes += [home, given.parent]
            confs.append(given / "conf" if (given / "conf").is_dir() else given)
            experiments.append(home / "experiments")
        self.confs = _others(confs, BUILT_IN)
        self.experiments = _others(experiments, BUILT_IN / "experiment")

    def files(self) -> dict[str, Path]:
        """Each config's file, by a name such as ``estimator/tree``. Refuses a name given twice."""
        roots = [("", folder) for folder in [BUILT_IN, *self.confs]]
        roots += [("experiment/", folder) for folder in self.experiments]
        found: dict[str, Path] = {}
        for prefix, root in roots:
            for name, path in _configs(root, prefix):
                first = found.setdefault(name, path)
                # A copy hides nothing: the project's checkout has one beside an installed wheel.
                if first != path and first.read_bytes() != path.read_bytes():
                    owner = f"the built-in {name}" if first.is_relative_to(BUILT_IN) else first
                    raise InputError(f"{path} would be hidden by {owner}; rename the file.")
        return found

    def module_folders(self, more_confs: Sequence[Path] = ()) -> list[str]:
        """Where the user's Python files may lie: in their folder, or beside their YAML."""
        files = [*self.files().values()]
        files += [path for conf in more_confs for _, path in _configs(conf, "")]
        folders = [*self._homes, *self.confs, *more_confs, *(path.parent for path in files)]
        folders += [conf.parent for conf in more_confs]
        return [str(path) for path in dict.fromkeys(folders) if not path.is_relative_to(BUILT_IN)]


def _others(folders: list[Path], built_in: Path) -> list[Path]:
    resolved = dict.fromkeys(folder.resolve() for folder in folders if folder.is_dir())
    return [folder for folder in resolved if folder != built_in.resolve()]


def _configs(root: Path, prefix: str) -> Iterator[tuple[str, Path]]:
    patterns = ["*.yaml"] if prefix else ["*.yaml", "[!.]*/*.yaml", "hydra/*/*.yaml"]
    for pattern in patterns:
        for path in sorted(root.glob(pattern)):
            yield prefix + path.relative_to(root).with_suffix("").as_posix(), path
