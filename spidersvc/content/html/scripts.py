"""Tells from a page's markup alone whether its scripts would add text or links."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Literal

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import Document
from spidersvc.content.html.trackers import is_tracker, mentions_tracker
from spidersvc.content.text import Text, tidy

# A menu and a footer around an empty frame come to about this much.
FEW_WORDS = 60
_A_HEADING = 10

_RUNS = re.compile(r"|module|.*(java|ecma)script.*|text/babel")
_WAITING = re.compile(r"\W*(loading|please wait|one moment|just a moment)\b", re.IGNORECASE)
_ASKS = re.compile(r"\b(enabl|requir|need|turn on|activ|aktiv|disabl)", re.IGNORECASE)
_MOUNTS = (
    "#root, #app, #__next, #__nuxt, #___gatsby, #svelte, #react-root, #app-root, #application, "
    "#main, #content, main, app-root, [ng-view], [ui-view], [data-reactroot], router-outlet"
)

# In a script: putting text into the page, reading data for it, or leaving it for another.
_ADDS = re.compile(
    r"\.(?:(?:inner|outer)(?:HTML|Text)|textContent|nodeValue)\s*\+?=(?!=)|document\.title\s*=(?!=)"
    r"|\.(?:insertAdjacent(?:HTML|Text)|createTextNode|createContextualFragment|attachShadow"
    r"|setHTML\w*|replaceChildren|replaceWith|cloneNode|importNode|append|prepend|appendTo|after"
    r"|before|html|text|ajax|getJSON|render|mount)\s*\(\s*[^\s)]"
    r"|\.write(?:ln)?\s*\((?![^<%]{0,20}(?:<|%3C)(?:sc|img|link|style))"
    r"|\.(?:json\(\)|text\(\)|responseText)|\)\.load\(\s*[\"'`]|\$\.(?:get|post)\("
    r"|\b(?:import|createRoot|hydrateRoot|createApp)\s*\(|customElements\.define"
    r"|\bnew\s+Vue\b|\bimport\s*(?:[\"'{*]|\w+\s+from\b)|createElement\(\s*[\"'`]a[\"'`]"
    r"|(?<!var )(?<![\w&?])location(?:(?:\.href|\.pathname)?\s*=(?!=)|\.(?:replace|assign)\s*\()"
)
_LOADS_A_SCRIPT = re.compile(r"createElement\(\s*[\"'`]script")
# Code that runs only when a visitor does something, up to the bracket that opens it.
_HANDLER = re.compile(
    r"(?:addEventListener|\.on)\((?=\s*[\"'](?:click|submit|change|input|key|mouse|touch|focus))"
    r"|\.(?:click|submit|hover)\(|\.on(?:click|submit|change)\s*=[^{;]{0,40}\{"
)
_BRACKET = re.compile(r"[(){}]")

# Attributes by which libraries are told to fill something in: htmx, Alpine, Vue, AngularJS,
# Knockout, and Cloudflare for e-mail addresses.
_DIRECTIVES = (
    *(f"{library}-{name}" for library in "xv" for name in ("text", "html", "for", "if")),
    *("v-cloak", "v-scope", "ng-app", "data-ng-app", "data-bind", "data-cfemail"),
)
_UNPROMPTED = re.compile(r"\b(?:load|revealed|intersect|every)\b")  # as an `hx-trigger`
# These patterns start with a character that is rare in a page, as that makes them quick.
_MUSTACHE = re.compile(r"\{\{\s*[\w.$]+\s*\}\}\s*</(?!span|code|pre)")
_CUSTOM_END = re.compile(r"</([a-z][a-z0-9]*+-[-\w.]*+)")
_A_TAG = 500  # characters
_LOADING = re.compile(r"L(?<=[>\s]L)oading(?:[^<>]{0,40}(?:\.\.\.|…|&hellip;)\s*<|\s*</(?:div|p)>)")
_BLANK = ":blank:is(div, section, main, article, aside, header, footer, nav, ul, ol, dl, table, "
_BLANK += "tbody, select, p, h1, h2, h3, span:not([id]))"  # A `span` with an id is a link's target.
# Words in the id or class of an empty element that is there for its looks, or for a visitor's use.
_DECORATION = re.compile(
    r"overlay|backdrop|modal|popup|dialog|toast|tooltip|mask|clear|spac(?:er|ing)|divider|separator"
    r"|anchor|icon|logo|arrow|burger|toggle|switch|menu|progress|scroll|shadow|cookie|consent|captcha"
    r"|advert|gpt|dfp|sponsor|share|social|search|error|fb-root"
    r"|(?<![a-z])(?:ads?|top|bg|line|bar)(?![a-z])"
)
_FOR_CONTENT = re.compile(
    r"(?<![a-z])(?:app|root|mount|widget|results|list(?:ing)?s?|feed|reviews|comments|posts"
    r"|header|footer|products|skeleton|spinner|loading|placeholder)(?![a-z])"
)
_PLAIN_FRAGMENT = re.compile(r"\w[-\w/]*")
_SOURCE = re.compile(
    r"aria-busy|up-defer|.*include|data-(?:.*-)?(?:src|url|endpoint|api|feed|component|props|widget)$"
)


def script_use(document: Document, source: str) -> Literal["some", "adding"] | None:
    """Call this before `Document.render`, which takes the code out of the scripts."""
    scripts = [node for node in document.nodes["script"] if _runs(node)]
    if not scripts and not document.on_load:
        return "some" if document.having("onclick", "onchange") else None
    inline = [node.text() for node in scripts if "src" not in node.attrs]
    inline += [document.on_load]
    if any(map(_may_add, inline)):
        return "adding"
    # What a script file does is not known, so the page must show a place for its work.
    files = [n for n in scripts if "src" in n.attrs and not is_tracker(n.attrs.sget("src"))]
    if not files and not any(_LOADS_A_SCRIPT.search(c) and not mentions_tracker(c) for c in inline):
        return "some"
    has_place = (
        any(map(stands_in_text, files))
        or any(marked_places(document, source))
        or any(_awaits_content(node, source) for node in blanks_of(document))
    )
    return "adding" if has_place else "some"


def blanks_of(document: Document) -> list[LexborNode]:
    """The elements that are empty in a browser which runs scripts, and might be filled."""
    parents = (node.parent for node in document.nodes["noscript"])
    fallbacks = [box for box in parents if box and _has_only_noscript(box)]
    return document.root.css(_BLANK) + fallbacks


def _has_only_noscript(box: LexborNode) -> bool:
    inside = (node for node in box.iter(include_text=True) if not node.is_empty_text_node)
    return box.tag != "head" and all(node.tag in ("noscript", "-comment") for node in inside)


def marked_places(document: Document, source: str) -> Iterator[str]:
    """The markup around each sign of a place for a script's work, other than an empty element."""
    nodes = document.having(*_DIRECTIVES)
    # A custom element has an end tag. A manual's unescaped <table-name> has none.
    custom = [node for node in document.nodes["unknown"] if "-" in (node.tag or "")]
    ended = set(_CUSTOM_END.findall(source)) if custom else set()
    nodes += [node for node in custom if node.tag in ended]
    for name in ("hx-trigger", "data-hx-trigger"):
        nodes += [n for n in document.having(name) if _UNPROMPTED.search(n.attrs.sget(name))]
    yield from (f"{node.tag} {node.attributes}" for node in nodes)
    for sign in (_MUSTACHE, _LOADING):
        for found in sign.finditer(source):
            start, end = found.span()
            before = source[max(0, start - _A_TAG) : start + 1].rpartition("<")[2]
            yield before + source[start + 1 : end] + source[end : end + _A_TAG].partition(">")[0]


def plain_routes(document: Document) -> list[str]:
    """The `#name` of links for which the page has no anchor. A router may have a view for each."""
    if not (names := {target[1:] for target in document.targets if target.startswith("#")}):
        return []
    names = names.difference(["top"], document.values_of("id"), document.values_of("name"))
    return sorted(name for name in names if _PLAIN_FRAGMENT.fullmatch(name))


def _runs(script: LexborNode) -> bool:
    return bool(_RUNS.fullmatch(script.attrs.sget("type").strip().lower()))


@lru_cache(maxsize=32)  # A site's pages have the same scripts.
def _may_add(code: str) -> bool:
    return bool(_ADDS.search(code) and _ADDS.search(_without_handlers(code)))


def _without_handlers(code: str) -> str:
    kept, at = [], 0
    while handler := _HANDLER.search(code, at):
        kept.append(code[at : handler.start()])
        depth, at = 1, len(code)
        for bracket in _BRACKET.finditer(code, handler.end()):
            depth += 1 if bracket[0] in "({" else -1
            if not depth:
                at = bracket.end()
                break
    return ";".join([*kept, code[at:]])


def stands_in_text(script: LexborNode) -> bool:
    """An embed is put where it is to write. Other scripts are in the head, or last in the body."""
    parent = script.parent
    if parent is None or parent.tag == "head":
        return False
    if parent.tag in ("p", "td", "li", "article", "section", "main"):
        return True
    sibling = script.next
    while sibling is not None and sibling.tag in ("-text", "-comment"):
        sibling = sibling.next
    return sibling is not None and sibling.tag in ("p", "h1", "h2", "h3", "ul", "table")


def _awaits_content(node: LexborNode, source: str) -> bool:
    attributes = node.attributes
    name = attributes.get("id")
    names = f"{name or ''} {attributes.get('class') or ''}".lower()
    if _DECORATION.search(names) or attributes.get("aria-hidden") == "true":
        return False
    if node.tag in ("header", "footer", "main"):  # A script includes the same one in each page.
        return True
    if name and f'href="#{name}"' not in source:
        return True
    return bool(_FOR_CONTENT.search(names)) or any(map(_SOURCE.match, attributes))


def needs_scripts(document: Document, text: Text) -> bool:
    """Whether a rendered document, whose whole text is `text`, is empty without its scripts."""
    if text.spaced_words > 3 * FEW_WORDS or not any(map(_runs, document.nodes["script"])):
        return False
    words = text.words() - sum(tidy(n.text()).words() for n in document.nodes["noscript"][:20])
    if words > FEW_WORDS:
        return False
    if any("javascript" in line.lower() and _ASKS.search(line) for line in text.shown.split("\n")):
        return True
    if words <= _A_HEADING and _WAITING.match(text.shown):
        return True
    if words <= 0 and not document.root.css_first("frame, :is(img, video, iframe):not(noscript *)"):
        return True
    mounts = _MOUNTS + (", body > div[id]" if words <= _A_HEADING else "")
    for node in document.root.css(mounts)[:20]:
        inside = tidy(node.text()).shown
        if _WAITING.match(inside) or not (inside or node.css_first("img, video, iframe, input")):
            return True
    return False
