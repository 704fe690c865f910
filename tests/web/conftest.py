import pytest

from tests.web.pages import Tabs


@pytest.fixture
def tabs(browser):
    from playwright.sync_api import expect

    expect.set_options(timeout=30_000)
    opened = Tabs(browser)
    yield opened
    opened.close()
