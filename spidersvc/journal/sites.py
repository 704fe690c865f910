"""A crawl's sites, and the changes that concern all URLs of one."""

from collections.abc import Generator
from contextlib import closing

import orjson

from spidersvc.journal.entries import Entry, Learned, Site, State
from spidersvc.journal.rows import Sent
from spidersvc.journal.schema import ENTRY_COLUMNS, KEY_BYTES
from spidersvc.journal.sql import Database, json_field

_WAITING = f"FROM urls WHERE state = {State.WAITING} AND site = ?"
_WAVE = f"{_WAITING} AND depth IS ? ORDER BY url LIMIT ?"
_OF_SITE = "id IN (SELECT id FROM urls WHERE site = ?)"
_FORGETTING = (
    "DELETE FROM outside WHERE site = ?",
    "DELETE FROM marks WHERE site = ?",
    "DELETE FROM lookalikes WHERE owner = ?",
)
WITHOUT_JUDGEMENT = (
    "CAST(json_remove(CAST(note AS TEXT), "
    "'$.rule', '$.detail', '$.same_as', '$.doubted', '$.mapped') AS BLOB)"
)


class SiteTable:
    def __init__(self, db: Database) -> None:
        self._db = db
        self._unsaved: dict[int, Site] = {}

    def load(self) -> list[Site]:
        self.flush()
        stored = self._db.execute("SELECT id, data FROM sites")
        sites = []
        for number, data in stored:
            roots, stage, spent, learned = orjson.loads(data)
            sites.append(Site(number, roots, stage, spent, Learned(**learned)))
        return sites

    def save(self, site: Site) -> None:
        """It is written at the next commit, as it is then."""
        self._unsaved[site.id] = site

    def flush(self) -> None:
        for site in self._unsaved.values():
            data = orjson.dumps((site.roots, site.stage, site.spent, site.learned))
            self._db.execute("REPLACE INTO sites VALUES (?, ?)", (site.id, data))
        self._unsaved.clear()

    def join(self, site: int, other: int) -> None:
        self._db.execute("UPDATE urls SET site = ? WHERE site = ?", (site, other))
        self.remove(other)

    def remove(self, site: int) -> None:
        self._unsaved.pop(site, None)
        self._delete_urls("site = ?", site)
        self._run(site, *_FORGETTING, "DELETE FROM sites WHERE id = ?")

    def nearest_waiting(self, site: int) -> int | None:
        """The least depth at which the site has URLs to fetch."""
        depth: int | None = self._db.value(f"SELECT min(depth) {_WAITING}", site)
        return depth

    def waiting(self, site: int, depth: int) -> Generator[Entry, None, None]:
        """In the order in which `release` takes them. Close it before changing any."""
        with closing(
            self._db.execute(f"SELECT {ENTRY_COLUMNS} {_WAVE}", (site, depth, -1))
        ) as found:
            yield from map(Entry._make, found)

    def unjudged(self, site: int) -> list[Entry]:
        query = (
            f"SELECT {ENTRY_COLUMNS} FROM urls INDEXED BY unjudged WHERE state = {State.UNJUDGED}"
        )
        found = self._db.execute(f"{query} AND site = ? AND NOT sitemap_of", (site,))
        return list(map(Entry._make, found))

    def release(
        self, site: int, depth: int | None, most: int | None
    ) -> tuple[dict[str, int], list[Entry]]:
        """Queue the site's first waiting URLs of that depth; its sitemaps have the depth None.

        Returns how many each host got, and those among them that were fetched before.
        """
        wave = (site, depth, -1 if most is None else most)
        chosen = f"WHERE id IN (SELECT id {_WAVE})"
        query = f"SELECT {ENTRY_COLUMNS} FROM urls JOIN evidence USING (id) {chosen}"
        fetched = list(map(Entry._make, self._db.execute(query, wave)))
        query = f"SELECT host, count(*) FROM (SELECT host {_WAVE}) GROUP BY host"
        hosts = dict(self._db.execute(query, wave))
        self._db.execute(f"UPDATE urls SET state = {State.QUEUED} {chosen}", wave)
        return hosts, fetched

    def requeue(self, site: int) -> None:
        """Prepare a site that is not running for `rewind`.

        Its queue waits again, except for start URLs. Of its rows, only those of fetched pages
        stay. Unless it is a start URL's plain `ok`, each is sent again if it changes.
        """
        found_on, rule = json_field("row", "found_on"), json_field("row", "rule")
        self._run(
            site,
            f"DELETE FROM rows WHERE {_OF_SITE} AND NOT EXISTS "
            "(SELECT 1 FROM evidence WHERE evidence.id = rows.id AND redirect IS NULL)",
            f"UPDATE rows SET final = {Sent.STALE} WHERE final AND {_OF_SITE} "
            f"AND iif(length(row) = {KEY_BYTES}, 1, {found_on} NOT NULL OR {rule} NOT NULL)",
            f"UPDATE urls SET state = {State.WAITING} "
            f"WHERE site = ? AND state IN ({State.QUEUED}, {State.TAKEN}) AND found_on IS NOT NULL",
        )

    def rewind(self, site: int) -> None:
        """Forget how the site's URLs were reached, but not what fetching them revealed."""
        self._delete_urls("site = ? AND sitemap_of", site)
        # A loop of redirects was fetched in one go, and has to be fetched step by step again.
        in_loop = f"site = ? AND {json_field('note', 'loop')} IS NOT NULL"
        self._run(
            site,
            f"DELETE FROM evidence WHERE id IN (SELECT id FROM urls WHERE {in_loop})",
            f"DELETE FROM rows WHERE id IN (SELECT id FROM urls WHERE {in_loop})",
            f"UPDATE urls SET note = NULL WHERE {in_loop}",
            *_FORGETTING,
            f"UPDATE urls SET note = {WITHOUT_JUDGEMENT} WHERE site = ? AND note NOT NULL",
            f"UPDATE urls SET state = {State.FORGOTTEN}, depth = 1 << 60, sitemap_only = 0 "
            "WHERE site = ? AND found_on IS NOT NULL",
            f"UPDATE urls SET state = {State.WAITING} WHERE site = ? AND found_on IS NULL",
        )

    def end_waiting(self, site: int) -> None:
        """For a site that has ended. Its unread URLs give up what only the queue needs.

        If it is traced again, they get their hosts back as they are found.
        """
        self._run(
            site,
            f"UPDATE urls SET state = {State.OVER_BUDGET}, "
            f"host = iif(found_on IS NULL, host, NULL) WHERE state = {State.WAITING} AND site = ?",
        )

    def drop_forgotten(self, site: int) -> None:
        """Remove the URLs that were not reached again after `rewind`."""
        self._delete_urls(f"site = ? AND state = {State.FORGOTTEN}", site)

    def drop_outside_entries(self) -> None:
        """Undo the joining of the off-site URLs. They are still in `outside`."""
        self._delete_urls("site = ? AND found_on IS NOT NULL", 0)

    def mark_redirect_targets_linked(self, site: int, in_any_site: bool) -> None:
        """A link to a redirect is a link to its target too."""
        while self._db.execute(
            "UPDATE urls SET sitemap_only = 0 WHERE sitemap_only AND (site = ?1 OR ?2) AND url IN "
            "(SELECT redirect FROM urls JOIN evidence USING (id) "
            "WHERE site = ?1 AND NOT sitemap_only)",
            (site, in_any_site),
        ).rowcount:
            pass

    def _delete_urls(self, condition: str, site: int) -> None:
        chosen = f"WHERE id IN (SELECT id FROM urls WHERE {condition})"
        self._run(
            site, *(f"DELETE FROM {table} {chosen}" for table in ("rows", "evidence", "urls"))
        )

    def _run(self, site: int, *statements: str) -> None:
        for statement in statements:
            self._db.execute(statement, (site,))
