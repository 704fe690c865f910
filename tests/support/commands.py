"""Running the real commands."""

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


def environment(**extra):
    """This process's environment without proxies, so that all traffic stays on loopback."""
    kept = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    return {**kept, **{name: str(value) for name, value in extra.items()}}


def run(program, *words, cwd=ROOT, env=None, timeout=90, **options):
    return subprocess.run(
        [BIN / program, *map(str, words)],
        cwd=cwd,
        env=environment(**env or {}),
        capture_output=True,
        text=True,
        timeout=timeout,
        **options,
    )


def crawl_words(spider, settings=None, **arguments):
    """The words after `scrapy`. A list becomes one value per line."""
    words = ["crawl", spider]
    for name, value in arguments.items():
        words += ["-a", f"{name}=" + ("\n".join(value) if isinstance(value, list) else str(value))]
    for name, value in (settings or {}).items():
        words += ["-s", f"{name}={value}"]
    return words


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_bytes().splitlines()]


def without_times(rows):
    return [{**row, "seconds": None} for row in rows]


@dataclass
class Result:
    process: subprocess.CompletedProcess
    out: Path

    @property
    def code(self):
        return self.process.returncode

    @property
    def rows(self):
        assert (self.out / "results.jsonl").exists(), self.process.stderr
        return read_rows(self.out / "results.jsonl")

    @property
    def summary(self):
        return json.loads((self.out / "summary.json").read_bytes())

    def by_path(self, site, field=None):
        """Rows, or one field of each, by path. URLs of other sites stay whole."""
        return {
            row["url"].removeprefix(site.origin): row[field] if field else row for row in self.rows
        }


def free_port(host="127.0.0.1"):
    """Below the ports that the system hands out, so no other test's server gets it meanwhile."""
    while True:
        port = 20_000 + secrets.randbelow(12_000)
        with suppress(OSError), socket.create_server((host, port)):
            return port


def wait_for(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(0.02)
    return value
