"""Finds the files that a rendered page had loaded, in the kept pages."""

from base64 import b32encode
from contextlib import suppress
from hashlib import sha1

from spidersvc.archive.bodies import read_head
from spidersvc.archive.index import Archive
from spidersvc.archive.records import DAMAGE
from spidersvc.connections.errors import FetchError
from spidersvc.evidence.loaded import Loaded


def digest_of(body: bytes) -> str:
    """As a record's WARC-Payload-Digest has it."""
    return f"sha1:{b32encode(sha1(body, usedforsecurity=False).digest()).decode()}"


def kept_file(archive: Archive, url: str, digest: str) -> Loaded | None:
    if capture := archive.with_digest(digest):
        with suppress(FetchError, OSError, *DAMAGE), archive.content(capture) as content:
            if capture.type == "response":
                read_head(content)
            return Loaded(url, capture.content_type, content.read())
    return None


def kept_passages(archive: Archive, key: str) -> bytes | None:
    """What a job with a login kept in the file's place."""
    if capture := archive.derived(key):
        with suppress(OSError, *DAMAGE), archive.content(capture) as content:
            return content.read()
    return None
