"""What a web page holds besides the text that it shows: scripts, templates, styles, attributes."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborNode

from spidersvc.content.backstop.phrases import Phrase, Phrases, is_naming
from spidersvc.content.backstop.search import possible_in
from spidersvc.content.html.document import Document, is_inside
from spidersvc.content.html.parts import Parts
from spidersvc.content.matching.matcher import Matcher
from spidersvc.content.text import BLOCK_END, Text, tidy
from spidersvc.protocol.explaining import unexplained
from spidersvc.protocol.passages import PagePassage

# Three or more blocks of one letter. Starting with a fixed character makes it many times faster.
_LETTER_BLOCKS = re.compile(r"\n.\n.(?:\n.(?=\n))+")

Attribute = tuple[str, str]


def spelled_out(text: Text, parts: list[LexborNode], matcher: Matcher) -> list[PagePassage]:
    """An animated heading has a block for each letter, which its style sets side by side.

    `text` is that of the whole page.
    """
    if not _LETTER_BLOCKS.search(f"\n{text.shown}\n"):
        return []
    shown = tidy(BLOCK_END.join(part.text() for part in parts)).shown
    words = (run.replace("\n", "") for run in _LETTER_BLOCKS.findall(f"\n{shown}\n"))
    return possible_in((("single letters", Phrase(word, is_text=True)) for word in words), matcher)


class Hidden:
    """Make this before the document is rendered, which empties the elements that hide things."""

    def __init__(self, document: Document, matcher: Matcher) -> None:
        self._document, self._matcher = document, matcher
        self._phrases = Phrases(matcher.may_match)
        nodes = document.nodes
        # A script may put these anywhere, so `select` and `skip` have no say in them.
        self._anywhere = [each for node in nodes["script"] for each in self._of_script(node)]
        for node in nodes["template"] + nodes["unseen"]:
            self._anywhere += self._of_element(node)
        in_svg = [node for node in nodes["title"] + nodes["desc"] if is_inside(node, "svg")]
        self._in_place: list[tuple[LexborNode, list[tuple[str, Phrase]]]] = []
        searched: set[int] = set()  # One within another is searched as a part of that one.
        for node in nodes["replaced"] + in_svg:
            if node.mem_id not in searched:
                searched.update(inner.mem_id for inner in node.traverse())
                self._in_place.append((node, self._of_element(node)))

    def possible(self, parts: Parts, seen: str) -> list[PagePassage]:
        """The passages that the text which was `seen` does not explain."""
        return unexplained(possible_in(self._all_phrases(parts), self._matcher), seen)

    def _all_phrases(self, parts: Parts) -> Iterator[tuple[str, Phrase]]:
        """Each with its `where`."""
        document = self._document
        yield from self._anywhere
        titles = parts.among(document.nodes["title"])
        if document.title and not all(is_inside(node, "svg") for node in titles):
            yield "title", Phrase(document.title, is_text=True)
        for node, phrases in self._in_place:
            yield from phrases if parts.among([node]) else ()
        attributes = [
            (name, value)
            for name, values in document.by_attribute.items()
            if name != "srcdoc" and not is_naming(name)
            for value in values
        ]
        for name, value in self._with_keywords(attributes):
            if parts.among(document.by_attribute[name][value]):
                where = "metadata" if name == "content" else f"attribute {name[:40]}"
                yield from ((where, each) for each in self._phrases.of_attribute(name, value))

    def _with_keywords(self, attributes: list[Attribute]) -> list[Attribute]:
        """Those that may have one. Few do, so they are ruled out in halves, not one by one."""
        if not self._matcher.may_match("\n".join([value for _, value in attributes])):
            return []
        if (half := len(attributes) // 2) < 3:
            return attributes
        return self._with_keywords(attributes[:half]) + self._with_keywords(attributes[half:])

    def _of_script(self, node: LexborNode) -> Iterator[tuple[str, Phrase]]:
        kind, source = node.attrs.sget("type").lower(), node.text()
        if "ld+json" in kind and self._matcher.criteria.look_in == "all":  # It is counted.
            return iter(())
        if any(word in kind for word in ("template", "html", "handlebars", "tmpl")):
            return (("template", each) for each in self._phrases.of_markup(source))
        where = "data" if "json" in kind else "script"
        return ((where, each) for each in self._phrases.of_code(source))

    def _of_element(self, node: LexborNode) -> list[tuple[str, Phrase]]:
        where = {"template": "template", "style": "CSS content"}.get(node.tag or "", "markup")
        return [(where, each) for each in self._phrases.of_markup(node.html or "")]
