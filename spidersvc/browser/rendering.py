"""A rendered page as a Response. Its Rendering travels in a header, and so into the kept pages."""

import json
from copy import copy

from scrapy.http import HtmlResponse, Response

from spidersvc.evidence.rendering import Rendering
from spidersvc.migrations.evidence import kept_rendering

FLAG = "rendered"
_HEADER = "Spidersvc-Rendering"
_OF_THE_OLD_BODY = (b"Content-Length", b"Content-Encoding", b"Transfer-Encoding")


def rendering_of(page: Response) -> Rendering | None:
    """None for a page as its server sent it, whatever its headers claim."""
    if FLAG not in page.flags:
        return None
    stored = json.loads(page.headers.get(_HEADER) or "[true]")
    return Rendering.restored(stored) if isinstance(stored, list) else kept_rendering(stored)


def with_rendering(page: Response, rendering: Rendering) -> Response:
    marked = copy(page)  # `replace` would work out its encoding first.
    marked.flags, marked.headers = [*page.flags, FLAG], page.headers.copy()
    marked.headers[_HEADER] = json.dumps(rendering)
    return marked


def with_html(page: Response, html: str) -> Response:
    changed = page.replace(cls=HtmlResponse, body=html.encode(), encoding="utf-8")
    for name in _OF_THE_OLD_BODY:
        changed.headers.pop(name, None)
    changed.headers["Content-Type"] = "text/html; charset=utf-8"
    return changed
