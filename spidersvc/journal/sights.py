"""What was seen in each picture, by its key, so that none is read twice."""

import orjson

from spidersvc.evidence.pictures import Sight
from spidersvc.journal.sql import Database, json_field


class SightTable:
    def __init__(self, db: Database) -> None:
        self._db = db

    def get(self, key: str) -> Sight | None:
        stored = self._db.value("SELECT sight FROM sights WHERE key = ?", key)
        return Sight(*orjson.loads(stored)) if stored else None

    def put(self, key: str, sight: Sight) -> None:
        self._db.execute("REPLACE INTO sights VALUES (?, ?)", (key, orjson.dumps(tuple(sight))))

    def are_awaited(self) -> bool:
        """Whether an earlier run ended before it had read the pictures of some page."""
        rule = f"iif(outcome = 'ok', {json_field('row', 'rule')}, NULL)"
        return bool(self._db.value(f"SELECT 1 FROM rows WHERE {rule} = 'pictures_pending'"))
