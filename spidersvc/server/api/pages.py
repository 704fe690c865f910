"""The web page's own files."""

import hashlib
import re
from collections.abc import Callable
from contextlib import suppress
from importlib.resources import files
from pathlib import PurePath

from twisted.web import http

from spidersvc.server.api.endpoint import Call, Reply
from spidersvc.server.api.replies import Refusal
from spidersvc.server.api.web_form import declared_module, with_fields

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".svg": "image/svg+xml",
}
NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)


def web_file(name: str) -> str:
    if name == "protocol.js":
        return declared_module()
    text = files("spidersvc").joinpath("server/web", name).read_text("utf-8")
    return with_fields(text) if name == "index.html" else text


async def send(source: Callable[[str], str], call: Call) -> Reply:
    name, request = call.path[0] if call.path else "index.html", call.request
    content_type = TYPES.get(PurePath(name).suffix)
    body = b""
    if NAME.fullmatch(name) and content_type:
        with suppress(FileNotFoundError):
            body = source(name).encode()
    if not body:
        raise Refusal(404, "there is no such file")
    if request.is_lost:
        return None
    request.setHeader("Content-Security-Policy", POLICY)
    request.setHeader("Cache-Control", "no-cache")
    if request.setETag(f'"{hashlib.sha256(body).hexdigest()}"'.encode()) != http.CACHED:
        request.setHeader("Content-Type", content_type)
        request.setHeader("Content-Length", str(len(body)))
        request.write(body)
    request.finish()
    return None
