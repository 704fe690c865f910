"""pages.csv: the real pages and documents, each once. It is the list for a migration."""

from typing import BinaryIO

from spidersvc.journal.grouping import Grouping
from spidersvc.judging.verdict import is_media
from spidersvc.protocol.rows import Row
from spidersvc.results.csvfiles import CsvFile, cell, text_cell
from spidersvc.results.pages import page_url

COLUMNS = ("url", "title", "depth", "words", "canonical", "noindex", "note", "other_urls")
_DOCUMENT_TYPES = ("pdf", "msword", "ms-excel", "ms-powerpoint", "document", "rtf", "epub")


def _is_unread_document(row: Row) -> bool:
    if row["outcome"] not in ("not_text", "unreadable", "too_large") or is_media(row):
        return False
    named = any(name in (row["content_type"] or "") for name in _DOCUMENT_TYPES)
    return not row["kind"] and (named or row["missed"] == "format")


class PageList:
    def __init__(self, grouping: Grouping) -> None:
        self._grouping = grouping

    def add(self, row: Row, is_page: bool) -> None:
        url, target = row["url"], page_url(row)
        if row["outcome"] == "duplicate" and row["same_as"]:
            self._grouping.add_alias(url, row["same_as"])
        elif row["outcome"] in ("ok", "redirect") and url.partition("#")[0] != target:
            self._grouping.add_alias(url, target)
        # A stopped job's list must not pass for the whole site, so it names what is left to do.
        if not (is_page or _is_unread_document(row) or row["gap"] == "pending"):
            return
        values = (row["title"], row["depth"], row["words"], row["canonical"], row["noindex"])
        cells = ",".join(map(cell, (target, *values, row["detail"])))
        self._grouping.add_page(target, cells)

    def write(self, file: BinaryIO) -> None:
        table = CsvFile(file, COLUMNS)
        for cells, others in self._grouping.pages():
            table.write_cells((cells, text_cell(others)))
