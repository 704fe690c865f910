"""What keeping pages costs, how fast they are counted again, and the memory for a large archive.

    python -m benchmarks.archives [RUNS]

It needs what benchmarks/crawl does.
"""

import json
import sys
import tempfile
from pathlib import Path

from benchmarks.crawl.measure import Bench, same_pages, table
from benchmarks.crawl.sections import KEYWORD, POSTGRESQL, PYTHON, WHOLE_SITE
from benchmarks.crawl.servers import Nginx, nginx


class Recounted:
    """The pages that a recount has read, as its rows tell. The server must have seen none."""

    requests = 0

    def __init__(self, bench: Bench, server: Nginx) -> None:
        self._rows, self._server = bench.folder / "work/results/results.jsonl", server

    def take_pages(self) -> set[str]:
        if self._server.take_pages():
            sys.exit("the recount made requests")
        with self._rows.open() as file:
            return {
                row["url"].replace(self._server.origin, "127.0.0.1")
                for row in map(json.loads, file)
                if row["status"] == 200 and row["content_type"] == "text/html"
            }


def measure(bench: Bench, name: str, root: Path | None, start: str) -> list[str]:
    with nginx(bench.folder, root) as server:
        job = ("links", server.origin + start, "-k", KEYWORD, "--render", "never", *WHOLE_SITE)
        commands = {"crawl": bench.ours(*job), "keep": bench.ours(*job, "--keep-pages")}
        figures = bench.compare(server, commands)
        pages = (bench.folder / "work/results/pages.warc.gz").rename(bench.folder / "pages.warc.gz")
        recount = {"recount": bench.ours("recount", pages, "-k", KEYWORD)}
        figures |= bench.compare(Recounted(bench, server), recount)
        memory = bench.compare(Recounted(bench, server), recount, memory=True)["recount"].megabytes
    base = figures["crawl"]
    return [
        f"{name} ({same_pages(figures, name):,} pages)",
        *(
            f"{f.seconds:.2f} ({f.seconds / base.seconds:.2f}x), CPU {f.cpu_seconds:.2f}"
            for f in figures.values()
        ),
        f"{pages.stat().st_size / 1e6:.1f}",
        f"{memory:.0f}",
    ]


def main() -> None:
    runs = int(sys.argv[1]) if sys.argv[1:] else 3
    sites = [
        (name, Path(f"/usr/share/doc/{name.removesuffix('-doc')}/html"), "/index.html")
        for name in (POSTGRESQL, PYTHON)
    ]
    with tempfile.TemporaryDirectory(prefix="spidersvc-bench-") as folder:
        bench = Bench(Path(folder), runs, "", False)
        generated = [("generated", None, f"/{height}/") for height in (3, 4)]
        table(
            f"Kept pages (seconds, median of {runs})",
            ("", "crawl", "with `keep_pages`", "`recount`", "file, MB", "memory of `recount`, MB"),
            (measure(bench, *site) for site in [*sites, *generated]),
        )


if __name__ == "__main__":
    main()
