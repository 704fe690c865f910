"""Gaps by their cause, each with what to do, in the words of the place where that is read."""

import re
from collections.abc import Mapping
from typing import Any, get_args

from spidersvc.judging.rules import RULES, Gap
from spidersvc.protocol.gaps import CAUSES
from spidersvc.protocol.programs import INSTALL_BROWSER
from spidersvc.protocol.rows import Row
from spidersvc.protocol.summary import GapNote, Place, follows_links
from spidersvc.results.wording import plural

URLS_NAMED = 100

# In the order of Place: the command, scrapy crawl, the web page, and a file that any may have made.
_RETRY = "run `spidersvc retry FOLDER`"
_TRUST = "name that one's certificate in SSL_CERT_FILE where the job runs"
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
    "or_approve": (
        ". If one can stay, approve it: list its url and the gap CAUSE in --approvals-file",
        ". If one can stay, approve it: list its url and the gap CAUSE in -a approvals_file",
        ". If one can stay, approve it with “This can stay”",
        ". If one can stay, approve it with a reason in the workbook's sheet Gaps",
    ),
    "or_accept": (
        ", or accept all such with --accept CAUSE",
        ", or accept all such with -a accept=CAUSE",
        ", or tick all such under “Accept as no gap” in a retry or a new job",
        "",
    ),
    "or_archive": (", or add an archive", ", or add an archive", "", ""),
    "install": (
        f"install a browser with `{INSTALL_BROWSER}`",
        f"install a browser with `{INSTALL_BROWSER}`",
        "ask the service's operator to install a browser",
        f"install a browser with `{INSTALL_BROWSER}`",
    ),
    "trust": (_TRUST, _TRUST, "ask the service's operator to trust that one", _TRUST),
    "record_login": (
        "run `spidersvc record-login URL`, give its file with --cookies-file",
        "run `spidersvc record-login URL`, give its file with -a cookies_file",
        "give a name and a password (or, as “Cookies”, the file that spidersvc record-login saves)",
        "run `spidersvc record-login URL`, give its file as the login",
    ),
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
# Their advice offers an approval, as does all that offers `accept`.
_APPROVED_ONE_BY_ONE = ("blocked", "scripts", "needs_scripts", "too_large")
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
        self._notes: dict[Gap, GapNote] = {}
        self._trap = ""
        self.sign_on_host: str | None = None

    def add(self, cause: str, row: Row) -> None:
        rule = RULES.get(row["rule"] or "")  # A user's pipeline may have changed the row.
        gap = (rule and rule.gap) or Gap(cause, "could not be read", "{retry}")
        if (note := self._notes.get(gap)) is None:
            note = self._notes[gap] = GapNote(cause=cause, count=0, what="", advice={}, urls=[])
        note["count"] += 1
        if len(note["urls"]) < URLS_NAMED:
            note["urls"].append(row["url"])
        if row["needs"] and len(files := note.setdefault("files", [])) < URLS_NAMED:
            files += [url for url in row["needs"] if url not in files]
        if cause == "trap":
            self._trap = self._trap or row["detail"] or ""

    def by_cause(self) -> dict[str, int]:
        totals = dict.fromkeys(CAUSES, 0)
        for note in self._notes.values():
            totals[note["cause"]] += note["count"]
        return {cause: count for cause, count in totals.items() if count}

    def notes(self) -> list[GapNote]:
        """The most frequent first."""
        for (cause, what, todo), note in self._notes.items():
            if self._arguments.get("archive"):
                for phrase, words in _FROM_AN_ARCHIVE.items():
                    todo = todo.replace(phrase, words)
            if cause == "login" and (host := self.sign_on_host):
                todo = f"to have {host} renew the session, give {{login_host}} {host}; or {todo}"
            if cause != "possible" and (cause in _APPROVED_ONE_BY_ONE or "{or_accept}" in todo):
                todo = "{or_approve}".join(re.split(r"(?=\{or_accept\})|$", todo, maxsplit=1))
            if forms := re.match(r"(\w+)\|(\w+)", what):
                what = forms[1 if note["count"] == 1 else 2] + what[forms.end() :]
            if follows_links(self._arguments):
                what = what.format_map(self._arguments)
            if cause == "trap" and self._trap:
                what += f" ({self._trap.rstrip('.')})"
            noun = "passage" if cause == "possible" else "URL"
            note["what"] = f"{plural(note['count'], noun)} {what}"
            note["advice"] = {place: in_words(todo, cause, place) for place in _PLACES}
        return sorted(self._notes.values(), key=lambda note: (-note["count"], note["what"]))
