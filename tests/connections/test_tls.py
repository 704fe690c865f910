import ssl

import pytest

from tests.support.certificates import Certified
from tests.support.commands import ROOT
from tests.support.http2 import Http2Site
from tests.support.site import Reply


@pytest.fixture(scope="module")
def root():
    return Certified("Root")


@pytest.fixture(scope="module")
def server(root):
    return Certified("Server", root, "127.0.0.1")


def outcomes(result):
    return [row["outcome"] for row in result.rows]


def test_under_http2_the_per_host_limit_counts_streams(crawl, tmp_path, root, server):
    site = Http2Site({"*": Reply("tea", delay=0.1)}, server.server_context(tmp_path))
    urls = [site.url(f"/{number}") for number in range(12)]
    result = crawl("search", urls=urls, keyword="tea", env={"SSL_CERT_FILE": root.saved(tmp_path)})
    site.close()
    assert [row["count"] for row in result.rows] == [1] * 12
    assert (site.log.peak, len(site.log.connections)) == (2, 1)


def test_old_ciphers_are_spoken_unless_the_settings_forbid_it(serve, crawl, tmp_path, root, server):
    urls = []
    for cipher in ("AES128-GCM-SHA256", "ECDHE-RSA-AES256-SHA"):
        context = server.server_context(tmp_path)
        context.maximum_version = ssl.TLSVersion.TLSv1_2
        context.set_ciphers(cipher)
        urls.append(serve({"/": "tea"}, tls=context).url())
    job = {"urls": urls, "keyword": "tea", "env": {"SSL_CERT_FILE": root.saved(tmp_path)}}
    assert outcomes(crawl("search", **job)) == ["ok", "ok"]
    ciphers = {"DOWNLOADER_CLIENT_TLS_CIPHERS": "ECDHE"}
    assert outcomes(crawl("search", **job, settings=ciphers)) == ["tls", "ok"]
    newest = {"DOWNLOAD_TLS_MIN_VERSION": "TLSv1.3"}
    assert outcomes(crawl("search", **job, settings=newest)) == ["tls", "tls"]


def test_a_missing_intermediate_is_fetched_under_the_guard(serve, crawl, tmp_path, root):
    middle, stranger = Certified("Middle", root), Certified("Stranger")
    authority = serve(
        {"/middle": Reply(middle.der), "/stranger": Reply(stranger.der)}, host="127.0.0.9"
    )
    sites = [
        serve({"*": "tea"}, tls=Certified("S", issuer, "127.0.0.1", url).server_context(tmp_path))
        for issuer, url in (
            (middle, authority.url("/middle")),
            (stranger, authority.url("/stranger")),
            (middle, None),
        )
    ]
    urls = [site.url(path) for site in sites for path in ("/a", "/b")]
    job = {"urls": urls, "keyword": "tea", "env": {"SSL_CERT_FILE": root.saved(tmp_path)}}
    assert outcomes(crawl("search", **job)) == ["ok"] * 2 + ["tls"] * 4
    assert sorted(authority.log.paths) == ["/middle", "/stranger"]
    assert not sites[1].log.visits

    guarded = {"ADDRESS_GUARD": True, "ALLOWED_NETWORKS": "127.0.0.1/32"}
    assert outcomes(crawl("search", **job, settings=guarded)) == ["tls"] * 6
    assert len(authority.log.connections) <= 2


def test_without_a_system_store_certifi_has_the_authorities(serve, crawl, tmp_path, root, server):
    site = serve({"/": "tea"}, tls=server.server_context(tmp_path))
    (tmp_path / "certifi.py").write_text(f"where = lambda: {str(root.saved(tmp_path))!r}")
    nowhere = dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), tmp_path / "nothing")
    env = {**nowhere, "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert outcomes(crawl("search", urls=site.url(), keyword="tea", env=env)) == ["ok"]
