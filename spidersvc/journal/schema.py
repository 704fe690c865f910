"""The journal's tables. A change here needs its step in migrations.py."""

from spidersvc.journal.entries import State

FORMAT_VERSION = 3
KEY_BYTES = 8  # of a key in `texts`; a row's JSON is always longer
FOUND_ON = "coalesce((SELECT value FROM texts WHERE key = found_on), found_on)"
# With `id` after it. A crawl's ids depend on which page came first.
QUEUE_ORDER = "iif(site, url, NULL)"
ENTRY_COLUMNS = (
    f"urls.id, url, max(sitemap_of, 0), site, state, depth, hops, {FOUND_ON}, sitemap_only, note"
)

NEW_IN_2 = f"""
CREATE INDEX unjudged ON urls (site) WHERE state = {State.UNJUDGED};
CREATE INDEX probes ON urls (sitemap_of, host) WHERE sitemap_of < 0;

-- A crawl may know a hundred URLs for each that it reads. What those share is kept here once, under
-- its digest. urls.found_on may be a key. So may rows.row, for a row without its URL and finder.
CREATE TABLE texts (key BLOB PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE VIEW whole_rows AS SELECT position, id, outcome, final, iif(
    length(row) = {KEY_BYTES},
    (
        SELECT CAST(json_set(blank.value, '$.url', url, '$.found_on', {FOUND_ON}) AS BLOB)
        FROM texts AS blank, urls WHERE blank.key = row AND urls.id = rows.id
    ),
    row
) AS row FROM rows;

-- The order of a crawl's start URLs, which get new IDs when they come back from a cluster's part.
CREATE TABLE starts (place INTEGER PRIMARY KEY, url TEXT UNIQUE);

-- See marks.py.
CREATE TABLE marks (site INTEGER, mark INTEGER, value, PRIMARY KEY (site, mark)) WITHOUT ROWID;

-- See lookalikes.py.
CREATE TABLE lookalikes (
    url TEXT PRIMARY KEY, shown_at TEXT, likeness INTEGER, bare INTEGER, not_found INTEGER, owner
) WITHOUT ROWID;
CREATE INDEX alike ON lookalikes (owner, likeness);
"""

NEW_IN_3 = f"""
-- See evidence.py.
CREATE TABLE evidence (id INTEGER PRIMARY KEY, packed BLOB NOT NULL, redirect TEXT);

-- See sights.py.
CREATE TABLE sights (key TEXT PRIMARY KEY, sight BLOB NOT NULL);

-- See samples.py.
CREATE TABLE samples (trait TEXT, url TEXT, sample BLOB NOT NULL, PRIMARY KEY (trait, url));

DROP INDEX IF EXISTS queued;
CREATE INDEX queued ON urls (host, {QUEUE_ORDER}) WHERE state = {State.QUEUED};
"""

SCHEMA = f"""
-- JSON, for each field of facts.Facts.
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE sites (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE urls (
    id INTEGER PRIMARY KEY,                 -- in `search`, the order of the list
    url TEXT NOT NULL,
    sitemap_of INTEGER NOT NULL DEFAULT 0,  -- a sitemap's site, or ~site for a probe
    site INTEGER NOT NULL DEFAULT 0,        -- 0 if the URL is in no site's scope
    host TEXT,
    state INTEGER NOT NULL,
    depth INTEGER,
    hops INTEGER NOT NULL DEFAULT 0,        -- redirects since the last click
    found_on TEXT,
    sitemap_only INTEGER NOT NULL DEFAULT 0,
    note BLOB,                              -- JSON: entries.Note
    UNIQUE (url, sitemap_of)
);
CREATE INDEX urls_of_site ON urls (site);
CREATE INDEX waiting ON urls (site, depth, url) WHERE state = {State.WAITING};

-- URLs that a site links to but does not follow. They join `urls` when no site can claim them.
CREATE TABLE outside (
    site INTEGER, url TEXT, state INTEGER, depth INTEGER, hops INTEGER, found_on TEXT, note BLOB,
    PRIMARY KEY (site, url)
) WITHOUT ROWID;

CREATE TABLE rows (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    outcome TEXT NOT NULL,
    final INTEGER NOT NULL,                 -- see rows.Sent
    row BLOB NOT NULL
);
{NEW_IN_2}{NEW_IN_3}"""
