import pytest


@pytest.fixture(params=[True, False], ids=["fast", "stock"])
def crawl(request, crawl):
    """No result may depend on the engine's shortcuts, so each test also runs without them."""

    def start(*words, settings=None, **arguments):
        return crawl(*words, settings={"FAST_PATH": request.param, **(settings or {})}, **arguments)

    return start
