"""The flags that run nothing: --help, --cfg, --info and completion. Stock Hydra serves them."""

import argparse

from ensemble_lab.config.composing import plain_errors
from ensemble_lab.config.expanding import open_composer
from ensemble_lab.config.internals import Loader
from ensemble_lab.config.overrides import parse, spread
from ensemble_lab.config.sources import Sources
from ensemble_lab.environment import importable
from ensemble_lab.errors import InputError


def show(parser: argparse.ArgumentParser, given: argparse.Namespace) -> None:
    """Print what the flags in `given` ask for."""
    sources, name = Sources(given.config_dir), given.config_name
    groups = {file.partition("/")[0] for file in sources.files() if "/" in file} - {"hydra"}
    with plain_errors(), importable(sources.module_folders()):
        if given.shell_completion:
            Loader(sources, name).app(groups).shell_completion(name, given.overrides)
            return
        arguments = [item for line in given.overrides for item in spread(parse(line))]
        if any(item.override.is_sweep_override() for item in arguments):
            raise InputError("This flag shows one config; dry_run=true lists a sweep's cells.")
        composer = open_composer(sources, name, arguments)
        given.overrides = [
            item.line.lstrip("+")
            if composer.is_group(item.key) and item.key not in composer.appended
            else item.line
            for item in arguments
        ]
        hydra = composer.loader.app(groups)
        if given.help:
            hydra.app_help(name, parser, given)
        elif given.hydra_help:
            hydra.hydra_help(name, parser, given)
        elif given.cfg:
            hydra.show_cfg(name, given.overrides, given.cfg, given.package, given.resolve)
        else:
            hydra.show_info(given.info, name, given.overrides)
