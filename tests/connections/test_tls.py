import contextlib
import ssl

import pytest
import tlslite

from spidersvc.execution.run import project_settings
from spidersvc.job.checks import check_settings
from spidersvc.protocol.errors import BadInput
from tests.support.certificates import Certified
from tests.support.commands import ROOT
from tests.support.http2 import Http2Site
from tests.support.site import Reply, Site


@pytest.fixture(scope="module")
def root():
    return Certified("Root")


@pytest.fixture(scope="module")
def server(root):
    return Certified("Server", root, "127.0.0.1")


def outcomes(result):
    return [row["outcome"] for row in result.rows]


def test_under_http2_the_per_host_limit_counts_streams(crawl, tmp_path, root, server):
    pages = {"*": Reply("tea", delay=0.1), "/0": Reply("", type="text/plain")}
    site = Http2Site(pages, server.server_context(tmp_path))
    urls = [site.url(f"/{number}") for number in range(12)]
    result = crawl("search", urls=urls, keyword="tea", env={"SSL_CERT_FILE": root.saved(tmp_path)})
    site.close()
    assert [row["count"] for row in result.rows] == [0] + [1] * 11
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


class OldSite(Site):
    """It does not know secure renegotiation (RFC 5746), which OpenSSL cannot turn off."""

    def _talk(self, client, connection):
        (chain := tlslite.X509CertChain()).parsePemList(self.tls)
        key = tlslite.parsePEMKey(self.tls, private=True)
        (settings := tlslite.HandshakeSettings()).maxVersion = (3, 3)
        with contextlib.suppress(OSError, tlslite.TLSError), client:
            secure = tlslite.TLSConnection(client)
            secure.handshakeServer(certChain=chain, privateKey=key, settings=settings)
            secure.recv(4096)
            secure.sendall(b"HTTP/1.0 200 OK\r\nContent-Length: 3\r\n\r\ntea")


def test_a_server_without_secure_renegotiation(crawl, tmp_path, monkeypatch, root, server):
    write = tlslite.messages.ServerHello.write

    def without_it(hello):
        hello.extensions = [each for each in hello.extensions if each.extType != 0xFF01]
        return write(hello)

    monkeypatch.setattr(tlslite.messages.ServerHello, "write", without_it)
    site = OldSite({}, tls=server.saved(tmp_path).read_text())
    result = crawl(
        "search", urls=site.url(), keyword="tea", env={"SSL_CERT_FILE": root.saved(tmp_path)}
    )
    site.close()
    assert [row["count"] for row in result.rows] == [1]


def test_unusable_authorities_are_named(tmp_path, monkeypatch, root):
    (tmp_path / "root.cer").write_bytes(root.der)
    for name, cause in ("root.cer", "PEM"), ("rot.pem", "No such file"):
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / name))
        with pytest.raises(BadInput, match=f"SSL_CERT_FILE: .*{cause}"):
            check_settings(project_settings({}))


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
    assert outcomes(result := crawl("search", **job)) == ["ok"] * 2 + ["tls"] * 4
    assert "SSL_CERT_FILE" in result.rows[-1]["detail"]
    assert sorted(authority.log.paths) == ["/middle", "/stranger"]
    assert not sites[1].log.visits

    guarded = {"ADDRESS_GUARD": True, "ALLOWED_NETWORKS": "127.0.0.1/32"}
    assert outcomes(crawl("search", **job, settings=guarded)) == ["tls"] * 6
    assert len(authority.log.connections) <= 2


def test_without_a_system_store_certifi_has_the_authorities(serve, crawl, tmp_path, root, server):
    site = serve({"/": "tea"}, tls=server.server_context(tmp_path))
    (tmp_path / "certifi.py").write_text(f"where = lambda: {str(root.saved(tmp_path))!r}")
    nowhere = dict.fromkeys(("SSL_CERT_FILE", "SSL_CERT_DIR"), "")
    env = {**nowhere, "PYTHONPATH": f"{tmp_path}:{ROOT}"}
    assert outcomes(crawl("search", urls=site.url(), keyword="tea", env=env)) == ["ok"]
