import pytest

from tests.support.service import Service
from tests.web.pages import Held, Tabs


@pytest.fixture
def tabs(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    opened = Tabs(browser)
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def service(browser, tmp_path_factory):
    """Shared, since each browser is a client of its own."""
    with Service(tmp_path_factory.mktemp("service")) as running:
        yield running


@pytest.fixture
def held():
    page = Held()
    yield page
    page.go.set()
