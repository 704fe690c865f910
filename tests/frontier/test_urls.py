import json

import pytest

from spidersvc.protocol.text import without_credentials
from spidersvc.protocol.urls import identity, listed_identity, origin_of


def test_identity_is_the_whatwg_serialisation(outside_data):
    cases = json.loads((outside_data / "urls/urltestdata.json").read_text())
    web = [case for case in cases if isinstance(case, dict) and case.get("protocol") == "http:"]
    assert len(web) > 150
    for case in web:
        expected = (
            f"http://{case['host']}{case['href'].partition('#')[0].split(case['host'], 1)[1]}"
        )
        if case["input"].isprintable() and not case["username"] + case["password"]:
            assert identity(case["input"], case["base"]) == expected


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("Example.COM", "https://example.com/"),
        ("example.com:8080/a#b", "https://example.com:8080/a"),
        ("me:secret@example.com", "https://example.com/"),
        ("http://intranet", "http://intranet/"),
        ("пример.рф", "https://xn--e1afmkfd.xn--p1ai/"),
        ("localhost:8080", "https://localhost:8080/"),
        ("//example.com/?to=http://x.test", "https://example.com/?to=http://x.test"),
        ("HTTP://me:p@ss@bücher.example:80/a@b", "http://xn--bcher-kva.example/a@b"),
    ],
)
def test_urls_as_people_type_them(typed, url):
    assert listed_identity(typed) == url


@pytest.mark.parametrize(
    "typed",
    [
        "mailto:a@b.example",
        "javascript:go()",
        "ftp://a.test",
        "a b",
        "/about",
        "n/a",
        "Total",
        "about.html",
        "bob@a.test",
        "3.5",
        "e.g.",
    ],
)
def test_what_is_not_fetched(typed):
    with pytest.raises(ValueError, match="URL"):
        listed_identity(typed)


def test_a_site_is_a_host_and_port_with_or_without_www_and_tls():
    assert origin_of("https://www.a.test/x").site == origin_of("http://a.test./").site == "a.test"
    assert origin_of("http://[::1]:81/")[3:] == ("::1", 81, "[::1]:81")


def test_credentials_are_dropped_and_nothing_else():
    assert without_credentials("http://me:p@ss@a.test/x@y") == "http://a.test/x@y"
    assert without_credentials("http://me:un/escaped@a.test/") == "http://a.test/"
    assert without_credentials("http://a.test:81/x@y") == "http://a.test:81/x@y"
    assert without_credentials("http://a.test//x@y") == "http://a.test//x@y"
