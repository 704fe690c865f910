"""The memory that large pages take: 40 hosts, each with one page of 60 MB.

It needs Linux and nginx. Run it as `python -m benchmarks.limits`.
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import psutil

HOSTS = 40
PORT = 8719
MARKUP = b"<p>Some words about <b>tea</b>, and <a href='/'>a link</a> among many more words."
# A page's tree grows with its number of elements, so there is a page of each kind.
PARAGRAPHS = {
    "prose": MARKUP + b" It goes on without any markup for a while." * 3 + b"</p>\n",
    "dense": MARKUP + b"</p>\n",
}


def peak_memory(words: list[str]) -> int:
    """Of a command and all its processes together."""
    job, peak = psutil.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL), 0
    while job.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(p.memory_info().rss for p in (job, *job.children(recursive=True))))
        time.sleep(0.05)
    return peak


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        folder.chmod(0o755)
        for kind, paragraph in PARAGRAPHS.items():
            (folder / f"{kind}.html").write_bytes(paragraph * (60_000_000 // len(paragraph)))
        hosts = [f"127.0.3.{number + 1}:{PORT}" for number in range(HOSTS)]
        listen = "".join(f"listen {host};" for host in hosts)
        (folder / "nginx.conf").write_text(
            f"daemon off; pid {folder}/pid; error_log stderr; events {{}} "
            f"http {{ access_log off; log_not_found off; server {{ {listen} root {folder}; }} }}"
        )
        with subprocess.Popen(["nginx", "-c", folder / "nginx.conf"]) as nginx:
            time.sleep(0.5)
            for kind, count in product(PARAGRAPHS, (1, HOSTS)):
                out, began = folder / f"out-{kind}-{count}", time.monotonic()
                urls = [f"http://{host}/{kind}.html" for host in hosts[:count]]
                command = [sys.executable, "-m", "spidersvc", "search", *urls, "-k", "coffee"]
                peak = peak_memory([*command, "--out", str(out)])
                pages = json.loads((out / "summary.json").read_bytes())["pages"]
                seconds = time.monotonic() - began
                print(f"{kind}, {pages} of {count} pages: {peak / 1e9:.2f} GB, {seconds:.0f} s")
            nginx.terminate()


if __name__ == "__main__":
    main()
