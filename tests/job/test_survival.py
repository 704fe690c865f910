import random
import resource
import shlex
import signal
import subprocess
from collections import Counter

import pytest

from spidersvc.journal.tail import rows_after
from tests.support.commands import (
    BIN,
    ROOT,
    Result,
    crawl_words,
    environment,
    read_rows,
    run,
    wait_for,
    without_times,
)
from tests.support.site import Reply, links, redirect


def tangled_site(serve, size=240):
    pick = random.Random(1)
    pages = {"/": links("/0", "/1", "/2")}
    for number in range(size):
        targets = [f"/{pick.randrange(size + 5)}" for _ in range(5)]
        body = "tea " * (number % 4) + links(*targets, f"http://off.test/{number % 9}")
        pages[f"/{number}"] = redirect(targets[0]) if number % 13 == 5 else Reply(body, delay=0.02)
    return serve(pages)


def start(program, *words):
    return subprocess.Popen(
        [BIN / program, *map(str, words)],
        cwd=ROOT,
        env=environment(),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("spider", ["links", "search"])
def test_a_job_killed_again_and_again_ends_as_an_undisturbed_one(serve, crawl, tmp_path, spider):
    site = tangled_site(serve)
    arguments = {"urls": [site.url(path) for path in site.pages], "keyword": "tea"}
    if spider == "links":
        arguments |= {"urls": site.url(), "depth": 20, "max_pages": 200}
    expected = crawl(spider, **arguments)
    undisturbed = Counter(site.log.paths)
    site.log.visits.clear()

    out, appended, ends = tmp_path / "job", tmp_path / "appended.jsonl", []
    for number in (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT):
        enough = len(site.log.visits) + 35
        process = start("scrapy", *crawl_words(spider, out=out, **arguments), "-o", appended)
        wait_for(lambda enough=enough: len(site.log.visits) >= enough)
        process.send_signal(number)
        process.communicate(timeout=30)
        ends.append(process.returncode)
    assert ends == [-9, 3, -9, 3]
    so_far = Result(None, out)
    assert not so_far.summary["complete"]
    assert 0 < len(so_far.rows) < len(expected.rows)

    fed = {row["url"] for row in read_rows(appended)}
    assert fed >= {row["url"] for row in so_far.rows}

    result = crawl(spider, "-O", tmp_path / "feed.jsonl", out=out, **arguments)
    assert result.code == expected.code
    assert without_times(result.rows) == without_times(expected.rows)
    assert (Counter(site.log.paths) - undisturbed).total() <= 70
    urls = sorted(row["url"] for row in result.rows)
    assert sorted(row["url"] for row in read_rows(tmp_path / "feed.jsonl")) == urls
    assert len(rows_after(out, 0, 10_000)[0]) == len(urls)


def test_ctrl_c_does_not_wait_for_a_stuck_download_and_prints_the_way_on(serve, tmp_path):
    site = serve({"/stuck": Reply(delay=120), "/": "green tea"})
    words = ["search", site.url(), site.url("/stuck"), "-k", "green tea"]
    process = subprocess.Popen(
        [BIN / "spidersvc", *words],
        cwd=tmp_path,
        env=environment(),
        stderr=subprocess.PIPE,
        text=True,
    )
    out = wait_for(lambda: next(tmp_path.glob("results/*"), None))
    wait_for(lambda: rows_after(out, 0, 1)[0] and "/stuck" in site.log.paths)
    process.send_signal(signal.SIGINT)
    said = process.communicate(timeout=20)[1]
    so_far = Result(process, out)
    assert (so_far.code, so_far.summary["complete"], so_far.summary["pending"]) == (3, False, 1)
    assert [row["count"] for row in so_far.rows] == [1]
    assert (out / "pending.txt").read_text().split() == [site.url("/stuck")]
    assert "ended with 1 URL to do" in (out / "passages.csv").read_text().splitlines()[-1]

    site.pages["/stuck"] = "green tea"
    resumed = run(*shlex.split(said.rpartition("Resume with: ")[2]), cwd=tmp_path)
    assert resumed.returncode == 0
    assert [row["count"] for row in so_far.rows] == [1, 1]
    assert site.log.paths.count("/") == 1
    assert not (out / "pending.txt").exists()


def test_a_pause_that_a_host_asked_for_is_shown_and_outlasts_a_resume(serve, crawl, tmp_path):
    site = serve({"/": Reply("", 429, headers={"Retry-After": 6})})
    arguments = {"urls": site.url(), "keyword": "tea", "out": tmp_path / "job"}
    process = start("scrapy", *crawl_words("search", {"LOGSTATS_INTERVAL": 0.1}, **arguments))
    assert any("127.0.0.1 asked for a pause" in line for line in process.stderr)
    process.kill()
    process.communicate()

    site.pages["/"] = "tea"
    assert crawl("search", **arguments).rows[0]["count"] == 1
    _, refused, following, *_ = site.log.visits
    assert following.start - refused.end > 5.9


def test_a_full_disk_ends_the_job_clearly_and_the_journal_resumes(serve, crawl, tmp_path):
    site = tangled_site(serve)
    arguments = {"urls": site.url(), "keyword": "tea", "depth": 20}
    out = tmp_path / "job"

    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (400_000, 400_000))

    full = run("scrapy", *crawl_words("links", out=out, **arguments), preexec_fn=little_room)
    assert full.returncode == 1
    assert f"cannot write to {out}" in full.stderr
    assert "Traceback" not in full.stderr
    assert rows_after(out, 0, 1)[0]

    resumed = crawl("links", out=out, **arguments)
    assert without_times(resumed.rows) == without_times(crawl("links", **arguments).rows)


def test_a_folder_is_never_shared_or_overwritten(serve, crawl, tmp_path):
    site = serve({"/": Reply(delay=120)})
    arguments = {"urls": site.url(), "keyword": "tea", "out": tmp_path / "job"}

    def refusal(**changes):
        result = crawl("search", **arguments | changes)
        assert result.code == 2
        return result.process.stderr

    process = start("scrapy", *crawl_words("search", **arguments))
    wait_for(lambda: site.log.paths)
    assert "another job is running" in refusal()
    process.kill()
    process.communicate()
    assert "other arguments (keyword)" in refusal(keyword="coffee")

    site.pages["/"] = "tea"
    finished = crawl("search", **arguments)
    before = finished.rows
    assert "a finished job" in refusal()
    (tmp_path / "job/journal.sqlite").write_text("not a database" * 100)
    assert "damaged" in refusal()
    (tmp_path / "job/journal.sqlite").unlink()
    assert "already holds" in refusal()
    assert finished.rows == before
