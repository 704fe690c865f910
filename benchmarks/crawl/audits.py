"""`audit` with its defaults: what it costs on WordPress, and whether its memory grows."""

import json
import os
import sys
from pathlib import Path

from PIL import Image, ImageDraw

from benchmarks.crawl.measure import Bench, expect_pages, same_pages, table
from benchmarks.crawl.servers import nginx
from tests.support.real_site import RealSite

_PAGE = """<!doctype html><title>Story {number}</title><link rel=stylesheet href=/site.css>
<header><img src=/logo.png alt=Logo><nav><a href=/0.html>Home</a></nav></header>
<main><h1>Story {number}</h1><p>{text}</p><p id=note></p>{links}
<button aria-expanded=false id=more>Show more</button></main><script src=/site.js></script>"""
_SCRIPT = """
fetch(location.pathname.replace("html", "txt")).then(r => r.text()).then(text => note.append(text));
more.onclick = () => more.replaceWith("Black tea is left to darken.");"""
_WORDS = ("green", "leaves", "are", "picked", "dried", "rolled", "and", "packed", "by", "hand")


class _WordPress:
    """PHP's server logs each request's connection, but not its path. The pages are the job's."""

    def __init__(self, site: Path, work: Path) -> None:
        self._log, self._work = site / "access.log", work
        self.requests, self._before = 0, self._accepted()

    def _accepted(self) -> int:
        return self._log.read_text().count(" Accepted")

    def take_pages(self) -> set[str]:
        self.requests = self._accepted() - self._before
        self._before += self.requests
        return {row["url"] for row in _rows(self._work) if row["rendered"]}


def _rows(work: Path) -> list[dict[str, str]]:
    return list(map(json.loads, (work / "results" / "results.jsonl").read_text().splitlines()))


def wordpress(bench: Bench) -> None:
    if "SPIDERSVC_TEST_DATA" not in os.environ:
        print("\nWordPress is left out: SPIDERSVC_TEST_DATA is not set.", file=sys.stderr)
        return
    with RealSite("wordpress", bench.folder / "wordpress") as site:  # type: ignore[no-untyped-call]
        # Its proxy refuses the requests for other hosts.
        job = ["env", *(f"{name}={value}" for name, value in site.env.items())]
        job += map(str, bench.ours("audit", site.origin, "-k", "Northfield"))
        commands = {
            "without `click` and `read_images`": [*job, "--no-click", "--no-read-images"],
            "with both, the default": job,
        }
        figures = bench.compare(_WordPress(site.folder, bench.folder / "work"), commands, True)
    without = next(iter(figures.values()))
    table(
        f"`audit` of WordPress ({same_pages(figures, 'WordPress')} rendered pages)",
        ("", "seconds", "CPU seconds", "requests", "peak MB resident"),
        [
            (
                name,
                f"{f.seconds:.1f} ({f.seconds / without.seconds:.2f}x)",
                f"{f.cpu_seconds:.1f} ({f.cpu_seconds / without.cpu_seconds:.2f}x)",
                f"{f.requests:.0f}",
                f"{f.megabytes:.0f}",
            )
            for name, f in figures.items()
        ],
    )


def _write_site(root: Path, pages: int) -> None:
    """A tree of pages. Each has a logo, text that a script fetches, and text behind a button."""
    root.mkdir()
    logo = Image.new("RGB", (300, 80), "white")
    ImageDraw.Draw(logo).text((20, 20), "House of Tea", "black", font_size=36)
    logo.save(root / "logo.png")
    (root / "site.css").write_text("p { margin: 1em }")
    (root / "site.js").write_text(_SCRIPT)
    for number in range(pages):
        children = range(10 * number + 1, min(10 * number + 11, pages))
        links = "".join(f"<p><a href=/{child}.html>Story {child}</a>" for child in children)
        text = " ".join(_WORDS[int(digit)] for digit in f"{number:04}")
        page = _PAGE.format(number=number, text=f"{text}. " * 80, links=links)
        (root / f"{number}.html").write_text(page)
        (root / f"{number}.txt").write_text(f"Tea: {text}.")


def _right_pages(work: Path) -> int:
    return sum(str(row["count"]) == "2" for row in _rows(work))


def audit_memory(bench: Bench) -> None:
    sizes = (20, 200) if bench.small else (100, 1_000)
    figures = {}
    for pages in sizes:
        _write_site(root := bench.folder / f"audit{pages}", pages)
        with nginx(bench.folder, root) as server:
            job = bench.ours("audit", f"{server.origin}/0.html", "-k", "tea")
            figures[pages] = bench.compare(server, {"": job}, True, check=_right_pages)[""]
        expect_pages(figures[pages], pages)
    tenth = figures[sizes[0]]
    table(
        "Ten times the work under `audit`'s defaults",
        ("", "right", "seconds", "peak MB resident, with the browser's processes"),
        [
            (
                f"{pages:,} pages",
                f"{f.right}",
                f"{f.seconds:.1f} ({f.seconds / tenth.seconds:.1f}x)",
                f"{f.megabytes:.0f} ({f.megabytes / tenth.megabytes:.2f}x)",
            )
            for pages, f in figures.items()
        ],
    )
