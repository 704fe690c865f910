"""A finished job, as tables on a terminal."""

import heapq
import io
import sys
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from spidersvc.protocol.rows import FAILED, Row
from spidersvc.protocol.summary import RESULT_FILES, Place, Summary, follows_links
from spidersvc.protocol.text import printable
from spidersvc.results.lines import read_rows
from spidersvc.results.log import rechecked_lines
from spidersvc.results.pages import SeenPages
from spidersvc.results.passages import LISTS, Passage
from spidersvc.results.stored_passages import first_passages
from spidersvc.results.wording import (
    approved_gap_lines,
    duration,
    gap_lines,
    headline,
    plural,
    readable,
    timing,
)

ALL_ROWS = 40  # a job of up to this many rows is shown whole
MOST_ROWS = 15
MOST_FAILURES = 8
MOST_KEYWORDS = 15
MOST_PASSAGES = 35
MOST_VIEW_PASSAGES = 5
MOST_SITES = 20
VERDICT_STYLES = {"found": "bold red", "unknown": "bold yellow", "clear": "bold green"}
NARROWEST = 14

Cell = str | Text


def terminal() -> Console:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a title may not fit the terminal's encoding
    return Console()


def print_table(
    console: Console, header: list[str], rows: Iterable[list[Cell]], caption: str = ""
) -> None:
    """Columns whose heading starts with ">" are numbers. The others give way to fit the screen."""
    # As Text, nothing from a page can be taken for Rich's markup.
    cells = [[Text(printable(c)) if isinstance(c, str) else c for c in row] for row in rows]
    if not cells:
        return
    widths = [
        max(cell_len(name.lstrip(">")), *(row[place].cell_len for row in cells))
        for place, name in enumerate(header)
    ]
    flexible = [place for place, name in enumerate(header) if not name.startswith(">")]
    for place in flexible:
        widths[place] = min(widths[place], console.width)
    while sum(widths) + 3 * (len(widths) - 1) > console.width:
        widest = max(flexible, key=widths.__getitem__)
        if widths[widest] <= NARROWEST:
            break
        widths[widest] -= 1
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for place, (name, width) in enumerate(zip(header, widths, strict=True)):
        side: Literal["left", "right"] = "left" if place in flexible else "right"
        table.add_column(name.lstrip(">"), justify=side, width=width, overflow="fold")
        # The last column explains, so it may take a few lines.
        _fit([row[place] for row in cells], width * (4 if place == len(header) - 1 else 1))
    for row in cells:
        table.add_row(*row)
    console.print(table)
    if caption:
        console.print(Text(caption, "dim"))
    console.print()


def _fit(column: list[Text], width: int) -> None:
    if all(cell.cell_len <= width for cell in column):
        return
    for cell in column:
        if cell.plain.startswith(("http://", "https://")):
            # URLs of one site differ at their ends, so they lose their scheme and their middle.
            url, head = cell.plain.partition("://")[2], (width - 1) // 3
            cell.plain = url if len(url) <= width else f"{url[:head]}…{url[head + 1 - width :]}"
        cell.truncate(width, overflow="ellipsis")


def print_line(console: Console, line: str, style: str = "") -> None:
    console.print(Text(printable(line), style))


def print_path(console: Console, label: str, path: Path) -> None:
    """Never broken into lines, so that it can be copied."""
    console.print(Text(printable(f"{label}: {path}"), "bold"), soft_wrap=True)


def print_results(
    out: Path, summary: Summary, job: list[str] | None = None, place: Place = "command"
) -> None:
    console = terminal()
    style = VERDICT_STYLES.get(summary["verdict"] or "", "")
    if summary["conclusion"]:
        print_line(console, summary["conclusion"], style)
    for line in gap_lines(summary, place, job or [str(out)]):
        # Not broken into lines, as it may hold a command to copy.
        console.print(Text(printable(f"Gap: {line}"), "yellow"), soft_wrap=True)
    for line in approved_gap_lines(summary)[:MOST_PASSAGES]:
        print_line(console, f"Approved gap: {line}", "dim")
    for line in rechecked_lines(summary):
        print_line(console, line)
    console.print()
    _print_passages(console, out, summary)
    _print_rows(console, out, summary)
    _print_sites(console, summary)
    _print_keywords(console, summary)
    print_line(console, f"{headline(summary)}.", "bold")
    if summary["outcomes"].keys() - {"ok"}:
        outcomes = (f"{rows:,} {outcome}" for outcome, rows in summary["outcomes"].items())
        print_line(console, f"Outcomes: {', '.join(outcomes)}.")
    if summary["broken_urls"]:
        urls, links = plural(summary["broken_urls"], "URL"), plural(summary["broken_links"], "link")
        print_line(console, f"Broken: {links} to {urls}, listed in broken-links.csv.")
    if count := summary["sitemap_only"]["count"]:
        print_line(console, f"Only in sitemaps, with no link to them: {plural(count, 'URL')}.")
    for line in (*summary["asides"], f"{timing(summary)}."):
        print_line(console, line)
    for notice in summary["notices"]:
        print_line(console, notice, "bold yellow")
    console.print()
    if summary["conclusion"]:  # again, as the first line may have scrolled out of sight
        print_line(console, summary["conclusion"], style)
    print_path(console, "Report", out / "report.html")
    others = [name for name in RESULT_FILES if name != "report.html" and (out / name).exists()]
    print_line(console, f"Beside it: {', '.join(others)}", "dim")


def print_passage(console: Console, label: str, passage: Passage) -> None:
    """Two lines: its text with the matches marked, and where to edit it."""
    text = Text(printable(passage["passage"]))
    for start, end in passage["spans"]:
        text.stylize("bold reverse", start, end)
    console.print(Text.assemble((label, "bold"), text))
    others = passage["pages"] - 1
    more = f" and {plural(others, 'more page')}" if others else ""
    where = f"{'possible: ' * passage['possible']}{passage['where']} {readable(passage['file'])}"
    place = f"{' ' * len(label)}{where.rstrip()} · {readable(passage['page'])}{more}"
    if passage["approved"]:
        place += f" · approved: {passage['approved']}"
    console.print(Text(printable(place), "dim"), soft_wrap=True)


def _print_passages(console: Console, out: Path, summary: Summary) -> None:
    for name, title in LISTS.items():
        if not (total := summary[name]):
            continue
        if name != "passages":
            print_line(console, f"{title}:", "bold")
        most = MOST_VIEW_PASSAGES if name == "view_passages" else MOST_PASSAGES
        for number, passage in enumerate(first_passages(out, summary, name, most), 1):
            print_passage(console, f"{number:>2}. ", passage)
        if total > most:
            print_line(console, f"And {total - most:,} more, in passages.csv.", "dim")
        console.print()


def _print_sites(console: Console, summary: Summary) -> None:
    if (
        summary["site_count"] < 2
        or not summary["keywords"]
        or not follows_links(summary["arguments"])
    ):
        return
    more = summary["site_count"] - MOST_SITES
    print_table(
        console,
        ["Site", "Verdict", ">Matches", ">Pages", "Gaps"],
        (
            [
                *(site["site"], site["verdict"] or ""),
                "" if site["counts"] is None else f"{sum(site['counts'].values()):,}",
                *(f"{site['pages']:,}", site["note"]),
            ]
            for site in summary["sites"][:MOST_SITES]
        ),
        f"And {more:,} more, in sites.csv." if more > 0 else "",
    )


def _print_rows(console: Console, out: Path, summary: Summary) -> None:
    failures: list[Row] = []
    crawl = follows_links(summary["arguments"])

    def others() -> Iterable[Row]:
        with closing(SeenPages(crawl)) as seen:
            for row in read_rows(out, summary, brief=True):
                seen.mark(row)
                if row["outcome"] in FAILED:
                    if len(failures) < ALL_ROWS:
                        failures.append(row)
                # In a crawl, the passages say all that a table of pages would.
                elif not (crawl and summary["passages"]):
                    yield row

    caption = ""
    if summary["rows"] <= ALL_ROWS:
        rows = list(others())
    else:
        rows = heapq.nlargest(MOST_ROWS, others(), key=_interest)
        del failures[MOST_FAILURES:]
        which = "with the most matches" if summary["matches"] else "that come first"
        caption = f"The {len(rows)} rows {which}, of {summary['rows']:,}."

    header = ["URL", "Title or outcome"]
    header += [">Depth"] * crawl
    header += [">Count"] * bool(summary["keywords"])
    print_table(console, [*header, ">Time"], (_cells(row, summary) for row in rows), caption)
    more = summary["failed"] - len(failures)
    print_table(
        console,
        ["Failed", "Cause"],
        ([readable(row["url"]), _outcome(row)] for row in failures),
        f"And {more:,} more." if more else "",
    )


def _interest(row: Row) -> int:
    return -1 if row["count"] is None else row["count"]


def _outcome(row: Row) -> Text:
    style = "red" if row["outcome"] in FAILED else "dim"
    detail = f": {printable(row['detail'])}" if row["detail"] else ""
    return Text.assemble((row["outcome"], style), (detail, "dim"))


def _cells(row: Row, summary: Summary) -> list[Cell]:
    title = ("(needs scripts) " if row["needs_scripts"] else "") + (row["title"] or "")
    if row["outcome"] == "ok" and row["same_as"]:
        title = "(counted once, with another row)"
    cells: list[Cell] = [readable(row["url"]), title if row["outcome"] == "ok" else _outcome(row)]
    if follows_links(summary["arguments"]):
        cells.append("" if row["depth"] is None else str(row["depth"]))
    if summary["keywords"]:
        count = row["count"]
        cells.append("" if count is None else Text(f"{count:,}", "bold green" if count else "dim"))
    return [*cells, "" if row["seconds"] is None else duration(row["seconds"])]


def _print_keywords(console: Console, summary: Summary) -> None:
    if len(summary["keywords"]) < 2 or not summary["pages"]:
        return
    totals = sorted(summary["keywords"].items(), key=lambda item: -item[1]["count"])
    more = len(totals) - MOST_KEYWORDS
    print_table(
        console,
        ["Keyword", ">Matches", ">Pages"],
        ([word, f"{t['count']:,}", f"{t['pages']:,}"] for word, t in totals[:MOST_KEYWORDS]),
        f"And {plural(more, 'more keyword')}." if more > 0 else "",
    )
