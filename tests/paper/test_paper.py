"""The paper as a whole: its index, its files, and what it leaves alone."""

import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from ensemble_lab.cli import dispatch
from ensemble_lab.errors import InputError
from ensemble_lab.paper import command as paper
from ensemble_lab.paper.sources import Topic

VOTE = ["study=vote", "study.n_estimators=1,3,5", "study.p=0.7", "question=Who_wins?"]
TREE = ["experiment=depth_vs_auc", "dataset.n_rows=400", "seed=0"]
BROKEN = ["estimator=svm", "dataset.n_rows=200", "+estimator.kernel=precomputed", "question=Why?"]
THREE_VOTERS = Topic(
    "chapter",
    "three voters",
    ["study=vote", "study.n_estimators=3", "study.p=0.7"],
    [
        {"name": "Right", "printed": "0.784", "ours": "test vote_accuracy"},
        {"name": "Wrong", "printed": "0.7", "step": 0.01, "ours": "test vote_accuracy"},
    ],
    otherwise="A misprint.",
)


@pytest.fixture(autouse=True)
def _scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, *overrides, **experiments):
    overrides = ["hydra/launcher=basic", *overrides]
    return paper.make_paper(Path(folder), experiments, [THREE_VOTERS], overrides)


def contents(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def links(index):
    return set(re.findall(r"\]\(([^#)]+)\)", index))


def test_two_papers_from_empty_stores_are_identical_and_the_index_leads_to_every_file():
    assert write("one", "store=first", depths=TREE) == 0
    assert write("elsewhere/two", "store=second", depths=TREE) == 0
    files = contents("one")
    assert files == contents("elsewhere/two")

    index = files["README.md"].decode()
    tables = {f"tables/{n}.{end}" for n in ("depths", "sources") for end in ("md", "csv", "tex")}
    alone = {f"tables/{name}.tex" for name in ("depths-comparison", "depths-gaps", "sources-1")}
    figures = {f"figures/depths-overfitting.{end}" for end in ("png", "pdf", "csv")}
    assert set(files) == {"README.md", ".paper.json", *tables, *alone, *figures}
    assert links(index) == {*tables, *alone, "figures/depths-overfitting.png"}
    assert "**How deep can a tree grow" in index
    assert "has the best test AUC" in index
    assert "\nensemble-lab -m experiment=depth_vs_auc dataset.n_rows=400 seed=0\n" in index
    assert "| no limit |" in index
    assert "1 is the same to the printed digits and 1 is different" in index
    assert "| 0.7 | 0.7840 | differs (1) |\n\n(1) A misprint." in index


def test_a_failed_or_skipped_experiment_is_listed_and_loses_no_other():
    stocks = ["experiment=stock_trees"]
    assert write("out", broken=BROKEN, typo=["estimator=tre"], stocks=stocks, vote=VOTE) == 1
    index = Path("out/README.md").read_text()
    assert "Failed. 1 of 1 cells: ValueError" in index
    assert "Did you mean 'tree'?" in index
    assert "add dataset.path=data.RData to the paper command" in index
    assert {re.split("[.-]", name)[0] for name in contents("out/tables")} == {"vote", "sources"}
    assert links(index) <= set(contents("out"))

    before = contents("out")
    with pytest.raises(InputError, match="No experiment gave results"):
        write("out", broken=BROKEN)
    assert contents("out") == before


def test_only_the_papers_own_files_are_replaced_or_removed():
    write("out", old=VOTE, kept=VOTE)
    theirs = {"README.md": b"Edited.", "tables/kept.md": b"Edited.", "figures/mine.png": b"Mine."}
    for name, content in theirs.items():
        Path("out", name).write_bytes(content)

    assert write("out", kept=VOTE, stocks=["experiment=stock_trees"]) == 0
    files = contents("out")
    assert theirs.items() <= files.items()
    assert not [name for name in files if "old" in name]
    assert "tables/kept-2.md" in links(files["README-2.md"].decode())


def test_a_skipped_experiment_keeps_its_files_and_its_source_figures():
    def write_with(stocks, run):
        topic = replace(THREE_VOTERS, run=run)
        experiments = {"stocks": stocks, "stocks_vote": VOTE}
        paper.make_paper(Path("out"), experiments, [topic], ["hydra/launcher=basic"])
        return contents("out")

    before = write_with(VOTE, THREE_VOTERS.run)
    after = write_with(["experiment=stock_trees"], ["experiment=stock_trees"])
    assert after.keys() == before.keys()
    kept = [name for name in before if "stocks" in name or name == "tables/sources.csv"]
    assert {"tables/stocks.tex", "tables/stocks.md"} < set(kept)
    assert all(after[name] == before[name] for name in kept)
    index = after["README.md"].decode()
    assert "from an earlier run are kept" in index
    assert links(index) == links(before["README.md"].decode())


def test_the_command_asks_for_every_shipped_experiment(monkeypatch):
    calls = []
    monkeypatch.setattr(paper, "make_paper", lambda *given: calls.append(given) or 1)
    assert [dispatch(["paper"]), dispatch(["paper", "store=null", "there"])] == [1, 1]
    assert [(call[0], call[3]) for call in calls] == [
        (Path("outputs/paper"), []),
        (Path("there"), ["store=null"]),
    ]
    shipped = (Path(__file__).parents[2] / "experiments").glob("*.yaml")
    assert calls[0][1] == {path.stem: [f"experiment={path.stem}"] for path in shipped}


@pytest.mark.parametrize(
    ("words", "remedy"),
    [
        ("out data.RData", "dataset.path=FILE"),
        ("out seed=1", "but not seed"),
        ("out dataset.path=absent.RData", "absent.RData"),
        ("out hydra/launcher=jobib", "joblib"),
    ],
)
def test_a_bad_command_is_refused_before_anything_runs(words, remedy, capsys):
    assert dispatch(["paper", *words.split()]) == 2
    assert remedy in capsys.readouterr().err
    assert not list(Path().iterdir())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
def test_every_table_of_the_committed_paper_compiles_without_an_overfull_box():
    files = sorted((Path(__file__).parents[2] / "outputs/paper/tables").glob("*.tex"))
    Path("tables.tex").write_text("".join(path.read_text() for path in files))
    Path("paper.tex").write_text(
        r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{tables}\end{document}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    log = subprocess.run(command, capture_output=True, check=True).stdout
    assert len(files) > 19 and not re.search(b"Overfull|too large", log)
