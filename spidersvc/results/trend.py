"""Keywords over several runs: trend.csv, and a page with their charts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from spidersvc.judging.verdict import verdict_of
from spidersvc.protocol.summary import Summary, fetched_at
from spidersvc.results.atomic import replacing
from spidersvc.results.compare.comparable import flaw
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.document import bundle, opening, text
from spidersvc.results.passages import list_of
from spidersvc.results.stored_passages import read_passages

COLUMNS = (
    *("started", "keyword", "count", "pages", "passages", "verdict", "gaps", "complete", "job"),
    *("approved", "differs_in"),
)

# What `run_totals` gives, plus `job`, the run's name, and `differs_in`: the names of what it
# did otherwise than the run that it follows. A series' runs have this shape too.
Run = Mapping[str, Any]


def run_totals(folder: Path, summary: Summary) -> dict[str, Any]:
    """Of a result folder. `passages` are the open ones, or None if it does not list any."""
    is_listed = (folder / "passages.jsonl").exists()
    passages, approved = _by_keyword(folder, summary) if is_listed else (Counter(), Counter())

    def totals(keyword: str) -> dict[str, int | None]:
        rare = {"approved": approved[keyword], "unlisted": summary["unlisted_matches"].get(keyword)}
        return {
            "count": summary["keywords"][keyword]["count"],
            "pages": summary["keywords"][keyword]["pages"],
            "passages": passages[keyword] if is_listed else None,
            **{name: number for name, number in rare.items() if number},
        }

    has_read = bool(summary["pages"])  # Otherwise nothing was counted, which is not 0.
    return {
        "started": fetched_at(summary),
        "finished": summary["finished"],
        "verdict": summary["verdict"],
        "gaps": summary["gaps"],
        "not_examined": summary["not_examined"],
        "complete": summary["complete"] and has_read,
        "flaw": flaw(summary),
        "matches": summary["matches"] if has_read else None,
        "pages": summary["pages"],
        "passages": passages.total() if is_listed and (has_read or passages) else None,
        "approved": approved.total(),
        "keywords": {keyword: totals(keyword) for keyword in summary["keywords"]},
    }


def _by_keyword(folder: Path, summary: Summary) -> tuple[Counter[str], Counter[str]]:
    """The numbers of open passages, and of approved ones."""
    passages: Counter[str] = Counter()
    approved: Counter[str] = Counter()
    for each in read_passages(folder, summary):
        passages[each["keyword"]] += list_of(each) == "passages"
        approved[each["keyword"]] += list_of(each) == "approved_passages"
    return +passages, +approved


def is_partial(run: Run) -> bool:
    """Whether it may have missed something, so that its figures are only lower bounds."""
    return bool(run["gaps"] or run["flaw"] or not run["complete"])


def trend_lines(runs: Sequence[Run]) -> Iterator[tuple[Any, ...]]:
    """The lines of trend.csv. The verdict is the keyword's own."""
    for run in runs:
        coverage = sum(run["gaps"].values()), run["complete"], run["job"]
        for keyword, total in run["keywords"].items():
            figures = total["count"], total["pages"], total["passages"]
            matches = total.get("unlisted") if total.get("approved") else total["count"]
            # A run that does not list passages did not notice all of its gaps either.
            is_unsure = is_partial(run) or total["passages"] is None
            verdict = verdict_of(total["passages"] or matches or 0, is_unsure, run["pages"])
            if not run["pages"]:
                figures = None, None, total["passages"] or None
            more = total.get("approved", 0), " ".join(run["differs_in"])
            yield run["started"], keyword, *figures, verdict, *coverage, *more


def write_trend(runs: Sequence[Run], subject: str, folder: Path) -> list[Path]:
    """`runs` are oldest first."""
    paths = [folder / "trend.html", folder / "trend.csv"]
    with replacing(paths[0]) as html, replacing(paths[1]) as csv:
        html.write(_document(runs, subject).encode())
        table = CsvFile(csv, COLUMNS)
        for line in trend_lines(runs):
            table.write(line)
    return paths


def _document(runs: Sequence[Run], subject: str) -> str:
    script = bundle("trend-page.js")
    # Only "<" can end the element or open a comment in it.
    data = orjson.dumps(runs).decode().replace("<", "\\u003c")
    days = " to ".join(dict.fromkeys(run["started"][:10] for run in [*runs[:1], *runs[-1:]]))
    return f"""{opening(f"spidersvc trend: {subject}", script, sheet="trend.css")}\
<main class="page stack"><header class="masthead"><p class="eyebrow">spidersvc trend</p>
<h1>{text(subject)}</h1><p class="muted">{text(days)}</p></header>
<noscript><p class="notice">The charts need scripts. trend.csv has the figures.</p></noscript>
</main>
<script type="application/json" id="runs">{data}</script>
</body>
</html>
"""
