"""Bringing older journals to today's format. Nothing else knows what they looked like."""

import re
import zlib
from typing import Any
from urllib.parse import urlsplit

import orjson

from spidersvc.evidence.fetch import Evidence
from spidersvc.journal.entries import Entry, State, packed_row
from spidersvc.journal.evidence import MARK, EvidenceTable, unpack
from spidersvc.journal.schema import ENTRY_COLUMNS, KEY_BYTES, NEW_IN_2, NEW_IN_3
from spidersvc.journal.sql import Database
from spidersvc.migrations.evidence import evidence_of
from spidersvc.migrations.rows import rule_of, sitemap_rule, upgraded_row
from spidersvc.protocol.rows import BLANK_ROW, Row

# How format 1's release behaved, said in today's arguments. A job that it began goes on that way.
_IMPLIED_BY_1 = {"language": "en", "render": "never", "all_urls": True}
_IMPLIED_BY_2 = {"read_extras": False, "read_images": False, "click": False}
# The arguments that its fingerprint left out.
_FREE_IN_1 = {"urls", "urls_file", "keywords_file", "proxy", "out", "xlsx", "fail_on"}


def migrate(db: Database, version: int) -> None:
    for step in _STEPS[version - 1 :]:
        step(db)


def _from_1(db: Database) -> None:
    _rewrite_cookies(db)
    job = orjson.loads(db.value("SELECT value FROM facts WHERE name = 'job'"))
    db.run_script(NEW_IN_2)
    if "arguments" in job:
        # The fingerprint was a digest of these arguments and then the URLs. With the arguments
        # as its salt, it is a digest of the URLs. A cluster's main journal had none.
        shaping = {name: job["arguments"][name] for name in job["arguments"].keys() - _FREE_IN_1}
        salt = orjson.dumps([job["spider"], shaping], option=orjson.OPT_SORT_KEYS)
        job.update(url_salt=salt.decode(), url_digest=job.pop("fingerprint", ""))
        job["arguments"].update(_IMPLIED_BY_1)
    else:
        job = None  # A cluster's part that has not run yet.
    for name, value in (("job", job), ("implied", _IMPLIED_BY_1)):
        db.execute("REPLACE INTO facts VALUES (?, ?)", (name, orjson.dumps(value)))


def _rewrite_cookies(db: Database) -> None:
    """A redirect's cookies were pairs of a URL and its Set-Cookie header."""

    def line(url: str, header: str) -> str:
        name, _, value = header.partition(";")[0].partition("=")
        domain = re.search(r"; *domain *= *\.?([^; ]+)", header, re.IGNORECASE)
        where = f".{domain[1]}\tTRUE" if domain else f"{urlsplit(url).hostname}\tFALSE"
        return f"{where}\t/\tFALSE\t0\t{name.strip()}\t{value.strip()}"

    for number, stored in db.execute("SELECT id, note FROM urls WHERE note NOT NULL").fetchall():
        if "cookies" in (note := orjson.loads(stored)):
            note["cookies"] = [line(*cookie) for cookie in note["cookies"]]
            db.execute("UPDATE urls SET note = ? WHERE id = ?", (orjson.dumps(note), number))
    redirects = db.execute("SELECT id, links FROM readings WHERE redirect NOT NULL").fetchall()
    for number, stored in redirects:
        parts = orjson.loads(zlib.decompress(stored))
        parts[3] = [line(*cookie) for cookie in parts[3]]
        packed = zlib.compress(orjson.dumps(parts))
        db.execute("UPDATE readings SET links = ? WHERE id = ?", (packed, number))


def _from_2(db: Database) -> None:
    """A row was stored as it was read and as it was listed, and a note could override it."""
    job = orjson.loads(db.value("SELECT value FROM facts WHERE name = 'job'") or "null")
    has_keywords = not job or bool(job["arguments"]["keyword"])
    db.run_script(NEW_IN_3)
    implied = orjson.loads(db.value("SELECT value FROM facts WHERE name = 'implied'") or "{}")
    db.execute("REPLACE INTO facts VALUES ('implied', ?)", [orjson.dumps(implied | _IMPLIED_BY_2)])
    # Sites of format 1 had learned nothing.
    db.execute("UPDATE sites SET data = json_insert(CAST(data AS TEXT), '$[3]', json('{}'))")
    db.create_function("with_rule", 3, _with_rule)
    for table in ("urls", "outside"):
        db.execute(
            f"UPDATE {table} SET note = with_rule(note, state, found_on) WHERE note NOT NULL"
        )
    db.execute("DELETE FROM urls WHERE sitemap_of < 0")  # Probes are made again.
    query = f"""SELECT {ENTRY_COLUMNS}, links, redirect, readings.row, whole_rows.row
        FROM urls LEFT JOIN readings USING (id) LEFT JOIN whole_rows ON whole_rows.id = ?1
        WHERE urls.id = ?1"""
    for number in list(db.column("SELECT id FROM urls WHERE NOT sitemap_of")):
        *columns, reading, redirect, as_read, listed = db.execute(query, (number,)).fetchone()
        entry = Entry._make(columns)
        if (as_read or listed) and (reading or entry.state in (State.FETCHED, State.FORGOTTEN)):
            row = upgraded_row(orjson.loads(as_read or listed), has_keywords)
            EvidenceTable(db).write(number, evidence_of(entry.asked(), row, reading, redirect))
        if listed:
            _store(db, number, upgraded_row(orjson.loads(listed), has_keywords))
    db.execute("DROP TABLE readings")


def _store(db: Database, number: int, row: Row) -> None:
    stored = packed_row(row)
    if db.value("SELECT length(row) FROM rows WHERE id = ?", number) == KEY_BYTES:
        stored = db.keep_text(packed_row({**row, "url": "", "found_on": None}).decode())
    db.execute(
        "UPDATE rows SET outcome = ?, row = ? WHERE id = ?", (row["outcome"], stored, number)
    )


def _with_rule(stored: bytes, state: int, found_on: str | None) -> bytes:
    note = orjson.loads(stored)
    if "problem" in note:
        note["rule"] = sitemap_rule(note["problem"])
    elif "detail" in note:
        outcome = note.pop("outcome", "bad_url" if state == State.BAD else "excluded")
        row: Any = {**BLANK_ROW, **note, "outcome": outcome, "found_on": found_on}
        note.pop("missed", None)
        note.update(rule=rule_of(row), same_as=row["same_as"])
    return orjson.dumps(note)


def sent_evidence(entry: Entry, row: Row, stored: bytes | None) -> Evidence:
    """From a cluster job's row log, to which a worker of any release may have sent it."""
    if stored and stored[0] == MARK:
        return unpack(stored)
    return evidence_of(entry.asked(), row, stored, None)


_STEPS = [_from_1, _from_2]
