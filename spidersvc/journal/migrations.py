"""Bringing older journals to today's format. Nothing else knows what they looked like."""

import orjson

from spidersvc.journal.sql import Database

# How format 1's release behaved, said in today's arguments. A job that it began goes on that way.
_IMPLIED_BY_1 = {"language": "en"}
# SQL that turns the tables of format 1 into those of schema.py.
_TABLES_FROM_1 = ""
# The arguments that its fingerprint left out.
_FREE_IN_1 = {"urls", "urls_file", "keywords_file", "proxy", "out", "xlsx", "fail_on"}


def migrate(db: Database, version: int) -> None:
    for step in _STEPS[version - 1 :]:
        step(db)


def _from_1(db: Database) -> None:
    db.run_script(_TABLES_FROM_1)
    job = orjson.loads(db.value("SELECT value FROM facts WHERE name = 'job'"))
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


_STEPS = [_from_1]
