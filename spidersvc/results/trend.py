"""Keywords over several runs: trend.csv, and a page with their charts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import orjson

from spidersvc.judging.verdict import verdict_of
from spidersvc.migrations.results import current_passage
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.summary import Summary, fetched_at
from spidersvc.results.atomic import replacing
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.document import bundle, opening, text

COLUMNS = ("started", "keyword", "count", "pages", "passages", "verdict", "gaps", "complete", "job")

# What `run_totals` gives, plus `job`, the run's name. A series' runs have this shape too.
Run = Mapping[str, Any]


def run_totals(folder: Path, summary: Summary) -> dict[str, Any]:
    """Of a result folder. If it does not list passages, their numbers are None."""
    passages = _passages_by_keyword(folder) if (folder / "passages.jsonl").exists() else None
    return {
        "started": fetched_at(summary),
        "verdict": summary["verdict"],
        "gaps": summary["gaps"],
        "not_examined": summary["not_examined"],
        "complete": summary["complete"],
        "matches": summary["matches"],
        "pages": summary["pages"],
        "passages": None if passages is None else passages.total(),
        "keywords": {
            keyword: {
                "count": total["count"],
                "pages": total["pages"],
                "passages": None if passages is None else passages[keyword],
            }
            for keyword, total in summary["keywords"].items()
        },
    }


def _passages_by_keyword(folder: Path) -> Counter[str]:
    try:
        with (folder / "passages.jsonl").open("rb") as file:
            passages = (current_passage(orjson.loads(line)) for line in file)
            seen = (each for each in passages if not (each["only_in_views"] or each["possible"]))
            return Counter(each["keyword"] for each in seen)
    except (OSError, ValueError, KeyError, TypeError):
        raise BadInput(f"{folder / 'passages.jsonl'} is damaged or cannot be read") from None


def trend_lines(runs: Sequence[Run]) -> Iterator[tuple[Any, ...]]:
    """The lines of trend.csv. The verdict is the keyword's own."""
    for run in runs:
        gaps = sum(run["gaps"].values())
        is_whole = run["complete"] and not gaps
        for keyword, total in run["keywords"].items():
            figures = total["count"], total["pages"], total["passages"]
            # A run that does not list passages did not notice all of its gaps either.
            is_sure = is_whole and total["passages"] is not None
            verdict = verdict_of(total["count"] or total["passages"], not is_sure, run["pages"])
            if not run["pages"]:  # Nothing was counted, which is not 0.
                figures = None, None, total["passages"] or None
            yield run["started"], keyword, *figures, verdict, gaps, run["complete"], run["job"]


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
    return f"""{opening(f"spidersvc trend: {subject}", script, sheet="trend.css")}\
<main class="page stack"><header class="masthead"><p class="eyebrow">spidersvc trend</p>
<h1>{text(subject)}</h1></header>
<noscript><p class="notice">The charts need scripts. trend.csv has the figures.</p></noscript>
</main>
<script type="application/json" id="runs">{data}</script>
</body>
</html>
"""
