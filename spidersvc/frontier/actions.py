"""Telling that a link could change something, so that it is never requested.

Without a login, it takes a plain sign. With one, it is enough that the link reads as a command.
"""

import re
from urllib.parse import unquote

from spidersvc.judging import software
from spidersvc.judging.commands import RECORD, command_in
from spidersvc.protocol.urls import origin_of, parameters_of, target_of

MARKED = "The page marks this link as one that changes something, so it was not requested."

_ANY_VERB = f"{software.LOG_OUT}|{software.SURE_VERBS}|{software.VERBS}"
_SCRIPT = r"(?:\.(?:php\d?|aspx?|jsp|do|action|cfm|cgi|pl))"
# `delete`, `deleteComment`, `comment_delete`, `user.logout` and `checkout/cart/remove`.
_COMMAND = re.compile(
    rf"(?:.*[-_./])?(?:{_ANY_VERB})|(?:delete|remove|destroy).*|(?:{software.VERBS})[-_].*", re.I
)
_SURE_SEGMENT = re.compile(rf"(?:{software.LOG_OUT}|{software.SURE_VERBS}){_SCRIPT}?", re.I)
# Also `delete_user` and `removeitem.php`, but not `remove-stains`, which names an article.
_VERB_SEGMENT = re.compile(
    rf"(?:{_ANY_VERB}|[a-z]+_(?:delete|remove)|(?:delete|remove)_[a-z]+){_SCRIPT}?"
    rf"|[a-z-]*(?:delete|remove)[a-z-]*{_SCRIPT}",
    re.I,
)
_CAMEL_CASE = re.compile(r"(?:delete|remove|destroy)[A-Z][A-Za-z]+")
_NOUN = re.compile(software.NOUNS, re.I)
_LOG_OUT_FILE = re.compile(rf"(?:/account|/users?)?/(?:{software.LOG_OUT})\.html?$", re.I)
_PLAIN_VERB = re.compile("delete|destroy", re.I)
_VERB = re.compile(f"{software.SURE_VERBS}|{software.VERBS}", re.I)
_ACTING_TEXT = re.compile(software.ACTING_TEXTS, re.I)
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d/")
_NAMES_A_RECORD = re.compile(r"\w*(?:id|token|key)|e?mail|user|item|post", re.I)
_COMMANDS = re.compile(software.COMMANDS, re.I)
_ROUTES = re.compile(software.ROUTES, re.I)
_ROUTE_STEP = re.compile(r"[/.]")
_ACTING = re.compile(software.ACTING_PARAMETERS, re.I)
_TOKENS = re.compile(software.FORGERY_TOKENS, re.I)
_URLS = re.compile(software.ACTING_URLS, re.I)
_MANUALS = re.compile(software.MANUALS, re.I)


def action_in(
    url: str,
    label: str | None = None,
    looks: str = "",
    logged_in: bool = False,
    in_sitemap: bool = False,
) -> str | None:
    """A sentence for the row, if requesting the URL could change something.

    `label` is the text of the link or control that leads there, and None if there is none, as for
    a redirect. `looks` has its classes and the like; see judging/commands.py.
    """
    sign = _in_url(url, logged_in, trusts_path=in_sitemap and not logged_in)
    if not sign and label is not None:
        sign = command_in(url, label, looks) if logged_in else _in_label(url, label)
    return sign and f"It could change something ({sign[:60]}), so it was not requested."


def _in_url(url: str, logged_in: bool, trusts_path: bool) -> str | None:
    target = target_of(url)
    if target.endswith((".html", ".htm")) and "?" not in target and not _LOG_OUT_FILE.match(target):
        return None  # Most links of most sites.
    sign = _in_query(url) or (None if trusts_path else _in_path(url, target, logged_in))
    if not sign and (found := _URLS.search(target)):
        sign = found[0].strip("?&=")
    return sign


def _in_label(url: str, label: str) -> str | None:
    if "?" not in url:
        return None
    is_verb = _VERB.fullmatch(label) and not _NOUN.fullmatch(label)
    return f"“{label}”" if _ACTING_TEXT.fullmatch(label) or (is_verb and _has_id(url)) else None


def _has_id(url: str) -> bool:
    return any(_NAMES_A_RECORD.fullmatch(name) for name, _ in parameters_of(url))


def _in_query(url: str) -> str | None:
    values = {name: unquote(value) for name, value in parameters_of(url)}
    for name, value in values.items():
        if _ACTING.fullmatch(name) or (value and _TOKENS.fullmatch(name)):
            return name
        if _COMMANDS.fullmatch(name) and _COMMAND.fullmatch(value):
            return f"{name}={value}"
        # `q` is also a search, and a single word in it is no route.
        is_route = _ROUTES.fullmatch(name) and (name != "q" or "/" in value)
        if is_route and _in_path(url, _ROUTE_STEP.sub("/", f"/{value}"), True):
            return f"{name}={value}"
    if "token" in values and values.get("action", "view") not in ("view", "show", "download"):
        return "an action with a token"
    return None


def _in_path(url: str, target: str, logged_in: bool) -> str | None:
    path = target.partition("?")[0]
    segments = [segment.partition(";")[0] for segment in path.split("/") if segment]
    if _LOG_OUT_FILE.match(path):
        return segments[-1]
    for place, segment in enumerate(segments):
        if not (_VERB_SEGMENT.fullmatch(segment) or _CAMEL_CASE.fullmatch(segment)):
            continue
        before, after = segments[:place], segments[place + 1 :]
        if _NOUN.fullmatch(segment) and not any(map(RECORD.fullmatch, before[-1:])):
            continue
        if _has_id(url) and not after:
            return segment
        if any(map(_MANUALS.fullmatch, [origin_of(url).host.partition(".")[0], *before])):
            continue
        if any(map(RECORD.fullmatch, before[-1:] + after[:1])) and not _DATED.search(path):
            return segment
        # A capital makes it an article's name, as in /index.php/Delete. Without a login, so does
        # the lack of any record to delete.
        is_name = segment.istitle() and before[-1:] == ["index.php"]
        is_name |= not logged_in and bool(_PLAIN_VERB.fullmatch(segment))
        if _SURE_SEGMENT.fullmatch(segment) and len(after) < 2 and not is_name:
            return segment
    return None
