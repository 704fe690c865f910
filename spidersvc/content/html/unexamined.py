"""What a page offers besides its text: pictures, video, sound, forms, frames and styles."""

import re
import zlib
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from functools import lru_cache

from selectolax.lexbor import LexborNode

from spidersvc.content.criteria import Criteria
from spidersvc.content.css import Style, style_of
from spidersvc.content.html.assets import image_sources, relations
from spidersvc.content.html.document import Document, target_of
from spidersvc.content.html.links import Resolve
from spidersvc.content.html.parts import Parts
from spidersvc.content.html.pictures import Drawings, previews_of, source_of
from spidersvc.content.html.trackers import is_tracker
from spidersvc.content.pictures.in_files import written_in
from spidersvc.content.urls import name_of, site_of
from spidersvc.evidence.pictures import Picture
from spidersvc.judging import software
from spidersvc.judging.verdict import MEDIA_URL

Thing = tuple[str, str]  # a kind from judging/verdict.py, and a name
Attributes = dict[str, str | None]

_NOT_HIDDEN = ":not([hidden], [style*='display:none'], [style*='display: none'])"
_AHEAD = {"prefetch", "preload", "modulepreload"}
# Scripts that load backgrounds late keep their addresses in the first three.
BACKGROUNDS = ("data-bg", "data-background", "data-background-image", "background")
_NOT_ON_THE_WEB = ("data:", "blob:", "ftp:")
_FIELDS = ":is(input:not([type=hidden i]), select, textarea)[name]"
_PLAYER = re.compile(r"https?://(?:www\.youtube(?:-nocookie)?\.com/embed/|player\.vimeo\.com/)")
_LOADS = re.compile(r"url\(|image-set|@import", re.IGNORECASE)
_FEED_TYPES = (*software.FEED_TYPES, "application/opensearchdescription+xml")
_ICON_PIXELS = 32
_ICON_CHARACTERS = 1024  # of markup. The outlines of a word take more.


class Unexamined:
    """Make this before the document is rendered, which empties its players and styles."""

    def __init__(self, document: Document, url: str, resolve: Resolve, criteria: Criteria) -> None:
        self._url, self._resolve = url, resolve
        self._reads_pictures = criteria.read_images
        self._keeps_to_folder = criteria.scope == "path"
        self._offers = _elements_that_offer(document, criteria)
        self._drawings = Drawings(document).by_node if criteria.read_images else {}
        self.to_read: dict[Picture, None] = {}  # what `within` has found written into the page
        self._of_players = {
            node.mem_id: list(self._of_player(node))
            for node in document.nodes["replaced"]
            if node.tag in ("video", "audio")
        }
        # Styles may add to any part of the page.
        self._style = Style()
        self._unread: list[Thing] = []
        for node in document.nodes["link"]:
            if "stylesheet" in (said := relations(node)):
                self._style.loads.append(("stylesheet", node.attrs.sget("href").strip()))
            elif said & _AHEAD and _may_have_text(node, criteria.read_extras):
                self._style.loads.append(("prefetch", node.attrs.sget("href").strip()))
        for node in document.nodes["unseen"]:
            if node.tag == "style" and _LOADS.search(source := node.text()):
                self._style.loads += _loads_of(source)
        if criteria.look_in == "all" and criteria.read_extras:
            first, further = _feeds_of(document)
            self._style.loads += [("feed", source) for source in first]
            self._unread = [("feed", f"the further feeds of {site_of(url)}")] * further
        if criteria.read_images:
            self._style.loads += [("picture", source) for source in previews_of(document)]

    def within(self, parts: Parts, followed: Container[int]) -> list[Thing]:
        """A thing has the same name on every page that has it.

        `followed` has the `mem_id` of each form that the job takes for links.
        """
        things = self._of_style(self._style) + self._unread
        inner: set[int] = set()  # An SVG within another is a part of that one.
        for node in parts.among(self._offers):
            attributes = node.attributes
            if node.mem_id in followed or node.mem_id in inner or _is_pixel(attributes):
                continue
            if node.tag == "svg":
                inner.update(each.mem_id for each in node.css("svg"))
                things += filter(None, map(self._picture, node.css("use")))
            things += self._backgrounds(attributes)
            things += self._of_players.get(node.mem_id) or filter(None, [self._thing(node)])
        return list(dict.fromkeys(things))

    def _backgrounds(self, attributes: Attributes) -> list[Thing]:
        style = Style()
        for value in filter(None, map(attributes.get, ("style", *BACKGROUNDS))):
            if "url(" in value.lower():
                style.loads += style_of(f"background:{value}").loads
            elif MEDIA_URL.match(f"///{value}"):
                style.loads.append(("picture", value))
        return self._of_style(style) if style.loads else []

    def _of_style(self, style: Style) -> list[Thing]:
        if self._reads_pictures:
            self.to_read |= dict.fromkeys(style.take_written())
        return style.things(self._resolve)

    def _of_player(self, node: LexborNode) -> Iterator[Thing]:
        kind, get = node.tag or "", node.attrs.sget
        sources = (child.attrs.sget("src") for child in node.iter() if child.tag == "source")
        source = get("src") or next(filter(None, sources), "")
        yield kind, self._name(source) if source else f"the {kind} player of {self._url}"
        if poster := get("poster"):
            yield "picture", self._name(poster)
        for track in (child.attrs.sget for child in node.iter() if child.tag == "track"):
            if track("src") and track("kind").lower() != "metadata":
                yield "subtitles", self._name(track("src"))

    def _thing(self, node: LexborNode) -> Thing | None:
        tag, get = node.tag, node.attrs.sget
        if tag == "link" and "manifest" in relations(node):
            return "manifest", self._name(get("href"))
        if tag in ("img", "image", "input", "link", "source"):
            return self._picture(node)
        if tag == "svg":
            is_read = node.mem_id in self._drawings
            return self._keep(self._drawings[node.mem_id]) if is_read else _drawing(node)
        if tag == "canvas":
            name = f"a canvas of {site_of(self._url)} {get('id') or get('class')[:100]}"
            return "picture", name.strip()
        if tag == "form":
            return "form", self._form_name(node)
        if tag == "a" and (href := get("href")).startswith(_NOT_ON_THE_WEB):
            return "file", href if href.startswith("ftp:") else self._name(href)
        if tag == "a" and self._reads_pictures:
            media = MEDIA_URL.match(url := self._resolve(get("href")) or "")
            return ("picture", url) if media and media.lastgroup == "picture" else None
        return self._embedded(node) if tag in ("frame", "iframe", "embed", "object") else None

    def _picture(self, node: LexborNode) -> Thing | None:
        get = node.attrs.sget
        if node.tag == "source" and not (node.parent and node.parent.tag == "picture"):
            return None
        if node.tag == "use":
            source = (get("href") or get("xlink:href")).partition("#")[0]
            return ("picture", self._name(source)) if source else None
        if self._reads_pictures and (source := source_of(node) or "".join(image_sources(node)[:1])):
            is_written = source.startswith("data:")
            return self._keep(written_in(source)) if is_written else ("picture", self._name(source))
        if node.tag == "source" and not get("media") and "svg" not in get("type"):
            return None  # It is the picture of its `img`, in another format.
        # Where a script loads the picture late, `src` is often only an inline placeholder.
        sources = sorted(image_sources(node, lazy=True), key=lambda s: s.startswith("data:"))
        return ("picture", self._name(sources[0])) if sources else None

    def _keep(self, picture: Picture | None) -> Thing | None:
        """It will be read, and so is no thing for the list."""
        if picture:
            self.to_read[picture] = None
        return None

    def _embedded(self, node: LexborNode) -> Thing | None:
        get = node.attrs.sget
        if target := target_of(node):
            if not (url := self._resolve(target)):
                return ("file", self._name(target)) if target.startswith("data:") else None
            if is_tracker(url):
                return None
            if _PLAYER.match(url) or "picture-in-picture" in get("allow"):
                return "video", url
            is_outside = self._keeps_to_folder or site_of(url) != site_of(self._url)
            # Most hidden ones serve advertisers, so they are named and not requested.
            kind = "other_site" if node.tag == "frame" or node.css_matches(_NOT_HIDDEN) else "frame"
            return (kind, url) if is_outside else None  # If not, it is a link.
        if not (source := get("data") or (get("src") if node.tag == "embed" else "")):
            return None
        media = MEDIA_URL.match(name := self._name(source))
        return (media and media.lastgroup) or "file", name

    def _name(self, source: str) -> str:
        return name_of(source, self._resolve)

    def _form_name(self, form: LexborNode) -> str:
        """By its fields alone: many forms are sent to an address that differs with the page."""
        fields = ", ".join(dict.fromkeys(field.attrs.sget("name") for field in form.css(_FIELDS)))
        return f"a form of {site_of(self._url)} with {fields[:200] or 'no fields'}"


@lru_cache(maxsize=8)  # A site's pages have the same styles.
def _loads_of(source: str) -> list[tuple[str, str]]:
    return style_of(source).loads


def _may_have_text(link: LexborNode, with_code: bool) -> bool:
    """For a link that loads a file ahead of its use. Code is listed only where it will be read."""
    href, use = link.attrs.sget("href").strip(), link.attrs.sget("as").lower()
    path = href.partition("?")[0]
    if use in ("script", "worker") or path.endswith((".js", ".mjs")):
        return with_code and not is_tracker(href)
    is_other = path.endswith((".css", ".wasm")) or MEDIA_URL.match(f"///{href}")
    return use in ("", "fetch", "json") and not is_other


def _elements_that_offer(document: Document, criteria: Criteria) -> list[LexborNode]:
    """All that may offer a thing."""
    nodes = document.nodes["things"] + document.having(*BACKGROUNDS)
    for style, styled in document.values_of("style").items():
        if "url(" in style.lower():
            nodes += styled
    if criteria.look_in == "all":  # the manifest and the icons
        nodes += [node for node in document.nodes["link"] if "href" in node.attrs]
    for target, links in document.targets.items():
        if criteria.read_images or target.startswith(_NOT_ON_THE_WEB):
            nodes += links
    return nodes


def _is_pixel(attributes: Attributes) -> bool:
    """A tracking pixel shows nothing. Any other hidden thing may be shown by a script."""
    return attributes.get("width") in ("0", "1") or attributes.get("height") in ("0", "1")


def shown_frames(part: LexborNode) -> list[LexborNode]:
    frames = part.css(f"frame, :is(iframe, embed, object){_NOT_HIDDEN}")
    return [node for node in frames if node.tag == "frame" or not _is_pixel(node.attributes)]


def _feeds_of(document: Document) -> tuple[Iterable[str], bool]:
    """The first of each type, which is the site's, and whether it has more.

    Those are often one page's comments, and reading them would double a job's requests.
    """
    feeds: defaultdict[str, dict[str, None]] = defaultdict(dict)
    for node in document.nodes["link"]:
        if (label := node.attrs.sget("type").lower()) in _FEED_TYPES:
            feeds[label][node.attrs.sget("href").strip()] = None
    return [next(iter(each)) for each in feeds.values()], any(len(e) > 1 for e in feeds.values())


def _drawing(svg: LexborNode) -> Thing | None:
    """An inline SVG's text is read with the page. Its outlines may be letters too."""
    width = svg.attrs.sget("width").removesuffix("px")
    if width.isdecimal() and len(width) < 4 and int(width) <= _ICON_PIXELS:
        return None
    outlines = "".join(path.attrs.sget("d") for path in svg.css("path"))
    if len(outlines) <= _ICON_CHARACTERS:
        return None
    return "picture", f"an inline SVG ({zlib.crc32(outlines.encode(errors='replace')):08x})"
