"""From a capture to the Response, or the error, that a download would have given."""

from io import BytesIO
from typing import IO, Any

from scrapy import Request
from scrapy.http import Headers, HtmlResponse, Response

from spidersvc.archive.bodies import ONLY_THE_START, inflated, read_head
from spidersvc.archive.index import Archive, Capture
from spidersvc.archive.notes import SENT_LENGTH
from spidersvc.connections.cookies import cookie_line
from spidersvc.connections.errors import FetchError, TooLarge, Truncated
from spidersvc.connections.meta import COOKIES, KEEP_FIRST, SECONDS, WANTED
from spidersvc.connections.transport.transfer import FIRST_BYTES, Head
from spidersvc.migrations.evidence import kept_failure


class NotArchived(FetchError):
    kind = "not_archived"


class KeptFailure(FetchError):
    """It ended the original request. Being of no other class, it is never tried again."""

    def __init__(self, failure: dict[str, Any]) -> None:
        self.fields = kept_failure(failure)
        self.kind, self.status = self.fields["rule"], self.fields["status"]
        super().__init__(self.fields["detail"])


def replay(archive: Archive, capture: Capture, request: Request, max_bytes: int) -> Response:
    if capture.stored_note:
        return _kept_answer(archive, capture, request)
    source: Capture | None = capture
    own_head = None
    if capture.type == "revisit":
        source = archive.original(capture)
        if capture.status not in (None, 304):
            with archive.content(capture) as content:
                own_head = read_head(content)
            if own_head.status >= 300:
                return _response(request.url, own_head, b"", [])
    if not source or source.status == 304:
        raise NotArchived("The archive only refers to an earlier copy, which is not in it.")
    with archive.content(source) as content:
        if source.type == "resource":
            head = Head("HTTP/1.1", 200, {b"Content-Type": [source.content_type.encode()]})
        else:
            head = read_head(content)
        if own_head:
            # How the body is stored is a matter of the record that has it.
            storage = (b"Content-Encoding", b"Transfer-Encoding", b"Content-Length")
            own_head.headers.update({name: head.headers.get(name, []) for name in storage})
            head = own_head._replace(headers={n: v for n, v in own_head.headers.items() if v})
        return received(request, head, content, source.truncated, max_bytes)


def rendered_page(archive: Archive, page: Response) -> Response | None:
    if not (capture := archive.rendered(page.url)):
        return None
    head = read_head(BytesIO(capture.note["head"].encode("latin-1")))
    with archive.content(capture) as content:
        rendered = _response(page.url, head, content.read(), ["rendered"])
    rendered.request = page.request
    return rendered


def _kept_answer(archive: Archive, capture: Capture, request: Request) -> Response:
    meta, note = request.meta, capture.note
    if "seconds" in note:
        meta[SECONDS] = note["seconds"]
    if "failure" in note:
        raise KeptFailure(note["failure"])
    # A redirect back to the same URL is no loop if the cookies have changed on the way.
    meta[COOKIES] = [cookie_line("archive", "kept", note["cookies"])] if "cookies" in note else []
    with archive.content(capture) as content:
        head, body = read_head(content), content.read()
    if not capture.truncated:
        return _response(request.url, head, body, [])
    wanted, content_type = meta.get(WANTED), head.get(b"Content-Type").decode("latin-1")
    is_needed = not wanted or wanted(head.status, content_type, body[:FIRST_BYTES])
    if head.status < 300 and is_needed and KEEP_FIRST not in meta:
        raise NotArchived("Its body was left unread when the pages were kept.")
    del head.headers[b"Content-Length"]
    if length := head.headers.pop(SENT_LENGTH, None):
        head.headers[b"Content-Length"] = length
    return _response(request.url, head, body, ["download_stopped"])


def received(
    request: Request, head: Head, content: IO[bytes], truncated: bool, max_bytes: int
) -> Response:
    """The body is limited, and left unread, as in a download."""
    meta, body, cut = request.meta, bytearray(), False
    wanted, limit = meta.get(WANTED), meta.get("download_maxsize") or max_bytes
    content_type = head.get(b"Content-Type").decode("latin-1")
    try:
        for piece in inflated(content, head, limit):
            body += piece
            if wanted and len(body) >= FIRST_BYTES:
                cut, wanted = not wanted(head.status, content_type, bytes(body[:FIRST_BYTES])), None
            if cut := cut or (KEEP_FIRST in meta and len(body) > limit):
                break
            if len(body) > limit:
                raise TooLarge(f"The page is larger than the limit of {limit:,} bytes.")
        if not cut and (truncated or not _is_all(head, len(body), request)):
            raise Truncated(ONLY_THE_START)
    except FetchError as error:
        if head.status < 300:
            error.status = head.status
            raise
    head.headers.pop(b"Content-Encoding", None)
    return _response(request.url, head, bytes(body), ["download_stopped"] if cut else [])


def _is_all(head: Head, length: int, request: Request) -> bool:
    if head.status == 206 and b"Range" not in request.headers:
        return head.get(b"Content-Range") == b"bytes 0-%d/%d" % (length - 1, length)
    if head.get(b"Content-Encoding") or head.get(b"Transfer-Encoding"):
        return True  # The length is that of another form. These have end marks of their own.
    promised = head.get(b"Content-Length")
    return not promised.isdigit() or len(promised) > 18 or length >= int(promised)


def _response(url: str, head: Head, body: bytes, flags: list[str]) -> Response:
    headers = Headers()
    dict.update(headers, head.headers)
    response_class: type[Response] = HtmlResponse
    if not head.get(b"Content-Type").startswith(b"text/html"):
        from scrapy.responsetypes import responsetypes  # It reads the system's MIME types.

        response_class = responsetypes.from_args(headers=headers, url=url, body=body)
    response = response_class(url, status=head.status, body=body, flags=flags)
    response.headers = headers
    return response
