import itertools
import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings

from tests.support.commands import Result, crawl_words, run
from tests.support.site import Site

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPIDERSVC_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"SPIDERSVC_NO_SKIPS is set: {report.longrepr[2]}"
    return report


@pytest.fixture
def serve():
    """Start a Site; it stops when the test ends."""
    sites = []

    def start(pages, **options):
        sites.append(Site(pages, **options))
        return sites[-1]

    yield start
    for site in sites:
        site.close()


@pytest.fixture
def crawl(tmp_path):
    """Run `scrapy crawl` to its end."""
    numbers = itertools.count()

    def start(spider, *words, settings=None, env=None, **arguments):
        out = Path(arguments.setdefault("out", tmp_path / f"out{next(numbers)}"))
        process = run("scrapy", *crawl_words(spider, settings, **arguments), *words, env=env)
        return Result(process, out)

    return start


@pytest.fixture(scope="session")
def outside_data():
    """The folder of public test sets: urls, robots, sitemaps and pages."""
    folder = os.environ.get("SPIDERSVC_TEST_DATA")
    if not folder:
        pytest.skip("SPIDERSVC_TEST_DATA does not name the folder of public test data")
    return Path(folder)


@pytest.fixture(scope="session")
def browser():
    """Headless Chromium, driven by Playwright. It can resolve no name but localhost."""
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    from playwright.sync_api import sync_playwright

    rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*, EXCLUDE localhost"
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(
            executable_path=path, args=["--disable-gpu", "--disable-quic", rules]
        )
        yield chromium
        chromium.close()
