"""Tells a page that scripts would fill from one that is merely short."""

import re

from spidersvc.content.document import Document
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


def needs_scripts(document: Document, text: Text) -> bool:
    """Judge a rendered document, whose whole text is `text`."""
    if text.spaced_words > 3 * FEW_WORDS or not any(
        _RUNS.fullmatch(node.attrs.sget("type").strip().lower())
        for node in document.nodes["script"]
    ):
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
