"""What a control may ask of the site when it is pressed.

Tabs, disclosures and pagers are there to show something, so they may read as the page itself may.
Any other control may be anything: it gets no more than a link with its label would.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple, Optional
from urllib.parse import unquote, unquote_plus

from spidersvc.judging import software
from spidersvc.judging.commands import is_order, words_of
from spidersvc.judging.vocabulary import MAYBE_ORDERS, READING
from spidersvc.protocol.urls import target_of

PAGERS = ("next", "number", "more", "panel")
# What happens as a visitor goes through a page, without meaning to open anything.
IN_PASSING = ("focus", "keys", "pointing", "phone", "desktop", "wait")
_NOUNS = {
    "tab": "tab",
    "menu": "menu",
    "hover": "mouse over",
    "focus": "focus on",
    "double": "double click on",
}
_UNLABELLED = {
    "panel": "scrolling panel",
    "animation": "an animation",
    "wait": "a long wait",
    "arrows": "arrow keys in tabs",
    "keys": "arrow keys",
    "pointing": "the mouse over links and text",
    "phone": "a phone's screen",
    "desktop": "a wider screen",
}
_CONFIRMS = ("yes", "ok", "okay", "ja", "oui", "sí", "si", "sim")
_ONLY_SHOW = ("toggle", "switch", "refresh")  # as in "Toggle navigation"
# What visitors do to a record with one press, often by a plain GET.
_REACTION = re.compile(
    rf"{software.VERBS}|(?:un|dis)?(?:like|star|love|heart|bookmark|fave?|clap|react)|rate|rsvp"
    r"|wishlist|cart|basket|bump|helpful|thumbs?"
)
_PAGING = re.compile(
    r"(?<![a-z])(?:p|pg|(?:current|next)?page[a-z]*|offset|start|from|cursor|skip|after|batch|limit)"
    r"""\]?(?:=|"\s*:|"\r\n|/\d)""",
    re.IGNORECASE,
)


class Control(NamedTuple):
    kind: str  # as browser/page/controls.js tells it
    label: str
    opener: Optional["Control"] = None  # the control that brought it up

    def way(self) -> Iterator["Control"]:
        """All that a visitor presses, up to this one."""
        if self.opener:
            yield from self.opener.way()
        yield self

    @property
    def name(self) -> str:
        if self.kind in _UNLABELLED:
            return _UNLABELLED[self.kind]
        noun = _NOUNS.get(self.kind, "button")
        return f"{noun} “{self.label}”" if self.label else f"{noun} without a label"


def gives_an_order(control: Control) -> bool:
    """Whether it, or what brought it up, says that it does something: "Remove", and then "OK"."""
    if control.kind == "switch":
        return True
    said = (words_of(each.label)[:1] for each in control.way() if each.kind not in ("tab", "panel"))
    return any(
        word not in _ONLY_SHOW and (word in _CONFIRMS or _is_deed(word))
        for [word] in filter(None, said)
    )


def is_for_reading(control: Control, is_query: bool, url: str, body: bytes) -> bool:
    """A "Next" in a quiz and the "3" of a rating look like pagers, but ask for no page.

    A tab may also save which one is open, so it is trusted only with what `is_query`.
    """
    if asks_for_a_page(url, body) and control.kind in PAGERS:
        return True
    return is_query and control.kind in ("tab", "arrows", "disclosure", "panel")


def asks_for_a_page(url: str, body: bytes) -> bool:
    return bool(_PAGING.search(unquote_plus(f"{target_of(url)}&{body.decode('latin-1')}")))


def names_a_deed(url: str) -> bool:
    """Like /api/like?id=7 or /basket/add/7, whatever the control is called."""
    path = unquote(target_of(url).partition("?")[0])
    names = [words for part in path.split("/") if (words := words_of(part)) and part[0].isalpha()]
    return bool(names) and names[-1][0] not in READING and any(map(_is_deed, names[-1][:2]))


def is_doubtful(label: str) -> bool:
    """Whether it says nothing, or may be an order, as "Book", "Report" and "Lights on" may."""
    said = [word for word in words_of(label) if not word.isdigit()]
    return not said or said[0] in MAYBE_ORDERS or said[-1] in ("on", "off")


def _is_deed(word: str) -> bool:
    return is_order(word) or bool(_REACTION.fullmatch(word))
