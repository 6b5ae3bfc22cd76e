"""What the store notices: every change that can alter a result, and no other."""

import re
import shutil
import sys
from pathlib import Path

import pytest

from ensemble_lab import run
from ensemble_lab.sweep import fingerprint
from ensemble_lab.sweep.worker.parts import SharedFit

SMALL = "dataset.n_rows=200", "estimator.n_estimators=3", "report=tables"
# Each way to get POWER from lib/helper.py.
IMPORTS = {
    "path": "import sys\nsys.path.insert(0, 'lib')\nfrom helper import POWER",
    "star": "from lib import *\nPOWER = helper.POWER",
    "relative": "import importlib\nPOWER = importlib.import_module('.helper', 'lib').POWER",
    "spec": "from importlib.util import *\nspec = spec_from_file_location('h', 'lib/helper.py')\n"
    "h = module_from_spec(spec)\nspec.loader.exec_module(h)\nPOWER = h.POWER",
    "text": "from pathlib import Path\nPOWER = int(Path('lib/helper.py').read_text()[-1])",
}


def write_scheme(lab, name, imports, late=False):
    lab.write(f"conf/weighting/{name}.yaml", f"_target_: {name}.scheme")
    lab.write("lib/__init__.py", "__all__ = ['helper']")
    first = f"exec({imports!r}, globals())" if late else "pass"
    body = f"def scheme(members):\n    {first}\n    return members.skill ** POWER"
    lab.write(f"{name}.py", body if late else f"{imports}\n{body}")


def weights(schemes, *more):
    """The number of cells computed, and whether each scheme's weights equal `accuracy`'s."""
    done = run(*SMALL, f"weighting=accuracy,{schemes}", *more)
    built_in, *others = (
        list(part["weight"]) for _, part in done.tables["members"].groupby("cell", sort=False)
    )
    return done.manifest["cells"]["computed"], *(other == built_in for other in others)


@pytest.mark.parametrize(("way", "late"), [*((way, False) for way in IMPORTS), ("path", True)])
def test_a_helper_is_noticed_however_it_is_loaded(lab, way, late):
    write_scheme(lab, "mine", IMPORTS[way], late)
    # The edits keep the size and the second, which fools bytecode.
    for power, expected in [(1, (2, True)), (9, (1, False)), (1, (0, True))]:
        lab.write("lib/helper.py", f"POWER = {power}")
        assert weights("mine") == expected


def test_a_helper_counts_for_all_who_load_it_and_for_no_other_scheme(lab):
    write_scheme(lab, "static", "from lib.helper import POWER")
    write_scheme(lab, "dynamic", IMPORTS["relative"])
    write_scheme(lab, "apart", "POWER = 1")
    lab.write("lib/helper.py", "POWER = 1")
    assert weights("static,dynamic,apart") == (4, True, True, True)
    lab.write("lib/helper.py", "POWER = 9")
    assert weights("static,dynamic,apart") == (2, False, False, True)


def test_a_helper_is_noticed_in_a_task_in_a_notebook_and_in_a_copied_folder(lab, monkeypatch):
    write_scheme(lab, "mine", IMPORTS["path"])
    lab.write("lib/helper.py", "POWER = 1")
    store = f"store={lab.folder / 'store'}"
    assert weights("mine", store, "hydra/launcher=submitit_local") == (2, True)
    assert weights("mine", store) == (0, True)

    for name in ("conf", "lib"):
        shutil.copytree(name, f"copy/{name}")
    shutil.copy("mine.py", "copy")
    monkeypatch.chdir("copy")
    with monkeypatch.context() as notebook:
        notebook.syspath_prepend("lib")
        stale = __import__("helper")
    monkeypatch.setitem(sys.modules, "helper", sys.modules.pop("helper"))
    lab.write("copy/lib/helper.py", "POWER = 19")
    assert weights("mine", store) == (1, False)
    assert sys.modules["helper"] is stale


@pytest.fixture
def edited(tmp_path, monkeypatch):
    """Edit a copy of the package, and tell which of its two fingerprints change."""
    package = tmp_path / "ensemble_lab"
    skipped = shutil.ignore_patterns("__pycache__", "conf", "shipped")
    shutil.copytree(fingerprint.PACKAGE, package, ignore=skipped)
    fingerprint._files()
    monkeypatch.setattr(fingerprint, "PACKAGE", package)

    def both():
        return fingerprint.own_code.__wrapped__(), fingerprint.generator_code.__wrapped__()

    def edit(name, first, second):
        source, codes = (package / name).read_text(), []
        for line in (first, second):
            (package / name).write_text(f"{source}\n{line}\n")
            codes.append(both())
        return tuple(before != after for before, after in zip(*codes, strict=True))

    return edit


def test_only_code_that_can_change_a_result_is_in_the_key(edited):
    message = 'stop(f"Too few {rows}.")', 'stop(f"It\'s {rows} rows, # too few.")  # Why.'
    for name in ("dataset.py", "preparation.py", "builtin/synthetic.py", "io/files.py"):
        assert edited(f"data/{name}", *message) == (False, False)
    for name in (
        "data/io/files.py",
        "report/build.py",
        "config/request.py",
        "sweep/planner/jobs.py",
    ):
        assert edited(name, "x = 1", "x = 2") == (False, False)
    assert edited("data/preparation.py", 'x = "up"', 'x = "down"') == (False, True)
    assert edited("data/dataset.py", "x = 1", "x = 2") == (True, True)
    for name in ("runs/source.py", "trees/nodes.py", "studies/score.py"):
        assert edited(name, *message) == (True, False)


def test_every_file_that_runs_while_cells_are_computed_is_in_the_key(lab, monkeypatch):
    ran, advance = set(), SharedFit.advance

    def traced(*arguments):
        sys.setprofile(
            lambda frame, *_: frame.f_code.co_name[0] == "<" or ran.add(frame.f_code.co_filename)
        )
        try:
            advance(*arguments)
        finally:
            sys.setprofile(None)

    monkeypatch.setattr(SharedFit, "advance", traced)
    lines = "dataset=factor_panel", "dataset.n_assets=8", "estimator.n_estimators=2"
    studies = "study=score,backtest", "study.refit=200", "estimator.max_depth=2"
    run(*lines, *studies, "hydra/launcher=basic", "report=tables")
    paths = [Path(file) for file in ran if Path(file).is_relative_to(fingerprint.PACKAGE)]
    names = {path.relative_to(fingerprint.PACKAGE).as_posix() for path in paths}
    assert "studies/score.py" in names
    bookkeeping = {"config/configs.py", "runs/manifest.py", "sweep/fingerprint/user_code.py"}
    assert {name for name in names if not fingerprint.counts(name)} <= bookkeeping


def test_whatever_studies_and_models_import_is_in_the_key():
    imported = set()
    for folder in ("studies", "models", "evaluation"):
        for path in (fingerprint.PACKAGE / folder).rglob("*.py"):
            if "presenters" not in path.parts:
                imported |= set(re.findall(r"from ensemble_lab\.(\S+) import", path.read_text()))
    names = {f"{module.replace('.', '/')}.py" for module in imported}
    readers = {"data/io/files.py"}  # What a study reads is in the key through its `inputs`.
    assert {name for name in names if not fingerprint.counts(name)} == readers
