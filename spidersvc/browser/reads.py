"""Tells a script's request that only reads from one that may change something on the site."""

import re
from typing import Literal
from urllib.parse import parse_qs, unquote_plus, urlsplit

import orjson

from spidersvc.frontier.actions import action_in
from spidersvc.judging.commands import is_order, words_of

Purpose = Literal["read", "write", "unknown"]

_READING = """browse fetch filter find get list load loadmore lookup more msearch paginate queries
query render search show"""
_WRITING = """accept activate add approve buy cancel checkout clear confirm create delete destroy
disable dismiss edit enable import insert install like log login logout mark mutation pay publish
purge register remove reset save send set signout submit subscribe sync toggle trash unsubscribe
update upload vote write"""
_COUNTING = """beacon collect heartbeat hit increment metrics pageview pageviews ping rum telemetry
track tracking views visit"""
_COUNTS = frozenset(_COUNTING.split())
_READS, _WRITES = frozenset(_READING.split()), frozenset(_WRITING.split()) | _COUNTS
# Words such as `list` and `filter` may as well name the thing that a POST creates.
_ONLY_VERBS = frozenset(
    ["browse", "fetch", "find", "get", "load", "loadmore", "lookup", "msearch", "paginate"]
)
_QUERIES = frozenset(["query", "queries", "render", "search", "show"])
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])")
# The field by which one URL serves many purposes, such as WordPress's admin-ajax.php.
_ACTION = re.compile(
    r"""(?:^|[?&"])(?:action|wc-ajax|method|_method|op|cmd|task)(?:=|"\s*:\s*"|"\r\n\r\n)([\w./-]+)"""
)
# A GraphQL document that the server has stored is known only by its name.
_OPERATION = re.compile(rb'"operationName"\s*:\s*"(?:[Gg]et[A-Z]\w*|\w*Query)"')
_GRAPHQL_READ = re.compile(r"(?:\s|#[^\n]*\n)*+(?:\{|query\b|fragment\b)")
_GRAPHQL_WRITE = re.compile(r"\b(?:mutation|subscription)\b")


def purpose_of(method: str, url: str, body: bytes, logged_in: bool = False) -> Purpose:
    """A POST is judged by its GraphQL operation, or else by the verbs in its name.

    With a login, whatever is not plainly a query counts as a write.
    """
    if method not in ("GET", "HEAD", "OPTIONS", "POST"):
        return "write"
    if queries := _graphql(url, body):
        return "write" if any(map(_GRAPHQL_WRITE.search, queries)) else "read"
    path, actions = urlsplit(url).path, _actions(url, body)
    if (
        method != "POST"
        and not action_in(url, logged_in=logged_in)
        and not _words(*actions) & _WRITES
    ):
        return "read"
    names = actions or _last_name(path)
    if logged_in:
        is_plain = names and all(map(_is_query, names)) and not _words(path) & _WRITES
        return "read" if is_plain and method == "POST" else "write"
    reads = bool(names) and all(_words(name) & _READS for name in names)
    if _words(*names) & _WRITES and not reads:
        return "write"
    reads = reads or bool(_OPERATION.search(body))
    return "read" if reads and not _words(path, *actions) & _WRITES else "unknown"


def counts_a_visit(url: str, body: bytes) -> bool:
    return not _COUNTS.isdisjoint(_words(*_actions(url, body) or _last_name(urlsplit(url).path)))


def _actions(url: str, body: bytes) -> list[str]:
    return _ACTION.findall(unquote_plus(f"{urlsplit(url).query}&{body.decode('latin-1')}"))


def _last_name(path: str) -> list[str]:
    return [part for part in path.split("/") if not part.isdigit() and part][-1:]


def _is_query(name: str) -> bool:
    """`getItems` and `acme_load_more` are, but not `shopping-list` or `findAndReplace`."""
    words = words_of(name)
    if any(is_order(word) or word in _WRITES or word in ("and", "or") for word in words):
        return False
    return not _ONLY_VERBS.isdisjoint(words) or (bool(words) and words[0] in _QUERIES)


def _words(*names: str) -> set[str]:
    return {word.lower() for name in names for word in _WORD.findall(name)}


def _graphql(url: str, body: bytes) -> list[str]:
    """The documents of a GraphQL request or batch. Empty for anything else."""
    try:
        sent = orjson.loads(body)
    except ValueError:
        if "graphql" not in url.lower():
            return []
        text = body.decode("latin-1")  # a form, or the bare document
        sent = [{"query": query} for query in parse_qs(text).get("query", [text])]
    queries = [
        each.get("query") if isinstance(each, dict) else None
        for each in (sent if isinstance(sent, list) else [sent])
    ]
    documents = [
        query
        for query in queries
        if isinstance(query, str) and (_GRAPHQL_READ.match(query) or _GRAPHQL_WRITE.search(query))
    ]
    return documents if len(documents) == len(queries) else []
