"""What a list file gave: its entries, and the lines that gave none."""

from itertools import islice
from typing import Literal

from spidersvc.lists.tables import GARBLED, Line, Unusable
from spidersvc.protocol import limits
from spidersvc.protocol.text import printable, without_credentials

ListKind = Literal["urls", "keywords"]
SHOWN = 5


class Listing:
    def __init__(self, kind: ListKind, name: str) -> None:
        self.kind, self.name = kind, name
        self.noun = "URL" if kind == "urls" else "keyword"
        self.limit = limits.MAX_URLS if kind == "urls" else limits.MAX_KEYWORDS
        self.too_many = f"the {self.noun}s are more than the limit of {self.limit:,}"
        self.entries: dict[str, None] = {}  # distinct, in order
        self._repeats = self.skipped = 0
        self._first_skipped: list[str] = []

    def add(self, line: Line, entries: list[str]) -> None:
        if not entries:
            self.skipped += 1
            if self.skipped <= SHOWN:
                text = ", ".join(without_credentials(cell) for cell in line.cells if cell)
                self._first_skipped.append(f"{line.place} ({_quoted(text)})")
        for entry in entries:
            self._check(line, entry)
            self._repeats += entry in self.entries
            self.entries[entry] = None
        if len(self.entries) > self.limit:
            raise Unusable(self.too_many)

    def _check(self, line: Line, entry: str) -> None:
        if GARBLED in entry:
            fault = f"{line.place} ({_quoted(without_credentials(entry))})"
            if line.sheet:
                raise Unusable(f"{fault} has lost a letter; type it again")
            raise Unusable(
                f"{fault} is in another encoding; save the file as UTF-8, or name its encoding, "
                "like windows-1252 (Western) or windows-1251 (Cyrillic)",
                "list_encoding",
            )
        if self.kind == "keywords" and len(entry) > limits.MAX_KEYWORD_LENGTH:
            raise Unusable(f"{line.place} is longer than {limits.MAX_KEYWORD_LENGTH:,} characters")

    def note(self) -> str:
        """Like: Read 2 keywords from a.csv: “tea”, “bun”. Skipped line 1 (“Keyword”)."""
        count = len(self.entries)
        note = f"Read {_plural(count, self.noun)} from {self.name}"
        if self.kind == "keywords":  # so that a wrong encoding or column is seen
            note += f": {_some([*map(_quoted, islice(self.entries, SHOWN))], count)}"
        if self.skipped:
            note += f". Skipped {_some(self._first_skipped, self.skipped)}"
        if self._repeats:
            note += f". Dropped {_plural(self._repeats, 'repeat')}"
        return printable(f"{note}.")


def _plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _quoted(text: str) -> str:
    return f"“{text[:40]}{'…' if len(text) > 40 else ''}”"


def _some(shown: list[str], count: int) -> str:
    return ", ".join(shown) + (f" and {count - len(shown):,} more" if count > len(shown) else "")
