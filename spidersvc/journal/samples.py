"""The pages that were rendered as samples, by their traits. job/samples.py chooses them."""

from functools import lru_cache

import orjson

from spidersvc.evidence.rendering import Sample
from spidersvc.journal.sql import Database


class SampleTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        self.of = lru_cache(maxsize=256)(self._of)  # Nearly all pages ask for the same few.

    def _of(self, trait: str) -> dict[str, Sample]:
        """By URL."""
        found = self._db.execute("SELECT url, sample FROM samples WHERE trait = ?", (trait,))
        return {url: Sample(*orjson.loads(stored)) for url, stored in found}

    def put(self, url: str, sample: Sample) -> None:
        stored = orjson.dumps(tuple(sample))
        values = [(trait, url, stored) for trait in sample.traits]
        self._db.executemany("REPLACE INTO samples VALUES (?, ?, ?)", values)
        self.of.cache_clear()
