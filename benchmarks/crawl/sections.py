"""One function for each kind of work. Our side always runs with every default feature on."""

import re
import shutil
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path

from benchmarks.crawl.audits import audit_memory, wordpress
from benchmarks.crawl.measure import Bench, expect_pages, same_pages, table
from benchmarks.crawl.scripts import react
from benchmarks.crawl.servers import delayed, loopback_hosts, nginx
from spidersvc import settings

POSTGRESQL, PYTHON = "postgresql-doc-15", "python3.11-doc"
APACHE, SQLITE = "apache2-doc", "sqlite3-doc"  # Each of their pages has a script.
_ROOTS = {
    POSTGRESQL: "/usr/share/doc/postgresql-doc-15/html",
    PYTHON: "/usr/share/doc/python3.11/html",
    APACHE: "/usr/share/doc/apache2-doc/manual",
    SQLITE: "/usr/share/doc/sqlite3",
}
KEYWORD = "index"
CONNECTIONS = "8"
WHOLE_SITE = ("--depth", "100", "--per-host", CONNECTIONS)


def _root(package: str) -> Path:
    if not (root := Path(_ROOTS[package])).is_dir():
        sys.exit(f"{root} is missing: install Debian's {package}")
    return root


def _english_part(manual: Path, to: Path) -> Path:
    """Apache's manual, which has a script on every page, without its ten translations."""
    for name in ("en", "style", "images"):
        shutil.copytree(manual / name, to / name, dirs_exist_ok=True)
    for page in to.rglob("*.html"):
        page.write_bytes(re.sub(rb"<a [^>]*hreflang=[^>]*>", b"<a>", page.read_bytes()))
    return to


def _without_backslash_link(manual: Path, to: Path) -> Path:
    """SQLite's manual has a link to `\\`, which only some crawlers take for `/`, as browsers do."""
    shutil.copytree(manual, to, dirs_exist_ok=True)
    page = to / "lang_expr.html"
    page.write_bytes(page.read_bytes().replace(b'href="\\"', b""))
    return to


def _listed(bench: Bench, name: str, lines: Iterable[str]) -> Path:
    (path := bench.folder / f"{name}.txt").write_text("\n".join(lines))
    return path


def site(package: str, bench: Bench) -> None:
    if not shutil.which("wget2"):
        sys.exit("wget2 is not installed")
    root, path = _root(package), "/index.html"
    if package == APACHE:
        root, path = _english_part(root, bench.folder / "apache"), "/en/index.html"
    elif package == SQLITE:
        root = _without_backslash_link(root, bench.folder / "sqlite")
    with nginx(bench.folder, root) as server:
        start = server.origin + path
        task = (start, KEYWORD, CONNECTIONS)
        commands = {
            "spidersvc": bench.ours("links", start, "-k", KEYWORD, *WHOLE_SITE),
            "spidersvc without a browser": bench.ours(
                "links", start, "-k", KEYWORD, *WHOLE_SITE, "--render", "never"
            ),
            "Scrapy's CrawlSpider": bench.peer("crawlspider", *task),
            "Crawlee's ParselCrawler": bench.peer("parselcrawler", *task),
            "bare aiohttp loop (no journal, snippets or files)": bench.peer("floor", *task),
            "wget2 (links only)": [
                *("wget2", "--quiet", "--recursive", "--level=100", "--delete-after"),
                *("--no-directories", f"--max-threads={CONNECTIONS}", "--follow-tags=a/href"),
                *("--ignore-tags=img,script,link,form", start),
            ],
        }
        chosen = {name: command for name, command in commands.items() if bench.only in name}
        figures = bench.compare(server, chosen or commands)
    pages = same_pages(figures, package)
    baseline = figures.get("Scrapy's CrawlSpider")
    table(
        f"`links` with one keyword on {package} ({pages:,} pages, {CONNECTIONS} connections)",
        ("", "seconds", "CPU seconds", "speed against the CrawlSpider"),
        [
            (
                name,
                f"{f.seconds:.2f}",
                f"{f.cpu_seconds:.2f}",
                f"{baseline.seconds / f.seconds:.1f}x" if baseline else "",
            )
            for name, f in figures.items()
        ],
    )


def _commonest_words(root: Path) -> list[str]:
    words: Counter[str] = Counter()
    for path in sorted(root.rglob("*.html"))[::5]:
        text = re.sub(r"<[^>]*>|&\w+;", " ", path.read_text().lower())
        words.update(re.findall(r"[a-z]{3,}", text))
    return [word for word, _ in words.most_common(4_000)]


def keywords(bench: Bench) -> None:
    rows = []
    for package in (POSTGRESQL, PYTHON):
        words = _commonest_words(_root(package))
        lists = {"one": [KEYWORD], "mixed": words[::20], "commonest": words[:200]}
        with nginx(bench.folder, _root(package)) as server:
            for match in ("substring", "word"):
                job = ("links", f"{server.origin}/index.html", *WHOLE_SITE, "--match", match)
                commands = {
                    name: bench.ours(*job, "--keywords-file", _listed(bench, name, listed))
                    for name, listed in lists.items()
                }
                figures = bench.compare(server, commands)
                same_pages(figures, package)
                one, *many = (f.seconds for f in figures.values())
                ratios = [f"{seconds:.2f} ({seconds / one:.2f}x)" for seconds in many]
                rows.append((f"{package}, `{match}`", f"{one:.2f}", *ratios))
    table(
        "200 keywords against one (seconds)",
        ("", "one", "every 20th of the site's 4,000 commonest words", "its 200 commonest words"),
        rows,
    )


def latency(bench: Bench) -> None:
    rows = []
    for number, delay, pages in ((100, 0.05, 100), (100, 0.2, 25), (10, 0.05, 200)):
        hosts = loopback_hosts(number)
        with delayed(0, hosts[:1]) as server:
            one_page = bench.ours("search", f"http://{hosts[0]}:{server.port}/", "-k", "tea")
            start_up = bench.compare(server, {"": one_page})[""].seconds
        with delayed(delay, hosts) as server:
            urls = (f"http://{host}:{server.port}/{n}" for host in hosts for n in range(pages))
            job = bench.ours("search", "--urls-file", _listed(bench, "urls", urls), "-k", "tea")
            figures = bench.compare(server, {"": job})[""]
        expect_pages(figures, number * pages)
        at_once = min(
            settings.CONCURRENT_REQUESTS, number * settings.CONCURRENT_REQUESTS_PER_DOMAIN
        )
        allowed = delay * (1 + number * pages / at_once)  # robots.txt comes first
        rows.append(
            (
                f"{number * pages:,} pages, {number} hosts, {delay * 1000:.0f} ms",
                f"{at_once / delay:,.0f}",
                f"{allowed:.2f}",
                f"{start_up:.2f}",
                f"{figures.seconds:.2f}",
                f"{(figures.seconds - start_up) / allowed:.2f}x",
            )
        )
    table(
        "`search` with latency, under the default limits",
        ("", "pages/s allowed", "seconds allowed", "start-up", "seconds", "ratio without start-up"),
        rows,
    )


def scale(bench: Bench) -> None:
    height, hosts = (4, 1_000) if bench.small else (5, 10_000)
    rows = []
    with nginx(bench.folder, hosts=hosts) as server:
        trees, lists = {}, {}
        for levels, number in ((height - 1, hosts // 10), (height, hosts)):
            start = f"{server.origin}/{levels}/"
            pages = int("1" * (levels + 1))
            trees[f"`links`, {pages:,} pages", pages] = bench.ours(
                "links", start, "-k", "tea", *WHOLE_SITE, "--max-pages", str(pages)
            )
            urls = [
                f"http://{h}:{server.port}/1/{n}" for h in loopback_hosts(number) for n in range(10)
            ]
            lists[f"`search`, {len(urls):,} URLs on {number:,} hosts", len(urls)] = bench.ours(
                "search", "--urls-file", _listed(bench, f"urls{number}", urls), "-k", "tea"
            )
        for jobs in (trees, lists):
            figures = bench.compare(
                server, {name: job for (name, _), job in jobs.items()}, memory=True
            )
            tenth = next(iter(figures.values()))
            for (name, pages), f in zip(jobs, figures.values(), strict=True):
                expect_pages(f, pages)
                rows.append(
                    (
                        name,
                        f"{f.seconds:.1f} ({f.seconds / tenth.seconds:.1f}x)",
                        f"{f.megabytes:.0f} ({f.megabytes / tenth.megabytes:.2f}x)",
                    )
                )
    table("Ten times the work", ("", "seconds", "peak MB resident, with worker processes"), rows)


def startup(bench: Bench) -> None:
    with nginx(bench.folder, _root(POSTGRESQL)) as server:
        url = f"{server.origin}/index.html"
        commands = {
            "an empty Scrapy spider": bench.peer("empty", url),
            "`spidersvc search`": bench.ours("search", url, "-k", KEYWORD),
        }
        figures = bench.compare(server, commands, times=3)
    same_pages(figures, "one page")
    empty = next(iter(figures.values())).seconds
    table(
        f"One page (median of {3 * bench.runs})",
        ("", "seconds", "ratio"),
        [(name, f"{f.seconds:.3f}", f"{f.seconds / empty:.2f}x") for name, f in figures.items()],
    )


SECTIONS: dict[str, Callable[[Bench], None]] = {
    "postgresql": partial(site, POSTGRESQL),
    "python": partial(site, PYTHON),
    "apache": partial(site, APACHE),
    "sqlite": partial(site, SQLITE),
    "keywords": keywords,
    "latency": latency,
    "scale": scale,
    "startup": startup,
    "react": react,
    "wordpress": wordpress,
    "audit-memory": audit_memory,
}
