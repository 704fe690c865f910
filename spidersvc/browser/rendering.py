"""What became of a page's scripts. It travels in the page's headers, so that a kept page gives the
same row again without a browser."""

import json
from dataclasses import asdict, dataclass, field

from scrapy.http import HtmlResponse, Response

FLAG = "rendered"
_HEADER = "Spidersvc-Rendering"
_OF_THE_OLD_BODY = (b"Content-Length", b"Content-Encoding", b"Transfer-Encoding")


@dataclass(frozen=True)
class Rendering:
    ran: bool  # if not, the body is the server's
    missed: str | None = None  # a sentence on why the page may have more than was read
    redirect: str | None = None  # where a script sends the visitor in the page's place
    leads_to: str | None = None  # where a script sends the visitor after a while
    passing_links: list[str] = field(default_factory=list)  # those that scripts took away again
    drops_links: bool = False  # the page as it was served has links that this one lacks
    is_dead_route: bool = False  # its text's file is missing, and it says "not found"

    @classmethod
    def of(cls, page: Response) -> "Rendering | None":
        """None for a page as its server sent it, whatever its headers claim."""
        if FLAG not in page.flags:
            return None
        return cls(**json.loads(page.headers.get(_HEADER) or '{"ran": true}'))

    def put_on(self, page: Response) -> Response:
        marked = page.replace(flags=[*page.flags, FLAG])
        marked.headers[_HEADER] = json.dumps(asdict(self))
        return marked


def with_html(page: Response, html: str) -> Response:
    changed = page.replace(cls=HtmlResponse, body=html.encode(), encoding="utf-8")
    for name in _OF_THE_OLD_BODY:
        changed.headers.pop(name, None)
    changed.headers["Content-Type"] = "text/html; charset=utf-8"
    return changed
