"""What a page offers besides its text: pictures, video, sound, forms, frames and styles."""

from urllib.parse import urlsplit

from selectolax.lexbor import LexborNode

from spidersvc.content.criteria import Criteria
from spidersvc.content.html.assets import image_sources, relations
from spidersvc.content.html.document import Document
from spidersvc.content.html.links import Resolve, target_of
from spidersvc.content.urls import name_of

# Tracking pixels and hidden frames show nothing.
SHOWN = (
    ":not([hidden], [width='0'], [width='1'], [height='0'], [height='1'], "
    "[style*='display:none'], [style*='display: none'])"
)
SHOWN_FRAMES = f"frame, :is(iframe, embed, object){SHOWN}"
_THINGS = f":is(img, image, video, audio, form, frame, iframe, embed, object){SHOWN}"
_STYLESHEETS = "link[rel~=stylesheet i][href]"
_FIELDS = ":is(input:not([type=hidden i]), select, textarea)[name]"


def site_of(url: str) -> str:
    return urlsplit(url).netloc.rpartition("@")[2].removeprefix("www.")


class Unexamined:
    """Make this before the document is rendered, which empties `video` and `audio` elements."""

    def __init__(self, document: Document, url: str, resolve: Resolve, criteria: Criteria) -> None:
        self._url, self._resolve = url, resolve
        self._sources = {
            node.mem_id: source.attrs.sget("src")
            for node in document.nodes["replaced"]
            if node.tag in ("video", "audio") and (source := node.css_first("source[src]"))
        }
        self._tracks = {
            node.mem_id: [track.attrs.sget("src") for track in node.css("track[src]")]
            for node in document.nodes["replaced"]
        }
        # A stylesheet may add to any part of the page.
        self._styles = [
            ("stylesheet", self._name(href))
            for link in document.root.css(_STYLESHEETS)
            if (href := link.attrs.sget("href").strip())
        ]
        # With `read_images`, pictures.py lists the pictures. Links are the manifest and the icons.
        self._selector = _THINGS + ":not(img, image)" * criteria.read_images
        self._selector += ", link[href]" * (criteria.look_in == "all")

    def within(self, parts: list[LexborNode]) -> list[tuple[str, str]]:
        """Each thing's kind and name. It has the same name on every page that has it."""
        things = list(self._styles)
        for node in (node for part in parts for node in part.css(self._selector)):
            if thing := self._thing(node):
                things.append(thing)
            things += [("subtitles", self._name(src)) for src in self._tracks.get(node.mem_id, ())]
        return list(dict.fromkeys(things))

    def _thing(self, node: LexborNode) -> tuple[str, str] | None:
        tag, get = node.tag, node.attrs.sget
        if tag == "link" and "manifest" in relations(node):
            return "manifest", self._name(get("href"))
        if tag in ("img", "image", "link"):
            # Where a script loads the picture late, `src` is often only an inline placeholder.
            sources = sorted(image_sources(node, lazy=True), key=lambda s: s.startswith("data:"))
            return ("picture", self._name(sources[0])) if sources else None
        if tag in ("video", "audio"):
            source = get("src") or self._sources.get(node.mem_id)
            return tag, self._name(source) if source else f"the {tag} player of {self._url}"
        if tag == "form":
            return "form", self._form_name(node)
        if not (target := target_of(node)):
            source = get("data") or (get("src") if tag == "embed" else "")
            return ("file", self._name(source)) if source else None
        url = self._resolve(target)
        return ("other_site", url) if url and site_of(url) != site_of(self._url) else None

    def _name(self, source: str) -> str:
        return name_of(source, self._resolve)

    def _form_name(self, form: LexborNode) -> str:
        """By its fields alone: many forms are sent to an address that differs with the page."""
        fields = ", ".join(dict.fromkeys(field.attrs.sget("name") for field in form.css(_FIELDS)))
        return f"a form of {site_of(self._url)} with {fields[:200] or 'no fields'}"
