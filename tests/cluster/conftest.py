import pytest

from tests.support.cluster import Cluster
from tests.support.site import Log, Reply, links


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path / "cluster") as cluster:
        yield cluster


@pytest.fixture
def sites(serve):
    """Sites on hosts of their own, with one log. Each start page links to `pages` others."""

    def start(count, pages, delay=0.0):
        paths, log = [f"/{number}" for number in range(pages)], Log()
        content = {"/": links(*paths), "*": Reply("green tea", delay=delay)}
        return [serve(dict(content), host=f"127.0.0.{2 + n}", log=log) for n in range(count)]

    return start
