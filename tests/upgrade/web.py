"""The sites that the fixtures were made from, and the jobs that were run on them.

Stored jobs name their URLs, so each fixture has fixed addresses, which no other test uses.
"""

from pathlib import Path

from tests.support.service import Gate
from tests.support.site import Log, Reply, Site, links, redirect

FIXTURES = Path(__file__).parent / "fixtures"
_PORT = 18744
_NAMES = ["finished", "killed-links", "killed-search", "service", "cluster-kill", "cluster-stop"]
_NAMES += ["gaps"]


class Web:
    """Three like sites. A job stalls at `/held`, in a chain of redirects, until `gate` opens."""

    def __init__(self, fixture):
        self.gate, self.log = Gate(redirect("/members")), Log()
        hosts = [f"127.111.{_NAMES.index(fixture)}.{number}" for number in (1, 2, 3)]
        self.starts = [f"http://{host}:{_PORT}/" for host in hosts]
        pages = {
            "/": "<title>Home</title>tea " + links("/a", "/old", "/gone", "http://[bad"),
            "/a": "tea, café and tea " + links("/enter", f"{self.starts[2]}elsewhere"),
            "/old": redirect("/new", 301),
            "/new": "green tea",
            "/enter": redirect("/held", **{"Set-Cookie": "member=yes"}),
            "/held": self.gate,
            "/members": _for_members,
            "/language": _in_its_language,
            "/files": links("/form", "/logo", "/fails"),
            "/form": Reply(r"{\rtf1 Order tea}", type="application/rtf"),
            "/logo": Reply(b"\x89PNG", type="image/png"),
            "/fails": Reply("", 500),
        }
        self._sites = [Site(pages, host, _PORT, self.log) for host in hosts]
        start = self.starts[0]
        # More URLs than a journal's copy of the arguments holds, and not in alphabetical order.
        self.listed = [start + path for path in ("old", "gone", "enter", "a")]
        self.listed += [f"ftp://files.test/{number}" for number in range(100)]
        self.commands = {
            "links": ["links", start, "-k", "tea", "-k", "café", "--depth", "4"],
            "search": ["search", *self.listed, "-k", "tea", "--match", "word"],
        }

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.gate.open()
        for site in self._sites:
            site.close()


def _for_members(visit):
    if visit.headers.get("cookie") != "member=yes":
        return Reply("members only", 403)
    return "tea for members " + links("/language")


def _in_its_language(visit):
    return "tea" if visit.headers.get("accept-language") == "en" else "Tee"
