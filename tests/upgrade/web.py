"""The sites that the fixtures were made from, and the jobs that were run on them.

Stored jobs name their URLs, so each fixture has fixed addresses, which no other test uses.
"""

import json
import re
import tarfile
from pathlib import Path

from tests.support.pdfs import SCAN, pdf
from tests.support.service import Gate
from tests.support.site import Log, Reply, Site, links, redirect

FIXTURES = Path(__file__).parent / "fixtures"
_PORT = 18744
_NAMES = ["finished", "killed-links", "killed-search", "service", "cluster-kill", "cluster-stop"]
_NAMES += ["gaps"]
_NAMES_2 = [f"2-{name}" for name in _NAMES]

# A browser that is not there, so that pages which need their scripts are gaps.
NO_BROWSER = {"BROWSER_PATH": "no-such-browser"}
_WALLED = ["/prices", "/team", "/contact", "/history-of-us", "/jobs"]
_LOG_IN = '<title>Log in</title><form><input name="user"><input type="password"></form>'
_APP = """<div id="app"></div><script>
fetch("/data.json").then(reply => reply.json()).then(text => { app.textContent = text })
</script>"""


class _Sites:
    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.gate.open()
        for site in self._sites:
            site.close()


class Web(_Sites):
    """For version 1. Three like sites.

    A job stalls at `/held`, in a chain of redirects, until `gate` opens.
    """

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


class VariedWeb(_Sites):
    """For version 2. Sites whose URLs have many kinds of outcome.

    A job stalls at `/held` until `gate` opens. Until `is_mended` is set, `/fails`, a script's data
    and a sitemap answer 500, and the site at `failing` goes down after its home page.
    """

    def __init__(self, fixture):
        self.gate, self.log = Gate("The tea that was held " + links("/after")), Log()
        self.is_mended = False
        hosts = [f"127.112.{_NAMES_2.index(fixture)}.{number}" for number in range(1, 6)]
        origins = [f"http://{host}:{_PORT}" for host in hosts]
        main, walled, scripted, failing, outside = origins
        self.starts = [f"{main}/", f"{walled}/"]
        self.scripted, self.failing = f"{scripted}/", f"{failing}/"
        sites = [self._main(main, outside), self._walled(), self._scripted(), self._failing()]
        sites.append({"/there": "tea elsewhere"})
        self._sites = [
            Site(pages, host, _PORT, self.log) for pages, host in zip(sites, hosts, strict=True)
        ]
        paths = ["/a", "/old", "/gone", "/account", "/missing", "/form", "/private", "/app"]
        self.listed = [walled + path for path in _WALLED] + [main + path for path in paths]
        self.listed += [f"{main}/short", f"{main}/held", f"{walled}/held", "ftp://files.test/"]
        common = ["-k", "tea", "--keep-pages", "-s", "RETRY_TIMES=0"]
        self.commands = {
            "links": ["links", *self.starts, *common, "--depth=20", "--sitemaps"],
            "search": ["search", *self.listed, *common],
            "audit": ["audit", self.scripted, *common, "--check-external"],
        }
        self.commands["links"] += ["--check-assets", "--check-external"]
        self.with_outage = ["links", self.failing, *self.commands["links"][1:]]
        self.with_outage += ["-s", "OUTAGE_WAIT=1"]

    def _once_mended(self, page):
        return lambda visit: page if self.is_mended else Reply("", 500)

    def _main(self, origin, outside):
        def sitemap(path):
            return Reply(f"<urlset><url><loc>{origin}{path}</loc></url></urlset>", type="text/xml")

        robots = "User-agent: *\nDisallow: /private\n"
        robots += f"Sitemap: {origin}/sitemap.xml\nSitemap: {origin}/more.xml\n"
        first = ["/a", "/a?utm_source=mail", "/old", "/gone", "/fails", "/private", "/logout"]
        first += ["/account", "/missing", "/form", "/scan.pdf", "/app", "/loop/", "/b"]
        first += [f"{outside}/there", f"{outside}/gone", "/a#nowhere"]
        second = ["/a?from=b", "/a?print=1", "/b/", "/feed", "/blank", "/short", "/c", "/held"]
        pages = {
            "/robots.txt": Reply(robots, type="text/plain"),
            "/sitemap.xml": sitemap("/orphan"),
            "/more.xml": self._once_mended(sitemap("/late")),
            "/": _article("Home", *first) + '<img src="/logo.png"><img src="/lost.png">',
            "/a": _article("Assam", "/a?print=1"),
            "/a?from=b": _article("Assam", "/a?print=1"),
            "/a?print=1": _article("Assam") + "<p>Printed on tea paper.</p>",
            "/b": _article("Bancha", *second),
            "/b/": _article("Bancha", *second),
            "/feed": Reply("<rss><title>News of tea</title></rss>", type="application/rss+xml"),
            "/old": redirect("/new", 301),
            "/gone": Reply("", 404),
            "/lost.png": Reply("", 404),
            "/fails": self._once_mended(_article("Mended", "/behind")),
            "/account": redirect("/login?next=/account"),
            "/login?next=/account": _LOG_IN,
            "/form": Reply(b"\xffWPC\0\0\0tea", type="application/vnd.wordperfect"),
            "/scan.pdf": Reply(pdf("tea", SCAN, "more tea"), type="application/pdf"),
            "/app": _APP,
            "/data.json": Reply('"Scripted tea."', type="application/json"),
            "/logo.png": Reply(b"\x89PNG", type="image/png"),
            "/blank": "<title>Blank</title>",
            "/short": "A short note.",
            "/held": self.gate,
            "*": _loop_or_not_found,
        }
        for name in ("c", "new", "orphan", "late", "behind", "after"):
            pages[f"/{name}"] = _article(name.title())
        return pages

    def _walled(self):
        pages = dict.fromkeys(_WALLED, "<title>One moment</title>We are checking your visit.")
        pages["/"] = _article("Walled", *_WALLED, "/held")
        return {**pages, "/held": self.gate, "/after": _article("Later")}

    def _scripted(self):
        data = Reply('"Scripted tea."', type="application/json")
        failing = _APP.replace("/data.json", "/fails.json")
        return {
            "/": _article("Scripts", "/app", "/empty", "/half")
            + '<img src="/logo.png" alt="A tea pot">',
            "/app": _APP,
            "/empty": failing,
            "/half": _article("Half") + "<p>A long text needs no script.</p>" * 60 + failing,
            "/data.json": data,
            "/fails.json": self._once_mended(data),
            "/logo.png": Reply(b"\x89PNG", type="image/png"),
        }

    def _failing(self):
        pages = {f"/{name}": _article(name) for name in "defghijk"}
        home = _article("Failing", *pages)

        def answer(visit):
            if visit.path != "/":
                self._is_down = True
            if self._is_down and not self.is_mended:
                return Reply("", 502)
            return pages.get(visit.path, home)

        self._is_down = False
        return dict.fromkeys(["/", *pages], answer)


def unpack(name, folder):
    """Puts a fixture in the folder, and returns its sites, where nothing stalls."""
    with tarfile.open(FIXTURES / f"{name}.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    web = web_of(name)
    web.gate.open()
    return web


def web_of(fixture):
    return VariedWeb(fixture) if fixture in _NAMES_2 else Web(fixture)


def saved_user(service, folder):
    (code,) = json.loads((folder / "config/spidersvc/logins.json").read_bytes())["codes"].values()
    return service.user(*code.split(":"))


def _article(title, *hrefs):
    text = " ".join(f"{title}{number}" for number in range(40))
    return f"<title>{title}</title><p>{title} has tea.</p><p>{text}</p>{links('/', *hrefs)}"


def _loop_or_not_found(visit):
    if re.fullmatch(r"/loop/(next/)*", visit.path):
        return _article("Loop", "next/")
    return "<title>Page not found</title><h1>Page not found</h1>" + links("/")


def _for_members(visit):
    if visit.headers.get("cookie") != "member=yes":
        return Reply("members only", 403)
    return "tea for members " + links("/language")


def _in_its_language(visit):
    return "tea" if visit.headers.get("accept-language") == "en" else "Tee"
