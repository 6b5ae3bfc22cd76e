import json
import os
import re
import shutil
import subprocess

import pytest

from ensemble_lab.report.build import build_report

CHROMIUM = shutil.which("chromium")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
)
PROBE = """<script>
const column = () => [...document.querySelector("tbody").rows].map(r => r.cells[0].textContent);
const click = n => (document.querySelectorAll("th button")[n].click(), column());
document.title = JSON.stringify([click(0), click(0), click(1), click(1)]);
</script>"""


@pytest.fixture
def page(make_run):
    key = "estimator.max_depth"
    run = make_run(
        {key: [2, 4, 10, None]},
        skill=lambda config: {2: 1.0, 10: 2.0, None: 0.1}[config[key]],
        fails=lambda config: config[key] == 4,
        question="How deep?",
        versions={"numpy": "9.9"},
    )
    build_report(run, {"full": True})
    return run.folder / "report.html"


def test_the_page_is_complete_and_needs_no_other_file(page):
    html = page.read_text()
    for part in ("How deep?", "The best test AUC is", "it broke", "ensemble-lab -m", "9.9"):
        assert part in html
    assert set(re.findall(r'(?:src|href)="(data:image/png|data:|#|[^"]*)', html)) == {
        "data:image/png",
        "data:",
        "#",
    }


@pytest.mark.skipif(not CHROMIUM, reason="Chromium is not installed")
def test_tables_sort_by_number_with_gaps_last(page, tmp_path):
    page.write_text(page.read_text().replace("</body>", PROBE + "</body>"))
    flags = FLAGS.split() + ["--no-sandbox"] * (os.geteuid() == 0)
    command = [CHROMIUM, *flags, f"--user-data-dir={tmp_path / 'profile'}", page.as_uri()]
    dom = subprocess.run(command, capture_output=True, text=True, check=True, timeout=120).stdout
    assert json.loads(re.search("<title>(.*)</title>", dom)[1]) == [
        ["2", "4", "10", "no limit"],
        ["no limit", "10", "4", "2"],
        ["no limit", "2", "10", "4"],
        ["10", "2", "no limit", "4"],
    ]
