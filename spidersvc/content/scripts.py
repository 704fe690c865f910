"""Tells from a page's markup alone whether its scripts would add text or links."""

import re
from typing import Literal

from selectolax.lexbor import LexborNode

from spidersvc.content.document import Document
from spidersvc.content.text import Text, tidy
from spidersvc.content.trackers import is_tracker, mentions_tracker

# A page has no script; or some, with no sign that they add to it; or shows such a sign.
ScriptUse = Literal["none", "some", "adding"]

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

# In a script: putting text into the page, loading data for it, or leaving it for another.
_ADDS = re.compile(
    r"\.(?:(?:inner|outer)(?:HTML|Text)|textContent|nodeValue|title)\s*\+?=(?!=)"
    r"|\.(?:insertAdjacent(?:HTML|Text)|createTextNode|createContextualFragment|attachShadow"
    r"|setHTML\w*|replaceChildren|replaceWith|cloneNode|importNode|append|prepend|appendTo|after"
    r"|before|write|writeln|html|text|load|ajax|getJSON|render|mount)\s*\(\s*[^\s)]"
    r"|\b(?:fetch|import|createRoot|hydrateRoot|createApp|axios(?:\.\w+)?|\$\.(?:get|post))\s*\("
    r"|\bnew\s+(?:Vue|XMLHttpRequest|Worker|EventSource|WebSocket)\b|customElements\.define"
    r"|\bimport\s*(?:[\"'{*]|\w+\s+from\b)|createElement\(\s*[\"'`]a[\"'`]"
    r"|(?<!var )\blocation(?:\.href|\.pathname)?\s*=(?!=)|\blocation\.(?:replace|assign)\s*\("
)
_LOADS_A_SCRIPT = re.compile(r"createElement\(\s*[\"'`]script")
# Code that runs only when a visitor does something, up to the bracket that opens it.
_HANDLER = re.compile(
    r"(?:addEventListener|\.on)\((?=\s*[\"'](?:click|submit|change|input|key|mouse|touch|focus))"
    r"|\.(?:click|submit|hover)\(|\.on(?:click|submit|change)\s*=[^{;]{0,40}\{"
)
_BRACKET = re.compile(r"[(){}]")
# A tracker's snippet is short. A longer script that names one does other things too.
_SNIPPET = 1500

# Attributes and elements by which libraries are told to fill something in.
_DIRECTIVES = (
    "[hx-trigger*=load], [hx-trigger*=revealed], [hx-trigger*=intersect], [hx-trigger*=every], "
    "[data-hx-trigger], [x-text], [x-html], [x-for], [x-if], [v-for], [v-text], [v-html], "
    "[v-cloak], [v-scope], [ng-app], [data-ng-app], [data-bind], [up-defer], turbo-frame[src], "
    "include-fragment, astro-island[client=only], [data-cfemail], [w3-include-html], "
    "[data-include], [aria-busy=true], script[type*=template], script[type*=handlebars]"
)
_CONTAINERS = "div, section, main, article, aside, header, footer, nav, ul, ol, dl, table, tbody, p"
_BARE = f":is({_CONTAINERS}, h1, h2, h3, span):not(:has(*))"
# Words in the id or class of an empty element that is there for its looks, or for a visitor's use.
_DECORATION = re.compile(
    r"overlay|backdrop|modal|popup|dialog|toast|tooltip|mask|clear|spac(?:er|ing)|divider|separator"
    r"|anchor|icon|logo|arrow|burger|toggle|menu|progress|scroll|shadow|cookie|consent|captcha"
    r"|advert|gpt|dfp|sponsor|share|social|search|error|fb-root"
    r"|(?<![a-z])(?:ads?|top|bg|line|bar)(?![a-z])"
)
_FOR_CONTENT = re.compile(
    r"(?<![a-z])(?:app|root|mount|widget|results|list(?:ing)?s?|feed|reviews|comments|posts"
    r"|products|skeleton|spinner|loading|placeholder)(?![a-z])"
)
_SOURCE = re.compile(r"data-(?:.*-)?(?:src|url|endpoint|api|feed|component|props|widget|module)$")
_CUSTOM_ELEMENT = re.compile(r"<[a-z][a-z0-9]*-[a-z]")


def script_use(document: Document, source: str) -> ScriptUse:
    """Judge a document before `render` has taken the code out of its scripts."""
    scripts = [node for node in document.nodes["script"] if _runs(node)]
    on_load = document.root.css_first("body[onload]") if "onload" in source else None
    if not scripts and not on_load:
        return "none"
    inline = [node.text() for node in scripts if "src" not in node.attrs]
    inline += [on_load.attrs.sget("onload")] if on_load else []
    inline = [code for code in inline if len(code) > _SNIPPET or not mentions_tracker(code)]
    if any(_ADDS.search(code) and _ADDS.search(_without_handlers(code)) for code in inline):
        return "adding"
    # What a script file does is not known, so the page must show a place for its work.
    files = [n for n in scripts if "src" in n.attrs and not is_tracker(n.attrs.sget("src"))]
    if not files and not any(_LOADS_A_SCRIPT.search(code) for code in inline):
        return "some"
    has_place = (
        any(map(_stands_in_text, files))
        or _CUSTOM_ELEMENT.search(source)
        or document.root.css_first(_DIRECTIVES)
        or any(map(_awaits_content, document.root.css(_BARE)))
    )
    return "adding" if has_place else "some"


def _runs(script: LexborNode) -> bool:
    return bool(_RUNS.fullmatch(script.attrs.sget("type").strip().lower()))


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


def _stands_in_text(script: LexborNode) -> bool:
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


def _awaits_content(node: LexborNode) -> bool:
    if text := node.text().strip():
        return "{{" in text[:200] if node.tag != "span" and "}}" in text else _says_wait(text)
    attributes = node.attributes
    names = f"{attributes.get('id') or ''} {attributes.get('class') or ''}".lower()
    if _DECORATION.search(names) or attributes.get("aria-hidden") == "true":
        return False
    # An empty `span` with an id is the target of a link.
    if "id" in attributes and node.tag != "span":
        return True
    return bool(_FOR_CONTENT.search(names)) or any(map(_SOURCE.match, attributes))


def _says_wait(text: str) -> bool:
    return bool(_WAITING.match(text)) and (len(text) < 12 or text.endswith(("...", "…")))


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
