import pytest

from spidersvc.connections.guard import AddressGuard
from tests.support.proxy import ProxyPages
from tests.support.site import redirect

NOT_PUBLIC = """
    0.0.0.0 0.1.2.3 10.1.2.3 100.64.0.1 127.9.9.9 169.254.169.254 172.16.0.1 172.31.255.255
    192.0.0.170 192.168.1.1 198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255
    :: ::1 fe80::1 fe80::1%eth0 fc00::1 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1
    64:ff9b::7f00:1 64:ff9b:1::1 2002:c0a8:101:: 2001::1
"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_addresses_that_are_not_public_are_refused(address):
    assert not AddressGuard().admits(address)


def test_public_and_allowed_addresses_are_admitted():
    guard = AddressGuard(["10.1.0.0/16", "fd00::/8"])
    admitted = ["93.184.216.34", "172.32.0.1", "2606:4700::1", "64:ff9b::5db8:d822", "10.1.2.3"]
    assert all(map(guard.admits, [*admitted, "::ffff:10.1.2.3", "fd00::5"]))
    assert not guard.admits("10.2.0.1")


def test_a_guarded_job_judges_the_address_behind_names_and_redirects(serve, crawl):
    inner = serve({"/": "tea"})
    outer = serve({"/": "tea", "/in": redirect(inner.url())}, host="127.0.0.2")
    spellings = [
        f"http://{host}:{inner.port}/" for host in ("localhost", "0x7f.1", "[::ffff:7f00:1]")
    ]
    urls = [outer.url(), outer.url("/in"), *spellings]
    settings = {"ADDRESS_GUARD": True, "ALLOWED_NETWORKS": "127.0.0.2/32"}
    rows = crawl("search", urls=urls, keyword="tea", settings=settings).rows
    assert [row["outcome"] for row in rows] == ["ok"] + ["forbidden_address"] * 4
    assert "--allow-network" in rows[1]["detail"]
    assert not inner.log.connections

    proxy = serve(ProxyPages({outer.url(): "tea"}))
    urls = [outer.url(), *spellings]
    rows = crawl("search", urls=urls, keyword="tea", settings=settings, proxy=proxy.origin).rows
    assert [row["outcome"] for row in rows] == ["ok"] + ["forbidden_address"] * 3
    assert proxy.log.paths == [outer.url()]
