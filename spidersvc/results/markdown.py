"""summary.md: the verdict, the gaps and the passages, for a CI job's summary."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from urllib.parse import quote

from spidersvc.protocol.summary import Summary
from spidersvc.protocol.text import printable
from spidersvc.results.atomic import replacing
from spidersvc.results.passages import LISTS, Passage
from spidersvc.results.stored_passages import first_passages
from spidersvc.results.wording import approved_gap_lines, gap_lines, headline, plural, readable

MOST_LINES = 100  # of each list
MOST_BYTES = 900_000  # GitHub drops a summary of more than 1 MiB.
_GAP_URLS = 5


def _text(text: str) -> str:
    """Nothing in it is markup, an entity, or a link that forms by itself."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]|:(?=\S)|(?<=www)\.|^[-+=]", r"\\\g<0>", printable(text))


def _link(url: str, target: str) -> str:
    shown = _text(readable(url)[:200])
    if not target.startswith(("http://", "https://")):
        return shown
    return f"[{shown}]({quote(target, safe=':/?#=&%~+,;@!')})"


def _marked(passage: Passage) -> str:
    text, done, parts = passage["passage"], 0, []
    for start, end in passage["spans"]:
        if start >= done:  # Asterisks would make nothing bold within a word that ends in a sign.
            parts += [_text(text[done:start]), f"<b>{_text(text[start:end])}</b>"]
            done = end
    return "".join(parts) + _text(text[done:])


def _table(passages: Iterable[Passage], with_reasons: bool) -> Iterator[str]:
    yield "| passage | where | page |" + " reason |" * with_reasons
    yield "| --- " * (3 + with_reasons) + "|"
    for each in passages:
        more = f" and {plural(each['pages'] - 1, 'more page')}" if each["pages"] > 1 else ""
        cells = [_marked(each), _text(each["where"]), _link(each["page"], each["link"]) + more]
        yield f"| {' | '.join(cells + [_text(each['approved'])] * with_reasons)} |"


def _lines(out: Path, summary: Summary) -> Iterator[str]:
    urls = summary["arguments"]["urls"]
    yield f"## spidersvc: {_text(urls[0])}\n" if urls else "## spidersvc\n"
    if summary["conclusion"]:
        yield f"**{_text(summary['conclusion'])}**\n"
    yield f"{headline(summary)}.\n"
    yield from (f"> {_text(notice)}\n" for notice in summary["notices"])
    if summary["gap_notes"]:
        yield "### Gaps\n"
        for note, line in zip(summary["gap_notes"], gap_lines(summary, "file"), strict=True):
            yield f"- {_text(line.replace('`', ''))}"
            yield from (f"  - {_link(url, url)}" for url in note["urls"][:_GAP_URLS])
        yield ""
    for name, title in LISTS.items():
        if total := summary[name]:
            first = first_passages(out, summary, name, MOST_LINES)
            yield f"### {title}\n"
            yield from _table(first, name == "approved_passages")
            yield f"\nAnd {total - MOST_LINES:,} more, in passages.csv.\n" * (total > MOST_LINES)
    if gaps := approved_gap_lines(summary):
        yield "### Approved gaps\n"
        yield from (f"- {_text(line)}" for line in gaps)


def write_markdown(out: Path, summary: Summary) -> None:
    with replacing(out / "summary.md") as file:
        for line in _lines(out, summary):
            if file.tell() + len(data := f"{line}\n".encode()) > MOST_BYTES:
                file.write(b"\nThe rest is in report.html.\n")
                break
            file.write(data)
