"""Whether a link reads as a command. With a login, such a link is held back.

No list has every verb. So where commands stand, as after a record's number, a word counts as one
unless it is known to name a page. Being wrong that way costs a link that is named as not examined.
"""

import re
from urllib.parse import unquote, unquote_plus

from spidersvc.judging import software, vocabulary
from spidersvc.judging.vocabulary import ARTICLES, MAYBE_ORDERS, ORDERS, PARTS, READING
from spidersvc.protocol.urls import origin_of, parameters_of, route_of, target_of

RECORD = re.compile(r"(?!(?:19|20)\d\d$)\d+|(?=.*\d)[0-9a-f-]{16,}", re.I)
_KEY = re.compile(rf"{RECORD.pattern}|[a-z]{{1,6}}[-_]\d+|(?=.*\d\D+\d)[0-9a-z]{{6,}}", re.I)
_DATE = re.compile(r"/(?:19|20)\d\d/\d\d?(?:/\d\d?)?(?=/|$)")
_ENDING = re.compile(r"\.(?:php\d?|as[hp]x?|jsp|do|action|cfm|cgi|pl|html?|json)$", re.I)
_FILE = re.compile(r"\.[a-z][a-z\d]{1,4}$", re.I)
_WORD = re.compile(r"[^\W\d_]+|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])")
_NOUN, _VERB = re.compile(vocabulary.NOUN_ENDINGS), re.compile(vocabulary.VERB_ENDINGS)
_ALARMING, _BUTTON = re.compile(vocabulary.ALARMING, re.I), re.compile(vocabulary.BUTTON, re.I)
_ORDER_PARAMETER = re.compile(vocabulary.ORDER_PARAMETERS, re.I)
_STATE_PARAMETER = re.compile(vocabulary.STATE_PARAMETERS, re.I)
_SESSION_END = re.compile(vocabulary.SESSION_END, re.I)
_PAGINATION, _MANUAL = re.compile(software.PAGINATION, re.I), re.compile(software.MANUALS, re.I)
_LOG_OUT = re.compile(software.ACTING_TEXTS, re.I)
_LONGEST_ORDER = 4  # words
_OF_A_TITLE = {"a", "an", "your", "how", "why", "what", "of"}  # "Delete an account" is an article.
_OF_AN_ORDER = {"all", "now", "this", "my", "me", "as", "it", "everything"}
_PARTICLES = {"in", "out", "up", "on", "off"}
_SWITCHED = {"on", "off", "yes", "no"}
_LOG_IN = re.compile(software.LOG_IN_HEADINGS, re.I)
_FORM = ["change"]  # In Django's admin, this is a record's own page.


def command_in(url: str, label: str, looks: str) -> str | None:
    """What makes the link read as a command, in a few words.

    `looks` has its classes and the like, `in-heading` if it is in one, and `on-a-timer` for a
    refresh that comes after a long while.
    """
    link = _Link(url, label, looks)
    if "on-a-timer" in looks or _SESSION_END.search(target_of(url)):
        return "it may end the session"
    if _LOG_OUT.fullmatch(label):
        return f"“{label}”"
    if sign := link.in_query():
        return sign
    return (
        None if link.is_reading_matter() else link.in_path() or link.in_label() or link.in_looks()
    )


def words_of(text: str) -> list[str]:
    return _WORD.findall(_CAMEL.sub(" ", text).lower())


def is_order(word: str) -> bool:
    return (
        word in ORDERS
        or (word[:2] in ("un", "re", "de") and word[2:] in ORDERS and word not in MAYBE_ORDERS)
        or bool(_VERB.search(word))
    )


def _names_a_page(word: str) -> bool:
    is_known = word in PARTS or word in READING or word.isdigit() or _NOUN.search(word)
    return bool(is_known) and not is_order(word)


def _shows(words: list[str]) -> bool:
    """Whether they are like "show all" or "meeting notes"."""
    if not words or is_order(words[0]):
        return False
    return words[0] in READING or _names_a_page(words[-1])


def _is_phrase_of_order(words: list[str]) -> bool:
    is_brief = 0 < len(words) <= _LONGEST_ORDER and _OF_A_TITLE.isdisjoint(words)
    return is_brief and is_order(words[0])


class _Link:
    def __init__(self, url: str, label: str, looks: str) -> None:
        self._url, self._label, self._looks = url, label, looks
        self._said = [] if _FILE.search(label) else words_of(label)
        path = _DATE.sub("/news", unquote(target_of(url).partition("?")[0]))
        self._path = path
        self._segments = [_ENDING.sub("", part) for part in path.split("/") if part]
        self._query = [(name, unquote_plus(value)) for name, value in parameters_of(url)]
        self._is_keyed = any(
            name.lower().endswith("id") or (_KEY.fullmatch(value) and not _PAGINATION.match(name))
            for name, value in self._query
        )
        self._records = [n for n, part in enumerate(self._segments) if _KEY.fullmatch(part)]
        self._ends_in_record = self._records[-1:] == [len(self._segments) - 1]
        # The last part that is no record, such as `close` in /tickets/close/3.
        names = [part for n, part in enumerate(self._segments) if n not in self._records]
        self._name = names[-1] if names else ""

    def is_reading_matter(self) -> bool:
        """A file, a route that only a script sees, or an article: its title may be anything."""
        if self._query:
            return False
        if _FILE.search(self._name) or route_of(self._url):
            return True
        if self._records or _ALARMING.search(self._looks):
            return False
        folders = [origin_of(self._url).host.partition(".")[0], *self._segments[:-1]]
        return self._path.endswith((".html", ".htm")) or (
            any(map(_MANUAL.fullmatch, folders))
            or (len(words_of(self._name)) > 1 and not ARTICLES.isdisjoint(folders))
        )

    def in_query(self) -> str | None:
        for name, value in self._query:
            words, named = words_of(value), words_of(name)
            if _ORDER_PARAMETER.fullmatch(name) and words and not _shows(words):
                return f"{name}={value}"
            if named and is_order(named[0]) and not _names_a_page(named[-1]):
                return name
            is_of_one = self._ends_in_record or "id" in dict(self._query)
            if is_of_one and _STATE_PARAMETER.fullmatch(name):
                return f"{name}={value}"
            # A setting and its new value, as in /rsvp?going=yes or a link "Maintenance mode on".
            is_a_verb = self._name.lower() in MAYBE_ORDERS - PARTS
            if _SWITCHED.intersection([name, value], self._said[-1:]) or (
                is_a_verb and value in _SWITCHED
            ):
                return f"{name}={value}"
        return None

    def in_path(self) -> str | None:
        words = words_of(self._name)
        if not words or self._is_title(words) or (words == _FORM and self._records):
            return None
        # Opening a record's form may lock it. Without one, edit.php is WordPress's list of posts.
        is_list = words[0] == "edit" and not (self._records or "id" in dict(self._query))
        if _is_phrase_of_order(words) and not is_list:
            return self._name
        # A command may be followed by its value, as in /events/3/rsvp/yes and /theme/set/dark.
        before = self._segments[-2].lower() if len(self._segments) > 1 else ""
        is_after_record = len(self._segments) - 3 in self._records
        if is_order(before) or (is_after_record and before in MAYBE_ORDERS - PARTS):
            return before
        if self._records and not self._ends_in_record:
            if len(words) == 1:
                is_next = self._records[-1] == len(self._segments) - 2
                is_doubted = is_next or words[0] in MAYBE_ORDERS
                return self._name if is_doubted and not _names_a_page(words[0]) else None
            starts_as_one = words[0] in MAYBE_ORDERS and not _NOUN.search(words[-1])
            if len(words) <= 3 and (starts_as_one or is_order(words[-1])):
                return self._name
        return None

    def in_label(self) -> str | None:
        said, quoted = self._said, f"“{self._label}”"
        has_record = bool(self._records or self._is_keyed)
        if not said or self._label in vocabulary.SYMBOLS:
            return quoted if has_record and self._label[:1] in vocabulary.SYMBOLS else None
        # A verb of two words that its address spells as one, as "Clock in" does at /clockin.
        is_verb = not _PARTICLES.isdisjoint(said[1:2]) and "".join(said[:2]) in self._segments
        if is_verb and not _LOG_IN.fullmatch(self._label):
            return quoted
        may_be_title = len(said) > 1 or not is_order(said[0])
        if "in-heading" in self._looks or (may_be_title and self._is_plain_record()):
            return None  # A ticket may be called "Remove the old logo".
        is_section = not (has_record or self._query) and _shows(words_of(self._name))
        if is_section and len(said) > 1 and _OF_AN_ORDER.isdisjoint(said):
            return None  # "Join us" leads to /careers.
        if _is_phrase_of_order(said):
            return quoted
        if len(said) > _LONGEST_ORDER or _names_a_page(said[0]):
            return None
        # A link to a record says its name. One that says a word of its own address does more.
        echoes = said[:1] == words_of(self._name) or said[0] in dict(self._query)
        if said[0] in MAYBE_ORDERS:
            acts_on_it = has_record and (echoes or not _shows(said[1:]))
            is_meant = (
                acts_on_it
                or (echoes and said[1:2] not in ([], ["here"]))
                or not _OF_AN_ORDER.isdisjoint(said)
            )
            return quoted if is_meant else None
        is_meant = has_record and echoes and len(said) == 1 and not self._is_title(said)
        return quoted if is_meant else None

    def in_looks(self) -> str | None:
        if self._is_plain_record() and self._said:
            return None
        if found := _ALARMING.search(self._looks):
            return f"it looks like “{found[0]}”"
        is_for_a_record = self._is_keyed or (self._records and self._query)
        if is_for_a_record and _BUTTON.search(self._looks) and not _shows(self._said):
            return "a button for a record"
        return None

    def _is_title(self, words: list[str]) -> bool:
        """In a heading, or with a capital in a path that has none, as in /pages/12/Welcome."""
        if "in-heading" in self._looks and words == self._said:
            return True
        return (
            self._name.istitle() and "".join(self._segments[:-1]).islower() and words == self._said
        )

    def _is_plain_record(self) -> bool:
        """Like /tickets/3 or /ticket.php?id=3, which show the record whatever it is called."""
        words = words_of(self._name)
        if words == _FORM:
            return bool(self._records) and words != self._said[:1]
        if self._is_keyed and self._name.lower().startswith(("view", "show")):
            return True
        is_one = (self._ends_in_record and not self._query) or (
            self._is_keyed and len(self._query) == 1
        )
        if not is_one or (words and (is_order(words[0]) or words == self._said)):
            return is_one and _shows(words)
        # An address that says nothing, like /node/3, leaves it to the label to be a title.
        is_long = len(self._said) > 2
        is_kind = bool(words) and words[0] in MAYBE_ORDERS and words != self._said[:1]
        is_title = (is_long or is_kind) and _OF_AN_ORDER.isdisjoint(self._said)
        return not words or _shows(words) or is_title
