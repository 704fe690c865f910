"""What is kept of an answer, a rendered page or a failure. Nothing is kept of a request."""

import re
import secrets
from collections.abc import Mapping
from hashlib import blake2b
from http import HTTPStatus
from pathlib import Path
from typing import Any

import orjson
from scrapy import Request
from scrapy.http import Response

from spidersvc.archive.notes import (
    FAILURE_FIELDS,
    FILE_NAME,
    LOGIN_URI,
    NOTE_FIELD,
    SENT_LENGTH,
    SIGHT_URI,
    Purpose,
    RecordNote,
)
from spidersvc.archive.writer import FIELDS, HTTP, NewRecord, PagesFile, new_fields, opening
from spidersvc.connections.meta import (
    CERTIFICATES_ONLY,
    COOKIES,
    ENTRY,
    FOLLOW_ONLY,
    ROBOTS_FOR,
    SECONDS,
)
from spidersvc.connections.tokens import Tokens
from spidersvc.evidence.loaded import Loaded
from spidersvc.evidence.pictures import Sight
from spidersvc.protocol.arguments import Arguments
from spidersvc.protocol.logins import LoginCheck
from spidersvc.protocol.text import printable, without_credentials

_BYTES = "application/octet-stream"
_PHRASES = {status.value: status.phrase.encode() for status in HTTPStatus}
_SECRET_NAME = re.compile(
    rb"cookie|token|secret|session|[cx]srf|api-?key|authorization|authentication", re.IGNORECASE
)
_USERINFO = re.compile(rb"(?<=//)[^/?#\s]*@")
# The body is kept in one piece, and inflated.
_ABOUT_TRANSFER = {b"Content-Length", b"Content-Encoding", b"Transfer-Encoding", SENT_LENGTH}


def circumstances(request: Request) -> tuple[Purpose, str]:
    """The `purpose` and `via` of its RecordNote."""
    meta = request.meta
    purpose: Purpose = "other"
    if ENTRY in meta:
        purpose = "loop" if len(meta.get(FOLLOW_ONLY, ())) > 1 else "row"
        purpose = "file" if "purpose" in meta[ENTRY].note else purpose
    if chain := meta.get("redirect_urls"):
        return purpose, blake2b(" ".join(chain).encode(), digest_size=8).hexdigest()
    return purpose, ""


class Keeper:
    def __init__(self, folder: Path, spider: str, arguments: Arguments, is_new: bool) -> None:
        self._file = PagesFile(folder / FILE_NAME, opening(spider, arguments) if is_new else None)
        # A server may echo the headers that the user has given.
        given = (line.partition(":")[0].strip().title().encode() for line in arguments.header)
        self._left_out = _ABOUT_TRANSFER | (set(given) - {b"Content-Type"})
        self._has_login = arguments.has_login
        self.tokens = Tokens()  # of the login; they are blotted out
        self._key = secrets.token_bytes(16)  # It is never stored, so no cookie can be guessed.

    def keep_answer(self, request: Request, response: Response) -> None:
        if request.method not in ("GET", "HEAD") or CERTIFICATES_ONLY in request.meta:
            return
        note = self._note(request)
        if self._has_login and note["purpose"] == "other" and ROBOTS_FOR not in request.meta:
            return  # What a page's scripts fetch may well be a token.
        fields = self._fields(request.url, note)
        cut = "download_stopped" in response.flags or request.method == "HEAD"
        if cut:
            fields["WARC-Truncated"] = "length"
        head = self._head(response, cut)
        self._file.add(
            NewRecord("response", HTTP, fields, head, self.tokens.blotted(response.body))
        )

    def keep_rendered(self, response: Response) -> None:
        note = RecordNote(purpose="row", head=self._head(response, cut=False).decode("latin-1"))
        fields = self._fields(response.url, note)
        label = printable((response.headers.get(b"Content-Type") or b"text/html").decode("latin-1"))
        self._file.add(
            NewRecord("conversion", label, fields, body=self.tokens.blotted(response.body))
        )

    def keep_loaded(self, file: Loaded, digest: str) -> None:
        """For a file that `keep_answer` does not keep, such as the answer to a POST."""
        if not self._has_login:
            fields = self._fields(file.url, RecordNote(purpose="other"))
            fields["WARC-Payload-Digest"] = digest
            label = printable(file.content_type) or _BYTES
            self._file.add(NewRecord("conversion", label, fields, body=file.body))

    def keep_passages(self, url: str, key: str, passages: bytes) -> None:
        """With a login, a loaded file's passages are all that is kept of it."""
        if self._has_login:
            fields = self._fields(url, RecordNote(purpose="other", via=key))
            self._file.add(NewRecord("conversion", _BYTES, fields, body=passages))

    def keep_failure(self, request: Request, row: Mapping[str, Any]) -> None:
        note = self._note(request)
        note["failure"] = {name: row.get(name) for name in FAILURE_FIELDS}
        body = f"outcome: {row['outcome']}\r\n".encode()
        self._file.add(NewRecord("metadata", FIELDS, self._fields(request.url, note), body=body))

    def keep_login(self, site: str, check: LoginCheck) -> None:
        body = orjson.dumps({site: check})
        self._file.add(NewRecord("metadata", "application/json", new_fields(LOGIN_URI), body=body))

    def keep_sight(self, key: str, sight: Sight) -> None:
        fields, body = new_fields(SIGHT_URI + key), orjson.dumps(sight._asdict())
        self._file.add(NewRecord("metadata", "application/json", fields, body=body))

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        self._file.close()

    def _fields(self, url: str, note: RecordNote) -> dict[str, str]:
        return {**new_fields(without_credentials(url)), NOTE_FIELD: orjson.dumps(note).decode()}

    def _note(self, request: Request) -> RecordNote:
        purpose, via = circumstances(request)
        note = RecordNote(purpose=purpose, via=via)
        if SECONDS in request.meta:
            note["seconds"] = round(request.meta[SECONDS], 4)
        if cookies := request.meta.get(COOKIES):
            pairs = orjson.dumps(sorted(line.split("\t")[-2:] for line in cookies))
            note["cookies"] = blake2b(pairs, key=self._key, digest_size=8).hexdigest()
        return note

    def _head(self, response: Response, cut: bool) -> bytes:
        lines = [b"HTTP/1.1 %d %s" % (response.status, _PHRASES.get(response.status, b"Unknown"))]
        for name, values in dict.items(response.headers):
            if name not in self._left_out and not _SECRET_NAME.search(name):
                lines += (b"%s: %s" % (name, value) for value in values)
        if cut and (length := response.headers.get(b"Content-Length")):
            lines.append(b"%s: %s" % (SENT_LENGTH, length))
        lines.append(b"Content-Length: %d\r\n\r\n" % len(response.body))
        head = b"\r\n".join(lines)
        return _USERINFO.sub(b"", head) if b"@" in head else head
