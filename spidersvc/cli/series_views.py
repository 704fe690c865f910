"""Series, their runs and their changes: aligned on a terminal, tab-separated in a pipe."""

import sys
from collections.abc import Mapping, Sequence
from typing import Any

from spidersvc.cli.job_views import Cell, changes_in_words, gaps_in_words, show_table
from spidersvc.cli.messages import say
from spidersvc.protocol.jobs import SeriesStatus
from spidersvc.results.wording import things_in_words

MOST_KEYWORDS = 5  # as columns
MOST_PASSAGES = 10  # of each kind of change, on a terminal


def _rhythm(series: SeriesStatus) -> str:
    every = f"every {series['every']}" if series["every"] else "does not repeat"
    return f"{every}, paused" if series["paused"] else every


def show_all_series(listed: list[SeriesStatus]) -> None:
    if not listed:
        say("There are no series. Start one with --series NAME on a job.")
        return
    rows: list[list[Cell]] = [
        [
            series["name"],
            ((latest := series["latest"]) and latest["verdict"]) or None,
            sum(latest["gaps"].values()) if latest else None,
            latest["matches"] if latest else None,
            series["run_count"],
            _rhythm(series),
            series["next"],
            things_in_words(latest["not_examined"]) if latest else None,
        ]
        for series in listed
    ]
    heads = ["series", "verdict", "gaps", "matches", "runs", "repeats", "next", "not examined"]
    show_table(heads, rows)


def say_rhythm(series: SeriesStatus) -> None:
    upcoming = series["waiting"] or (series["next"] and f"The next run is at {series['next']}.")
    say(f"Series {series['name']}: {_rhythm(series)}. {upcoming or ''}".rstrip())


def show_series(series: SeriesStatus) -> None:
    rows: list[list[Cell]] = [
        [
            run["run"],
            run["verdict"],
            gaps_in_words(run["gaps"]),
            run["matches"],
            changes_in_words(run["changes"]),
            run["started"],
            run["job"],
            things_in_words(run["not_examined"]),
        ]
        for run in series["runs"]
    ]
    if rows:
        heads = ["run", "verdict", "gaps", "matches", "changes", "started", "job", "not examined"]
        show_table(heads, rows)
    say_rhythm(series)
    if series["unfinished"]:
        say(f"Not ended yet: {', '.join(series['unfinished'])}")


def show_changes(changes: Mapping[str, Any]) -> None:
    most = MOST_PASSAGES if sys.stdout.isatty() else None
    rows = [
        [kind, each["keyword"], each["page"], each["passage"]]
        for kind in changes["counts"]
        for each in [each for each in changes["passages"] if each["change"] == kind][:most]
    ]
    if rows:
        show_table(["change", "keyword", "page", "passage"], rows)
    sys.stdout.flush()
    for line in (changes["headline"], *changes["warnings"]):
        say(line)
    if len(rows) < (total := sum(changes["counts"].values())):
        say(f"These are {len(rows):,} of {total:,} passages. --out FOLDER gets them all.")


def show_trend(runs: Sequence[Mapping[str, Any]]) -> None:
    """A column for each of the keywords that the latest runs have most of."""
    latest = {name: total["count"] for run in runs for name, total in run["keywords"].items()}
    keywords = sorted(latest, key=lambda name: -latest[name])[:MOST_KEYWORDS]

    def count(run: Mapping[str, Any], keyword: str) -> str:
        if not (total := run["keywords"].get(keyword)):
            return "–"
        is_uncounted = total["passages"] and not total["count"]  # only on a wall or an error page
        if run["gaps"] or not run["complete"] or not run["pages"] or is_uncounted:
            return f"≥{total['count']:,}" if total["count"] else "?"
        return f"{total['count']:,}"

    rows: list[list[Cell]] = [
        [run["job"], run["started"], *(count(run, k) for k in keywords), gaps_in_words(run["gaps"])]
        for run in runs
    ]
    show_table(["run", "started", *keywords, "gaps"], rows)
