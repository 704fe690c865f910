import pytest


def pytest_generate_tests(metafunc):
    """No result may depend on the engine's shortcuts, so tests also run without them."""
    if "crawl" in metafunc.fixturenames:
        engines = ["fast"] if metafunc.definition.get_closest_marker("rules") else ["fast", "stock"]
        metafunc.parametrize("engine", engines)


@pytest.fixture
def crawl(engine, crawl):
    def start(*words, settings=None, **arguments):
        settings = {"FAST_PATH": engine == "fast", **(settings or {})}
        return crawl(*words, settings=settings, **arguments)

    return start
