"""What was read from a body."""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, TypedDict

from spidersvc.evidence.pictures import Picture
from spidersvc.protocol.rows import Kind

Link = tuple[str, str]  # a URL, and the text of the first link to it

SHORT_WORDS = 250  # A page with no more of its own may have an `Outline`.
NOTICE_WORDS = 40  # The same, if it has a menu and no password field or mark of a wall.
FEW_LINKS = 3  # With no more, a page has no menu.
WORD_BITS = 24


def word_number(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace")) % (1 << WORD_BITS)


class PageIdentity(TypedDict, total=False):
    """What a page says about itself, and the digests by which pages are compared."""

    canonical: str
    noindex: bool
    actions: list[str]  # URLs to which it has only links that are marked as changing something
    looks: dict[str, str]  # in a job with a login: its links' classes and the like, by URL
    software: str  # the first word of its `generator`
    view: str  # what its markup says it is, if no page
    digest: int  # of its title and text
    findings: str  # if it has pictures: a digest of them, and of its counts without theirs
    likeness: int  # if it is short: a digest of its text and links, without tokens
    unaddressed: int  # if it is short and has its path in its title: the like, without that path
    bare: bool  # it has a likeness, and hardly a link
    empty: bool  # it has no text and no link
    not_found: int  # if it says so: a digest of its text, without tokens and its own address
    words: list[int]  # if it may be in a trap: the `word_number` of each distinct word


Field = Literal["password", "user", "text"]
Mark = Literal[
    "firewall",  # it loads the script of a known bot check
    "captcha",
    "refusal",  # its software marks it as a refusal
    "hands_over",  # a form that takes the visitor to a sign-on server
    "asks_who",  # a field that tells the browser to fill in a user's name
    "form",
    "button",  # anywhere on the page
    "code",
    "article",
    "matter",  # a picture, a film, a table or comments
]


class Outline(NamedTuple):
    """A short page's own part: what is left without its menus and margins."""

    heading: str  # or else the title
    text: str
    words: int  # without the texts of links
    has_menu: bool
    targets: Sequence[str]  # of its first links and forms, as written
    cited: Sequence[str]  # of those links, the ones that stand in a sentence
    fields: Sequence[Field]  # those that a visitor types into
    marks: Sequence[Mark]


@dataclass(frozen=True)
class PageContent:
    """All that a job needs from a page. It is small, and can be sent to another process.

    The journal leaves empty fields out, so every default has to be empty.
    """

    title: str | None = None
    words: int = 0
    counts: dict[str, int] = field(default_factory=dict)
    snippets: dict[str, list[str]] = field(default_factory=dict)
    highlights: dict[str, list[tuple[int, int]]] = field(default_factory=dict)
    passages: bytes = b""  # from protocol.passages.pack
    # What it shows near its matches, whatever is selected. The journal does not keep this.
    around_matches: str = ""
    # Each match in its address and the like: the keyword, the text, and the match's start and end.
    # Its row counts them, but pages are compared without them.
    in_addresses: Sequence[tuple[str, str, int, int]] = ()
    unread: str | None = None  # a sentence, if a part of it could not be read
    remark: str | None = None  # a sentence for the row, which tells of no gap
    # What it offers besides its text: a kind from judging/verdict.py, and a name, which is a URL if
    # it has one. Each is not examined, unless frontier/files.py has it read.
    unexamined: Sequence[tuple[str, str]] = ()
    # With `read_images`: the pictures in it that are yet to be read. Of those that were, and that
    # are more than an icon, the key and the place.
    to_read: Sequence[Picture] = ()
    pictures: Sequence[tuple[str, str]] = ()
    needs_scripts: bool = False  # it is as good as empty without them
    scripts: Literal["some", "adding"] | None = None  # `adding`: there is a sign that they add text
    traits: Sequence[str] = ()  # from content/html/traits.py. The journal does not keep them.
    identity: PageIdentity = field(default_factory=PageIdentity)
    outline: Outline | None = None
    redirect: str | None = None  # where a meta refresh sends a browser at once
    links: Sequence[Link] = ()
    bad_links: Sequence[Link] = ()  # their targets do not parse as URLs
    dropped_links: Sequence[Link] = ()  # by a user's spider middleware
    tracked: Sequence[str] = ()  # links as they were, before tracking was taken out of them
    # With `check_assets`: what the page loads, its links to anchors, and the anchors that it has.
    assets: Sequence[tuple[str, Kind, str]] = ()  # URL, kind and text
    anchors: Sequence[str] = ()
    unmatched_skip: list[str] | None = None  # the selectors of `skip` that match nothing here
