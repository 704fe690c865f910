"""A job's progress, live on a terminal."""

import shlex
from typing import Self

from rich.console import Console, Group, RenderableType
from rich.filesize import decimal
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from spidersvc.protocol.events import Download, Progress
from spidersvc.protocol.text import printable
from spidersvc.results.wording import duration, plural

MOST_DOWNLOADS = 12
STUCK_SECONDS = 10


class LiveProgress:
    def __init__(self) -> None:
        self._console = Console(stderr=True)
        # No thread of its own: it is drawn when the job reports, a few times a second.
        self._live = Live(
            Text("Starting…", "dim"),
            console=self._console,
            auto_refresh=False,
            transient=True,
            redirect_stdout=False,
        )

    def __enter__(self) -> Self:
        self._live.start(refresh=True)
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def update(self, progress: Progress) -> None:
        self._live.update(render(progress, *self._console.size), refresh=True)


def render(progress: Progress, width: int, height: int) -> RenderableType:
    done, found = progress["done"], progress["found"]
    top = Table.grid(padding=(0, 2))
    top.add_row(
        _bar(done, max(found, 1), min(40, width // 3)),
        Text(f"{done:,} done of {found:,} found", "bold"),
        Text(duration(progress["elapsed"]), "dim"),
    )
    facts = [Text(f"{progress['rate']:,.1f} pages/s")]
    if progress["depth"] is not None:
        facts.append(Text(f"depth {progress['depth']}"))
    if progress["matches"]:
        facts.append(Text(plural(progress["matches"], "match"), "green"))
    if pictures := progress.get("pictures"):
        facts.append(Text(f"{pictures['done']:,} of {plural(pictures['found'], 'picture')} read"))
    facts.append(Text(f"{progress['failed']:,} failed", "red" if progress["failed"] else ""))
    parts: list[RenderableType] = [top, Text(" · ").join(facts)]

    if dominant := progress.get("dominant"):
        option = f"--exclude {shlex.quote(printable(dominant[0]))}"
        parts.append(Text(f"  Most of this crawl is one pattern; {option} leaves it out", "yellow"))
    for pause in progress.get("pauses", ()):
        host, left = printable(pause["host"]), f"{pause['seconds']:.0f} s"
        if pause.get("outage"):
            line = f"  {host} is not answering; waiting up to {left} more"
        elif pause.get("slowed"):
            line = f"  {host} limits its rate: one request in {pause['seconds']:.2g} s"
        else:
            line = f"  {host} asked for a pause: {left} left"
        parts.append(Text(line, "yellow"))

    downloads = progress["downloads"]
    room = max(1, min(MOST_DOWNLOADS, height - 3 - len(parts)))
    if downloads:
        parts.append(_downloads(downloads[:room], width))
    if len(downloads) > room:
        parts.append(Text(f"  and {len(downloads) - room:,} more in flight", "dim"))
    return Group(*parts)


def _bar(done: float, total: float, width: int) -> ProgressBar:
    return ProgressBar(total, done, width, complete_style="cyan", finished_style="cyan")


def _downloads(downloads: list[Download], width: int) -> Text:
    lines = []
    for download in downloads:
        percent = "" if download["percent"] is None else f"{int(download['percent'])}%"
        line = Text.assemble(
            (f"{percent:>6}", "cyan"),
            f"{decimal(download['bytes']):>11}",
            (
                f"{download['seconds']:6.1f} s  ",
                "yellow" if download["seconds"] >= STUCK_SECONDS else "dim",
            ),
            printable(download["url"]),
        )
        line.truncate(width, overflow="ellipsis")
        lines.append(line)
    return Text("\n", no_wrap=True).join(lines)
