"""The web page's own files."""

import hashlib
import re
from importlib.resources import files
from pathlib import PurePath

from twisted.web import http

from spidersvc.server.api.endpoint import Call, Endpoint, Reply
from spidersvc.server.api.replies import Refusal

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "font-src 'self'; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
TYPES = {
    ".css": "text/css; charset=utf-8",
    ".html": "text/html; charset=utf-8",
    ".js": "text/javascript; charset=utf-8",
    ".png": "image/png",
    ".svg": "image/svg+xml",
}
NAME = re.compile(r"\w[\w.-]{0,99}", re.ASCII)


class Web(Endpoint):
    who = "anyone"
    other_sites_may_link = True
    path_length = range(1, 2)
    folder = "server/web"

    async def get(self, call: Call) -> Reply:
        name, request = call.path[0] if call.path else "index.html", call.request
        file = files("spidersvc").joinpath(self.folder, name)
        content_type = TYPES.get(PurePath(name).suffix)
        if not (NAME.fullmatch(name) and content_type and file.is_file()):
            raise Refusal(404, "there is no such file")
        if request.is_lost:
            return None
        body = file.read_bytes()
        request.setHeader("Content-Security-Policy", POLICY)
        request.setHeader("Cache-Control", "no-cache")
        if request.setETag(f'"{hashlib.sha256(body).hexdigest()}"'.encode()) != http.CACHED:
            request.setHeader("Content-Type", content_type)
            request.setHeader("Content-Length", str(len(body)))
            request.write(body)
        request.finish()
        return None


class Home(Web):
    path_length = range(1)


class Assets(Web):
    folder = "results/assets"
