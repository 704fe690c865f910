import json

from tests.client.test_commands import Machine
from tests.results.folders import read_csv
from tests.support.site import Reply

COOKIES = "# Netscape HTTP Cookie File\n127.0.0.1\tFALSE\t/\tFALSE\t0\tid\tsesame\n"


def test_the_command_follows_a_site_over_time(tmp_path, service, serve):
    def page(visit):
        is_known = visit.headers.get("cookie") == "id=sesame"
        return f"<p>We sell {words}.</p>" if is_known else "<p>Members only."

    here, site, words = Machine(tmp_path / "here"), serve({"/": page}), "tea"
    (here.home / "cookies.txt").write_text(COOKIES)
    job = ["search", site.url(), "-k", "tea", "--server", service.url, "--series", "shop"]
    assert "every 7d" in here(*job, "--every", "7d", "--cookies-file", "cookies.txt").stderr
    words = "coffee"
    fresh = here(*job, "--cookies-file", "cookies.txt")
    assert "1 fixed, 0 new, 0 left, 0 unknown since run 1" in fresh.stderr

    assert here("series").stdout.split("\t")[:6] == ["shop", "clear", "0", "0", "2", "every 7d"]
    changed = here("changes", "--series", "shop", "--out", "out")
    assert changed.stdout == f"fixed\ttea\t{site.url()}\tWe sell tea.\n"
    assert [line["change"] for line in read_csv(here.home / "out/compare-passages.csv")] == [
        "fixed"
    ]
    paused = json.loads(here("series", "shop", "--pause", "--json", "--out", "out").stdout)
    assert (paused["paused"], paused["next"]) == (True, None)
    assert [line["count"] for line in read_csv(here.home / "out/trend.csv")] == ["1", "0"]
    options = here("series", "shop", "-k", "gin", "--match", "word", "--skip", "", "--json")
    now = json.loads(options.stdout)
    assert (now["args"]["keyword"], now["args"]["match"]) == ("gin", "word")
    assert now["secrets"] == ["cookies"]
    here("series", "shop", "--delete")
    assert "no such series" in here("series", "shop", code=2).stderr


def test_the_command_retries_and_recounts_a_job_that_it_left_there(tmp_path, service, serve):
    here, site = Machine(tmp_path / "here"), serve({"/": "coffee", "/a": Reply(status=403)})
    there = ["--server", service.url]
    job = ["search", site.url(), site.url("/a"), "-k", "tea", "--keep-pages", "--name", "shop"]
    assert "spidersvc retry shop" in here(*job, *there, "--keep").stderr
    assert here("status", "shop").stdout.splitlines()[1:3] == [
        "verdict\tunknown",
        "gaps\t1 blocked",
    ]
    site.pages["/a"] = "tea"
    here("retry", "shop", *there, "--keep", "--out", "again")
    here("recount", "shop", "-k", "coffee", *there, "--out", "coffee")
    for folder, counts in {"again": ["0", "1"], "coffee": ["1", "0"]}.items():
        assert [row["count"] for row in read_csv(here.home / folder / "results.csv")] == counts

    (here.home / "stay.csv").write_bytes("phrase,reason\ntea,the café\n".encode("cp1252"))
    stay = ["--approvals-file", "stay.csv", "--list-encoding", "cp1252"]
    assert "1 left" in here("recheck", "shop", *there).stderr
    assert "the café" in here("recount", "shop", *stay, *there).stderr
    assert "Clear: no match" in here("retry", "shop", *stay, *there).stderr
