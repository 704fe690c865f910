"""What ab1e095 stored still opens, resumes, retries, recounts and compares. See make_fixtures.py.

They use the real commands alone, so these tests hold whatever the formats become.
"""

import csv
import io
import json
import zipfile

import pytest

from tests.support.cluster import Cluster, streamed_rows
from tests.support.commands import read_rows, run
from tests.support.service import Service
from tests.upgrade.web import NO_BROWSER, saved_user, unpack

# Each was read before the fixture's job was stopped.
ALREADY_READ = {"/a", "/new", "/form"}
# So were these, but their rows were held back. A cluster's part that is killed never sends those.
HELD_BACK = {"/team", "/missing"}


def command(folder, *words):
    done = run("spidersvc", *words, cwd=folder, env=NO_BROWSER)
    assert done.returncode in (0, 3), done.stderr
    assert "Traceback" not in done.stderr
    return done


def lines_of(data):
    return list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"))))


def summary_of(folder):
    return json.loads((folder / "summary.json").read_bytes())


def assert_same_rows(rows, others):
    """In the fields that both have, except for times and wording."""
    assert [row["url"] for row in rows] == [row["url"] for row in others] != []
    for row, other in zip(rows, others, strict=True):
        names = (row.keys() & other.keys()) - {"seconds", "detail"}
        assert {name: row[name] for name in names} == {name: other[name] for name in names}


def assert_same_results(folder, other):
    assert_same_rows(read_rows(folder / "results.jsonl"), read_rows(other / "results.jsonl"))
    passages = (read_rows(each / "passages.jsonl") for each in (folder, other))
    for earlier, later in zip(*passages, strict=True):
        del earlier["link"], later["link"]  # A link has a second text fragment now.
        assert earlier.items() <= later.items() or later.items() <= earlier.items()
    summaries = summary_of(folder), summary_of(other)
    for summary in summaries:
        summary["gaps"].pop("bad_url", None)  # A listed line that is no URL was no gap then.
    for name in ("verdict", "gaps", "matches", "pages"):
        assert summaries[0][name] == summaries[1][name]


def last_for_each_url(rows):
    return sorted({row["url"]: row for row in rows}.values(), key=lambda row: row["url"])


def test_finished_folders_are_recounted_compared_and_charted_and_stay_as_they_are(tmp_path):
    with unpack("2-finished", tmp_path) as web:
        stored = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
        for spider in web.commands:
            old, new = tmp_path / spider, tmp_path / f"new-{spider}"
            command(tmp_path, "recount", old, "-k", "tea", "--out", new)
            assert_same_results(old, new)
        assert not web.log.visits
    command(tmp_path, "compare", "links", "new-links")
    changes = lines_of((tmp_path / "new-links/compare.csv").read_bytes())
    assert not {"fixed", "new"} & {cell for line in changes for cell in line.values()}
    command(tmp_path, "trend", "links", "new-links", "--out", ".")
    old = summary_of(tmp_path / "links")
    figures = (str(old["matches"]), str(sum(old["gaps"].values())), "found")
    trend = lines_of((tmp_path / "trend.csv").read_bytes())
    assert [(line["count"], line["gaps"], line["verdict"]) for line in trend] == [figures] * 2
    assert {path: path.read_bytes() for path in stored} == stored


def test_gaps_are_retried_and_a_workbook_is_written(tmp_path):
    with unpack("2-gaps", tmp_path) as web:
        web.is_mended = True
        command(tmp_path, "retry", "out", "--xlsx")
        assert {"/fails", "/behind", "/more.xml", "/late", "/k"} <= set(web.log.paths)
        assert not {"/a", "/b", "/new"} & set(web.log.paths)
        command(tmp_path, *web.with_outage, "--out", "fresh")
    assert_same_results(tmp_path / "out", tmp_path / "fresh")
    assert b"Assam" in text_of_workbook((tmp_path / "out/results.xlsx").read_bytes())


def text_of_workbook(data):
    with zipfile.ZipFile(io.BytesIO(data)) as workbook:
        return b"".join(map(workbook.read, workbook.namelist()))


@pytest.mark.parametrize("spider", ["links", "search"])
def test_a_killed_job_resumes_with_its_kept_pages(tmp_path, spider):
    with unpack(f"2-killed-{spider}", tmp_path) as web:
        command(tmp_path, *web.commands[spider], "--out", "out")
        assert "/held" in web.log.paths
        assert not (ALREADY_READ | HELD_BACK) & set(web.log.paths)
        command(tmp_path, *web.commands[spider], "--out", "fresh")
    assert_same_results(tmp_path / "out", tmp_path / "fresh")
    command(tmp_path, "recount", "out", "-k", "tea", "--out", "recounted")
    assert_same_results(tmp_path / "out", tmp_path / "recounted")


def assert_as_if_undisturbed(user, job, spider, urls):
    fresh = user.schedule(spider, urls=urls, keyword="tea", keep_pages="true")
    assert user.wait(job)["outcome"] == user.wait(fresh)["outcome"] == "succeeded"
    assert_same_rows(user.rows(job), user.rows(fresh))
    assert user.status(job)["gaps"] == user.status(fresh)["gaps"]


def test_a_service_serves_its_jobs_and_series_and_goes_on_with_the_unfinished(tmp_path):
    with unpack("2-service", tmp_path) as web:
        web.is_mended = True
        with Service(tmp_path, "--keep-series", "3650d", env=NO_BROWSER) as service:
            user = saved_user(service, tmp_path)
            rows = user.rows("first")
            outcomes = ["ok", "http_error", "http_error", "blocked", "not_text"]
            assert [row["outcome"] for row in rows] == outcomes
            sent = user.ok("GET", "rows.json", job="first")["rows"]
            assert_same_rows(last_for_each_url(sent), last_for_each_url(rows))
            assert b"Assam" in text_of_workbook(user.get("results/first/results.xlsx").content)
            assert "Assam has tea." in user.get("results/first/passages.csv").text

            runs = user.ok("GET", "series.json", name="weekly")["runs"]
            assert [(run["job"], run["matches"]) for run in runs] == [("first", 1), ("second", 2)]
            trend = lines_of(user.get("series/weekly/trend.csv").content)
            assert [(line["count"], line["gaps"]) for line in trend] == [("1", "3"), ("2", "2")]
            assert "Mended has tea." in str(user.ok("GET", "changes.json", series="weekly"))

            urls = [row["url"] for row in rows]
            third = user.schedule(urls=urls, keyword="tea", series="weekly")
            changes = user.until(third, lambda status: status["changes"])["changes"]
            assert [changes[name] for name in ("since", "fixed", "new", "left")] == [2, 0, 0, 2]

            assert_as_if_undisturbed(user, "running", "links", web.starts)
            assert_as_if_undisturbed(user, "pending", "search", web.listed)


@pytest.mark.parametrize(
    ("name", "kept"),
    [("2-cluster-kill", ALREADY_READ), ("2-cluster-stop", ALREADY_READ | HELD_BACK)],
    ids=["killed", "stopped"],
)
def test_a_cluster_job_goes_on_in_mid_round(tmp_path, name, kept):
    folder = tmp_path / "service0"
    with unpack(name, folder) as web, Cluster(tmp_path) as cluster:
        web.is_mended = True
        cluster.add_worker(slots=2, env=NO_BROWSER)
        user = saved_user(cluster.serve(), folder)
        streamed = last_for_each_url(streamed_rows(user, "split"))
        assert_same_rows(streamed, last_for_each_url(user.rows("split")))
        assert not kept & set(web.log.paths)
        assert_as_if_undisturbed(user, "split", "links", web.starts)
