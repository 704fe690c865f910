import gzip
import socket
import struct
import time
import zlib

import brotli
from scrapy.utils._compression import zstd

from tests.support.proxy import self_signed
from tests.support.site import Reply, links, redirect

HEAD = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n"
PAGE = b"<p>tea " + b"filler " * 2000 + b"tea"
ZIPPED = gzip.compress(PAGE)


def raw(*pieces):
    def send(visit):
        for piece in pieces:
            visit.socket.sendall(piece)
            time.sleep(0.01)

    return send


def forever(head, piece, pause=0.0, sent=None):
    def send(visit):
        visit.socket.sendall(head)
        while True:
            visit.socket.sendall(piece)
            if sent is not None:
                sent.append(len(piece))
            time.sleep(pause)

    return send


def reset(visit):
    visit.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def encoded(body, name):
    return Reply(body, headers={"Content-Encoding": name})


def test_each_hard_answer_ends_as_a_row_and_the_job_goes_on(serve, crawl):
    zeros = bytes(50_000_000)
    cases = {
        "/endless": (forever(HEAD + b"\r\n", b"x" * 65536), "too_large"),
        "/promised": (raw(HEAD + b"Content-Length: 9999999999\r\n\r\n" + PAGE), "too_large"),
        "/endless-head": (forever(HEAD, b"X: y\r\n" * 1000), "connection"),
        "/endless-hints": (forever(b"", b"HTTP/1.1 103 Hints\r\n\r\n" * 1000), "connection"),
        "/drip": (forever(HEAD + b"\r\n", b"x", 0.1), "timeout"),
        "/bomb": (encoded(gzip.compress(zeros, 1), "gzip"), "too_large"),
        "/brotli-bomb": (encoded(brotli.compress(zeros, quality=1), "br"), "too_large"),
        "/cut": (raw(HEAD + b"Content-Length: 999\r\n\r\ntea"), "truncated"),
        "/cut-chunks": (raw(HEAD + b"Transfer-Encoding: chunked\r\n\r\n3\r\ntea\r\n"), "truncated"),
        "/cut-gzip": (encoded(gzip.compress(PAGE)[:-20], "gzip"), "truncated"),
        "/cut-brotli": (encoded(brotli.compress(PAGE)[:-3], "br"), "truncated"),
        "/not-gzip": (encoded(b"\x1f\x8bnonsense", "gzip"), "unreadable"),
        "/zstd": (encoded(b"nonsense", "zstd"), "unreadable"),
        "/half": (Reply(PAGE[:9], 206, headers={"Content-Range": "bytes 0-8/99"}), "truncated"),
        "/gzip-bombs": (encoded(gzip.compress(gzip.compress(zeros, 1)), "gzip, gzip"), "too_large"),
        # libcurl refuses these two, which browsers read.
        "/no-colon": (raw(HEAD + b"junk\r\n\r\ntea"), "connection"),
        "/gzip-chunks": (raw(HEAD + b"Transfer-Encoding: gzip, chunked\r\n\r\n"), "connection"),
        "/loop": (redirect("/loop"), "too_many_redirects"),
        "/on/0": (redirect("/on/1"), "too_many_redirects"),
        "/reset": (reset, "connection"),
        "/not-http": (raw(b"SSH-2.0\r\n\r\n"), "connection"),
        "/endless-404": (forever(b"HTTP/1.1 404 No\r\n\r\n", b"x" * 65536), "http_error"),
        "/fine": ("tea", "ok"),
    }
    pages = {path: page for path, (page, _) in cases.items()}
    site = serve({**pages, "*": lambda visit: redirect(f"/on/{int(visit.path[4:]) + 1}")})
    settings = {"DOWNLOAD_MAXSIZE": 2_000_000, "DOWNLOAD_TIMEOUT": 3, "RETRY_TIMES": 0}
    result = crawl("search", urls=list(map(site.url, cases)), keyword="tea", settings=settings)
    assert result.by_path(site, "outcome") == {
        path: outcome for path, (_, outcome) in cases.items()
    }
    assert [row["count"] for row in result.rows if row["count"] is not None] == [1]


def test_sloppy_answers_that_browsers_read_are_read(serve, crawl):
    length = b"Content-Length: %d\r\n" % len(PAGE)
    whole = f"bytes 0-{len(PAGE) - 1}/{len(PAGE)}"
    chunked = HEAD + b"Transfer-Encoding: chunked\r\n\r\n"
    pages = {
        "/two-lengths": raw(HEAD + length + length + b"\r\n" + PAGE),
        "/junk-lines": raw(HEAD + b"X Y: 1\r\nA: b\r\n c\r\n" + length + b"\r\n" + PAGE),
        "/bare-newlines": raw(b"HTTP/1.0 200\nContent-Type: text/html\n\n" + PAGE),
        "/no-type": raw(b"HTTP/1.1 200 OK\r\n\r\n" + PAGE),
        "/hints": raw(b"HTTP/1.1 103 Hints\r\nLink: <a>\r\n\r\n", HEAD + length + b"\r\n" + PAGE),
        "/chunks": raw(chunked + b"2 ;x=1\r\nte\r", b"\n5\r\na tea\r\n0\r\nT: 1\r\n", b"\r\n"),
        "/gzip-twice": encoded(gzip.compress(b"tea ") + gzip.compress(b"tea") + b"\n", "gzip"),
        "/deflate": encoded(zlib.compress(PAGE), "deflate"),
        "/raw-deflate": encoded(zlib.compress(PAGE, wbits=-15), "deflate"),
        "/brotli": encoded(brotli.compress(PAGE), "br"),
        "/charset-as-encoding": encoded(PAGE, "UTF-8"),
        "/none": encoded(PAGE, "none"),
        "/zstd": encoded(zstd.compress(PAGE[:9]) + zstd.compress(PAGE[9:]), "zstd"),
        "/gzip-gzip": encoded(gzip.compress(ZIPPED), "gzip, gzip"),
        "/gzip-lines": encoded(gzip.compress(ZIPPED), "gzip\r\nContent-Encoding: gzip"),
        "/label-twice": encoded(ZIPPED, "gzip\r\nContent-Encoding: gzip"),
        "/gzip-br": encoded(brotli.compress(ZIPPED), "gzip, br"),
        "/identity": encoded(ZIPPED, "gzip\r\nContent-Encoding: identity"),
        "/empty-label": encoded(ZIPPED, "gzip\r\nContent-Encoding:"),
        "/no-label": Reply(ZIPPED),
        "/whole-range": Reply(PAGE, 206, headers={"Content-Range": whole}),
        "/long-head": Reply(PAGE, headers={f"X-{n}": "x" * 4000 for n in range(7)}),
    }
    site = serve(pages)
    result = crawl("search", urls=list(map(site.url, pages)), keyword="tea")
    assert result.by_path(site, "count") == dict.fromkeys(pages, 2)


def test_a_binary_is_left_after_its_first_bytes(serve, crawl):
    sent = []
    head = b"HTTP/1.1 200 OK\r\n%sContent-Length: 4000000000\r\n\r\n"
    site = serve(
        {
            "/film": forever(head % b"Content-Type: video/mp4\r\n", bytes(16384), 0.01, sent),
            "/untyped": forever(head % b"", bytes(16384), 0.01, sent),
        }
    )
    result = crawl("search", urls=list(map(site.url, site.pages)), keyword="tea")
    assert [(row["outcome"], row["bytes"]) for row in result.rows] == [("not_text", 4 * 10**9)] * 2
    assert sum(sent) < 5_000_000


def test_certificates_are_verified(serve, crawl, tmp_path):
    trusted, certificate = self_signed(tmp_path, "127.0.0.1")
    good = serve({"/": "tea"}, tls=trusted)
    wrong_name = serve({"/": "tea"}, host="127.0.0.2", tls=trusted)
    unknown = serve({"/": "tea"}, host="127.0.0.3", tls=self_signed(tmp_path, "127.0.0.3")[0])
    urls = [good.url().removeprefix("https://"), wrong_name.url(), unknown.url()]
    env = {"SSL_CERT_FILE": certificate}

    result = crawl("search", urls=urls, keyword="tea", env=env)
    assert [row["outcome"] for row in result.rows] == ["ok", "tls", "tls"]
    assert "self-signed" in result.rows[2]["detail"].replace("self signed", "self-signed")
    assert len(good.log.connections) == 1
    assert not wrong_name.log.visits + unknown.log.visits

    result = crawl("search", urls=urls, keyword="tea", settings={"DOWNLOAD_VERIFY_CERTIFICATES": 0})
    assert [row["count"] for row in result.rows] == [1, 1, 1]


def test_endless_calendars_and_redirects_end(serve, crawl):
    def next_one(visit):
        kind, number = visit.path.split("/")[1:]
        following = f"/{kind}/{int(number) + 1}"
        return links(following) if kind == "day" else redirect(following)

    site = serve({"/": links("/day/1", "/hop/1"), "*": next_one})
    outcomes = crawl("links", urls=site.url()).by_path(site, "outcome")
    assert (outcomes["/day/5"], outcomes["/day/6"]) == ("ok", "too_deep")
    assert outcomes["/hop/1"] == "too_many_redirects"
    assert len(site.log.paths) == 1 + 5 + 21


def test_a_page_that_is_slow_to_read_stalls_no_other(serve, crawl):
    site = serve({"/deep": "<div>" * 100_000 + "tea", "/worse": "<b><div>" * 400_000, "*": "tea"})
    urls = [site.url(path) for path in ("/deep", "/worse", *(f"/{n}" for n in range(100)))]
    result = crawl("search", urls=urls, keyword="tea", settings={"READ_TIMEOUT": 2})
    deep, worse, *others = result.rows
    assert (deep["outcome"], deep["count"]) in [("ok", 1), ("unreadable", None)]
    assert (worse["outcome"], worse["count"]) in [("ok", 0), ("unreadable", None)]
    assert [row["count"] for row in others] == [1] * 100
