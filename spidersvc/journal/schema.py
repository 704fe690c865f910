"""The journal's tables. A change here needs its step in migrations.py."""

from spidersvc.journal.entries import State

FORMAT_VERSION = 2
# In rows.final: through the pipelines, but its site has joined another, so its depth may change.
NEEDS_PLACING = 2
ENTRY_COLUMNS = "urls.id, url, sitemap_of, site, state, depth, hops, found_on, sitemap_only, note"

SCHEMA = f"""
-- JSON, for each field of facts.Facts.
CREATE TABLE facts (name TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID;

CREATE TABLE sites (id INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE urls (
    id INTEGER PRIMARY KEY,                 -- in `search`, the order of the list
    url TEXT NOT NULL,
    sitemap_of INTEGER NOT NULL DEFAULT 0,  -- for a sitemap, the site that named it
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
CREATE INDEX queued ON urls (host) WHERE state = {State.QUEUED};

-- URLs that a site links to but does not follow. They join `urls` when no site can claim them.
CREATE TABLE outside (
    site INTEGER, url TEXT, state INTEGER, depth INTEGER, hops INTEGER, found_on TEXT, note BLOB,
    PRIMARY KEY (site, url)
) WITHOUT ROWID;

-- What fetching a site's URL revealed. A redirect's row waits here for the end of its chain.
CREATE TABLE readings (id INTEGER PRIMARY KEY, links BLOB, redirect TEXT, row BLOB);

CREATE TABLE rows (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id INTEGER NOT NULL UNIQUE,
    outcome TEXT NOT NULL,
    final INTEGER NOT NULL,                 -- 0 until it has been through the pipelines
    row BLOB NOT NULL
);
"""
