"""An HTML page: its links at once, its counts when asked."""

from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from spidersvc.content import links, markup, tags
from spidersvc.content.document import Document, empty
from spidersvc.content.matcher import Matcher
from spidersvc.content.page import Page, Tally
from spidersvc.content.rules import Rules
from spidersvc.content.scripts import needs_scripts
from spidersvc.content.text import BLOCK_END, tidy, tidy_plain
from spidersvc.content.urls import Resolver

_WITH_LABELS = ":is([alt], [title], a, area, frame, iframe, meta[name=description i])"


class HtmlPage(Page):
    def __init__(
        self,
        source: str,
        xml: bool,
        url: str,
        charset: str,
        rules: Rules,
        matcher: Matcher,
        resolver: Resolver,
    ) -> None:
        super().__init__()
        self._source, self._rules, self._matcher = source, rules, matcher
        self._tally: Tally | None = None
        self._markup = markup.with_bounded_depth(markup.from_xhtml(source) if xml else source)
        self._document = document = Document(self._markup)
        self._resolve = resolver.against(links.base_url(document, url), charset)
        self.redirect, refresh_targets = links.refreshes(document, url, self._resolve)
        # Selectors see the tree as it was written, before rendering changes it.
        self._selected = document.root.css(rules.select) if rules.select else [document.root]
        self._skipped = document.root.css(rules.skip) if rules.skip else []
        document.render()
        if rules.links:
            self.links, self.bad_links = links.collect(document, refresh_targets, self._resolve)

    def title(self) -> str | None:
        return self._document.title

    def tally(self) -> Tally:
        # Counting takes the tree apart, so it can be done only once.
        if self._tally is None:
            self._tally = self._count()
        return self._tally

    def _count(self) -> Tally:
        rules, document = self._rules, self._document
        parts = [document.root.text()]
        text = tidy(parts[0])
        scripted = needs_scripts(document, text)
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
        detail = None if self._selected else f"Nothing on this page matches {rules.select!r}."
        return self._matcher.tally(text, words, scripted, detail)

    def _labels(self, part: LexborNode) -> list[str]:
        """What `look_in=all` adds to the text of a part."""
        if self._rules.look_in != "all":
            return []
        found = [self.title() if part.css_first("title:not(svg *)") else None]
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
        rules, root = self._rules, Document(self._markup).root
        selected = root.css(rules.select) if rules.select else [root]
        skipped = root.css(rules.skip) if rules.skip else []
        return [part.html or "" for part in _outermost(selected, skipped)]


def _outermost(selected: list[LexborNode], skipped: list[LexborNode]) -> Iterator[LexborNode]:
    """The selected parts without the skipped ones. Each is taken apart once it has been used.

    That leaves a part inside it with no parent, which is how it is known to be done with.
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
