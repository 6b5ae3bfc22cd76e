import shutil
from pathlib import Path

import pytest

from ensemble_lab import load, run

PROBE = "study=probe", "report=tables"
SMALL = "dataset.n_rows=300", "estimator.n_estimators=3", "report=tables"


def counts(done):
    return done.manifest["cells"]["computed"], done.manifest["cells"]["reused"]


def test_only_what_is_missing_is_computed(lab):
    first = run(*PROBE, "seed=0,1", "study.level=1,2")
    again = run(*PROBE, "seed=0,1", "study.level=1,2", "hydra/launcher=basic")
    assert (counts(first), counts(again), len(lab.calls())) == ((4, 0), (0, 4), 2)
    assert first.folder != again.folder
    assert lab.results(first.folder) == lab.results(again.folder)

    _, plan = lab.command("-m", *PROBE, "seed=1,2 study.level=2,3 dry_run=true")
    assert "4 cells in 2 fits; 1 stored, 2 fits to run." in plan
    assert "stored  study=probe seed=1 study.level=2" in plan
    wider = run(*PROBE, "seed=1,2", "study.level=2,3")
    assert counts(wider) == (3, 1)
    assert list(wider.results["value"]) == [1.2, 1.3, 2.2, 2.3]


@pytest.mark.parametrize(
    "damage",
    [
        lambda b: b[:-9],
        lambda b: b"",
        lambda b: b[:-3] + bytes([b[-3] ^ 1]) + b[-2:],
        lambda b: b[::-1],
    ],
)
def test_a_damaged_entry_is_recomputed(lab, damage):
    first = run(*SMALL, "seed=0,1")
    entry = next(Path("outputs/store").rglob("*.cells"))
    entry.write_bytes(damage(entry.read_bytes()))
    again = run(*SMALL, "seed=0,1")
    assert counts(again) == (1, 1)
    assert again.predictions.equals(first.predictions)
    assert counts(run(*SMALL, "seed=0,1")) == (0, 2)


def test_keys_follow_a_files_content_and_not_its_path(lab, loans):
    def on(path):
        lines = "dataset=file dataset.target=default estimator=tree report=tables"
        return run(*lines.split(), f"dataset.path={path}")

    loans.to_csv("a.csv", index=False)
    shutil.copy("a.csv", "prêts = [b].csv")
    first = on("a.csv")
    assert counts(on("prêts = [b].csv")) == (0, 1)
    loans.assign(debt=loans["debt"][::-1].to_numpy()).to_csv("a.csv", index=False)
    edited = on("a.csv")
    assert counts(edited) == (1, 0)
    assert list(on("a.csv,prêts = [b].csv").cells["dataset.path"]) == ["a.csv", "prêts = [b].csv"]
    assert "disagree" in lab.refusal(f"report {first.folder} {edited.folder}")
    status, text = lab.command(f"verify {first.folder}")
    assert status == 1
    assert "data changed" in text


def test_editing_a_plug_in_or_what_it_imports_invalidates_its_cells_alone(lab):
    lab.write("conf/weighting/mine.yaml", "_target_: mine.scheme")
    lab.write("tools/powers.py", "POWER = 1")
    source = """
        def scheme(members):
            from tools.powers import POWER
            return members.skill ** POWER
    """
    lab.write("mine.py", source)

    def weights():
        done = run(*SMALL, "weighting=accuracy,mine")
        built_in, mine = (
            part["weight"].tolist()
            for _, part in done.tables["members"].groupby("cell", sort=False)
        )
        return counts(done), built_in == mine

    assert weights() == ((2, 0), True)
    lab.write("tools/powers.py", "POWER = 9")  # The same size and second, which fools bytecode.
    assert weights() == ((1, 1), False)
    lab.write("mine.py", source.replace("** POWER", "** 1"))
    assert weights() == ((1, 1), True)


def test_a_new_version_of_a_named_library_invalidates(lab, monkeypatch):
    lab.write("site-packages/shiny/__init__.py")
    monkeypatch.syspath_prepend(lab.folder / "site-packages")
    lab.write("site-packages/shiny-1.dist-info/top_level.txt", "shiny")
    lab.write("probe.py", "import shiny\n" + Path("probe.py").read_text())
    for version, expected in [("1.0", (1, 0)), ("1.0", (0, 1)), ("1.1", (1, 0))]:
        lab.write("site-packages/shiny-1.dist-info/METADATA", f"Name: shiny\nVersion: {version}")
        done = run(*PROBE)
        assert (counts(done), done.manifest["versions"]["shiny"]) == (expected, version)
    lab.write("site-packages/shiny-1.dist-info/RECORD", "shiny/__init__.py,sha256=edited,1")
    assert counts(run(*PROBE)) == (1, 0)


def test_a_run_outlives_the_store_and_verify_sees_a_changed_result(lab):
    done = run(*SMALL, "estimator.max_depth=1,4", "weighting=uniform,variance")
    shutil.rmtree("outputs/store")
    assert len(load(done.folder).predictions) == 4 * 75
    assert lab.command(f"report {done.folder} report.metric=auc,brier")[0] == 0
    status, text = lab.command(f"verify {done.folder}")
    assert (status, text.count(": identical")) == (0, 4)

    done.results.loc[0, "value"] += 1e-15
    done.results.to_parquet(done.folder / "results.parquet")
    status, text = lab.command(f"verify {done.folder}")
    assert (status, text.count("differs")) == (1, 1)


def test_two_sweeps_share_a_store_at_once(lab):
    lab.write("0.wait")
    sweeps = [lab.start("-m study=probe seed=range(40) report=tables") for _ in range(2)]
    lab.wait_for(lambda: sum(seed == 0 for seed, _, _ in lab.calls()) == 2)
    Path("0.wait").unlink()
    assert [sweep.wait() for sweep in sweeps] == [0, 0]
    first, second = Path("outputs").glob("2*")
    assert lab.results(first) == lab.results(second)
    assert list(load(first).results["value"]) == list(range(40))
