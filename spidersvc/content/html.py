"""HTML and XHTML pages."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode

from spidersvc.content import links, markup, tags
from spidersvc.content.document import Document, empty
from spidersvc.content.identity import identity_of
from spidersvc.content.matcher import Findings, Matcher
from spidersvc.content.media import media_type
from spidersvc.content.page import Body, PageContent
from spidersvc.content.scripts import needs_scripts
from spidersvc.content.text import BLOCK_END, Text, tidy, tidy_plain
from spidersvc.content.urls import Resolver
from spidersvc.content.walls import wall_in

_WITH_LABELS = ":is([alt], [title], a, area, frame, iframe, meta[name=description i])"


def read_html(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    return _HtmlPage(body, matcher, resolver).read()


class _HtmlPage:
    def __init__(self, body: Body, matcher: Matcher, resolver: Resolver) -> None:
        self._url, self._rules, self._matcher = body.url, matcher.rules, matcher
        charset, self._source = html_to_unicode(body.content_type, body.data, url=body.url)
        xml = media_type(body.content_type).endswith("xml")
        source = markup.from_xhtml(self._source) if xml else self._source
        self._markup = markup.with_bounded_depth(source)
        self._document = Document(self._markup)
        self._resolve = resolver.against(links.base_url(self._document, body.url), charset)
        # Selectors see the tree as it was written, before rendering changes it.
        self._selected, self._skipped = self._chosen(self._document.root)

    def read(self) -> PageContent:
        rules, document = self._rules, self._document
        redirect, refresh_targets = links.refreshes(document, self._url, self._resolve)
        document.render()
        found = links.collect(document, refresh_targets, self._resolve) if rules.links else ([], [])
        raw = document.root.text()
        text = tidy(raw)
        scripted = needs_scripts(document, text)
        detail = None if self._selected else f"Nothing on this page matches {rules.select!r}."
        identity = identity_of(document, text, self._url, self._resolve)
        wall = wall_in(document, text, self._source)
        tally = self._count(raw, text)  # last, as it takes the tree apart
        return PageContent(
            document.title, *tally, scripted, detail, *found, redirect, identity=identity, wall=wall
        )

    def _chosen(self, root: LexborNode) -> tuple[list[LexborNode], list[LexborNode]]:
        """The elements that `select` matches, and those that `skip` matches."""
        select, skip = self._rules.select, self._rules.skip
        return root.css(select) if select else [root], root.css(skip) if skip else []

    def _count(self, raw: str, text: Text) -> Findings:
        rules, document = self._rules, self._document
        parts = [raw]
        labels = []
        if rules.select or rules.skip:
            parts = []
            for part in _outermost(self._selected, self._skipped):
                parts.append(part.text())
                labels += self._labels(part)
            text = tidy(BLOCK_END.join(parts))
        else:
            labels = self._labels(document.root)
        words = text.words()
        if labels:
            text = tidy(BLOCK_END.join(parts + labels))
        elif rules.look_in == "html" and (rules.select or rules.skip):
            text = tidy(BLOCK_END.join(self._sources()))
        elif rules.look_in == "html":
            text = tidy_plain(self._source)
        return self._matcher.tally(text, words)

    def _labels(self, part: LexborNode) -> list[str]:
        """What `look_in=all` adds to the text of a part."""
        if self._rules.look_in != "all":
            return []
        found = [self._document.title if part.css_first("title:not(svg *)") else None]
        for node in part.css(_WITH_LABELS):
            attributes = node.attributes
            found += [attributes.get("alt"), attributes.get("title")]
            if node.tag == "meta":
                found.append(attributes.get("content"))
            elif node.tag in tags.LINKS and (href := links.target_of(node)):
                found.append(self._spelling(href))
        return list(filter(None, found))

    def _spelling(self, href: str) -> str:
        """A link's target as written, unless a keyword is an address that only its full URL has.

        Always taking the full URL would find a site's own name in each of its relative links.
        """
        addresses = self._matcher.addresses
        if addresses and not href.startswith("#") and (url := self._resolve(href)):
            full, written = url.lower(), href.lower()
            if any(address in full and address not in written for address in addresses):
                return url + "".join(href.partition("#")[1:])
        return href

    def _sources(self) -> list[str]:
        chosen = self._chosen(Document(self._markup).root)
        return [part.html or "" for part in _outermost(*chosen)]


def _outermost(selected: list[LexborNode], skipped: list[LexborNode]) -> Iterator[LexborNode]:
    """The selected parts without the skipped ones. Each is taken apart once it has been used.

    A selected part inside it then has no parent, and is passed over: it is not counted twice.
    """
    for node in skipped:
        if _is_root(node):
            return
        node.decompose()
    for node in selected:
        if node.parent is not None:
            yield node
            empty(node)


def _is_root(node: LexborNode) -> bool:
    return node.parent is not None and node.parent.is_document_node
