"""Reads what a page says about itself, and makes the digests by which pages are compared."""

import re
import zlib
from hashlib import blake2b
from itertools import islice
from urllib.parse import unquote

from spidersvc.content.html.assets import relations
from spidersvc.content.html.document import Document, is_inside, tag_id
from spidersvc.content.html.links import Resolve, marked_actions
from spidersvc.content.text import Text
from spidersvc.evidence.page import FEW_LINKS, SHORT_WORDS, PageIdentity, word_number
from spidersvc.judging import software
from spidersvc.judging.walls import NOT_FOUND

# A stand-in page is short. With long menus, or with hardly a link, it may be longer.
_SHORT_CHARACTERS = 4000
_LONG_WORDS, _LONG_CHARACTERS = 1500, 16_000
_MOST_TOKENS = 20  # With more, numbers are what the page is about.
_BRIEF_WORDS = 60  # In a longer page, only the title and headings can say "not found".
_MENU_LINKS = ":is(nav, header, footer, aside, li) a"
_MOST_WORDS = 5000  # A longer page is never taken for part of a trap.
_TOKEN = re.compile(r"(?<![\w-])(?=[\w-]*\d|[\w-]{16})[\w-]+", re.ASCII)
_LONG_TOKEN = re.compile(r"\b(?=[a-z]*\d)[a-z\d]{12,}", re.ASCII | re.IGNORECASE)
_HEADINGS = (tag_id("h1"), tag_id("h2"))
_NUMBER = re.compile(r"\d+")
_WORD = re.compile(r"\w+")
_CHOOSES = re.compile(rf"[?&;](?:{software.IDENTIFIERS})=[^&;]*$", re.IGNORECASE)
_EDITING = re.compile(software.EDITING)
_DATES = re.compile(software.DATES, re.IGNORECASE)
_DATE_WORDS = frozenset(software.DATE_WORDS.split())


def identity_of(document: Document, text: Text, url: str, resolve: Resolve) -> PageIdentity:
    """For a rendered document, whose whole text is `text`."""
    identity = _statements(document, resolve)
    if actions := marked_actions(document, url, resolve):
        identity["actions"] = actions
    if not text.shown and not document.nodes["links"]:
        identity["empty"] = True
    title, target = document.title or "", _target(url)
    if what := _form_of_a_view(document, target):
        identity["view"] = what
    shown = f"{title}\n{text.shown}"
    # Only pages at nearly the same URL are compared by it, so a checksum will do.
    identity["digest"] = zlib.crc32(shown.encode(errors="replace")) + (len(shown) << 32)
    is_short = text.spaced_words <= SHORT_WORDS and len(shown) <= _SHORT_CHARACTERS
    if not text.shown and not title and not document.root.css_first("head *, body *"):
        identity["likeness"] = _digest("")  # A program that crashes often leaves an empty page.
    elif is_short or _is_long_notice(document, text):
        _add_likeness(identity, document, text, target, resolve)
    # Under other queries, as in /contact?from=7, one page is a duplicate and no wall.
    elif ("?" not in target or _CHOOSES.search(target)) and _is_mostly_menus(document, text):
        identity["likeness"] = identity["digest"]
    path = unquote(target.partition("?")[0])
    if is_short and "/" in title and path != "/" and path in unquote(title):
        identity["unaddressed"] = _digest(_TOKEN.sub("", _without_address(shown, target)))
    is_brief = is_short and text.spaced_words <= _BRIEF_WORDS
    if NOT_FOUND.search((shown if is_brief else f"{title}\n{_headings(document)}").lower()):
        identity["not_found"] = _digest(_TOKEN.sub("", _without_address(shown, target)))
    if text.spaced_words <= _MOST_WORDS and _may_be_in_trap(target):
        identity["words"] = _vocabulary(shown, target)
    return identity


def _statements(document: Document, resolve: Resolve) -> PageIdentity:
    identity = PageIdentity()
    for node in document.nodes["meta"]:
        name = node.attrs.sget("name").lower()
        if name == "robots" and "noindex" in node.attrs.sget("content").lower():
            identity["noindex"] = True
        elif name == "generator" and (word := _WORD.match(node.attrs.sget("content"))):
            identity.setdefault("software", word[0][:30].lower())
    for selector, what in software.VIEW_MARKUP.items() if "noindex" in identity else ():
        if document.root.css_first(selector):
            identity["view"] = what
    links = (node for node in document.nodes["link"] if "canonical" in relations(node))
    link = next((node for node in links if is_inside(node, "head")), None)
    if link and (canonical := resolve(link.attrs.sget("href"))):
        identity["canonical"] = canonical
    return identity


def _form_of_a_view(document: Document, target: str) -> str | None:
    has_radio = any(node.attrs.get("type") == "radio" for node in document.nodes["inputs"])
    if has_radio and document.root.css_first(software.VERSIONS_FORM):
        return software.LIST_OF_VERSIONS
    boxes = document.root.css("form[method=post i] textarea") if _EDITING.search(target) else ()
    return "an edit form" if any(box.text().strip() for box in boxes) else None


def _target(url: str) -> str:
    return "/" + url.split("/", 3)[-1]


def _digest(text: str) -> int:
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=7).digest(), "big")


def _headings(document: Document) -> str:
    headings = (node for node in document.nodes["regions"] if node.tag_id in _HEADINGS)
    return "\n".join(node.text()[:100] for node in islice(headings, 2))


def _is_long_notice(document: Document, text: Text) -> bool:
    has_few_links = len(document.nodes["links"]) <= FEW_LINKS
    return has_few_links and text.spaced_words <= _LONG_WORDS and len(text.shown) < _LONG_CHARACTERS


def _is_mostly_menus(document: Document, text: Text) -> bool:
    """Whether a page is short but for its menus. Where it marks no content, links are counted."""
    if text.spaced_words > _LONG_WORDS:
        return False
    if content := document.content:
        return len(content.text().split(maxsplit=SHORT_WORDS)) <= SHORT_WORDS
    return text.spaced_words - 2 * len(document.nodes["links"]) <= SHORT_WORDS


def _add_likeness(
    identity: PageIdentity, document: Document, text: Text, target: str, resolve: Resolve
) -> None:
    """Numbers that are in the URL too belong to the page. Others may be a wall's changing token."""
    links = document.nodes["links"]
    own_words = text.words() - sum(len(node.text().split()) for node in links)
    if own_words < (5 if document.title else 8):
        return  # Too little to tell a stand-in from pages that happen to be alike.
    numbers = {number.lstrip("0") for number in _NUMBER.findall(target)}

    def kept(token: re.Match[str]) -> str:
        inside = {number.lstrip("0") for number in _NUMBER.findall(token[0])}
        return token[0] if inside and inside <= numbers else ""

    urls = set(filter(None, (resolve(node.attrs.sget("href")) for node in links)))
    here = {url for url in urls if _target(url).partition("?")[0] == target.partition("?")[0]}
    if sum(_target(url) != target for url in here) > 1:
        return  # Filters or pagination. A wall has at most a link to try again.
    # A menu is the same on each page, also where it has a link to that very page.
    in_menu = document.root.css(_MENU_LINKS) if here and len(urls) > FEW_LINKS + 1 else ()
    here -= {resolve(node.attrs.sget("href")) for node in in_menu}
    elsewhere = sorted({url.partition("?")[0] for url in urls - here})
    shown = f"{document.title}\n{text.shown}"
    unaddressed = _without_address(shown, target)
    # A wall may quote the address. Without a token beside it, a title or a mere name is the page's.
    if unaddressed != shown and _LONG_TOKEN.search(unaddressed):
        shown = unaddressed
    elif (path := target.partition("?")[0]) != "/" and unquote(path) in unquote(text.shown):
        shown = f"{document.title}\n{_without_address(text.shown, target)}"
    written = shown.split()
    distinct = set(written)
    odd = {w for w in distinct if len(w) >= 16 or (not w.isalpha() and _NUMBER.search(w))}
    words = list(map({w: _TOKEN.sub(kept, w) for w in odd}.get, written, written))
    if len(distinct.difference(words)) > _MOST_TOKENS:
        words = written
    identity["likeness"] = _digest(" ".join([*words, *elsewhere]))
    if len(elsewhere) <= FEW_LINKS:
        identity["bare"] = True


def _without_address(shown: str, target: str) -> str:
    """A page for a missing address often quotes it."""
    path = target.partition("?")[0]
    for quoted in (target, path, path.strip("/"), path.strip("/").rpartition("/")[2]):
        for spelling in (quoted, unquote(quoted)) if len(quoted) > 1 else ():
            if spelling in shown:
                return shown.replace(spelling, "")
    return shown


def _may_be_in_trap(target: str) -> bool:
    """True of at least the URLs in whose families frontier/families.py looks for new words."""
    path, _, query = target.partition("?")
    segments = path.strip("/").split("/")
    return bool(query or len(set(segments)) < len(segments) or _DATES.search(target))


def _vocabulary(shown: str, target: str) -> list[int]:
    """Dates, tokens and what the URL itself says are nothing new. Short numbers may name goods."""
    words = set(_WORD.findall(shown.lower())) - set(_WORD.findall(unquote(target).lower()))
    longest_number = 4 if "?" in target and not _DATES.search(target) else 0
    return sorted(
        word_number(word)
        for word in words - _DATE_WORDS
        if not _NUMBER.search(word) or len(word) <= longest_number
    )
