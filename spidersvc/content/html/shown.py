"""A page's words, for comparing it with and without a login."""

import re

from selectolax.lexbor import LexborHTMLParser

from spidersvc.judging.logins import Shown, offers_log_in

_WORD = re.compile(r"[\w-]+")
_DIGIT = re.compile(r"\d")


class PageWords:
    def __init__(self, html: str) -> None:
        tree = LexborHTMLParser(html)
        tree.strip_tags(["script", "style", "template"])
        self._labels = [
            " ".join((node.text().strip() or _label(node.attributes)).split())
            for node in tree.css("a, button, input[type=submit i]")
        ]
        text = " ".join([tree.text(separator=" "), *self._labels])
        self._text = text.casefold()

    def has(self, text: str) -> bool:
        """Whatever its case and white space."""
        return "".join(text.casefold().split()) in "".join(self._text.split())

    def shown(self) -> Shown:
        words = (word for word in _WORD.findall(self._text) if not _DIGIT.search(word))
        labels = (f"[{label}]" for label in self._labels if not _DIGIT.search(label))
        return Shown(frozenset((*words, *labels)), offers_log_in(self._labels))


def _label(attributes: dict[str, str | None]) -> str:
    return attributes.get("value") or attributes.get("aria-label") or attributes.get("title") or ""
