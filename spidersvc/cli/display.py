"""What a job shows: live progress and a table on a terminal, plain data in a pipe."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Protocol, TextIO

from spidersvc.protocol.events import Progress
from spidersvc.protocol.summary import Place, Summary
from spidersvc.protocol.text import printable
from spidersvc.results.lines import read_rows
from spidersvc.results.log import passage_lines
from spidersvc.results.opening import read_summary
from spidersvc.results.wording import closing_lines, timing


class ProgressView(Protocol):
    def update(self, progress: Progress) -> None: ...


class _Silent:
    def update(self, progress: Progress) -> None:
        """Progress is for people, and a log file has no use for it."""


def progress_view() -> AbstractContextManager[ProgressView]:
    if not sys.stderr.isatty():
        return nullcontext(_Silent())
    from spidersvc.cli.live import LiveProgress

    return LiveProgress()


def show_results(out: Path, job: list[str] | None = None) -> None:
    """`job` is how `spidersvc retry` finds a job that ran on a service."""
    place: Place = "client" if job else "command"
    summary, job = read_summary(out), job or [str(out)]
    if sys.stdout.isatty():
        from spidersvc.cli.tables import print_results

        print_results(out, summary, job, place)
    else:
        _print_data(out, summary, job, place)


def print_fields(*values: str | float | None) -> None:
    """One line of tab-separated data, in UTF-8 whatever the locale."""
    fields = ["" if value is None else str(value) for value in values]
    if not "".join(fields).isprintable():
        fields = list(map(printable, fields))
    sys.stdout.buffer.write(("\t".join(fields) + "\n").encode())


def _print_data(out: Path, summary: Summary, job: list[str], place: Place) -> None:
    sys.stdout.flush()
    with _as_far_as_read(sys.stdout):
        for row in read_rows(out, summary, brief=True):
            print_fields(
                row["url"], row["outcome"], row["count"], row["seconds"], row["depth"], row["title"]
            )
    *lines, totals = closing_lines(summary, place, job, passage_lines(out, summary))
    with _as_far_as_read(sys.stderr):
        for line in (*lines, f"{totals}. {timing(summary)}. Results: {out}"):
            print(printable(line), file=sys.stderr)


@contextmanager
def _as_far_as_read(stream: TextIO) -> Iterator[None]:
    """A reader such as `head` may leave early, which must not change the job's exit code."""
    try:
        yield
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
