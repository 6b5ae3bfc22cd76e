"""The comparison with the source works."""

import shutil
import subprocess

import pytest

from ensemble_lab.config.reading import read_request
from ensemble_lab.paper import beside, sources
from ensemble_lab.paper.parts import Reproduction
from ensemble_lab.runs import Result, Score, write_run
from ensemble_lab.sweep.sweeper import compute

WORKS, TOPICS = sources.printed()


def judged(folder, figure, **scores):
    """The check of `figure` against a run with these scores, each a list over seeds."""
    seeds = range(len(next(iter(scores.values()))))
    results = [(str(s), Result([Score(k, v[s]) for k, v in scores.items()])) for s in seeds]
    made = write_run(folder, {str(s): {"study": "mine", "seed": s} for s in seeds}, results, {})
    figure = {"name": "It", "ours": "test x", "why": "Because.", **figure}
    (check,) = sources.check(sources.Topic("post", "", [], [figure]), made)
    assert check.explanation == "Because." * (check.verdict == "differs")
    return check[2:5]


@pytest.mark.parametrize(
    ("printed", "ours", "expected"),
    [
        ("0.63", [0.625], ("0.6250", "", "same")),
        ("0.63", [0.6249], ("0.6249", "", "differs")),
        ("0.630", [0.625], ("0.6250", "", "differs")),
        ("55%", [0.56076], ("56.08%", "", "differs")),
        ("56%", [0.56076], ("56.08%", "", "same")),
        ("1,324", [1200, 1400], ("1,300", "[1,200 to 1,400]", "within noise")),
        ("1,324", [1200, 1300], ("1,250", "[1,200 to 1,300]", "differs")),
        ("0.22707", [0.1, 0.2268], ("0.1634", "[0.1000 to 0.2268]", "differs")),
        ("8", [8, 8], ("8", "", "same")),
        ("8", [float("nan")], ("", "", "not computed")),
    ],
)
def test_the_verdict_follows_from_the_run(printed, ours, expected, tmp_path):
    assert judged(tmp_path, {"printed": printed}, x=ours) == expected


@pytest.mark.parametrize(("measured", "verdict"), [(1.97, "within noise"), (1.99, "differs")])
def test_a_simulated_formula_is_judged_by_the_error_of_the_difference(measured, verdict, tmp_path):
    scores = {"f": [1.0], "f_se": [0.3], "x": [measured], "x_se": [0.4]}
    assert judged(tmp_path, {"formula": "test f"}, **scores)[1:] == ("±0.98", verdict)


def reproduced(topic, request):
    lines = [line.replace("range(39)", "0,1") for line in topic.run]
    if topic.title.startswith("the variance"):
        lines += ["dataset.n_rows=50", "study.replicates=8"]
    if read_request(lines).configs[0].components["dataset"].name == "coqueret":
        lines.append(f"dataset.path={request.getfixturevalue('shared_data')}/coqueret_stocks.RData")
    return sources.check(topic, compute(read_request([*lines, "hydra/launcher=basic"])))


# What the sources get wrong, with the right values from R or from an exact calculation.
MISTAKES = {
    "k = 2, p = 0.6, N = 10": "0.733432",
    "k = 2, p = 0.6, N = 100": "0.978070",
    "k = 3, p = 0.4, N = 10": "0.497795",
    "k = 3, p = 0.4, N = 100": "0.810987",
    "Leading features": "Prof_Marg, D2E",
    "Positive returns": "56.08%",
    "Months that hold ten stocks": "152",
}


@pytest.mark.parametrize("topic", TOPICS, ids=lambda topic: topic.title)
def test_every_figure_is_computed_and_only_mistakes_differ(topic, request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    checks = reproduced(topic, request)
    assert [check.figure for check in checks if not check.ours] == []
    if not any(check.spread for check in checks):
        differing = {check.figure: check.ours for check in checks if check.verdict != "same"}
        assert differing == {c.figure: MISTAKES[c.figure] for c in checks if c.figure in MISTAKES}
    assert all(check.explanation for check in checks if check.verdict == "differs")


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_comparison_compiles_as_latex(tmp_path):
    parts = [Reproduction(topic, "", sources.check(topic, None)) for topic in TOPICS]
    (tmp_path / "sources.tex").write_bytes(beside.source_files(WORKS, parts)["tables/sources.tex"])
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{sources}"
    (tmp_path / "paper.tex").write_text(document + r"\end{document}")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    assert subprocess.run(command, cwd=tmp_path, capture_output=True).returncode == 0
