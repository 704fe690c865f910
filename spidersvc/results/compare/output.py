"""A comparison as CSV and as HTML."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from spidersvc.protocol.summary import fetched_at
from spidersvc.results.atomic import replacing
from spidersvc.results.compare.changes import KINDS, Change, Comparison, KeywordChange
from spidersvc.results.compare.passages import FATES, PassageChange
from spidersvc.results.compare.run import StoredRun
from spidersvc.results.csvfiles import CsvFile
from spidersvc.results.document import opening, text
from spidersvc.results.naming import subject
from spidersvc.results.wording import plural, readable

PAGE_COLUMNS = ("url", "change", "keyword", "old", "new", "difference", "title", "note")
KEYWORD_COLUMNS = (
    *("keyword", "old", "new", "difference"),
    *("on_added_pages", "on_removed_pages", "unknown_old", "unknown_new", "note"),
)
PASSAGE_COLUMNS = ("keyword", "passage", "page", "change", "where", "pages", "note", "link")
PAGES_IN_HTML = 2_000  # of each kind, and as many passages
FATE_MEANINGS = {
    "new": "In the new run only.",
    "left": "In both runs, on whatever page.",
    "unknown": "In one run only, and the other cannot rule them out.",
    "fixed": "Their pages were read again without them, or are gone.",
    "approved": "Still there, and may stay.",
}
MEANINGS = {
    "changed": "Read in both runs, with different counts.",
    "moved": "Read in both runs, but a redirect now leads to another URL.",
    "added": "Read in the new run, and not there in the old one.",
    "removed": "Read in the old run, and not there in the new one.",
    "unknown": "Not read in at least one run. These say nothing about a rise or a drop.",
}


def page_lines(comparison: Comparison) -> Iterator[tuple[str | int | None, ...]]:
    """One line for each page and keyword that changed; one without a keyword if none did."""
    for change in comparison.changes:
        keywords: list[str | None] = [*change.keywords()] or [None]
        for keyword in keywords:
            old, new = change.counts(keyword) if comparison.shared else (None, None)
            difference = None if old is None or new is None else new - old
            yield change.url, change.kind, keyword, old, new, difference, change.title, change.note


def write_comparison(comparison: Comparison, folder: Path) -> list[Path]:
    names = ("compare.html", "compare.csv", "compare-keywords.csv", "compare-passages.csv")
    paths = [folder / name for name in names]
    with replacing(paths[3]) as passages:
        table = CsvFile(passages, PASSAGE_COLUMNS)
        for change, each, note in comparison.passages:
            first = each["keyword"], each["passage"], each["page"]
            table.write((*first, change, each["where"], each["pages"], note, each["link"]))
    with replacing(paths[0]) as html, replacing(paths[1]) as pages, replacing(paths[2]) as keywords:
        html.writelines(part.encode() for part in _document(comparison))
        table = CsvFile(pages, PAGE_COLUMNS)
        for line in page_lines(comparison):
            table.write(line)
        table = CsvFile(keywords, KEYWORD_COLUMNS)
        for total in comparison.keywords:
            parts = (total.on_added, total.on_removed, total.unknown_old, total.unknown_new)
            table.write((total.keyword, total.old, total.new, total.change, *parts, total.note()))
    return paths


def shown_counts(change: Change, keyword: str | None = None) -> tuple[str, str, str]:
    """Old, new and their difference, as people read them."""
    old, new = change.counts(keyword)
    return _shown(old, new, "unknown" if change.kind == "unknown" else "–")


def shown_totals(total: KeywordChange) -> tuple[str, str, str]:
    old, new, difference = _shown(total.old, total.new, "–")
    # A bare 0 would read as "all gone".
    return (
        old + _apart(total.unknown_old, total.unknown_new),
        new + _apart(total.unknown_new, total.unknown_old),
        difference,
    )


def _apart(here: int, in_other_run: int) -> str:
    return (f" + {here:,}" if here else "") + (" + unknown" if in_other_run else "")


def _shown(old: int | None, new: int | None, missing: str) -> tuple[str, str, str]:
    difference = "" if old is None or new is None or old == new else f"{new - old:+,}"
    return (
        missing if old is None else f"{old:,}",
        missing if new is None else f"{new:,}",
        difference,
    )


def details(change: Change, most: int) -> str:
    """The note, and the keywords behind a page's totals."""
    keywords = change.keywords() if most else []
    parts = ["{}: {} → {}".format(k, *shown_counts(change, k)) for k in keywords[:most]]
    if keywords[most:]:
        parts.append(f"{len(keywords) - most:,} more")
    return "; ".join(filter(None, [change.note, *parts]))


def _document(comparison: Comparison) -> Iterator[str]:
    title = f"What changed on {subject(comparison.new.summary)}"
    names = " and ".join(run.folder.resolve().name for run in (comparison.old, comparison.new))
    yield opening(f"spidersvc: {title}")
    yield (
        '<main class="page stack"><header class="masthead"><p class="eyebrow">spidersvc comparison'
        f'</p><h1>{text(title)}</h1><p class="muted">From {_run(comparison.old)} to '
        f'{_run(comparison.new)}</p><p class="remark">Runs: {text(names)}</p></header>'
    )
    if comparison.has_passages:
        yield '<dl class="tiles">'
        for name, figure in comparison.tally().items():
            yield f'<div class="tile"><dt>Passages {name}</dt><dd>{figure:,}</dd></div>'
        yield "</dl>"
    if conclusion := comparison.new.summary["conclusion"]:
        verdict = text(comparison.new.summary["verdict"])
        yield f'<p class="verdict {verdict}"><strong>New run</strong> · {text(conclusion)}</p>'
    yield from (f'<p class="notice">{text(warning)}</p>' for warning in comparison.warnings)
    for fate in FATES:
        yield from _passages(fate, comparison.passages_that_are(fate))
    figures = {kind: comparison.kinds[kind] for kind in KINDS} | {"unchanged": comparison.unchanged}
    yield '<dl class="tiles">'
    for kind_name, count in figures.items():
        yield f'<div class="tile"><dt>Pages {kind_name}</dt><dd>{count:,}</dd></div>'
    yield "</dl>"
    counted = bool(comparison.shared)
    if comparison.keywords:
        rows = ((text(k.keyword), shown_totals(k), k.note()) for k in comparison.keywords)
        yield from _section("By keyword", "Matches on unknown pages follow a +.", "Keyword", rows)
    for kind in KINDS:
        changes = [change for change in comparison.changes if change.kind == kind]
        meaning = MEANINGS[kind]
        if changes[PAGES_IN_HTML:]:
            meaning += f" These are {PAGES_IN_HTML:,} of {len(changes):,}; compare.csv has all."
        if changes:
            rows = (
                (_page(change), shown_counts(change), details(change, 20))
                for change in changes[:PAGES_IN_HTML]
            )
            yield from _section(f"{kind.title()} pages", meaning, "Page", rows, counted)
    yield "</main>\n</body>\n</html>\n"


def _passages(fate: str, changes: list[PassageChange]) -> Iterator[str]:
    if not changes:
        return
    meaning = FATE_MEANINGS[fate]
    if changes[PAGES_IN_HTML:]:
        meaning += f" These are {PAGES_IN_HTML:,} of {len(changes):,}; the CSV file has all."
    yield f'<section class="card"><h2>Passages: {fate}</h2><p class="muted">{meaning}</p>'
    yield '<ol class="todo">'
    for _, passage, note in changes[:PAGES_IN_HTML]:
        words, (start, end) = passage["passage"], (*passage["spans"], (0, 0))[0]
        marked = f"{text(words[:start])}<mark>{text(words[start:end])}</mark>{text(words[end:])}"
        more = f" and {plural(passage['pages'] - 1, 'more page')}" if passage["pages"] > 1 else ""
        yield (
            f'<li><p class="passage" dir="auto">{marked}</p><p class="remark">'
            f'<span class="badge">{text(passage["where"])}</span> '
            f"{_link(passage['page'], passage['link'])}{more}</p>"
            f'<p class="remark">{text(note)}</p></li>\n'
        )
    yield "</ol></section>"


def _link(url: str, target: str) -> str:
    if target.startswith(("http://", "https://")):
        return f'<a class="url" href="{text(target)}" rel="noreferrer">{text(readable(url))}</a>'
    return f'<span class="url">{text(url)}</span>'


def _run(run: StoredRun) -> str:
    started = fetched_at(run.summary)[:16].replace("T", " ")
    return f"<strong>{text(started)} UTC</strong>"


def _page(change: Change) -> str:
    title = f'<div class="title">{text(change.title[:300])}</div>' if change.title else ""
    return title + _link(change.url, change.url)


def _section(
    title: str,
    meaning: str,
    subject: str,
    rows: Iterable[tuple[str, tuple[str, str, str], str]],
    counted: bool = True,
) -> Iterator[str]:
    names = ("Old", "New", "Change") if counted else ()
    heads = "".join(f'<th scope="col" class="number">{name}</th>' for name in names)
    yield (
        f'<section class="card"><h2>{title}</h2><p class="muted">{meaning}</p>'
        f'<table class="rows changes"><thead><tr><th scope="col">{subject}</th>{heads}'
        '<th scope="col" class="why">Details</th></tr></thead><tbody>'
    )
    for first, figures, note in rows:
        cells = "".join(
            f'<td class="number" data-label="{name}">{figure}</td>'
            for name, figure in zip(names, figures, strict=False)
        )
        yield f'<tr><td class="main">{first}</td>{cells}<td class="why">{text(note)}</td></tr>\n'
    yield "</tbody></table></section>"
