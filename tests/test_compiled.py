"""The cache of compiled kernels, tried on a small package in a fresh interpreter."""

import os
import subprocess
import sys

import pytest

KERNELS = """
from ensemble_lab.compiled import kernel
from layout import Pair

@kernel()
def first():
    return Pair(1, 2).a

print(first(), sum(first.stats.cache_hits.values()))
"""


@pytest.fixture
def run(tmp_path):
    """Gives the kernel's answer, and whether it came from the cache."""
    (tmp_path / "kernels.py").write_text(KERNELS)

    def run(fields="a b", **environment):
        layout = f"from collections import namedtuple\nPair = namedtuple('Pair', '{fields}')\n"
        (tmp_path / "layout.py").write_text(layout)
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")} | environment
        command = [sys.executable, "-B", tmp_path / "kernels.py"]
        answer, hits = subprocess.check_output(command, env=environment, text=True).split()
        return int(answer), hits == "1"

    return run


def test_an_edited_tuple_layout_is_compiled_again(run):
    assert [run(), run(), run("b a")] == [(1, False), (1, True), (2, False)]


def test_each_kind_of_processor_has_its_own_cache(run, tmp_path):
    assert [run(NUMBA_CPU_NAME="generic"), run()] == [(1, False), (1, False)]
    assert len(list((tmp_path / "cache" / "ensemble_lab").iterdir())) == 2


def test_a_truncated_file_is_compiled_again_and_replaced(run, tmp_path):
    run()
    (path,) = (tmp_path / "cache").rglob("*.nbc")
    path.write_bytes(path.read_bytes()[:1000])
    assert [run(), run()] == [(1, False), (1, True)]


def test_kernels_run_where_no_cache_can_be_written(run, tmp_path):
    # Not even root can make a folder inside a file.
    assert run(XDG_CACHE_HOME=str(tmp_path / "kernels.py")) == (1, False)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["kernels.py", "layout.py"]
