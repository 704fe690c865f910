"""What `make run` runs: an audit of $URL for $KEYWORD, or else of the sample site."""

import os
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from spidersvc.browser.program import find_browser
from spidersvc.protocol.programs import INSTALL_BROWSER

NO_BROWSER = f"""
No Chromium, Chrome or Edge was found, so no script was run and no tab was opened. To install one:
  {INSTALL_BROWSER}"""


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


def serve_sample() -> str:
    handler = partial(QuietHandler, directory=str(Path(__file__).with_name("site")))
    server = ThreadingHTTPServer(("127.0.0.1", 0), handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}/"


def main() -> int:
    url, keyword = os.environ.get("URL"), os.environ.get("KEYWORD")
    if not url:
        url, keyword = serve_sample(), keyword or "Brewster's"
        os.environ["no_proxy"] = "127.0.0.1"
    job = ["audit", url, f"--keyword={keyword}"] if keyword else ["links", url]
    limit = ["--depth=2"] if os.environ.get("URL") else []
    code = subprocess.call([sys.executable, "-m", "spidersvc", *job, *limit])
    if not find_browser():
        print(NO_BROWSER, file=sys.stderr)
    return code


if __name__ == "__main__":
    sys.exit(main())
