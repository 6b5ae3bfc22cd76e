import re
import shutil
import subprocess
from html.parser import HTMLParser

import pandas as pd
import pytest
from markdown_it import MarkdownIt

from ensemble_lab.report.build import build_report
from ensemble_lab.runs import Result, Score

NAMES = ["=cmd|' /C calc'!A0", "$5 & 10%_of_{x}^~#", "<b>é</b> [red]*a* \\q", "_Łódź 株 $x^$ ρ`"]
METHODS = ["tree", "bagging", "random_forest", "xgboost", "adaboost", "bagged_svm", "lightgbm"]


class Cells(HTMLParser):
    """The text of each table cell of a page, and the tags in it."""

    def __init__(self, html):
        super().__init__()
        self.texts, self.tags, self.inside = [], set(), False
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        if tag == "td":
            self.inside = True
            self.texts.append("")

    def handle_endtag(self, tag):
        self.inside &= tag != "td"

    def handle_data(self, data):
        if self.inside:
            self.texts[-1] += data


@pytest.fixture
def awkward(make_run):
    grid = {"estimator.kind": NAMES, "dataset.target": ["a$b$", "[c]"]}
    return make_run(grid, question="<script>Is 5% > $1?</script>")


def test_names_stay_text_in_every_format(awkward):
    text = build_report(awkward, {"full": True, "rows": "kind"})
    assert all(name in text for name in NAMES)
    markdown = MarkdownIt().enable("table").render((awkward.folder / "summary.md").read_text())
    html = (awkward.folder / "report.html").read_text()
    for page in (Cells(markdown), Cells(html)):
        assert set(NAMES) <= set(page.texts)
        assert not {"b", "em"} & page.tags
    assert html.count("<script>") == 1
    for path in awkward.folder.rglob("*.csv"):
        assert not pd.read_csv(path).map(lambda cell: str(cell).startswith("=")).any(axis=None)


def test_control_characters_do_not_reach_the_terminal(make_run):
    assert "\x1b" not in build_report(make_run({"estimator.kind": ["a\x1b[2J", "b\nc"]}))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="LaTeX is not installed")
@pytest.mark.parametrize(
    "opening",
    [r"\documentclass{article}", r"\documentclass[12pt,twocolumn]{article}\usepackage{graphicx}"],
)
def test_latex_compiles_and_fits_the_page(opening, awkward, make_run, tmp_path):
    grid = {"estimator.max_depth": range(50), "estimator.n_estimators": range(1, 20)}
    large = make_run(grid, result=lambda c: Result([Score("gain", -c["estimator.max_depth"] / 7)]))
    seven = make_run({"dataset": ["lending_club", "prices"], "estimator": METHODS})
    build_report(awkward, {"baseline": NAMES[1]})
    build_report(large, {"columns": "n_estimators"})
    build_report(seven, {"baseline": "tree"})
    files = [f"{run.folder.name}/summary" for run in (awkward, large)]
    files += [f"{large.folder.name}/summary"] * 6  # More floats than LaTeX can hold back.
    files += [path.relative_to(tmp_path) for path in seven.folder.glob("tables/*.tex")]
    inputs = "".join(f"\\input{{{file}}}" for file in files)
    (tmp_path / "paper.tex").write_text(
        rf"{opening}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    )
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    log = subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stdout
    assert not re.search(b"Overfull|too large", log)


def test_each_table_has_a_latex_file_and_seven_methods_stay_in_one_piece(make_run):
    run = make_run({"dataset": ["lending_club", "prices"], "estimator": METHODS})
    build_report(run, {"baseline": "tree"})
    files = {path.stem: path.read_text() for path in run.folder.glob("tables/*.tex")}
    assert set(files) == {"comparison", "differences", "winners", "ranks", "gaps"}
    for name, text in files.items():
        assert text.count(r"\toprule") == text.count(r"\caption") == 1
        assert re.search(rf"\\label{{tab:[\w-]+-{name}}}", text)


def test_two_reports_of_one_result_are_the_same_bytes(make_run):
    grid = {"dataset": ["a", "b"], "estimator.max_depth": [2, 4, None]}
    first, second = make_run(grid), make_run(grid)
    for run in (first, second):
        build_report(run, {"full": True, "figures": "curve"})
    names = [path.relative_to(first.folder) for path in first.folder.rglob("*.*")]
    assert {".pdf", ".png", ".html", ".tex"} <= {name.suffix for name in names}
    for name in names:
        assert (first.folder / name).read_bytes() == (second.folder / name).read_bytes(), name


def test_files_of_others_and_edited_files_are_kept(make_run):
    run = make_run({"estimator.max_depth": [2, 4]})
    (run.folder / "summary.md").write_text("mine")
    assert "summary-2.md" in build_report(run)
    (run.folder / "summary.tex").write_text("edited")
    build_report(run, {"metric": "brier"})
    assert (run.folder / "summary.md").read_text() == "mine"
    assert (run.folder / "summary.tex").read_text() == "edited"
    assert "Brier" in (run.folder / "summary-2.md").read_text()
    assert "Brier" in (run.folder / "summary-2.tex").read_text()
    assert "brier" in (run.folder / "summary.csv").read_text()


def test_a_new_report_removes_only_its_own_old_figures(make_run):
    run = make_run({"estimator.max_depth": [2, 4]})
    build_report(run, {"full": True, "figures": [{"name": "old"}]})
    (run.folder / "figures/mine.png").write_text("mine")
    build_report(run, {"full": True, "figures": [{"name": "new"}]})
    assert set(run.figures) == {"mine", "new"}


def test_a_ledger_cannot_reach_outside_the_folder(make_run, tmp_path):
    run, other = make_run({}), make_run({})
    build_report(other)
    ledger = (other.folder / ".report.json").read_text()
    (run.folder / ".report.json").write_text(ledger.replace('["', f'["../{other.folder.name}/'))
    build_report(run)
    assert (other.folder / "summary.md").exists()
