"""Telling by its URL that a link could change something, so that it is never requested."""

import re
from urllib.parse import unquote

from spidersvc.judging import software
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
_RECORD = re.compile(r"(?!(?:19|20)\d\d$)\d+|(?=.*\d)[0-9a-f-]{16,}", re.I)
_DATED = re.compile(r"/(?:19|20)\d\d/\d\d/")
_NAMES_A_RECORD = re.compile(r"\w*(?:id|token|key)|e?mail|user|item|post", re.I)
_COMMANDS = re.compile(software.COMMANDS, re.I)
_ROUTES = re.compile(software.ROUTES, re.I)
_ROUTE_STEP = re.compile(r"[/.]")
_ACTING = re.compile(software.ACTING_PARAMETERS, re.I)
_TOKENS = re.compile(software.FORGERY_TOKENS, re.I)
_URLS = re.compile(software.ACTING_URLS, re.I)
_MANUALS = re.compile(software.MANUALS, re.I)


def action_in(url: str) -> str | None:
    """A sentence for the row, if requesting the URL could change something."""
    target = target_of(url)
    if target.endswith((".html", ".htm")) and "?" not in target and not _LOG_OUT_FILE.match(target):
        return None  # Most links of most sites.
    sign = _in_query(url) or _in_path(url, target)
    if not sign and (found := _URLS.search(target)):
        sign = found[0].strip("?&=")
    return sign and f"It could change something ({sign[:60]}), so it was not requested."


def _in_query(url: str) -> str | None:
    values = {name: unquote(value) for name, value in parameters_of(url)}
    for name, value in values.items():
        if _ACTING.fullmatch(name) or (value and _TOKENS.fullmatch(name)):
            return name
        if _COMMANDS.fullmatch(name) and _COMMAND.fullmatch(value):
            return f"{name}={value}"
        # `q` is also a search, and a single word in it is no route.
        is_route = _ROUTES.fullmatch(name) and (name != "q" or "/" in value)
        if is_route and _in_path(url, _ROUTE_STEP.sub("/", f"/{value}")):
            return f"{name}={value}"
    if "token" in values and values.get("action", "view") not in ("view", "show", "download"):
        return "an action with a token"
    return None


def _in_path(url: str, target: str) -> str | None:
    path = target.partition("?")[0]
    segments = [segment.partition(";")[0] for segment in path.split("/") if segment]
    if _LOG_OUT_FILE.match(path):
        return segments[-1]
    for place, segment in enumerate(segments):
        if not (_VERB_SEGMENT.fullmatch(segment) or _CAMEL_CASE.fullmatch(segment)):
            continue
        before, after = segments[:place], segments[place + 1 :]
        if _NOUN.fullmatch(segment) and not any(map(_RECORD.fullmatch, before[-1:])):
            continue
        if any(_NAMES_A_RECORD.fullmatch(name) for name, _ in parameters_of(url)) and not after:
            return segment
        if any(map(_MANUALS.fullmatch, [origin_of(url).host.partition(".")[0], *before])):
            continue
        if any(map(_RECORD.fullmatch, before[-1:] + after[:1])) and not _DATED.search(path):
            return segment
        # A capital makes it an article's name, as in /index.php/Delete.
        is_name = segment.istitle() and before[-1:] == ["index.php"]
        if _SURE_SEGMENT.fullmatch(segment) and len(after) < 2 and not is_name:
            return segment
    return None
