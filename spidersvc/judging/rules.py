"""The one table of rules. Each outcome other than a plain `ok`, and each gap, comes from one.

A rule's `sentence` becomes the row's `detail`; a bare `{}` is the evidence's own message.
"""

from typing import NamedTuple

from spidersvc.protocol.rows import Missed, Outcome


class Gap(NamedTuple):
    """results/advice.py puts the texts into the words of the command, the web page and so on."""

    cause: str  # as `accept` names it
    what: str  # follows "3 URLs"; `one|many` is a verb's two forms
    advice: str  # {name} is an argument, or a phrase of results/advice.py


class Rule(NamedTuple):
    outcome: Outcome
    gap: Gap | None  # None says that the URL need not be read, or not by this job
    sentence: str = "{}"
    missed: Missed | None = None  # the row's field of that name


_BY_HAND = "look by hand{or_accept}"
_BLOCKED = Gap(
    "blocked",
    "was|were refused, or behind a log-in or a bot check",
    "for a log-in, {record_login} and {retry}; otherwise ask the site's owner to let "
    "spidersvc in, or look by hand",
)
_GATE = Gap(
    "blocked",
    "asks|ask for the visitor's consent or age",
    "to answer that yourself, {record_login} and {retry}",
)
_CREDENTIALS = Gap(
    "blocked",
    "asks|ask for credentials (401)",
    "give them with {header}, or {record_login}, and {retry}",
)
_TOO_MANY = Gap(
    "blocked", "was|were refused as too many requests (429)", "wait, then {retry}{slowly}"
)
_LOCKED_OUT = Gap(
    "blocked",
    "was|were refused by a site that had let us in",
    "{retry} later; if a log-in has ended, {record_login}",
)
_AFRESH = "for a fresh login, {record_login} and {retry}"
_SESSION_ENDED = Gap("login", "was|were not read, as the session had ended", _AFRESH)
_PART = Gap("part", "was|were read only in part", "look at the rest by hand{or_accept}")
_ERROR = Gap("http_error", "gave an HTTP error", "{retry} once the site is well")
_LOG_IN = "The site showed a log-in form in the page's place."
_FAULT = "was|were not read in full, through a fault in spidersvc or in a component"


def _failure(outcome: Outcome, what: str, advice: str, sentence: str = "{}") -> Rule:
    return Rule(outcome, Gap(outcome, what, advice), sentence)


def _outage(outcome: Outcome) -> Rule:
    down = Gap(
        outcome, "was|were not read, as the site stopped answering", "{retry} once it is back"
    )
    return Rule(outcome, _LOCKED_OUT if outcome == "blocked" else down, missed="outage")


def _scripts(what: str, advice: str, sentence: str = "{}") -> Rule:
    return Rule("ok", Gap("scripts", what, advice), sentence, "scripts")


_LACKING = "each row names the file, which another try would not get; look by hand"
_SEE_ROWS = "the rows say why; look by hand"
_INSTALL, _TURN_ON = "{install}, then {retry}", "in a new job, set {render} to auto"

RULES: dict[str, Rule] = {
    # Until another rule applies, a URL is a gap by one of these two.
    "pending": _failure(
        "pending",  # type: ignore[arg-type]  # It is no outcome of a stored row.
        "was|were not reached before the job ended",
        "{retry} to go on",
        "The job ended before it got to this URL.",
    ),
    "unread": _failure("unreadable", _FAULT, "{retry}"),
    # It was not requested.
    "too_deep": _failure(
        "too_deep",
        "lies|lie beyond depth {depth}",
        "raise {depth}{go_deeper}",
        "It is deeper than the limit of {}.",
    ),
    "over_budget": _failure(
        "over_budget",
        "lies|lie beyond the limit of {max_pages:,} per site",
        "raise {max_pages}{go_further}",
        "The site's limit of {:,} pages was reached.",
    ),
    "trap": Rule(
        "over_budget",
        Gap(
            "trap",
            "was|were cut short as part of an endless family",
            "if it holds no pages, leave it out with {exclude}; otherwise turn on {all_urls}",
        ),
        "It is in an endless {}, whose last pages brought nothing new. "
        "To leave it out, use --exclude '{}'",
        "trap",
    ),
    "robots": _failure(
        "robots", "is|are forbidden by robots.txt", "if the site is yours, {disobey}{or_accept}"
    ),
    "robots_unread": Rule(
        "robots",
        Gap(
            "robots_unread",
            "was|were not asked for, as robots.txt failed",
            "{retry} once it is well",
        ),
        missed="robots_unread",
    ),
    "not_archived": _failure(
        "not_archived", "is|are not in the archive", "crawl the site again{or_archive}"
    ),
    "not_in_folder": _failure(
        "not_archived", "is|are outside the folder", "audit that by itself{or_accept}"
    ),
    "forbidden_address": _failure(
        "forbidden_address",
        "is|are at a private address",
        "ask the service's operator to admit that network{network}",
    ),
    "listed_bad_url": _failure(
        "bad_url", "is|are listed, but cannot be requested", "correct the list{or_accept}"
    ),
    "bad_url": Rule("bad_url", None),
    "excluded": Rule("excluded", None, "The include and exclude patterns leave it out."),
    "dropped": Rule("excluded", None),
    "offsite": Rule("offsite", None, "It is outside the scope."),
    "unlinked": Rule("offsite", None, "It is on a listed site, but only another site links to it."),
    "action": Rule("action", None),
    "tracking": Rule(
        "duplicate",
        None,
        "It only adds tracking parameters to another URL, so it was not requested.",
    ),
    "unfetched_view": Rule("view", None, "It is {}, {}. It was not requested."),
    # No whole answer came.
    "dns": _failure(
        "dns", "is|are on a host that is not known", "check its spelling, or {retry} later"
    ),
    "connection": _failure("connection", "could not be reached", "{retry} once the site is back"),
    "tls": _failure(
        "tls",
        "failed on a certificate or handshake",
        "have the site's TLS repaired or, if your organisation has its own authority, {trust}; "
        "then {retry}",
    ),
    "timeout": _failure("timeout", "timed out", "{retry}{patiently}"),
    "truncated": _failure("truncated", "was|were cut short", "{retry}"),
    "too_large": _failure("too_large", "is|are over the size limit", "{larger}look by hand"),
    "too_many_redirects": _failure(
        "too_many_redirects", "redirects|redirect without end", "repair the redirects, then {retry}"
    ),
    "outage_blocked": _outage("blocked"),
    "outage_http_error": _outage("http_error"),
    "outage_dns": _outage("dns"),
    "outage_connection": _outage("connection"),
    "outage_tls": _outage("tls"),
    "outage_timeout": _outage("timeout"),
    "outage_truncated": _outage("truncated"),
    # The answer's status or type.
    "redirect": Rule("redirect", None, "It redirects to {}"),
    "not_there": Rule("http_error", None),
    "http_error": Rule("http_error", _ERROR),
    "server_error": Rule("http_error", _ERROR),
    "blocked": Rule("blocked", _BLOCKED),
    "credentials": Rule("blocked", _CREDENTIALS),
    "too_many_requests": Rule("blocked", _TOO_MANY),
    "checked": Rule("offsite", None, "It is outside the scope, and it answers."),
    "asset": Rule("not_text", None, "A page loads it, and it answers."),
    "page_for_asset": Rule("http_error", None, "The server sent a web page in this file's place."),
    "not_text": Rule("not_text", None),
    "no_keywords": Rule("not_text", None),
    "format": Rule(
        "not_text",
        Gap("format", "is|are in a format that we cannot read", _BY_HAND),
        missed="format",
    ),
    "left_unread": Rule(
        "not_text",
        Gap("format", "was|were left unread by an earlier release", "{retry}"),
        "It may be a document, and the release that fetched it read none but PDFs.",
        "format",
    ),
    "unreadable": _failure("unreadable", "is|are locked, scanned or damaged", _BY_HAND),
    # What its page shows.
    "bot_check": Rule("blocked", _BLOCKED, "The site showed a bot check in the page's place{}."),
    "log_in": Rule("blocked", _BLOCKED, _LOG_IN),
    "refusal": Rule(
        "blocked", _BLOCKED, "The site showed a refusal or an error notice in the page's place."
    ),
    "members_only": Rule("blocked", _BLOCKED, "The site asks visitors to log in to read this."),
    "gate": Rule("blocked", _GATE, "The site asks a question before it shows anything."),
    "maybe_wall": Rule(
        "ok",
        _PART,
        "It was counted, but it looks like a wall, and the real page may be behind it.",
        "part",
    ),
    "part": Rule("ok", _PART, missed="part"),
    "interrupted": Rule("ok", Gap("part", _FAULT, "{retry}"), missed="part"),
    "pictures_pending": Rule(
        "ok",
        Gap("part", "has|have pictures that were not read yet", "{retry}"),
        "Its pictures have not been read.",
        missed="part",
    ),
    "dead_route": Rule(
        "http_error", None, 'The file with its text is missing, and its scripts show "not found".'
    ),
    "scripts_failed": _scripts("was|were read without some scripts", "the rows say why; {retry}"),
    "scripts_lacking": _scripts("was|were read without a file that scripts ask for", _LACKING),
    "scripts_unfinished": _scripts("was|were read before scripts had finished", _SEE_ROWS),
    "scripts_no_browser": _scripts("needs|need scripts for some text", _INSTALL),
    "scripts_off": _scripts("needs|need scripts for some text", _TURN_ON),
    "scripts_not_kept": _scripts(
        "loaded scripts or data that were not kept, as with a login",
        "for new keywords, crawl the site again{or_accept}",
    ),
    "empty_failed": _failure(
        "needs_scripts", "is|are empty, as scripts could not be run", "the rows say why; {retry}"
    ),
    "empty_lacking": _failure(
        "needs_scripts", "is|are empty without a file that scripts ask for", _LACKING
    ),
    "empty_unfinished": _failure("needs_scripts", "is|are empty, though scripts ran", _SEE_ROWS),
    "empty_no_browser": _failure("needs_scripts", "is|are empty without scripts", _INSTALL),
    "empty_off": _failure("needs_scripts", "is|are empty without scripts", _TURN_ON),
    # What only several pages show.
    "duplicate": Rule("duplicate", None, "It has the same text as {}, {}."),
    "view": Rule("view", None, "It is {}, {}."),
    "stand_in": Rule(
        "blocked", _BLOCKED, "The site showed one and the same page for many unrelated URLs."
    ),
    "only_empty": Rule("blocked", _BLOCKED, "The page is empty, and the site gave no other."),
    "to_wall": Rule("blocked", _BLOCKED, "It redirects to a wall or a log-in form, at {}"),
    "not_found_page": Rule(
        "http_error",
        None,
        'The server answered 200, but with its "not found" page for any made-up address.',
    ),
    # A possible passage, which has no row. Its pages have been read in full.
    "possible": Rule(
        "ok",
        Gap(
            "possible",
            "may show a keyword, though we did not see that",
            "look at each in the list of possible passages, and edit it or approve it{or_accept}",
        ),
    ),
    # The job's login. The last two are about a site, and have no row.
    "login_failed": Rule(
        "blocked",
        Gap(
            "login",
            "was|were not asked for, as logging in failed",
            "the rows say why; mend that and {retry}, or {record_login}",
        ),
    ),
    "session_ended": Rule("blocked", _SESSION_ENDED),
    "outage_session_ended": Rule("blocked", _SESSION_ENDED, missed="outage"),
    "logged_out": Rule(
        "ok", Gap("login", "lacks|lack the text that shows the login", _AFRESH), missed="part"
    ),
    "login_ignored": Rule(
        "blocked",
        Gap(
            "login",
            "is|are on a site that did not take the login: it showed us what it shows anyone",
            _AFRESH + "; if the site needs none, leave it out{or_accept}",
        ),
        "The login made no difference to what this site shows.",
    ),
    "login_lapsed": Rule(
        "blocked",
        Gap("login", "is|are on a site that took the login for only a part of the job", _AFRESH),
        "Some pages of this site were read without a working login.",
    ),
    # A sitemap, which has no row.
    "sitemap": Rule(
        "unreadable",
        Gap("sitemap", "named as a sitemap could not be read", "repair that, then {retry}"),
    ),
}


class Judgement(NamedTuple):
    rule: str | None  # None for a page that was read in full
    detail: str | None = None
    same_as: str | None = None

    @property
    def outcome(self) -> Outcome:
        return RULES[self.rule].outcome if self.rule else "ok"


def by(rule: str, *values: object, same_as: str | None = None) -> Judgement:
    """The `values` fill in the rule's sentence."""
    return Judgement(rule, RULES[rule].sentence.format(*values), same_as)
