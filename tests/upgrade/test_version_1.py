"""What the first release stored still opens, resumes and compares. See make_fixtures.py."""

import json
import sqlite3
from contextlib import closing
from typing import Annotated

import pytest

from spidersvc.job.folder import open_journal
from spidersvc.journal.database import Journal
from spidersvc.journal.entries import Fetched
from spidersvc.journal.transfer import restore
from spidersvc.protocol.arguments import LinksArguments, Usage
from spidersvc.protocol.errors import BadInput
from tests.results.folders import read_csv
from tests.support.cluster import Cluster, streamed_rows
from tests.support.commands import read_rows, run, without_times
from tests.support.service import Service
from tests.upgrade.web import saved_user, unpack

SPIDERS = pytest.mark.parametrize("spider", ["links", "search"])
# With these, a new job behaves as one of the first release did.
AS_BEFORE = {"search": {"language": "en", "render": "never"}}
AS_BEFORE["links"] = {**AS_BEFORE["search"], "all_urls": True}
OPTIONS = {"search": ["--language=en", "--render=never"]}
OPTIONS["links"] = [*OPTIONS["search"], "--all-urls"]
# Each was read before the fixture's job was stopped.
ALREADY_READ = {"/", "/a", "/gone", "/new"}


def rows_in(folder):
    return without_times(read_rows(folder / "results.jsonl"))


def assert_as_if_undisturbed(user, job, spider, urls):
    fresh = user.schedule(spider, urls=urls, keyword="tea", **AS_BEFORE[spider])
    assert user.wait(job)["outcome"] == user.wait(fresh)["outcome"] == "succeeded"
    assert without_times(user.rows(job)) == without_times(user.rows(fresh))


def test_finished_folders_compare_with_new_runs_and_are_not_overwritten(tmp_path):
    with unpack("finished", tmp_path) as web:
        for spider, words in web.commands.items():
            old, new = tmp_path / spider, tmp_path / f"new-{spider}"
            stored = {path: path.read_bytes() for path in old.iterdir()}
            refused = run("spidersvc", *words, "--out", old, cwd=tmp_path)
            assert (refused.returncode, "a finished job" in refused.stderr) == (2, True)
            run("spidersvc", *words, *OPTIONS[spider], "--out", new, cwd=tmp_path)
            for before, now in zip(rows_in(old), rows_in(new), strict=True):
                assert {name: now[name] for name in before} == before
            compared = run("spidersvc", "compare", old, new)
            assert compared.returncode == 0, compared.stderr
            # Listed lines that are no URLs are gaps of both runs.
            assert all(line["url"].startswith("ftp:") for line in read_csv(new / "compare.csv"))
            assert {path: path.read_bytes() for path in old.iterdir()} == stored


def test_what_the_first_release_did_not_read_is_a_gap_that_can_be_filled(tmp_path):
    with unpack("gaps", tmp_path):
        run("spidersvc", "trend", "out", "--out", ".", cwd=tmp_path)
        [line] = read_csv(tmp_path / "trend.csv")
        assert (line["count"], line["gaps"], line["verdict"]) == ("0", "2", "unknown")
        listed = ["search", "--urls-file", "out/results.csv", "-k", "tea", "--out", "listed"]
        for words, folder in ((listed, "listed"), (["retry", "out"], "out")):
            run("spidersvc", *words, cwd=tmp_path)
            summary = json.loads((tmp_path / folder / "summary.json").read_bytes())
            assert summary["matches"] == 1


def test_a_clusters_row_of_the_first_release_is_restored_with_its_gap(tmp_path):
    with unpack("gaps", tmp_path), closing(Journal(tmp_path / "out")) as journal:
        [row] = [r for r in read_rows(tmp_path / "out/results.jsonl") if r["url"].endswith("form")]
        sent = Fetched("http://a.test/form", 0, 0, 1, json.dumps(row).encode(), None)
        restore(journal, [sent])
        assert journal.rows.of(journal.urls.get(sent.url))["missed"] == "format"


@SPIDERS
def test_a_killed_job_resumes_with_the_same_command_and_no_other(tmp_path, spider):
    def command(*more, out="out"):
        words = web.commands[spider]
        return run("spidersvc", *words, *more, "--out", out, cwd=tmp_path)

    with unpack(f"killed-{spider}", tmp_path) as web:
        assert "other arguments (keyword)" in command("-k", "coffee").stderr
        assert "other arguments (language)" in command("--language", "de").stderr
        place = 1 + len(web.listed) if spider == "search" else 2
        web.commands[spider].insert(place, web.starts[1])
        assert "other arguments (urls)" in command().stderr
        del web.commands[spider][place]
        with closing(sqlite3.connect(tmp_path / "out/journal.sqlite")) as db:
            assert db.execute("PRAGMA user_version").fetchone() == (1,)

        resumed = command()
        assert not ALREADY_READ & set(web.log.paths), resumed.stderr
        assert {visit.headers["accept-language"] for visit in web.log.visits} == {"en"}
        assert resumed.returncode == command(*OPTIONS[spider], out="fresh").returncode
    rows = rows_in(tmp_path / "out")
    assert rows == rows_in(tmp_path / "fresh")
    members = f"{web.starts[0]}members"
    assert [row["count"] for row in rows if row["final_url"] == members and row["count"]] == [1]
    summary = json.loads((tmp_path / "out/summary.json").read_bytes())
    assert AS_BEFORE[spider].items() <= summary["arguments"].items()


def test_a_service_keeps_its_clients_and_jobs_and_a_saved_login_works(tmp_path):
    with unpack("service", tmp_path) as web, Service(tmp_path) as service:
        user = saved_user(service, tmp_path)
        assert user.status("cancelled")["outcome"] == "cancelled"
        assert [row["count"] for row in user.ok("GET", "rows.json", job="finished")["rows"]] == [2]
        assert_as_if_undisturbed(user, "running", "links", web.starts[0])
        assert_as_if_undisturbed(user, "pending", "search", web.listed)

        logins = tmp_path / "config/spidersvc/logins.json"
        old_address = json.loads(logins.read_bytes())["default"]
        logins.write_text(logins.read_text().replace(old_address, service.url))
        env = {"HOME": tmp_path, "XDG_CONFIG_HOME": tmp_path / "config"}
        fetched = run("spidersvc", "fetch", "finished", cwd=tmp_path, env=env)
        assert fetched.returncode == 0, fetched.stderr
        assert [row["count"] for row in rows_in(tmp_path / "results/finished")] == [2]


@pytest.mark.parametrize("name", ["cluster-kill", "cluster-stop"])
def test_a_cluster_job_goes_on_in_mid_round(tmp_path, name):
    folder = tmp_path / "service0"
    with unpack(name, folder) as web, Cluster(tmp_path) as cluster:
        assert len(list(folder.glob("data/jobs/*/cluster/part-*"))) == 2
        cluster.add_worker(slots=2)
        user = saved_user(cluster.serve(), folder)
        streamed = {row["url"] for row in streamed_rows(user, "split")}
        assert sorted(streamed) == sorted(row["url"] for row in user.rows("split"))
        assert not ALREADY_READ & set(web.log.paths)
        assert_as_if_undisturbed(user, "split", "links", web.starts)


def test_a_job_resumes_when_an_argument_has_been_added_since(tmp_path):
    class Later(LinksArguments):
        novelty: Annotated[int, Usage("N")] = 7

    urls = ["http://a.test/"]
    with closing(open_journal(tmp_path, "links", LinksArguments(urls=urls))[0]) as journal:
        journal.commit()
    with pytest.raises(BadInput, match=r"other arguments \(novelty\)"):
        open_journal(tmp_path, "links", Later(urls=urls, novelty=8))
    with closing(open_journal(tmp_path, "links", Later(urls=urls))[0]) as journal:
        assert not journal.is_new
