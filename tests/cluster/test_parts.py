"""Splitting and merging give one machine's files, whatever becomes of the parts."""

import json
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from spidersvc.cluster.parts import tasks
from spidersvc.journal.entries import Fetched
from spidersvc.journal.rowlog import RowLog, rows_after
from spidersvc.protocol.errors import BadInput
from tests.cluster.model import URLS, Split, Web, alone
from tests.support.commands import read_rows

SEEDS = st.integers(0, 10**6)
LISTS = st.lists(st.sampled_from([*URLS, "ftp://a.test/", "a.test:99999"]), min_size=2, max_size=7)
CRAWLS = st.fixed_dictionaries(
    {
        "urls": LISTS,
        "keyword": st.just(["tea"]),
        "depth": st.integers(0, 4),
        "scope": st.sampled_from(["site", "site", "site", "subdomains", "path", "any"]),
        "max_pages": st.sampled_from([2, 4, 8, 100, 100]),
        "domains": st.sampled_from([[], [], [], [], [], ["e.test"]]),
        "sitemaps": st.booleans(),
        "check_external": st.booleans(),
    }
)


def files(out):
    summary = json.loads((out / "summary.json").read_bytes())
    times = {"started", "finished", "elapsed_seconds"}
    broken = [path.read_text() for path in out.glob("broken-links.csv")]
    return read_rows(out / "results.jsonl"), broken, {k: summary[k] for k in summary.keys() - times}


def compare(spider, arguments, web_seed, seed, faults, alike=False):
    with tempfile.TemporaryDirectory() as folder:
        alone(Path(folder, "alone"), one := Web(web_seed, alike), spider, arguments)
        split = Split(
            Path(folder, "split"), many := Web(web_seed, alike), spider, arguments, seed, faults
        )
        assert any(not split.step() for _ in range(200))
        assert files(split.out) == files(Path(folder, "alone"))
        listed = {row["url"] for row in files(split.out)[0]}
        sent = [row["url"] for row in split.streamed]
        assert sorted(url for url in sent if url in listed) == sorted(listed)
        # Sites that turn out to be one share a budget, which may leave out a page already sent.
        assert len(sent) == len(listed) or arguments["max_pages"] < len(URLS)
        assert not list(split.layout.work.glob("part-*"))
    return one, many


@settings(max_examples=70)
@given(CRAWLS, SEEDS, SEEDS, st.booleans())
def test_a_split_crawl_equals_a_whole_one(arguments, web_seed, seed, faults):
    # Where joined sites have more start pages than budget, timing matters on one machine too.
    moving = any(isinstance(Web(web_seed).leads.get(url), str) for url in arguments["urls"])
    assume(not moving or arguments["max_pages"] > len(arguments["urls"]))
    compare("links", arguments, web_seed, seed, faults)


@settings(max_examples=40)
@given(st.sampled_from(["links", "links", "search"]), CRAWLS, SEEDS, SEEDS)
def test_duplicates_and_stand_ins_are_those_of_one_machine(spider, arguments, web_seed, seed):
    urls = arguments["urls"] + URLS[:5] * (spider == "search")
    arguments = {**arguments, "max_pages": 100} if spider == "links" else {"keyword": ["tea"]}
    compare(spider, {**arguments, "urls": urls}, web_seed, seed, faults=True, alike=True)


@settings(max_examples=25)
@given(LISTS, SEEDS, SEEDS)
def test_a_split_search_keeps_the_order_and_reads_each_page_once(urls, web_seed, seed):
    one, many = compare("search", {"urls": urls * 2, "keyword": ["tea"]}, web_seed, seed, True)
    assert many.fetched == one.fetched


@settings(max_examples=30)
@given(CRAWLS, SEEDS, SEEDS)
def test_a_lost_part_reads_no_page_again(arguments, web_seed, seed):
    starts = ["http://b.test/", "http://d.test/"]
    web, arguments = Web(web_seed), {**arguments, "urls": starts, "check_external": False}
    web.leads.update({url: [f"{url}1", f"{url}2", *starts] for url in starts})
    with tempfile.TemporaryDirectory() as folder:
        split = Split(Path(folder, "split"), web, "links", arguments, seed, faults=True)
        assert any(not split.step() for _ in range(200))
    assert {web.fetched[url] for url in web.fetched if isinstance(web.leads[url], list)} == {1}


@settings(max_examples=40)
@given(CRAWLS, SEEDS, SEEDS)
def test_a_job_that_is_given_up_keeps_every_row_that_was_sent(arguments, web_seed, seed):
    arguments = {**arguments, "max_pages": 100}
    with tempfile.TemporaryDirectory() as folder:
        split = Split(Path(folder, "split"), Web(web_seed), "links", arguments, seed, faults=True)
        if split.step() and split.step():
            split.finalize()
        rows = read_rows(split.out / "results.jsonl")
        assert sorted(row["url"] for row in rows) == sorted(row["url"] for row in split.streamed)


def test_many_sites_share_a_part(tmp_path):
    urls = [f"http://site{number}.test/" for number in range(5000)]
    (tmp_path / "arguments.json").write_text(json.dumps({"urls": urls}))
    parts = tasks.advance(tmp_path, "links", None, 4, False)["parts"]
    assert [part["progress"]["found"] for part in parts] == [500] * 10


def test_rows_of_an_unknown_format_are_refused(tmp_path):
    with closing(sqlite3.connect(tmp_path / "rows")) as db:
        db.execute("PRAGMA user_version = 99")
    for read in (RowLog, lambda path: rows_after(path, 0, 1)):
        with pytest.raises(BadInput, match="format 99"):
            read(tmp_path / "rows")


def test_a_page_that_its_part_fetched_again_is_restored_with_its_later_row(tmp_path):
    first = Fetched("http://a.test/", 1, 0, 1, b"during the outage", None)
    with closing(RowLog(tmp_path / "log")) as log:
        log.add(1, [first])
        position = rows_after(tmp_path / "log", 0, 10)[1]
        log.add(1, [later := first._replace(row=b"afterwards")])
        log.add(2, [first])
        assert list(log.of(1)) == [later]
        assert rows_after(tmp_path / "log", position, 10)[0] == [b"afterwards"]
