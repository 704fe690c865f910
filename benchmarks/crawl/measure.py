"""Runs commands, and checks at the server that they did the work."""

import contextlib
import ctypes
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import median
from typing import NamedTuple, Protocol

import psutil

HERE = Path(__file__).parent
REQUIREMENTS = HERE.parent / "requirements.txt"
PEERS_VENV = HERE.parents[1] / ".venv-bench"

_PR_SET_CHILD_SUBREAPER = 36

Command = Sequence[str | Path]


class Server(Protocol):
    requests: int  # all that the last call of `take_pages` found

    def take_pages(self) -> set[str]:
        """The HTML pages that were served since the last call."""


class Figures(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float
    requests: float
    pages: set[str]
    right: int  # pages with the right count, if a section checks that


@dataclass
class Bench:
    folder: Path
    runs: int
    only: str
    small: bool

    @staticmethod
    def ours(*words: str | Path) -> Command:
        return [Path(sys.executable).with_name("spidersvc"), *words, "--out", "results"]

    def peer(self, script: str, *words: str) -> Command:
        return [self._peers_python, "-P", HERE / "peers" / f"{script}.py", *words]

    @cached_property
    def _peers_python(self) -> Path:
        python, installed = PEERS_VENV / "bin" / "python", PEERS_VENV / "requirements.txt"
        if not installed.exists() or installed.read_text() != REQUIREMENTS.read_text():
            subprocess.run([sys.executable, "-m", "venv", PEERS_VENV], check=True)
            install = [python, "-m", "pip", "install", "--quiet", "-r", REQUIREMENTS]
            subprocess.run(install, check=True, stdout=sys.stderr)
            shutil.copy(REQUIREMENTS, installed)
        return python

    def compare(
        self,
        server: Server,
        commands: Mapping[str, Command],
        memory: bool = False,
        times: int = 1,
        check: Callable[[Path], int] = lambda _: 0,
    ) -> dict[str, Figures]:
        """Medians for each command. They take turns, so that a slow minute hurts all alike."""
        runs: dict[str, list[Figures]] = {name: [] for name in commands}
        for _ in range(self.runs * times):
            for name, command in commands.items():
                runs[name].append(self._run(server, command, memory, check))
        for name, figures in runs.items():
            same_pages(dict(enumerate(figures)), f"runs of {name}")
        return {
            name: Figures(
                *(median(f[n] for f in figures) for n in range(4)),
                figures[0].pages,
                min(f.right for f in figures),
            )
            for name, figures in runs.items()
        }

    def _run(
        self, server: Server, command: Command, memory: bool, check: Callable[[Path], int]
    ) -> Figures:
        work, log = self.folder / "work", self.folder / "output"
        shutil.rmtree(work, ignore_errors=True)
        work.mkdir()
        direct = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
        sizes = [0]
        # A browser's processes outlive their parent by a moment. Adopted, their time counts.
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
        servers = set(psutil.Process().children())
        before, start = os.times(), time.perf_counter()
        with log.open("wb") as errors:
            process = subprocess.Popen(
                command, cwd=work, env=direct, stdout=subprocess.DEVNULL, stderr=errors
            )
            if memory:
                threading.Thread(target=_watch, args=(process, sizes), daemon=True).start()
            code = process.wait()
        seconds = time.perf_counter() - start
        while orphans := set(psutil.Process().children()) - servers:
            psutil.wait_procs(list(orphans))
        after = os.times()
        # wget2 ends with 8 if a site has a broken link.
        if code and (command[0], code) != ("wget2", 8):
            sys.exit(f"{command} ended with {code}:\n{log.read_text()[-2000:]}")
        cpu = sum(after[2:4]) - sum(before[2:4])
        pages = server.take_pages()
        return Figures(seconds, cpu, max(sizes) / 1e6, server.requests, pages, check(work))


def _watch(process: subprocess.Popen[bytes], sizes: list[int]) -> None:
    """Sample the resident memory of a process and its children, shared pages counted in each."""
    while process.returncode is None:
        with contextlib.suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            family = [parent, *parent.children(recursive=True)]
            sizes.append(sum(member.memory_info().rss for member in family))
        time.sleep(0.1)


def same_pages(figures: Mapping[str, Figures] | Mapping[int, Figures], what: str) -> int:
    """The number of pages that all have read. A difference ends the benchmark."""
    (first, reference), *others = figures.items()
    for name, other in others:
        if difference := sorted(other.pages ^ reference.pages):
            sys.exit(f"{what}: {first} and {name} differ in {len(difference)}: {difference[:5]}")
    if not reference.pages:
        sys.exit(f"{what}: no page was read")
    return len(reference.pages)


def expect_pages(figures: Figures, number: int) -> None:
    if len(figures.pages) != number:
        sys.exit(f"{len(figures.pages):,} pages were read, not {number:,}")


def table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n### {title}\n")
    for row in (headings, ["---", *["---:"] * (len(headings) - 1)], *rows):
        print(f"| {' | '.join(row)} |", flush=True)
