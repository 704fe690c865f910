"""The formats that we read. To add one, write its reader in a file and list it in FORMATS."""

from collections.abc import Callable
from functools import lru_cache
from importlib import import_module
from typing import NamedTuple

from spidersvc.content import media
from spidersvc.content.body import Body
from spidersvc.content.criteria import Criteria
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.urls import Resolver
from spidersvc.evidence.fetch import Failure
from spidersvc.evidence.page import PageContent
from spidersvc.protocol.rows import Kind

HEAD = 1024  # this many first bytes tell the format

Read = Callable[[Body, Matcher, Resolver], PageContent]


class Format(NamedTuple):
    noun: str  # starts a sentence
    recognises: Callable[[str, bytes], bool]  # from the Content-Type and the first bytes
    read: Read
    needs_keywords: bool = False  # without keywords to count, it is not worth downloading
    is_extra: bool = False  # it is read only with `read_extras`
    heavy: bool = False  # even a small file may be slow, or crash its library


def _in(module: str, function: str) -> Read:
    """A reader that is loaded when it is first used. The job's own process seldom needs any."""
    return lambda *given: getattr(import_module(f"spidersvc.content.{module}"), function)(*given)


read_html = _in("html.reading", "read_html")
read_plain = _in("plain", "read_plain")


def _read_document(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    from spidersvc.content.office.reading import is_mere_zip, read_document

    if matcher.criteria.read_extras and is_mere_zip(body.data):  # It may begin like a document.
        return _read_zip(body, matcher, resolver)
    return read_document(body, matcher, resolver)


def _read_zip(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    from spidersvc.content.office.reading import is_mere_zip
    from spidersvc.content.zips import read_zip

    def read(file: Body) -> PageContent | None:
        data, label = file.data, file.content_type
        found = format_of(label, data)
        if not found or why_unwanted(matcher.criteria, label, data) or is_mere_zip(data):
            return None
        reader = _read_saved_page if found.read is read_html else found.read
        return reader(file, matcher, resolver)

    return read_zip(body, matcher, read)


def _read_svg(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    from spidersvc.content.svg import read_svg

    return read_svg(body, matcher)


def _read_download(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    read = _read_saved_page if media.is_html("", body.data[:HEAD]) else read_plain
    return read(body, matcher, resolver)


def _read_mhtml(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    from spidersvc.content.mhtml import page_in

    return _read_saved_page(page_in(body), matcher, resolver)


def _read_saved_page(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    """A visitor saves it like a document, so it has no links to follow and no scripts to run."""
    page = read_html(body, matcher, resolver)
    found = page.words, page.counts, page.snippets, page.highlights, page.passages
    things = [("scripts", body.url)] if page.scripts else []
    return PageContent(
        page.title, *found, unexamined=[*page.unexamined, *things], to_read=page.to_read
    )


_SVG = Format("An SVG image", media.is_svg, _read_svg, needs_keywords=True, heavy=True)
_BITMAP = Format(
    "A picture",
    media.is_bitmap,
    _in("pictures.in_files", "read_bitmap"),
    needs_keywords=True,
    heavy=True,
)
# The first one that recognises a body reads it.
FORMATS = (
    Format("A PDF", media.is_pdf, _in("pdf.reading", "read_pdf"), needs_keywords=True, heavy=True),
    Format("A document", media.is_document, _read_document, needs_keywords=True, heavy=True),
    Format("A zip file", media.is_zip, _read_document, True, is_extra=True, heavy=True),
    Format("A document", media.is_mhtml, _read_mhtml, needs_keywords=True, heavy=True),
    Format("A web page", media.is_html, read_html),
    Format("A text file", media.is_plain, read_plain),
    _SVG,
    _BITMAP,
    Format("A download", media.is_text_download, _read_download, needs_keywords=True),
)
# For a file that a page loads, the page has said what it is. Servers label such files carelessly.
LOADED_FORMATS: dict[Kind | None, tuple[Format, ...]] = {
    "image": (_SVG, _BITMAP),
    # A script, or an answer to one.
    "script": (Format("A script", lambda *_: True, _in("backstop.search", "read_loaded")),),
    "stylesheet": (
        Format("A stylesheet", media.is_text, _in("css", "read_stylesheet"), heavy=True),
    ),
    "subtitles": (
        Format("Subtitles", media.is_text, _in("subtitles", "read_subtitles"), heavy=True),
    ),
    "manifest": (
        Format("A manifest", media.is_text, _in("manifest", "read_manifest"), heavy=True),
    ),
    "feed": (Format("A feed", media.is_text, _in("feeds", "read_feed"), heavy=True),),
}


def format_of(content_type: str, body: bytes, loaded_as: Kind | None = None) -> Format | None:
    """Here and below, the body's first bytes will do."""
    return _recognised(content_type, body[:HEAD], loaded_as)


@lru_cache(maxsize=16)  # The download, the spider and the readers each ask.
def _recognised(content_type: str, head: bytes, loaded_as: Kind | None) -> Format | None:
    for candidate in LOADED_FORMATS.get(loaded_as, FORMATS):
        if candidate.recognises(content_type, head):
            return candidate
    return None


def is_worth_keeping(
    criteria: Criteria, content_type: str, body: bytes, loaded_as: Kind | None = None
) -> bool:
    """Whether the job would read it, if it had keywords."""
    return _is_read(format_of(content_type, body, loaded_as), criteria)


def _is_read(found: Format | None, criteria: Criteria) -> bool:
    if found is _BITMAP:
        return criteria.reads_pictures
    return bool(found and (criteria.read_extras or not found.is_extra))


def why_unwanted(
    criteria: Criteria, content_type: str, body: bytes, loaded_as: Kind | None = None
) -> Failure | None:
    """None if the job reads such a body."""
    found = format_of(content_type, body, loaded_as)
    if not _is_read(found, criteria):
        label = content_type.partition(";")[0].strip().lower()[:100]
        if media.is_other_document(content_type, body[:HEAD]):
            why = f"It is a document in a format that cannot be read ({label or 'unlabelled'})."
            return Failure("format" if criteria.keywords else "no_keywords", why)
        return Failure("not_text", f"It is not a page or text, but {label or 'binary data'}.")
    if found and found.needs_keywords and not criteria.keywords:
        return Failure(
            "no_keywords", f"{found.noun} is read only when there are keywords to count."
        )
    return None


def is_heavy(content_type: str, body: bytes, loaded_as: Kind | None = None) -> bool:
    """Whether it belongs in a worker process, however small it is."""
    found = format_of(content_type, body, loaded_as)
    return bool(found and found.heavy)
