"""Which capture of a URL a set of archives has, and where. The index is a temporary file."""

import re
import sqlite3
from base64 import b64decode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, NamedTuple

import orjson

from spidersvc.archive.notes import LOGIN_URI, NOTE_FIELD, SIGHT_URI, Purpose, RecordNote
from spidersvc.archive.records import DAMAGE, WarcRecord, records_in
from spidersvc.archive.streams import Damaged, Position, content_at
from spidersvc.evidence.pictures import Sight
from spidersvc.judging.rules import RULES
from spidersvc.migrations.evidence import kept_failure
from spidersvc.protocol.errors import BadInput
from spidersvc.protocol.logins import LoginCheck
from spidersvc.protocol.text import printable
from spidersvc.protocol.urls import identity, target_of

_COPIED = -1  # in place of a file's number
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE captures (
    url, date, type, status, content_type, truncated, note, file, offset, skip, length,
    digest, refers_to, refers_to_key, refers_to_date,
    key, purpose, via, id, concurrent_to
);
CREATE TABLE sights (uri PRIMARY KEY, stored);
CREATE TABLE not_for_get (id PRIMARY KEY);
"""
_AFTER_READING = """
DELETE FROM captures WHERE id IN not_for_get OR concurrent_to IN not_for_get;
CREATE INDEX by_key ON captures (key, via);
CREATE INDEX by_via ON captures (via) WHERE type = 'conversion';
CREATE INDEX by_digest ON captures (digest) WHERE type != 'revisit';
"""
_FOR_REVISITS = """
CREATE INDEX by_id ON captures (id) WHERE type != 'revisit';
"""
_SELECT = """SELECT url, date, type, status, content_type, truncated, note, file, offset, skip,
    length, digest, refers_to, refers_to_key, refers_to_date FROM captures"""
_LATEST = "date DESC, rowid DESC LIMIT 1"
# Neither a part of a body nor a bare "not modified" takes the place of a whole one.
_INCOMPLETE = "(status = 206 OR status = 304 AND type != 'revisit') AND note IS NULL"

_STATUS = re.compile(rb"^HTTP/[\d.]+ +([2-9]\d\d)", re.MULTILINE)
_MEDIA = re.compile(rb"\n(?:\r?\n|content-type[ \t]*:[ \t]*([^\r\n]*))", re.IGNORECASE)
_NOT_A_PAGE = re.compile(
    r"^(image|audio|video|font)/|css|javascript|ecmascript|json|wasm|font|protobuf|mpegurl"
    r"|(/|rss\+|atom\+|dash\+)xml$"
)
_ESCAPE = re.compile("%([0-9a-fA-F]{2})")
_DATE = re.compile(r"(.{19})(?:\.(\d+))?")


class Capture(NamedTuple):
    url: str
    date: str
    type: str  # of its WARC record
    status: int | None
    content_type: str
    truncated: bool
    stored_note: str | None  # only records that we wrote have one
    file: int
    offset: int
    skip: int
    length: int
    # How a revisit names the capture that has its body.
    digest: str | None
    refers_to: str | None
    refers_to_key: str | None
    refers_to_date: str

    @property
    def note(self) -> RecordNote:
        note: RecordNote = orjson.loads(self.stored_note or "{}")
        return note


def _unescape(escape: re.Match[str]) -> str:
    char = chr(int(escape[1], 16))
    return escape[0].upper() if char in "/?&=+;#%" else char


def _key(url: str) -> str:
    """Tools differ in which characters of a URL they escape."""
    return _ESCAPE.sub(_unescape, url)


def _identity(uri: str | None) -> str | None:
    try:
        return identity(uri) if uri else None
    except ValueError:  # such as dns: and urn:
        return None


def _sortable(date: str) -> str:
    found = _DATE.match(date)
    return f"{found[1]}.{found[2] or '':0<9}" if found else date


def _checked_note(text: str) -> RecordNote:
    with suppress(ValueError, TypeError, KeyError):
        note: RecordNote = orjson.loads(text)
        if note["purpose"] and (
            "failure" not in note or kept_failure(note["failure"])["rule"] in RULES
        ):
            return note
    raise Damaged("it has a record that this spidersvc does not understand")


def _refusal(name: str, cause: str) -> BadInput:
    return BadInput(printable(f"archive: {name}: {cause}"), "archive")


class Archive:
    def __init__(self, names: Sequence[str]) -> None:
        """Reads all the files through once. Raises BadInput."""
        self.damage: list[str] = []  # a sentence for each file that could be read only in part
        self.logins: dict[str, LoginCheck] = {}  # of the job that kept the pages
        self._paths = [Path(name).expanduser().absolute() for name in names]
        self._db = sqlite3.connect("")
        self._db.executescript(_SCHEMA)
        self._copies = TemporaryFile()  # noqa: SIM115
        self._count = 0
        self._types: set[str] = set()
        for number, name in enumerate(names):
            self._read(number, name)
        if not self._count:
            raise _refusal(names[0], "it holds no answer from an http or https URL")
        self._db.executescript(_AFTER_READING)
        if "revisit" in self._types:
            self._db.executescript(_FOR_REVISITS)

    def close(self) -> None:
        self._db.close()
        self._copies.close()

    def captured(self) -> str | None:
        """When the newest of the files was begun, in ISO 8601."""
        firsts = self._db.execute("SELECT min(date) FROM captures WHERE date != '' GROUP BY file")
        with suppress(ValueError):
            return datetime.fromisoformat(f"{max(firsts)[0][:19]}Z").isoformat()
        return None

    def find(self, url: str, purpose: Purpose = "row", via: str = "") -> Capture | None:
        """The latest capture; of those that we kept, the latest of just such a request."""
        where = "key = ?1 AND type != 'conversion'"
        order = f"url != ?2, {_INCOMPLETE}, purpose != ?3, {_LATEST}"
        values = _key(url), url, purpose
        return self._one(f"{where} AND via = ?4 ORDER BY {order}", *values, via) or self._one(
            f"{where} ORDER BY {order}", *values
        )

    def rendered(self, url: str) -> Capture | None:
        """The page as a browser showed it, unless a later answer has outdated that."""
        if "conversion" not in self._types:
            return None
        where = "key = ? AND url = ? AND purpose != 'other' AND status < 300"
        latest = self._one(f"{where} ORDER BY {_LATEST}", _key(url), url)
        return latest if latest and latest.type == "conversion" else None

    def with_digest(self, digest: str) -> Capture | None:
        """A body that we have kept, at whatever URL."""
        return self._one("digest = ? AND type != 'revisit' AND note NOT NULL LIMIT 1", digest)

    def derived(self, via: str) -> Capture | None:
        return self._one("via = ? AND type = 'conversion' LIMIT 1", via)

    def sight(self, key: str) -> Sight | None:
        """What the job that kept the pages saw in a picture."""
        found = self._db.execute("SELECT stored FROM sights WHERE uri = ?", [SIGHT_URI + key])
        with suppress(ValueError, TypeError):  # The file may have come from anywhere.
            sight = Sight(**orjson.loads(found.fetchone()[0]))
            b64decode(sight.thumbnail, validate=True)
            return sight if isinstance(sight.text, str | None) else None
        return None

    def original(self, revisit: Capture) -> Capture | None:
        """The capture that has the body which a revisit record leaves out."""
        whole = f"type IN ('response', 'resource') AND NOT ({_INCOMPLETE})"
        found = self._one(f"id = ? AND type != 'revisit' AND {whole}", revisit.refers_to)
        found = found or self._one(
            f"digest = ? AND type != 'revisit' AND {whole} ORDER BY truncated LIMIT 1",
            revisit.digest,
        )
        if found or not (revisit.refers_to_date or revisit.status in (None, 304)):
            return found
        if revisit.refers_to_date:
            same_moment = f"key = ? AND substr(date, 1, 19) = ? AND {whole}"
            key = revisit.refers_to_key or _key(revisit.url)
            return self._one(same_moment, key, revisit.refers_to_date[:19])
        if revisit.status is None and revisit.digest:
            return None
        earlier = f"key = ? AND date <= ? AND status = 200 AND {whole} ORDER BY {_LATEST}"
        return self._one(earlier, _key(revisit.url), revisit.date)

    def pages(self) -> Iterator[str]:
        """The URLs of pages and documents, and of those that the archive's maker failed to get."""
        for (url,) in self._db.execute(
            "SELECT url FROM captures WHERE purpose NOT IN ('file', 'other') "
            "GROUP BY url ORDER BY min(rowid)"
        ):
            capture = self.find(url)
            if capture and capture.type == "revisit" and capture.status in (None, 304):
                capture = self.original(capture) or capture._replace(status=200)
            if not capture or capture.status in (301, 302, 303, 307, 308, 404, 410):
                continue
            media = capture.content_type.partition(";")[0].strip().lower()
            if target_of(url) != "/robots.txt" and not _NOT_A_PAGE.search(media):
                yield url

    @contextmanager
    def content(self, capture: Capture) -> Iterator[IO[bytes]]:
        place = Position(capture.offset, capture.skip, capture.length)
        if capture.file == _COPIED:
            yield content_at(self._copies, place)
        else:
            with self._paths[capture.file].open("rb", buffering=0) as file:
                yield content_at(file, place)

    def _one(self, condition: str, *values: object) -> Capture | None:
        row = self._db.execute(f"{_SELECT} WHERE {condition}", values).fetchone()
        return Capture._make(row) if row else None

    def _read(self, number: int, name: str) -> None:
        records, before = 0, self._count
        try:
            for record in records_in(self._paths[number]):
                self._add(number, record)
                records += 1
        except (OSError, ValueError, sqlite3.OperationalError) as error:
            raise _refusal(name, getattr(error, "strerror", None) or str(error)) from None
        except DAMAGE as cause:
            if not records:
                raise _refusal(name, f"it is not a whole WARC or WACZ file: {cause}") from None
            if self._count == before and len(self._paths) == 1:
                raise _refusal(name, f"it is damaged before its first page: {cause}") from None
            self.damage.append(
                printable(
                    f"{name} is damaged after record {records:,}: {cause}. "
                    "Whatever follows in it was not read."
                )
            )
        if not records:
            raise _refusal(name, "it holds no WARC records")

    def _add(self, file: int, record: WarcRecord) -> None:
        get = record.fields.get
        kind, stored_note = get("warc-type"), get(NOTE_FIELD.lower())
        if kind == "request":
            self._add_request(record)
            return
        if (uri := get("warc-target-uri", "")).startswith(SIGHT_URI):
            self._db.execute("REPLACE INTO sights VALUES (?, ?)", (uri, b"".join(record.pieces())))
        elif uri == LOGIN_URI:
            self.logins |= orjson.loads(b"".join(record.pieces()))
        wanted = stored_note or kind in ("response", "revisit", "resource")
        if not wanted or not (url := _identity(get("warc-target-uri"))):
            return
        start = next(record.pieces(), b"")
        place = record.place or self._copy(start, record)
        record.finish()
        status: int | None
        if kind in ("resource", "conversion"):
            status, media = 200, get("content-type", "")
        else:
            line, label = _STATUS.search(start), _MEDIA.search(start)
            status = int(line[1]) if line else None
            media = (label[1] or b"").decode("latin-1") if label else ""
        note = _checked_note(stored_note) if stored_note else RecordNote()
        refers_to_url = _identity(get("warc-refers-to-target-uri"))
        capture = Capture(
            url,
            _sortable(get("warc-date", "")),
            kind or "",
            status,
            media,
            bool(get("warc-truncated") or get("warc-segment-number")),
            stored_note,
            file if record.place else _COPIED,
            *place,
            get("warc-payload-digest"),
            get("warc-refers-to"),
            refers_to_url and _key(refers_to_url),
            get("warc-refers-to-date", ""),
        )
        circumstances = note.get("purpose", "row"), note.get("via", "")
        ids = get("warc-record-id"), get("warc-concurrent-to")
        row = (*capture, _key(url), *circumstances, *ids)
        self._db.execute(f"INSERT INTO captures VALUES (?{', ?' * (len(row) - 1)})", row)
        self._count += 1
        self._types.add(capture.type)

    def _add_request(self, record: WarcRecord) -> None:
        """The answer to a POST, HEAD or OPTIONS is not the page. Either record names the other."""
        if not next(record.pieces(), b"GET ").startswith(b"GET "):
            ids = filter(None, map(record.fields.get, ("warc-record-id", "warc-concurrent-to")))
            self._db.executemany("INSERT OR IGNORE INTO not_for_get VALUES (?)", zip(ids))

    def _copy(self, start: bytes, record: WarcRecord) -> Position:
        offset = self._copies.tell()
        self._copies.write(start)
        self._copies.writelines(record.pieces())
        return Position(offset, 0, record.length)
