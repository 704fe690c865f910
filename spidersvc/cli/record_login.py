"""`spidersvc record-login`."""

import argparse
import asyncio
import json
import os
import shlex
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any

from spidersvc.browser.errors import NotRendered
from spidersvc.browser.program import find_browser
from spidersvc.cli.messages import say
from spidersvc.protocol.errors import BadInput, ExitCode
from spidersvc.protocol.urls import listed_identity

EXAMPLES = """\
example:
  spidersvc record-login https://intranet.example --out login.json
  spidersvc audit https://intranet.example -k "Old Name" --cookies-file login.json"""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("url", metavar="URL", help="a page of the site; no scheme means https")
    parser.add_argument("--out", metavar="FILE", default="login.json", help="(default: login.json)")
    parser.add_argument("--proxy", metavar="URL", help="by default, the system's")


def run(command: str, options: argparse.Namespace) -> int:
    try:
        url = listed_identity(options.url)
    except ValueError as error:
        raise BadInput(f"URL: {error}") from None
    out = Path(options.out).expanduser()
    if out.is_dir() or not os.access(out.parent, os.W_OK):
        raise BadInput(f"out: {out} cannot be written; name a file in a folder that exists")
    if sys.platform == "linux" and not (os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")):
        raise BadInput("there is no screen here; record the login on your own computer")
    if not (browser := find_browser(with_window=True)):
        raise BadInput("no Chromium, Chrome or Edge was found; run `playwright install chromium`")
    say("Log in in the window. When you see the site, close the window or press Enter here.")
    try:
        state = asyncio.run(_record(browser, url, options.proxy))
    except NotRendered as error:
        say(f"spidersvc: nothing was saved: {error}")
        return ExitCode.FAILED
    if not (state["cookies"] or state["origins"]):
        say("spidersvc: nothing was saved, as the site has stored nothing in the browser")
        return ExitCode.FAILED
    # A temporary file is one that only its owner can read.
    with NamedTemporaryFile("w", dir=out.parent, delete=False) as file:
        json.dump(state, file, indent=1)
    Path(file.name).replace(out)
    say(f"Saved to {out}. Keep it as you would a password.")
    if hosts := state["login_hosts"]:
        say(f"The session can be renewed through {', '.join(hosts)}.")
    say(f"Use it with: spidersvc audit {shlex.join([url, '--cookies-file', str(out)])} -k WORD")
    return ExitCode.DONE


async def _record(browser: str, url: str, proxy: str | None) -> dict[str, Any]:
    from spidersvc.browser.recording import record

    done, loop = asyncio.Event(), asyncio.get_running_loop()

    def read_line() -> None:
        loop.remove_reader(sys.stdin)
        if sys.stdin.readline():  # Otherwise there is no keyboard, and the window decides.
            done.set()

    with suppress(OSError, ValueError):
        loop.add_reader(sys.stdin, read_line)
    return await record(browser, url, proxy, done)
