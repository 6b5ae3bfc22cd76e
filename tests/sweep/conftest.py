import json
import subprocess
import sys
import time
from pathlib import Path
from textwrap import dedent

import pytest

from ensemble_lab.cli import dispatch

# A study that misbehaves on request. For seed N, the file `N.raise` makes it raise, `N.kill`
# kills its process, and it waits while `N.wait` exists. Each call is noted in `calls/`.
PROBE = """
    import os, signal, time, warnings
    from pathlib import Path

    from ensemble_lab import Result, Score, Study


    class Probe(Study):
        def __init__(self, level=0):
            self.level = level

        def unused(self):
            return {"dataset", "estimator", "weighting", "sampler", "split"}

        def shared(self, cell):
            return {"study.level"}

        def run(self, cells, threads):
            seed = cells[0].seed
            Path("calls", f"{seed}-{os.getpid()}-{threads}-{time.time_ns()}").touch()
            warnings.warn("mind the gap")
            if Path(f"{seed}.raise").exists():
                raise RuntimeError("asked to fail")
            if Path(f"{seed}.kill").exists():
                os.kill(os.getpid(), signal.SIGKILL)
            while Path(f"{seed}.wait").exists():
                time.sleep(0.02)
            return [Result([Score("height", seed + cell.study.level / 10)]) for cell in cells]
"""


class Lab:
    """A user's folder, and the ways to run commands in it."""

    def __init__(self, folder, capture):
        self.folder, self._capture = folder, capture
        self.started = []

    def write(self, name, text=""):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"))
        return path

    def command(self, *words):
        """Run in this process; give the exit status and all that was printed."""
        self._capture.readouterr()
        status = dispatch([part for word in words for part in word.split(" ")])
        return status, "".join(self._capture.readouterr())

    def refusal(self, *words):
        status, text = self.command(*words)
        assert status == 2, text
        assert "Traceback" not in text
        assert text.splitlines()[-1].startswith("Error: ")
        return text.splitlines()[-1]

    def start(self, line, **options):
        """Start the real program in a process group of its own."""
        process = subprocess.Popen(
            [sys.executable, "-m", "ensemble_lab", *line.split(" ")],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            **options,
        )
        self.started.append(process)
        return process

    def manifest(self, run):
        return json.loads((self.folder / run / "manifest.json").read_text())

    def results(self, run):
        return (self.folder / run / "results.csv").read_bytes()

    def calls(self):
        """(seed, pid, threads) for each call of the probe."""
        return [tuple(map(int, p.name.split("-")[:3])) for p in Path("calls").iterdir()]

    def wait_for(self, condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.02)

    def wait_for_call(self, seed):
        self.wait_for(lambda: any(call[0] == seed for call in self.calls()))
        return next(pid for called, pid, _ in self.calls() if called == seed)

    def wait_for_exit(self, pid, seconds=20):
        def gone():
            state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True)
            return state.stdout.strip()[:1] in (b"", b"Z")

        self.wait_for(gone, seconds)


@pytest.fixture
def lab(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    lab = Lab(tmp_path, capfd)
    (tmp_path / "calls").mkdir()
    lab.write("probe.py", PROBE)
    lab.write("conf/study/probe.yaml", "# Misbehaves on request.\n_target_: probe.Probe\nlevel: 0")
    yield lab
    for path in tmp_path.glob("*.wait"):
        path.unlink()
    for process in lab.started:
        process.kill()
        process.wait()
        process.stdout.close()


@pytest.fixture
def loans():
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(200, 2)).round(3), columns=["debt", "income"])
    return frame.assign(default=(frame["debt"] + rng.normal(size=200) > 0).astype(int))
