"""HTML and XHTML pages."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

from selectolax.lexbor import LexborNode
from w3lib.encoding import html_to_unicode

from spidersvc.content.body import Body
from spidersvc.content.html import links, markup, opened
from spidersvc.content.html.assets import anchors_of, assets_of
from spidersvc.content.html.controls import controls_in, menu_forms
from spidersvc.content.html.document import Document, target_of
from spidersvc.content.html.hidden import Hidden, spelled_out
from spidersvc.content.html.identity import identity_of
from spidersvc.content.html.labels import Labels
from spidersvc.content.html.looks import looks_of_links
from spidersvc.content.html.outline import cut_off_by_error, outline_of
from spidersvc.content.html.parts import Parts
from spidersvc.content.html.regions import Regions
from spidersvc.content.html.scripts import needs_scripts, plain_routes, script_use
from spidersvc.content.html.traits import traits_of
from spidersvc.content.html.unexamined import Unexamined, shown_frames
from spidersvc.content.matching.matcher import Findings, Matcher, Matches
from spidersvc.content.matching.passages import Layout, Place
from spidersvc.content.media import media_type
from spidersvc.content.svg import WRITTEN_SVG
from spidersvc.content.text import BLOCK_END, Text, tidy, tidy_plain
from spidersvc.content.urls import Resolver, site_of
from spidersvc.evidence.page import PageContent
from spidersvc.protocol.explaining import around

_SOURCE = Layout([0], [Place("source")])


def read_html(body: Body, matcher: Matcher, resolver: Resolver) -> PageContent:
    whole = _HtmlPage(body, matcher, resolver).read()
    closed, is_opened, _ = body.data.partition(opened.START.encode())
    if not is_opened:
        return whole
    # A log-in form in a dialog is no wall: what kind of page it is shows before any press.
    page = _HtmlPage(body._replace(data=closed), matcher, resolver).read()
    is_empty = page.needs_scripts and whole.needs_scripts
    return replace(whole, outline=page.outline, redirect=page.redirect, needs_scripts=is_empty)


def _followed_by(text: Text, blocks: Iterable[str]) -> Text:
    if not (raw := BLOCK_END.join(blocks)):
        return text
    more = tidy(raw)
    shown = f"{text.shown}\n{more.shown}".strip("\n")
    return Text(shown, text.letters | more.letters, text.spaced_words + more.spaced_words)


class _HtmlPage:
    def __init__(self, body: Body, matcher: Matcher, resolver: Resolver) -> None:
        self._url, self._criteria, self._matcher = body.url, matcher.criteria, matcher
        charset, self._source = html_to_unicode(body.content_type, body.data, url=body.url)
        xml = media_type(body.content_type).endswith("xml")
        source = markup.from_xhtml(self._source) if xml else self._source
        self._markup = markup.with_bounded_depth(source)
        self._is_flattened = self._markup is not source
        encoded = self._source.encode(errors="replace")
        self._document = document = Document(
            encoded if self._markup is self._source else self._markup
        )
        self._resolve = resolver.against(links.base_url(document, body.url), charset)
        self._parts = Parts(document.root, self._criteria)
        self._is_opened = opened.START.encode() in encoded
        self._may_match, self._labels = matcher.may_match(encoded), None
        # A keyword may be in a link's full URL or an encoded image, though not in the source.
        if self._criteria.look_in == "all" and (
            self._may_match or matcher.addresses or WRITTEN_SVG in self._source
        ):
            self._labels = Labels(document, body.url, matcher, self._resolve)

    def read(self) -> PageContent:
        criteria, document = self._criteria, self._document
        redirect, later = links.refreshes(document, self._url, self._resolve)
        scripts = script_use(document, self._source)
        may_be_spared = scripts == "adding" and criteria.samples_scripts and "#" not in self._url
        traits = (
            traits_of(document, self._source, self._url, self._resolve, criteria)
            if may_be_spared
            else []
        )
        lists_assets = criteria.check_assets or criteria.read_extras
        assets = assets_of(document, self._resolve) if lists_assets else []
        anchors = anchors_of(document) if criteria.check_assets else []
        if criteria.links:
            later += links.alternates(document)
        things = None
        if criteria.keywords:
            things = Unexamined(document, self._url, self._resolve, criteria)
        sends_forms = criteria.click and criteria.links and not criteria.cautious
        menus = menu_forms(document.root, self._url, self._resolve) if sends_forms else {}
        hidden = Hidden(document, self._matcher) if self._may_match else None
        document.render()
        found = links.collect(document, later, self._resolve) if criteria.links else ([], [])
        if menus:
            found = (list((dict(chain(*menus.values())) | dict(found[0])).items()), found[1])
        regions = self._regions([document.root])
        text = regions.text() if self._may_match else tidy(document.root.text())
        scripted = needs_scripts(document, text)
        identity = identity_of(document, text, self._url, self._resolve)
        if criteria.cautious and criteria.links:
            identity["looks"] = looks_of_links(document, self._resolve)
        outline = outline_of(document, text, self._source)
        labels = self._labels_within([document.root])
        # All that is counted, or would be without `select` and `skip`.
        source = [self._source] if criteria.look_in == "html" and self._may_match else []
        whole = _followed_by(text, chain(source, *labels.values()))
        matches = self._matcher.find(whole)
        seen = around(whole.shown, chain(*matches.spans.values()))
        parts = self._parts.cut_out()  # From here on, the tree is no longer the whole page.
        unread = self._unread_frames(parts) or cut_off_by_error(self._source)
        if criteria.select and self._is_flattened:
            unread = unread or "It is nested too deeply for a selector to find all of its text."
        unexamined = things.within(self._parts, menus) if things else []
        if things and scripts:
            unexamined += controls_in(document, self._parts)
            site = site_of(self._url)
            unexamined += [("route", f"#{name} of {site}") for name in plain_routes(document)]
        if things and not self._parts.selected:
            unexamined.append(("unselected", f"the text of {self._url}"))
        unselected = (
            None if self._parts.selected else f"Nothing on this page matches {criteria.select!r}."
        )
        possible = hidden.possible(self._parts, seen) if hidden else []
        if criteria.keywords and (spelled := spelled_out(text, parts, self._matcher)):
            possible = list({(p.keyword, p.text): p for p in spelled + possible}.values())
        if self._is_opened:
            opened.drop_repeats(document.root, parts)
        findings = self._count(parts, text, regions, labels, matches).with_possible(possible)
        return PageContent(
            document.title,
            *findings,
            around_matches=seen,
            needs_scripts=scripted,
            scripts=scripts,
            traits=() if scripted else traits,
            unread=unread,
            remark=unselected,
            unexamined=unexamined,
            to_read=list(things.to_read) if things else (),
            links=found[0],
            bad_links=found[1],
            redirect=redirect,
            identity=identity,
            outline=outline,
            assets=assets,
            anchors=anchors,
            unmatched_skip=self._parts.unmatched_skip,
        )

    def _regions(self, parts: list[LexborNode]) -> Regions:
        return Regions(self._document, parts, self._leaves, self._is_opened)

    def _labels_within(self, parts: list[LexborNode]) -> dict[str, list[str]]:
        return self._labels.within(parts) if self._labels else {}

    def _count(
        self,
        parts: list[LexborNode],
        text: Text,
        regions: Regions,
        labels: opened.Labels,
        matches: Matches | None,
    ) -> Findings:
        """All but the `parts` are those of the whole page."""
        criteria = self._criteria
        if is_partial := criteria.select or criteria.skip or self._is_opened:
            text = tidy(BLOCK_END.join([part.text() for part in parts]))
            regions, labels, matches = self._regions(parts), self._labels_within(parts), None
        if labels and self._is_opened:
            opened.say_what_to_press(self._document.root, labels, self._labels_within)
        words = text.words()
        if criteria.look_in == "html":
            text = tidy(self._source_of_parts()) if is_partial else tidy_plain(self._source)
            return self._matcher.tally(text, words, lambda: _SOURCE)
        text = _followed_by(text, chain(*labels.values()))
        return self._matcher.tally(text, words, partial(regions.layout, labels), known=matches)

    def _source_of_parts(self) -> str:
        parts = Parts(Document(self._markup).root, self._criteria).cut_out()
        return BLOCK_END.join([part.html or "" for part in parts])

    def _leaves(self, href: str) -> bool:
        return not href.startswith("#") and self._resolve(href) != self._url

    def _unread_frames(self, parts: list[LexborNode]) -> str | None:
        """A job that follows links reads each frame as a page. Any other job misses its text."""
        if self._criteria.links or not self._criteria.keywords:
            return None
        urls = []
        for frame in [frame for part in parts for frame in shown_frames(part)]:
            target = target_of(frame)
            url = self._resolve(target) if target else None
            if (
                url
                and url != self._url
                and (frame.tag == "frame" or site_of(url) == site_of(self._url))
            ):
                urls.append(url)
        if not urls:
            return None
        listed = " ".join(url[:200] for url in urls[:3]) + (" ..." if len(urls) > 3 else "")
        return f"Its frames are not counted. Add them to the list, or use links: {listed}"
