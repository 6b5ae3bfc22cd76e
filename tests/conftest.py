from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

# No clone has the reference files, and the estimators do not claim scikit-learn's array API.
EXPECTED_SKIPS = ("../shared/data", "not checking array_api")


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail on any unexpected skip")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter is None or not session.config.getoption("--no-skips"):
        return
    for report in reporter.stats.get("skipped", []):
        if not any(reason in report.longrepr[2] for reason in EXPECTED_SKIPS):
            reporter.write_line(f"\nUnexpected skip of {report.nodeid}: {report.longrepr[2]}")
            session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def shared_data():
    """The folder of public files that may not be redistributed with the project."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public reference files in ../shared/data")
    return folder
