"""Bringing older journals to today's format. Nothing else knows what they looked like."""

import re
import zlib
from urllib.parse import urlsplit

import orjson

from spidersvc.journal.schema import NEW_IN_2
from spidersvc.journal.sql import Database
from spidersvc.migrations.rows import upgraded_row

# How format 1's release behaved, said in today's arguments. A job that it began goes on that way.
_IMPLIED_BY_1 = {"language": "en", "render": "never", "all_urls": True}
# The arguments that its fingerprint left out.
_FREE_IN_1 = {"urls", "urls_file", "keywords_file", "proxy", "out", "xlsx", "fail_on"}


def migrate(db: Database, version: int) -> None:
    for step in _STEPS[version - 1 :]:
        step(db)


def _from_1(db: Database) -> None:
    _rewrite_cookies(db)
    job = orjson.loads(db.value("SELECT value FROM facts WHERE name = 'job'"))
    _upgrade_rows(db, has_keywords=bool(job.get("arguments", {}).get("keyword")))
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


def _upgrade_rows(db: Database, has_keywords: bool) -> None:
    def upgraded(stored: bytes) -> bytes:
        return orjson.dumps(upgraded_row(orjson.loads(stored), has_keywords))

    db.create_function("upgraded", 1, upgraded)
    for table in ("rows", "readings"):
        db.execute(f"UPDATE {table} SET row = upgraded(row) WHERE row NOT NULL")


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


_STEPS = [_from_1]
