import csv
import json

import pytest

from tests.support.commands import free_port, read_rows, without_times
from tests.support.site import Reply, redirect


def test_rows_keep_the_lists_order_and_unread_is_never_zero(serve, crawl):
    site = serve(
        {
            "/slow": Reply("<title>Slow</title><p>Green tea, green<br>tea", delay=0.4),
            "/none": "<p>coffee",
            "/old": redirect("/slow"),
            "/plain": Reply("<b>green tea</b>", type="text/plain"),
            "/a.zip": Reply(b"PK\x03\x04\x00", type="application/zip"),
        }
    )
    closed = f"http://127.0.0.1:{free_port()}/"
    listed = [site.url(path) for path in ("/slow", "/none", "/old", "/plain", "/a.zip", "/gone")]
    bad = ["http://[oops]/", "file:///etc/passwd", "data:text/html,tea", "ftp://127.0.0.1/"]
    result = crawl(
        "search", urls=[*listed, site.url("/slow#again"), *bad, closed], keyword="green tea"
    )

    assert result.code == 0
    assert [(row["url"], row["outcome"], row["count"]) for row in result.rows] == [
        *zip(
            listed, ["ok"] * 4 + ["not_text", "http_error"], [2, 0, 2, 1, None, None], strict=True
        ),
        *[(url, "bad_url", None) for url in bad],
        (closed, "connection", None),
    ]
    slow, none, old = result.rows[:3]
    assert (slow["title"], slow["counts"], slow["status"]) == ("Slow", {"green tea": 2}, 200)
    assert "Green tea" in slow["snippets"]["green tea"][0]
    assert slow["seconds"] >= 0.4
    assert none["counts"] == {}
    assert old["final_url"] == site.url("/slow")
    assert all(row["detail"] for row in result.rows if row["outcome"] != "ok")
    assert result.summary["keywords"]["green tea"]["count"] == 3  # /slow counts once
    assert result.summary["page_seconds"] >= 0.8


def test_redirects_carry_their_cookies_and_no_other_page_gets_them(serve, crawl):
    def gate(visit):
        if "ok=1" in visit.headers.get("cookie", ""):
            return "tea"
        return redirect("/p", **{"Set-Cookie": "ok=1"})

    site = serve(
        {
            "/p": gate,
            "/later": lambda visit: visit.headers.get("cookie", "tea tea"),
            "/now": '<meta http-equiv=refresh content="0; url=/later">',
            "/header": Reply("", headers={"Refresh": "0; url=/later"}),
            "/in-a-minute": '<meta http-equiv=refresh content="60; url=/later">tea',
            "/itself": '<meta http-equiv=refresh content="0">tea',
            "/to-file": redirect("file:///etc/passwd"),
            "/accent": redirect("/café"),
            "/caf%C3%A9": "tea",
        }
    )
    paths = [path for path in site.pages if "%" not in path]
    result = crawl(
        "search",
        urls=[site.url(path) for path in paths],
        keyword="tea",
        settings={"CONCURRENT_REQUESTS": 1},
    )
    assert [row["count"] for row in result.rows] == [1, 2, 2, 2, 1, 1, None, 1]
    assert result.by_path(site, "outcome")["/to-file"] == "bad_url"


def test_no_page_read_is_a_failure(serve, crawl):
    result = crawl("search", urls=serve({}).url("/gone"), keyword="tea")
    assert (result.code, result.rows[0]["status"]) == (1, 404)


def test_feeds_get_the_same_plain_rows(serve, crawl, tmp_path):
    site = serve({"/": "<title>T</title>tea"})
    feeds = [f"-o{tmp_path / f'feed.{kind}'}" for kind in ("jsonl", "csv", "json")]
    result = crawl("search", *feeds, urls=[site.url(), site.url("/gone"), "http://"], keyword="tea")

    def ordered(rows):
        return sorted(rows, key=lambda row: row["url"])

    assert len(result.rows) == 3
    assert ordered(read_rows(tmp_path / "feed.jsonl")) == ordered(result.rows)
    assert ordered(json.loads((tmp_path / "feed.json").read_text())) == ordered(result.rows)
    with (tmp_path / "feed.csv").open() as table:
        assert sorted(row["count"] for row in csv.DictReader(table)) == ["", "", "1"]


def test_a_feed_that_cannot_be_written_is_a_failure(serve, crawl):
    result = crawl(
        "search", "-o/dev/null/feed.jsonl", urls=serve({"/": "tea"}).url(), keyword="tea"
    )
    assert (result.code, result.rows[0]["count"]) == (1, 1)


def test_repeated_arguments_add_up(serve, crawl):
    site = serve({"/": "<nav>tea</nav><p>tea coffee</p><footer>tea</footer>"})
    more = ["-akeyword=coffee", "-askip=footer"]
    result = crawl("search", *more, urls=site.url(), keyword="tea", skip="nav")
    assert result.rows[0]["counts"] == {"tea": 1, "coffee": 1}


def test_lists_come_from_files(serve, crawl, tmp_path):
    site = serve({"/a": "tea, coffee", "/b c": "", "/b%20c": "coffee"})
    urls = f"Name;URL\r\nA; {site.url('/a')}\r\nB;{site.url('/b c')}\r\nC;not a url\r\n"
    (tmp_path / "urls.csv").write_text(urls, encoding="utf-16")
    (tmp_path / "words.txt").write_text("tea\r\n\r\n coffee \r\n", encoding="utf-8-sig")
    result = crawl("search", urls_file=tmp_path / "urls.csv", keywords_file=tmp_path / "words.txt")
    assert [row["counts"] for row in result.rows] == [{"tea": 1, "coffee": 1}, {"coffee": 1}, None]


@pytest.mark.parametrize(
    ("arguments", "settings", "message"),
    [
        ({"keywrd": "tea"}, {}, "did you mean keyword?"),
        ({"keyword": "(tea", "match": "regex"}, {}, "(tea"),
        ({"keywords_file": "no-such-file.txt"}, {}, "no-such-file.txt"),
        ({"keyword": "tea", "proxy": "ftp://me:secret@127.0.0.1:1"}, {}, "or SOCKS proxy"),
        ({"keyword": "tea"}, {"CONCURRENT_REQUESTS_PER_DOMAIN": 0}, "above 0"),
        ({"keyword": "tea"}, {"MAX_OPEN_HOSTS": -1}, "MAX_OPEN_HOSTS"),
    ],
)
def test_bad_input_stops_the_job_with_one_line(serve, crawl, arguments, settings, message):
    site = serve({})
    result = crawl("search", urls=site.url(), settings=settings, **arguments)
    (line,) = result.process.stderr.splitlines()
    assert result.code == 2
    assert message in line
    assert "secret" not in line
    assert not site.log.connections
    assert not result.out.exists()


def test_our_own_workbook_serves_as_both_lists(serve, crawl):
    site = serve({"/a": "green tea, cake", "/b": "tea"})
    words = ["tea", "tea, coffee"]
    first = crawl("search", urls=[site.url("/a"), site.url("/b")], keyword=words, xlsx=True)
    assert "with its punctuation" in first.summary["notices"][0]

    workbook = first.out / "results.xlsx"
    second = crawl("search", urls_file=workbook, keywords_file=workbook)
    assert without_times(second.rows) == without_times(first.rows)
    assert list(second.summary["keywords"]) == words
    assert crawl("search", urls=site.url(), keywords_file=first.out / "results.csv").code == 2
