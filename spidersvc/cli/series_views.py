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
            run["passages"],
        ]
        for run in series["runs"]
    ]
    if rows:
        heads = ["run", "verdict", "gaps", "matches", "changes", "started", "job", "not examined"]
        show_table([*heads, "open"], rows)
    say_rhythm(series)
    if series["unfinished"]:
        say(f"Not ended yet: {', '.join(series['unfinished'])}")


def show_changes(changes: Mapping[str, Any]) -> None:
    most = MOST_PASSAGES if sys.stdout.isatty() else None
    rows = [
        [kind, each["keyword"], each["page"], each["passage"], each["note"]]
        for kind in changes["counts"]
        for each in [each for each in changes["passages"] if each["change"] == kind][:most]
    ]
    if rows:
        heads = ["change", "keyword", "page", "passage", "note"][: 5 if most else 4]
        show_table(heads, [row[: len(heads)] for row in rows])
    sys.stdout.flush()
    for line in (changes["headline"], *changes["warnings"]):
        say(line)
    if len(rows) < (total := sum(changes["counts"].values())):
        say(f"These are {len(rows):,} of {total:,} passages. --out FOLDER gets them all.")


def show_trend(runs: Sequence[Mapping[str, Any]]) -> None:
    """A column for each of the keywords that the latest runs have most of."""
    from spidersvc.results.trend import is_partial

    totals = [(name, total) for run in runs for name, total in run["keywords"].items()]
    # Folders of the first release have only matches.
    measure = "count" if any(total["passages"] is None for _, total in totals) else "passages"
    latest = {name: total[measure] for name, total in totals}
    keywords = sorted(latest, key=lambda name: -latest[name])[:MOST_KEYWORDS]

    def count(run: Mapping[str, Any], keyword: str) -> str:
        if not (total := run["keywords"].get(keyword)):
            return "–"
        # Matches that are in no passage, or passages that are in no count.
        is_more = (
            total.get("unlisted")
            if measure == "passages"
            else not total["count"] and total["passages"]
        )
        if is_partial(run) or is_more:
            return f"≥{total[measure]:,}" if total[measure] else "?"
        return f"{total[measure]:,}"

    rows: list[list[Cell]] = [
        [run["job"], run["started"], *(count(run, k) for k in keywords), gaps_in_words(run["gaps"])]
        for run in runs
    ]
    say("Open passages of each keyword:" if measure == "passages" else "Matches of each keyword:")
    show_table(["run", "started", *keywords, "gaps"], rows)
