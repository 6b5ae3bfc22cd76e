"""The page, in a real browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import sync_playwright

from ensemble_lab import run
from ensemble_lab.report.build import build_report

CHROMIUM = shutil.which("chromium")
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
DEPTH = "estimator.max_depth"
SKILLS = {2: 1.0, 10: 2.0, None: 0.1}
PHONE = {"width": 360, "height": 740}

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


@pytest.fixture(scope="module")
def depths(make_shared_run):
    """Depth 10 is best with either weighting. One depth failed, and there are two long tables."""

    def tables(config):
        short = pd.DataFrame({"step": range(30), "height": np.arange(30.0) % 17})
        return {"short": short, "long": pd.DataFrame({"step": range(400)})}

    grid = {DEPTH: [2, 4, 10, None], "weighting": ["uniform", "accuracy"]}
    done = make_shared_run(
        grid,
        skill=lambda config: SKILLS[config[DEPTH]],
        tables=tables,
        fails=lambda config: config[DEPTH] == 4,
        versions={"numpy": "9.9"},
    )
    layout = {
        "rows": "max_depth",
        "metric": ["auc", "log_loss"],
        "columns": ["metric", "weighting"],
    }
    build_report(done, {"full": True, "figures": "curve", **layout})
    return done


@pytest.fixture
def visit(browser, tmp_path):
    """Open a run's page from a folder that holds nothing else, with no network."""
    context = browser.new_context(offline=True)
    errors = []

    def open_page(done, size=None):
        page = context.new_page()
        page.on("pageerror", errors.append)
        page.on("requestfailed", errors.append)
        if size:
            page.set_viewport_size(size)
        shutil.copy(done.folder / "report.html", tmp_path)
        page.goto((tmp_path / "report.html").as_uri())
        return page

    yield open_page
    context.close()
    assert not errors


def labels(table):
    return table.locator("tbody tr:visible td:first-child").all_inner_texts()


def download(page, link):
    with page.expect_download() as started:
        link.click()
    return started.value.suggested_filename, started.value.path()


def test_the_page_says_what_was_compared_and_names_no_other_file(visit, depths):
    page = visit(depths)
    title = "Random forest, uniform vs accuracy weighting by depth on credit"
    assert page.title() == page.inner_text("h1") == title
    text = page.text_content("main")
    assert all(part in text for part in ("depth 10", "it broke", "ensemble-lab -m", "9.9"))
    assert (
        page.locator(".table").first.bounding_box()["y"]
        < page.locator("figure").bounding_box()["y"]
    )
    assert not re.search(r"figures/|tables/|\.(csv|md|parquet)\b", text)


def test_the_first_click_sorts_the_best_first_and_gaps_come_last(visit, depths):
    table = visit(depths).locator(".table").first
    orders = []
    for heading in ("Test AUC, uniform", "Test AUC, uniform", "Test log loss, uniform", "Depth"):
        table.get_by_role("button", name=heading).click()
        orders.append(labels(table))
    assert orders[0] == ["10", "2", "no limit", "4"]
    assert orders[1] == ["no limit", "2", "10", "4"]
    assert orders[2] == ["10", "2", "no limit", "4"]
    assert orders[3] == ["2", "4", "10", "no limit"]
    table.get_by_role("button", name="Best first").click()
    assert labels(table) == orders[0]


def test_a_table_filters_by_any_parameter_and_by_ties(visit, depths):
    table = visit(depths).locator(".table").first
    assert table.locator(".count").inner_text() == "4 rows"
    table.get_by_label("Tied with the best").check()
    assert labels(table) == ["10"]
    assert table.locator(".count").inner_text() == "1 of 4 rows"
    table.get_by_label("Tied with the best").uncheck()
    table.get_by_label("Depth", exact=True).select_option("no limit")
    assert labels(table) == ["no limit"]
    table.get_by_label("Weighting", exact=True).select_option("Accuracy")
    headings = table.locator("th:visible").all_inner_texts()
    assert headings == ["Depth", "Test AUC, accuracy", "Test log loss, accuracy"]
    assert table.locator("tbody td:visible").count() == 3


def test_a_further_table_is_whole_or_cannot_be_sorted(visit, depths):
    page = visit(depths)
    short, long = page.locator("details").all()
    for details in (short, long):
        details.locator("summary").click()
    assert short.locator(".count").inner_text() == "180 rows"
    short.get_by_role("button", name="height").click()
    assert short.locator("tbody tr").first.locator("td").last.inner_text() == "16"
    assert long.locator(".count").inner_text() == "The first 20 of 2,400 rows"
    assert long.locator("button, select").count() == 0
    _, path = download(page, long.get_by_role("link", name="CSV"))
    assert pd.read_csv(path).groupby([DEPTH, "weighting"]).size().tolist() == [400] * 6


def test_figures_and_tables_download_from_the_page_alone(visit, depths):
    page = visit(depths)
    name, path = download(page, page.locator("figure").get_by_role("link", name="PDF"))
    assert path.read_bytes() == (depths.folder / "figures" / name).read_bytes()
    table = page.locator(".table").first
    _, path = download(page, table.get_by_role("link", name="CSV"))
    assert path.read_bytes() == (depths.folder / "summary.csv").read_bytes()
    name, path = download(page, table.get_by_role("link", name="LaTeX"))
    assert path.read_bytes() == (depths.folder / "tables" / name).read_bytes()
    for each in page.locator(".table").all():
        assert each.locator("a[download$='.csv'], a[download$='.tex']").count() == 2


def test_on_a_phone_nothing_overflows_and_row_labels_stay_in_view(visit, depths):
    page = visit(depths, PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    table = page.locator(".table").first
    label, number = table.locator("td.label").first, table.locator("tbody td").nth(1)
    before = label.bounding_box()["x"], number.bounding_box()["x"]
    table.locator(".scroll").evaluate("box => box.scrollLeft = box.scrollWidth")
    assert number.bounding_box()["x"] < before[1]
    assert label.bounding_box()["x"] == before[0]


def test_a_tree_is_sharp_and_can_be_read_on_a_phone(visit, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    few = "dataset.n_rows=400", "dataset.features=[hours_late]", "study.permutations=0"
    done = run(
        "study=explain", "dataset=settlement", "estimator=tree", "estimator.max_depth=3", *few
    )
    page = visit(done, PHONE)
    tree = page.locator("img").first
    assert tree.get_attribute("src").startswith("data:image/svg+xml")
    pixels_a_point = tree.evaluate("image => image.width / (image.naturalWidth * 72 / 96)")
    assert 6.5 * pixels_a_point >= 11  # The tree's text is set in 6.5 points.
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
