"""What reading a response gives."""

from typing import NamedTuple

Link = tuple[str, str]  # a URL, and the text of the first link to it


class Tally(NamedTuple):
    words: int
    counts: dict[str, int]
    snippets: dict[str, list[str]]
    highlights: dict[str, list[tuple[int, int]]]
    needs_scripts: bool
    detail: str | None  # what a reader of the counts should know


class Page:
    def __init__(self) -> None:
        self.links: list[Link] = []
        self.bad_links: list[Link] = []
        self.redirect: str | None = None

    def title(self) -> str | None:
        raise NotImplementedError

    def tally(self) -> Tally:
        raise NotImplementedError

    def finished(self) -> "Page":
        """A small page with all the work done, which can be sent to another process."""
        page = FinishedPage(self.title(), self.tally())
        page.links, page.bad_links, page.redirect = self.links, self.bad_links, self.redirect
        return page


class FinishedPage(Page):
    def __init__(self, title: str | None, tally: Tally) -> None:
        super().__init__()
        self._title, self._tally = title, tally

    def title(self) -> str | None:
        return self._title

    def tally(self) -> Tally:
        return self._tally
