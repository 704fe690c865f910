"""Gaps by their cause, each with what to do, in the words of the place where that is read."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from spidersvc.protocol.gaps import CAUSES, HELD_BACK, NO_BROWSER, PASSING, UNREAD_BEFORE, is_outage
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import GapNote, Place, follows_links
from spidersvc.results.wording import plural

URLS_NAMED = 5
INSTALL_BROWSER = "playwright install --with-deps --only-shell chromium"

# For each kind of gap: what happened, and what to do. `one|many` is a verb's two forms. In advice,
# {name} stands for one of _PHRASES, or else for an argument.
KINDS: dict[str, tuple[str, str]] = {
    "pending": ("was|were not reached before the job ended", "{retry} to go on"),
    "too_deep": ("lies|lie beyond depth {depth}", "raise {depth}{go_deeper}"),
    "over_budget": (
        "lies|lie beyond the limit of {max_pages:,} per site",
        "raise {max_pages}{go_further}",
    ),
    "robots": ("is|are forbidden by robots.txt", "if the site is yours, {disobey}{or_accept}"),
    "robots_unread": ("was|were not asked for, as robots.txt failed", "{retry} once it is well"),
    "needs_scripts": ("is|are empty, as scripts could not be run", "the rows say why; {retry}"),
    "scripts": ("was|were read without some scripts", "the rows say why; {retry}"),
    "scripts, passing": ("shows|show a keyword only for a while", "look at the text in the rows"),
    "scripts, held": ("has|have a table with further pages", "look at those by hand"),
    "needs_scripts, no browser": ("is|are empty without scripts", "{install}, then {retry}"),
    "scripts, no browser": ("needs|need scripts for some text", "{install}, then {retry}"),
    "needs_scripts, off": ("is|are empty without scripts", "in a new job, set {render} to auto"),
    "scripts, off": ("needs|need scripts for some text", "in a new job, set {render} to auto"),
    "blocked": (
        "was|were refused, or behind a log-in or a bot check",
        "for a log-in, give {cookies_file} and {retry}; otherwise ask the site's owner to let "
        "spidersvc in, or look by hand",
    ),
    "blocked, 401": (
        "asks|ask for credentials (401)",
        "give them with {header} or {cookies_file}, and {retry}",
    ),
    "blocked, 429": ("was|were refused as too many requests (429)", "wait, then {retry}{slowly}"),
    "blocked, outage": (
        "was|were refused by a site that had let us in",
        "{retry} later; if a log-in has ended, give {cookies_file} with fresh cookies",
    ),
    "outage": ("was|were not read, as the site stopped answering", "{retry} once it is back"),
    "not_archived": ("is|are not in the archive", "crawl the site again{or_archive}"),
    "http_error": ("gave an HTTP error", "{retry} once the site is well"),
    "dns": ("is|are on a host that is not known", "check its spelling, or {retry} later"),
    "connection": ("could not be reached", "{retry} once the site is back"),
    "tls": ("failed on a certificate or handshake", "have the site's TLS repaired, then {retry}"),
    "timeout": ("timed out", "{retry}{patiently}"),
    "truncated": ("was|were cut short", "{retry}"),
    "too_large": ("is|are over the size limit", "{larger}look by hand"),
    "too_many_redirects": ("redirects|redirect without end", "repair the redirects, then {retry}"),
    "unreadable": ("is|are locked, scanned or damaged", "look by hand{or_accept}"),
    "forbidden_address": (
        "is|are at a private address",
        "ask the service's operator to admit that network{network}",
    ),
    "format": ("is|are in a format that we cannot read", "look by hand{or_accept}"),
    "format, before": ("was|were left unread by release 0.1", "{retry}"),
    "part": ("was|were read only in part", "look at the rest by hand{or_accept}"),
    "trap": (
        "was|were cut short as part of an endless family",
        "if it holds no pages, leave it out with {exclude}; otherwise turn on {all_urls}",
    ),
    "sitemap": ("named as a sitemap could not be read", "repair that, then {retry}"),
}
# In the order of Place: the command, scrapy crawl, the web page, and a file that any may have made.
_RETRY = "run `spidersvc retry FOLDER`"
_PHRASES: dict[str, tuple[str, ...]] = {
    "retry": (_RETRY, _RETRY, "press “Retry the gaps”", "retry the gaps (`spidersvc retry`)"),
    "go_deeper": (*[", as in `spidersvc retry FOLDER --depth N`"] * 2, "", ""),
    "go_further": (*[", as in `spidersvc retry FOLDER --max-pages N`"] * 2, "", ""),
    "disobey": (
        "add -s ROBOTSTXT_OBEY=false",
        "add -s ROBOTSTXT_OBEY=false",
        "allow spidersvc in its robots.txt",
        "allow spidersvc in its robots.txt, or add -s ROBOTSTXT_OBEY=false",
    ),
    "or_accept": (
        ", or accept this with --accept CAUSE",
        ", or accept this with -a accept=CAUSE",
        ", or tick it under “Accept as no gap” in a retry or a new job",
        "",
    ),
    "or_archive": (", or add an archive", ", or add an archive", "", ""),
    "install": (
        f"install a browser with `{INSTALL_BROWSER}`",
        f"install a browser with `{INSTALL_BROWSER}`",
        "ask the service's operator to install a browser",
        f"install a browser with `{INSTALL_BROWSER}`",
    ),
    "cookies_file": ("--cookies-file", "-a cookies_file", "“Cookies”", "cookies"),
    "slowly": (" with --per-host 1", " with --per-host 1", "", ""),
    "patiently": (", perhaps with a longer --timeout", ", perhaps with a longer --timeout", "", ""),
    "larger": ("raise -s DOWNLOAD_MAXSIZE, or ", "raise -s DOWNLOAD_MAXSIZE, or ", "", ""),
    "network": (" with --allow-network", " with --allow-network", "", " (--allow-network)"),
}
# A service's client reads the command's words, except for these: it can change no setting.
_AS_IN_THE_WEB_PAGE = ("disobey", "install", "slowly", "patiently", "larger", "or_archive")
# A job that reads an archive makes no request, so retrying it would change nothing.
_FROM_AN_ARCHIVE = {
    "{retry}": "retry the crawl that kept these pages",
    "{go_deeper}": "",
    "{go_further}": "",
}
_PLACES: tuple[Place, ...] = get_args(Place)


def argument_name(name: str, place: Place) -> str:
    """What an argument is called there."""
    from spidersvc.protocol.arguments import USAGES  # pydantic, which few callers need

    option, form = f"--{name.replace('_', '-')}", USAGES[name].form
    if place == "scrapy":
        return f"-a {name}"
    if place in ("command", "client") or not form:
        return option
    return f"“{form.label}”" if place == "web" else f"“{form.label}” ({option})"


def in_words(template: str, cause: str, place: Place) -> str:
    def words(found: re.Match[str]) -> str:
        name = found[1]
        if name in _PHRASES and place == "client":
            return _PHRASES[name][
                _PLACES.index("web" if name in _AS_IN_THE_WEB_PAGE else "command")
            ]
        if name in _PHRASES:
            return _PHRASES[name][_PLACES.index(place)]
        return argument_name(name, place)

    return re.sub(r"\{(\w+)\}", words, template).replace("CAUSE", cause) + "."


class GapTally:
    def __init__(self, arguments: Mapping[str, Any]) -> None:
        self._arguments = arguments
        self._notes: dict[tuple[str, str], GapNote] = {}
        self._trap = ""

    def add(self, cause: str, row: Row) -> None:
        key = cause, self._kind(cause, row)
        if (note := self._notes.get(key)) is None:
            note = self._notes[key] = GapNote(cause=cause, count=0, what="", advice={}, urls=[])
        note["count"] += 1
        if len(note["urls"]) < URLS_NAMED:
            note["urls"].append(row["url"])
        if cause == "trap":
            self._trap = self._trap or row["detail"] or ""

    def _kind(self, cause: str, row: Row) -> str:
        if cause == "blocked" and row["status"] in (401, 429):
            return f"blocked, {row['status']}"
        if is_outage(row):
            return "blocked, outage" if cause == "blocked" else "outage"
        if row["detail"] == UNREAD_BEFORE:
            return "format, before"
        if cause in ("scripts", "needs_scripts"):
            if self._arguments.get("render") == "never":
                return f"{cause}, off"
            if NO_BROWSER in (row["detail"] or ""):
                return f"{cause}, no browser"
            if PASSING in (row["detail"] or ""):
                return "scripts, passing"
            if HELD_BACK in (row["detail"] or ""):
                return "scripts, held"
        return cause

    def by_cause(self) -> dict[str, int]:
        totals = dict.fromkeys(CAUSES, 0)
        for note in self._notes.values():
            totals[note["cause"]] += note["count"]
        return {cause: count for cause, count in totals.items() if count}

    def notes(self) -> list[GapNote]:
        """The most frequent first."""
        for (_, kind), note in self._notes.items():
            what, todo = KINDS.get(kind, ("could not be read", "{retry}"))
            if self._arguments.get("archive"):
                for phrase, words in _FROM_AN_ARCHIVE.items():
                    todo = todo.replace(phrase, words)
            if forms := re.match(r"(\w+)\|(\w+)", what):
                what = forms[1 if note["count"] == 1 else 2] + what[forms.end() :]
            if follows_links(self._arguments):
                what = what.format_map(self._arguments)
            if kind == "trap" and self._trap:
                what += f" ({self._trap.rstrip('.')})"
            note["what"] = f"{plural(note['count'], 'URL')} {what}"
            note["advice"] = {place: in_words(todo, note["cause"], place) for place in _PLACES}
        return sorted(self._notes.values(), key=lambda note: (-note["count"], note["what"]))
