"""Starts the processes of worker.py. It imports little, so that they can load while Scrapy does."""

import os
import signal
import socket
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import spidersvc

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
# No worker is started for fewer small pages than this: starting one would take longer.
SMALL_PAGES_ALONE = 20
# glibc would give each page's tree back to the system, and fault the memory in again for the next.
_KEEP_MEMORY = {"MALLOC_TRIM_THRESHOLD_": str(32 << 20), "MALLOC_MMAP_THRESHOLD_": str(8 << 20)}
# The collector would slow the imports. `worker.answer_to` collects after each page instead.
_START = (
    "import gc, sys; gc.disable(); sys.path[:] = sys.argv[2:]; "
    "from spidersvc.job.worker import main; main(int(sys.argv[1]))"
)


class WorkerProcess(NamedTuple):
    process: subprocess.Popen[bytes]
    channel: socket.socket  # The process ends when this is closed.


_unused: list[WorkerProcess] = []


def is_worth_an_early_start(follows_links: bool, urls: int) -> bool:
    return CORES > 1 and (follows_links or urls > SMALL_PAGES_ALONE)


def start_ahead() -> None:
    """For a later `take`."""
    _unused.append(_start())


def take() -> WorkerProcess:
    return _unused.pop(0) if _unused else _start()


def _start() -> WorkerProcess:
    ours, theirs = socket.socketpair()
    paths = [str(Path(spidersvc.__file__).parents[1]), *sys.path]
    # It inherits the mask, so Ctrl-C, which goes to the whole group, is the job's to handle.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, (signal.SIGINT, signal.SIGTERM))
    try:
        process = subprocess.Popen(
            [sys.executable, "-S", "-c", _START, str(theirs.fileno()), *paths],
            env={**_KEEP_MEMORY, **os.environ},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            pass_fds=[theirs.fileno()],
        )
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        theirs.close()
    return WorkerProcess(process, ours)
