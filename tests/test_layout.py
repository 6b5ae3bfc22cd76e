"""Rules of the package's layout that the import check cannot state."""

import re
from collections import Counter
from pathlib import Path

import ensemble_lab

PACKAGE = Path(ensemble_lab.__file__).parent
SOURCES = {
    path.relative_to(PACKAGE).as_posix(): path.read_text(encoding="utf-8")
    for path in PACKAGE.rglob("*.py")
}
CLASS_OR_ALIAS = re.compile(r"^class (\w+)|^([A-Z][a-z]\w*) = (?!TypeVar)", re.MULTILINE)


def test_no_name_stands_for_two_types():
    found = (match for source in SOURCES.values() for match in CLASS_OR_ALIAS.finditer(source))
    names = Counter((match[1] or match[2]).lstrip("_") for match in found)
    assert names["Dataset"] == 1
    assert [name for name, count in names.items() if count > 1] == []


def test_hydras_private_modules_appear_in_one_file():
    users = [name for name, source in SOURCES.items() if "hydra._internal" in source]
    assert users == ["config/internals.py"]
