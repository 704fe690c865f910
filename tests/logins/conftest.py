from tests.browser.conftest import has_browser  # noqa: F401
