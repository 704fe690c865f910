"""The journal of a crawl of faceted pages, and what a job that knows all their links costs idle.

python benchmarks/journal.py [PAGES]

Needs Linux. The site is a shop whose every page links to 100 further combinations of filters.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

FACETS = ("brand", "colour", "size", "material", "style", "season", "price", "rating", "fit", "age")
IDLE_SECONDS = 20


class Shop(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    wbufsize = 1 << 16
    last_page = 0
    pages = 0
    stalled, go_on = threading.Event(), threading.Event()

    def do_GET(self) -> None:
        Shop.pages += self.path != "/robots.txt"
        if Shop.pages == Shop.last_page:
            Shop.stalled.set()
            Shop.go_on.wait()
        base = self.path + ("&" if "?" in self.path else "?")
        filters = (f"{name}={name[0]}{value}" for name in FACETS for value in range(10))
        body = "".join(f'<a href="{base}{each}">{each}</a> tea ' for each in filters).encode()
        self.send_response(404 if self.path == "/robots.txt" else 200)
        self.send_header("Content-Type", "text/html")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: object) -> None:
        pass


def processor_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def main(pages: int = 10_000, *options: str) -> None:
    Shop.last_page = pages
    server = ThreadingHTTPServer(("127.0.0.1", 0), Shop)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    with tempfile.TemporaryDirectory() as out:
        url = f"http://127.0.0.1:{server.server_port}/shop/clothing"
        words = ["links", url, "-k", "tea", "--max-pages", str(pages), "--out", out, *options]
        job = subprocess.Popen(
            [sys.executable, "-m", "spidersvc", *words], stdout=subprocess.DEVNULL
        )
        Shop.stalled.wait()
        time.sleep(5)
        before = processor_seconds(job.pid)
        time.sleep(IDLE_SECONDS)
        share = (processor_seconds(job.pid) - before) / IDLE_SECONDS
        Shop.go_on.set()
        job.wait()
        size = sum(path.stat().st_size for path in Path(out).glob("journal.sqlite*"))
        with Path(out, "results.jsonl").open("rb") as rows:
            urls = sum(1 for _ in rows)
    print(f"{pages:,} pages, {urls:,} URLs: a journal of {size / 1e6:.1f} MB")
    print(f"waiting for the last page: {share:.1%} of a core")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000, "--all-urls")
