"""Retry, recount, and the secrets that jobs are given. The cluster's tests run these too."""

import os

import pytest

from spidersvc.execution import disk
from spidersvc.execution.retrying import reopen_gaps
from tests.support import reruns
from tests.support.service import Service, held_job
from tests.support.site import Reply, links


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
        site.pages["/a"] = lambda visit: (
            "tea, tea" if "x-token" in visit.headers else Reply(status=403)
        )
        gate.open()
        service.start()
        assert (user.wait(job)["matches"], site.log.paths) == (2, ["/a", "/a"])


def test_a_retry_does_not_add_to_the_pages_that_a_recount_reads(tmp_path):
    (out := tmp_path / "job/out").mkdir(parents=True)
    (pages := out / "pages.warc.gz").write_bytes(b"first")
    disk.share(pages, tmp_path)
    (tmp_path / "job/retry").touch()
    reopen_gaps(tmp_path / "job", out)
    with pages.open("ab") as file:
        file.write(b" and later")
    assert (tmp_path / pages.name).read_bytes() == b"first"
    assert pages.read_bytes() == b"first and later"


def test_kept_pages_count_towards_the_quota_once(tmp_path, serve):
    page = f"<!-- {os.urandom(1_000_000).hex()} -->tea"  # about 1.1 MB when compressed
    site = serve({"/": links("/1", "/2", "/3"), "*": page})
    given = {"urls": site.url(), "keyword": "tea", "all_urls": True, "keep_pages": True}
    with Service(tmp_path, "--max-disk", "5500kB") as service:
        user = service.register()
        user.wait(job := user.schedule("links", **given))
        for _ in range(2):
            recount = user.ok("POST", "recount.json", job=job)["jobid"]
            assert user.wait(recount)["matches"] == 3
        assert len(list(tmp_path.rglob("pages.warc.gz"))) == 1
        user.wait(user.schedule("links", **given))
        assert user.try_schedule("links", **given).status_code == 429
