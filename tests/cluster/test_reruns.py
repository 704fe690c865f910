"""Retry, recount and secrets work on a cluster as they do on one machine."""

import pytest

from tests.support import reruns
from tests.support.cluster import Cluster, sees_workers


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("reruns")) as running:
        running.add_worker(slots=2, env={"BROWSER_PATH": "/no/such/browser"})
        sees_workers(running.serve(), 1)
        yield running


@pytest.mark.parametrize("check", reruns.CHECKS)
def test_on_a_cluster(cluster, serve, check):
    service = cluster.services[0]
    check(service, service.register(), serve)


def test_a_worker_and_its_service_say_that_there_is_no_browser(cluster):
    assert "There is no browser" in cluster.workers[0].log.read_text()
    assert cluster.services[0].admin.ok("GET", "daemonstatus.json")["browser"] is False


def test_secrets_reach_each_part_and_stay_on_no_machine(cluster, serve):
    others = [*cluster.workers, cluster.scheduler]
    reruns.secrets_last_as_long_as_their_job(cluster.services[0], serve, others)
