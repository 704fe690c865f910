"""`spidersvc compare OLD NEW`."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from spidersvc.cli.folders import writing_to
from spidersvc.cli.messages import say
from spidersvc.protocol.errors import ExitCode

if TYPE_CHECKING:
    from spidersvc.results.compare.changes import Comparison

MOST_PAGES = 12  # of each kind
MOST_PASSAGES = 20  # of each kind
MOST_KEYWORDS = 20

EXAMPLES = """\
examples:
  spidersvc compare results/march results/april
  spidersvc compare results/march results/april --out changes

A passage is "fixed" only if its pages were read again or are gone. What a run could not read is
"unknown". In a pipe, the output is the lines of compare.csv, separated by tabs."""


def configure(command: str, parser: argparse.ArgumentParser) -> None:
    parser.epilog = EXAMPLES
    parser.add_argument("old", type=Path, metavar="OLD_FOLDER", help="the earlier run's results")
    parser.add_argument("new", type=Path, metavar="NEW_FOLDER", help="the later run's results")
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FOLDER",
        help="where compare.html and its CSV files go (default: NEW_FOLDER)",
    )


def run(command: str, options: argparse.Namespace) -> int:
    from spidersvc.cli.display import print_fields
    from spidersvc.results.compare.changes import Comparison
    from spidersvc.results.compare.output import page_lines, write_comparison

    comparison = Comparison(options.old, options.new)
    folder = options.out or options.new
    with writing_to(folder):
        paths = write_comparison(comparison, folder)
    if sys.stdout.isatty():
        _print_tables(comparison, paths)
    else:
        files = f"Files: {', '.join(map(str, paths))}"
        for line in page_lines(comparison):
            print_fields(*line)
        sys.stdout.flush()
        for remark in (*comparison.warnings, f"{comparison.headline()} {files}"):
            say(remark)
    return ExitCode.DONE


def _print_tables(comparison: Comparison, paths: list[Path]) -> None:
    from spidersvc.cli.tables import print_line, print_passage, print_path, print_table, terminal
    from spidersvc.results.compare.changes import KINDS
    from spidersvc.results.compare.output import details, shown_counts, shown_totals
    from spidersvc.results.compare.passages import FATES

    def rest(total: int, shown: int) -> str:
        return f"And {total - shown:,} more." if total > shown else ""

    console = terminal()
    print_line(console, comparison.headline(), "bold")
    console.print()
    for fate in FATES:
        if passages := comparison.passages_that_are(fate):
            print_line(console, f"Passages, {fate}: {len(passages):,}", "bold")
            for _, passage, note in passages[:MOST_PASSAGES]:
                print_passage(console, "  ", passage)
                if note:
                    print_line(console, f"  {note}", "yellow")
            print_line(console, rest(len(passages), MOST_PASSAGES), "dim")
    figures = [">Old", ">New", ">Change"]
    counted = 3 if comparison.shared else 0
    for kind in KINDS:
        changes = [change for change in comparison.changes if change.kind == kind]
        by_keyword = 3 if kind == "changed" and len(comparison.shared) > 1 else 0
        print_table(
            console,
            [f"{kind.title()} pages", *figures[:counted], "Details"],
            (
                [change.url, *shown_counts(change)[:counted], details(change, by_keyword)]
                for change in changes[:MOST_PAGES]
            ),
            rest(len(changes), MOST_PAGES),
        )
    print_table(
        console,
        ["Keyword", *figures, "Details"],
        ([k.keyword, *shown_totals(k), k.note()] for k in comparison.keywords[:MOST_KEYWORDS]),
        rest(len(comparison.keywords), MOST_KEYWORDS),
    )
    print_line(console, comparison.headline(), "bold")
    for warning in comparison.warnings:
        print_line(console, warning, "bold yellow")
    console.print()
    print_path(console, "Report", paths[0])
    print_line(console, f"Beside it: {', '.join(path.name for path in paths[1:])}", "dim")
