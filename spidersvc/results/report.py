"""report.html: the rows as data blocks, which the script in assets/ turns into the page."""

import zlib
from base64 import b64encode
from collections import Counter
from typing import BinaryIO

import orjson

from spidersvc.protocol.record import JobRecord
from spidersvc.protocol.rows import FAILED, BrokenLink, Row
from spidersvc.protocol.summary import Summary, follows_links
from spidersvc.results.document import bundle, opening, text
from spidersvc.results.passages import Passage
from spidersvc.results.wording import gap_lines, headline, timing

# More rows would make a browser slow. The totals always cover every row.
MAX_ROWS = 250_000
MAX_NOTABLE_ROWS = 350_000  # past MAX_ROWS, only matches, gaps and failures are kept
MAX_BROKEN_LINKS = 100_000
MAX_PASSAGES = 50_000  # shared evenly among the keywords
MAX_PAGES_OF_A_PASSAGE = 1_000
FULL_ROWS_BYTES = 96 << 20  # past this, a row keeps its counts but only its first passage
BLOCK_BYTES = 1 << 19
# Deflating costs more than all other writing together, so a short job is spared it.
PLAIN_VALUES = 5_000
PLAIN_BYTES = 12 << 20


def _data(kind: bytes, content: bytes) -> bytes:
    # Only "<" can end the element or open a comment in it.
    content = content.replace(b"<", b"\\u003c")
    return b'<script type="application/json" class="%b">%b</script>\n' % (kind, content)


class _Blocks:
    """A list of JSON values. Most of a long one is deflated, so that the report fits in a mail."""

    def __init__(self, file: BinaryIO, kind: bytes) -> None:
        self._file, self._kind = file, kind
        self._values: list[bytes] = []
        self._size = 0
        self.count = 0

    def add(self, value: bytes) -> None:
        self._values.append(value)
        self._size += len(value)
        self.count += 1
        if self._size >= BLOCK_BYTES:
            content = self._take()
            if self.count > PLAIN_VALUES or self._file.tell() > PLAIN_BYTES:
                content = b'"%b"' % b64encode(zlib.compress(content, 1))
            self._file.write(_data(self._kind, content))

    def finish(self) -> None:
        if self._values:
            self._file.write(_data(self._kind, self._take()))

    def _take(self) -> bytes:
        values, self._values, self._size = self._values, [], 0
        return b"[%b]" % b",".join(values)


class Report:
    def __init__(self, file: BinaryIO, record: JobRecord) -> None:
        self._file = file
        self._rows = _Blocks(file, b"rows")
        self._broken = _Blocks(file, b"broken")
        self._passages = _Blocks(file, b"passages")
        self._pictures = _Blocks(file, b"pictures")
        self._by_keyword: Counter[str] = Counter()
        self._share = MAX_PASSAGES // max(len(record.arguments["keyword"]), 1)
        self._bytes = 0
        urls = record.arguments["urls"]
        self._title = f"spidersvc report: {urls[0]}" if urls else "spidersvc report"
        file.write(opening(self._title, bundle("report.js")).encode())

    def add(self, line: bytes, row: Row) -> None:
        if self._rows.count >= MAX_ROWS and (
            self._rows.count >= MAX_NOTABLE_ROWS
            or not (row["count"] or row["outcome"] in FAILED or row["gap"])
        ):
            return
        self._bytes += len(line)
        if self._bytes > FULL_ROWS_BYTES and row["snippets"]:
            line = _with_one_passage(row)
        self._rows.add(line)

    def add_passage(self, line: bytes, passage: Passage) -> None:
        self._by_keyword[passage["keyword"]] += 1
        if self._by_keyword[passage["keyword"]] <= self._share:
            if len(passage["urls"]) > MAX_PAGES_OF_A_PASSAGE:
                line = orjson.dumps({**passage, "urls": passage["urls"][:MAX_PAGES_OF_A_PASSAGE]})
            self._passages.add(line)

    def add_picture(self, line: bytes) -> None:
        self._pictures.add(line)

    def add_broken(self, link: BrokenLink) -> None:
        if self._broken.count < MAX_BROKEN_LINKS:
            self._broken.add(orjson.dumps(link._asdict()))

    def finish(self, summary: Summary) -> None:
        self._rows.finish()
        self._broken.finish()
        self._passages.finish()
        self._pictures.finish()
        self._file.write(_data(b"crawl", orjson.dumps(follows_links(summary["arguments"]))))
        self._file.write(_data(b"summary", orjson.dumps(summary)))
        self._file.write(self._without_script(summary).encode())

    def _without_script(self, summary: Summary) -> str:
        """The totals, for mail previews and other viewers that run no scripts."""
        lines = (*summary["notices"], *gap_lines(summary, "file"))
        notices = "".join(f'<p class="notice">{text(line)}</p>' for line in lines)
        keywords = "".join(
            f"<li>{text(keyword)}: {total['count']:,}</li>"
            for keyword, total in summary["keywords"].items()
            if summary["pages"]
        )
        return (
            f'<main class="page stack"><h1>{text(self._title)}</h1>'
            f"<p><strong>{text(summary['conclusion'])}</strong></p>{notices}"
            f"<p>{headline(summary)}. {timing(summary)}.</p><ul>{keywords}</ul>"
            "<noscript><p>Open this file in a browser for passages and tables.</p></noscript>"
            "</main>\n</body>\n</html>\n"
        )


def _with_one_passage(row: Row) -> bytes:
    snippets, highlights = row["snippets"] or {}, row["highlights"] or {}
    keyword = next(iter(snippets))
    return orjson.dumps(
        {
            **row,
            "snippets": {keyword: snippets[keyword][:1]},
            "highlights": {keyword: highlights.get(keyword, [])[:1]},
        }
    )
