"""WARC and WACZ files from other tools."""

import gzip
import random
import shutil
import subprocess
import zipfile

import brotli
import pytest

from spidersvc.archive.index import Archive
from spidersvc.browser.program import find_browser
from spidersvc.protocol.errors import BadInput
from tests.support.commands import environment, without_times
from tests.support.site import Reply, links, redirect

SITE = "http://archived.test"


def record(path, block, type="response", date="2024-01-01T00:00:00Z", **fields):
    fields = {"Type": type, "Target_URI": SITE + path, "Date": date, **fields}
    header = "".join(f"WARC-{n.replace('_', '-')}: {value}\r\n" for n, value in fields.items())
    label = "text/html" if type == "resource" else "application/http"
    header += f"Content-Type: {label}\r\nContent-Length: {len(block)}\r\n\r\n"
    return b"WARC/1.0\r\n" + header.encode() + block + b"\r\n\r\n"


def answer(body, status=200, **headers):
    return Reply(
        body, status, headers={n.replace("_", "-"): v for n, v in headers.items()}
    ).encode()


def chunked(body):
    return b"3;x=y\r\n%s\r\n%x\r\n%s\r\n0\r\nTrailer: 1\r\n\r\n" % (
        body[:3],
        len(body) - 3,
        body[3:],
    )


CHUNKED = {"Transfer_Encoding": "chunked", "Content_Length": None}
LATER = "2024-01-01T00:00:00.5Z"


def test_each_way_of_storing_a_page(command, tmp_path):
    packed = gzip.compress(b"tea tea")
    records = [
        record("/chunked", answer(chunked(b"tea tea"), **CHUNKED)),
        record("/both", answer(chunked(packed), Content_Encoding="gzip", **CHUNKED)),
        record("/br", answer(brotli.compress(b"tea tea"), Content_Encoding="br")),
        record("/undone", answer(b"tea tea", Content_Encoding="br", **CHUNKED)),
        record("/interim", b"HTTP/1.1 100 Continue\r\n\r\n" + answer("tea tea")),
        record("/resource", b"tea tea", "resource"),
        record("/latest", answer("tea tea"), date=LATER),
        record("/latest", answer("tea")),
        record("/revisit", answer(""), "revisit", Payload_Digest="sha1:A"),
        record("/first", answer(packed, Content_Encoding="gzip"), Payload_Digest="sha1:A"),
        record("/unchanged", answer("tea tea")),
        record("/unchanged", answer("", 304), "revisit", LATER),
        record("/unchanged", answer("t", 206), date=LATER),
        record("/form", answer("tea tea")),
        record("/form", answer("sent"), date=LATER, Record_ID="<urn:1>"),
        record("/form", b"POST /form HTTP/1.1\r\n\r\n", "request", Concurrent_To="<urn:1>"),
        record("/orphan", answer(""), "revisit", Payload_Digest="sha1:B"),
        record("/cut", answer("tea"), Truncated="length"),
        record("/short", answer("tea", Content_Length=99)),
        record("/torn", answer(chunked(b"tea tea")[:14], **CHUNKED)),
        record("/busy", answer("", 503, Retry_After=100)),
        record("/gone", answer("tea", 404)),
        record("/style.css", Reply("tea", type="text/css").encode()),
        record("/robots.txt", Reply("User-agent: *\nDisallow: /", type="text/plain").encode()),
    ]
    (path := tmp_path / "site.warc").write_bytes(b"".join(records))
    result = command("search", "--archive", path, "-k", "tea", timeout=40)
    whole = [
        "chunked",
        "both",
        "br",
        "undone",
        "interim",
        "resource",
        "latest",
        "revisit",
        "first",
        "unchanged",
        "form",
    ]
    found = {row["url"].rpartition("/")[2]: row["count"] or row["outcome"] for row in result.rows}
    assert found == {
        **dict.fromkeys(whole, 2),
        **dict.fromkeys(["cut", "short", "torn"], "truncated"),
        "orphan": "not_archived",
        "busy": "http_error",
    }


@pytest.mark.skipif(not shutil.which("wget"), reason="wget is not installed")
def test_links_are_followed_inside_an_archive_from_wget(serve, command, tmp_path):
    in_chunks = {"Transfer-Encoding": "chunked", "Content-Length": None, "Content-Encoding": "gzip"}
    site = serve(
        {
            "/robots.txt": Reply("User-agent: *\nDisallow: /private", type="text/plain"),
            "/": "tea" + links("/old", "/a|b[1]?c=^'", "/packed", "/gone", "/private", "/left-out"),
            "/old": redirect("/new"),
            "/gone": Reply("", 404),
            "/packed": Reply(chunked(gzip.compress(b"tea tea")), headers=in_chunks),
            "*": "tea",
        }
    )
    wget = ["wget", "-qr", "--warc-file=site", "--reject-regex=left-out", site.url()]
    subprocess.run(wget, cwd=tmp_path, env=environment(), timeout=60)
    live = command("links", site.url(), "-k", "tea")
    connections = len(site.log.connections)
    result = command("links", site.url(), "-k", "tea", "--archive", tmp_path / "site.warc.gz")
    assert len(site.log.connections) == connections
    assert result.by_path(site, "outcome")["/left-out"] == "not_archived"
    assert result.summary["broken_urls"] == 1
    ours, theirs = (
        [row for row in without_times(each.rows) if "left-out" not in row["url"]]
        for each in (result, live)
    )
    assert ours == theirs


def test_files_from_other_tools(outside_data, command):
    files = sorted((outside_data / "archives").glob("*.wa*"))
    for file in files:
        assert list(Archive([str(file)]).pages()), file
    words = [word for file in files for word in ("--archive", file)]
    result = command("search", *words, "-k", "domain", "--render", "never")
    assert result.summary["complete"]
    assert {"http://example.com/", "http://www.iana.org/"} <= {row["url"] for row in result.rows}
    assert all(row["count"] for row in result.rows)


def some_records(seed):
    pick = random.Random(seed)
    sizes = [pick.choice([0, 10, 3000, 90_000]) for _ in range(12)]
    blocks = {f"/{n}": answer(pick.randbytes(size).hex()) for n, size in enumerate(sizes)}
    return blocks, [record(path, block) for path, block in blocks.items()]


def contents(archive):
    found = {}
    for url in archive.pages():
        with archive.content(archive.find(url)) as content:
            found[url.removeprefix(SITE)] = content.read()
    return found


PACKINGS = {
    "plain": b"".join,
    "by record": lambda records: b"".join(map(gzip.compress, records)),
    "whole": lambda records: gzip.compress(b"".join(records)),
    "in blocks": lambda records: b"".join(
        gzip.compress(b"".join(records)[at : at + 50_000]) for at in range(0, 2_500_000, 50_000)
    ),
}


@pytest.mark.parametrize("zipped", [None, zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
@pytest.mark.parametrize("packing", PACKINGS)
def test_every_packing_gives_the_same_pages(tmp_path, packing, zipped):
    blocks, records = some_records(1)
    (path := tmp_path / "pages").write_bytes(PACKINGS[packing](records))
    if zipped is not None:
        with zipfile.ZipFile(path, "w", zipped) as package:
            package.writestr("datapackage.json", "{}")
            package.writestr("archive/1.warc.gz", PACKINGS[packing](records[:5]))
            package.writestr("archive/2.warc.gz", PACKINGS[packing](records[5:]))
    archive = Archive([str(path)])
    assert (contents(archive), archive.damage) == (blocks, [])


@pytest.mark.parametrize("packing", ["plain", "by record", "whole"])
def test_damage_is_noticed_and_gives_no_wrong_page(tmp_path, packing):
    blocks, records = some_records(2)
    data, pick = PACKINGS[packing](records), random.Random(3)
    for _ in range(25):
        at = pick.randrange(1, len(data) - 20)
        overwritten = packing == "by record" and pick.random() < 0.5
        (path := tmp_path / "pages").write_bytes(
            data[:at] + (bytes(12) + data[at + 12 :] if overwritten else b"")
        )
        try:
            archive = Archive([str(path)])
        except BadInput:
            continue
        assert archive.damage and contents(archive).items() <= blocks.items()


def test_a_damaged_archive_gives_an_incomplete_result(command, tmp_path):
    data = PACKINGS["by record"]([record(f"/{n}", answer("coffee")) for n in range(5)])
    (path := tmp_path / "cut.warc.gz").write_bytes(data[:-30])
    result = command("search", "--archive", path, "-k", "tea")
    assert (result.code, len(result.rows), result.summary["complete"]) == (3, 4, False)
    assert any("cut.warc.gz is damaged" in notice for notice in result.summary["notices"])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"", "no WARC records"),
        (b"<html>", "not a WARC record"),
        (b"PK\3\4 and no more", "cannot be unzipped"),
        (record("/", b"text", "conversion"), "no answer from"),
    ],
)
def test_what_is_no_archive_is_refused(tmp_path, data, cause):
    if data is not None:
        (tmp_path / "file").write_bytes(data)
    with pytest.raises(BadInput, match=cause):
        Archive([str(tmp_path / "file")])


@pytest.mark.skipif(not find_browser(), reason="no Chromium, Chrome or Edge was found")
def test_scripts_are_run_from_the_archive_alone(serve, command, tmp_path):
    site = serve({"*": Reply("document.write('tea')", type="text/javascript")})
    records = [
        record("/whole", answer("<body><script src=/app.js></script>")),
        record("/app.js", Reply("document.write('tea tea')", type="text/javascript").encode()),
        record("/lacking", answer(f"<body><script src={site.url('/live.js')}></script>")),
    ]
    (path := tmp_path / "site.warc").write_bytes(b"".join(records))
    result = command("search", "--archive", path, "-k", "tea")
    assert [row["count"] for row in result.rows if "whole" in row["url"]] == [2]
    assert sum(result.summary["gaps"].values()) == 1
    assert not site.log.connections
