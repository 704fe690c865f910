"""Retry, recount, and the secrets that jobs are given. The cluster's tests run these too."""

import pytest

from tests.support import reruns
from tests.support.service import Service, held_job
from tests.support.site import Reply


@pytest.mark.parametrize("check", reruns.CHECKS)
def test_on_one_machine(service, user, serve, check):
    check(service, user, serve)


def test_secrets_and_a_queued_retry_survive_a_restart(tmp_path, serve):
    with Service(tmp_path, "--max-proc", 1) as service:
        reruns.secrets_last_as_long_as_their_job(service, serve, [])

        user, site = service.register(), serve({"/": "open", "/a": Reply(status=403)})
        user.wait(job := user.schedule(urls=[site.url(), site.url("/a")], keyword="tea"))
        site.log.visits.clear()
        _, _, gate = held_job(user, serve, host="127.0.0.2")
        user.ok("POST", "retry.json", job=job, header="X-Token: fresh")
        service.kill()
        site.pages["/a"] = lambda visit: f"tea, {visit.headers['x-token']} tea"
        gate.open()
        service.start()
        assert (user.wait(job)["matches"], site.log.paths) == (2, ["/a"])
