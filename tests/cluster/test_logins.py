"""A password on a cluster, and in a series."""

from tests.logins.conftest import has_browser  # noqa: F401
from tests.support.cluster import sees_workers
from tests.support.commands import wait_for
from tests.support.intranet import PASSWORD, Intranet, written_in


def test_each_run_logs_in_once_and_leaves_no_secret(cluster, serve, has_browser):  # noqa: F811
    worker = cluster.add_worker(slots=2)
    sees_workers(service := cluster.serve(), 1)
    site, public, user = serve(Intranet()), serve({"/": "Hi"}, host="127.0.0.2"), service.register()
    login = {"login_user": "ann", "login_password": PASSWORD, "login_page": site.url("/login")}
    job = {"urls": [site.url(), public.url()], "keyword": "tea", "keep_pages": True}
    first = user.schedule("links", **job, **login, series="in", every="7d")
    assert (user.wait(first)["matches"], len(site.pages.tries)) == (3, 1)
    second = user.ok("POST", "runseries.json", name="in")["jobid"]
    assert (user.wait(second)["gaps"], len(site.pages.tries)) == ({"login": 1}, 2)
    counted = user.wait(user.ok("POST", "recount.json", job=second, keyword="cocoa")["jobid"])
    assert (counted["verdict"], counted["gaps"]) == ("unknown", {"login": 1})
    user.ok("POST", "series.json", name="in", every="never")
    assert "hunter" not in written_in(service.folder)
    wait_for(lambda: "hunter" not in written_in(worker.folder))
