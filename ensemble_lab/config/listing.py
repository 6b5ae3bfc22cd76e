"""`ensemble-lab list`: what can be chosen."""

from collections import defaultdict
from pathlib import Path

import yaml

from ensemble_lab.config.configs import GROUPS
from ensemble_lab.config.sources import BUILT_IN, Sources
from ensemble_lab.errors import InputError, suggest

_LAUNCHERS = {
    "joblib": "All the cores of this machine; the default.",
    "basic": "In this process, for debugging.",
    "submitit_slurm": "A SLURM cluster.",
    "submitit_local": "submitit's tasks, on this machine.",
}


def listing(sources: Sources, group: str | None = None) -> str:
    """Every group's options with a line on each; for one `group`, their files in full."""
    files: dict[str, dict[str, Path | None]] = defaultdict(dict)
    for name in (*GROUPS, "metric", "report", "experiment"):
        files[name] = {}
    files["hydra/launcher"] = dict.fromkeys(_LAUNCHERS)
    for name, found in sources.files().items():
        home, _, option = name.rpartition("/")
        if home not in ("", "hydra", "hydra/help"):
            files[home][option] = found
    if group is not None and group not in files:
        raise InputError(f"{group} is not a group. {suggest(group, files)}")
    root = yaml.safe_load((BUILT_IN / "config.yaml").read_bytes())["defaults"]
    defaults = {k: v for entry in root if isinstance(entry, dict) for k, v in entry.items()}

    lines = []
    for home in [group] if group else [home for home in files if files[home]]:
        lines.append(f"{home}=")
        for option, path in sorted(files[home].items(), key=lambda o: o[0] != defaults.get(home)):
            text = path.read_text(encoding="utf-8") if path else f"# {_LAUNCHERS[option]}"
            mark = " (default)" if option == defaults.get(home) else ""
            mark += " (yours)" if path and not path.is_relative_to(BUILT_IN) else ""
            lines.append(f"  {option + mark:<24} {_summary(text)}".rstrip())
            if group:
                body = [
                    line for line in text.splitlines() if not line.startswith(("#", "_target_"))
                ]
                lines += [f"      {line}" for line in body if line]
    return "\n".join(lines)


def _summary(text: str) -> str:
    """A config's opening comment, or else its question."""
    lines = [line for line in text.splitlines() if "@package" not in line and line.strip()]
    if lines and lines[0].startswith("#"):
        return lines[0].lstrip("# ")
    asked = [line.partition(":")[2] for line in lines if line.startswith("question:")]
    return asked[0].strip(" '\"") if asked else ""
