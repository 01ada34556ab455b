import os

import pytest
from browser import CHROMIUM, chromium, dashboard
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, max_examples=50, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("no Chromium on PATH: install it, or set CHROMIUM to its path")
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def server(browser):
    with dashboard() as process:
        yield process.url


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """CI installs everything, so a skip there means that something went untested."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"skipped in CI: {report.longrepr}"
    return report
