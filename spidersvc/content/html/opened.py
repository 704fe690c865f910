"""What pressing a page's controls has shown. The browser appends it to the page, part by part.

So a kept page has it too. Each part says what was pressed, and may repeat what others have shown.
"""

import re
from bisect import bisect_right
from collections.abc import Callable
from html import escape
from itertools import accumulate, groupby, pairwise

from selectolax.lexbor import LexborNode

from spidersvc.content.html.document import empty
from spidersvc.content.matching.sentences import sentence_starts
from spidersvc.content.text import BLOCK_END

START = "<!--spidersvc-opened-->"  # What comes before this is the page as it loads.
_BY, _LINK = "data-spidersvc-by", "data-spidersvc-link"
_BOX = re.compile(r"<(?:div|main|section|article|header|footer|nav|aside)(?=[ >])")
_SPACE = re.compile(r"\s+")
_STRUCTURE = ("id", "class", "role", "type", "name", "property", "rel", _BY)

Labels = dict[str, list[str]]  # as labels.py gives them


def part(where: str, html: str) -> str:
    """`where` is written in hexadecimal, so that no keyword is found in it."""
    html = html if _BOX.match(html) else f"<div>{html}</div>"
    mark = f' {_BY}="{where.encode(errors="replace").hex()}"'
    return _BOX.sub(lambda tag: tag[0] + mark, html, count=1)


def link(url: str, label: str) -> str:
    """For a control that leads to another URL."""
    return part("", f'<a {_LINK} href="{escape(url)}">{escape(label)}</a>')


def parts_in(root: LexborNode) -> list[tuple[LexborNode, str]]:
    """Each part, and what was pressed to see it."""
    return [
        (node, bytes.fromhex(code).decode(errors="replace"))
        for node in root.css(f"body > [{_BY}]")
        if re.fullmatch("(?:[0-9a-f]{2})*", code := node.attrs.sget(_BY))
    ]


def say_what_to_press(
    root: LexborNode, labels: Labels, within: Callable[[list[LexborNode]], Labels]
) -> None:
    """Move the `labels` that are in a part to places like "tab “Fees”, alt"."""
    of_no_element = within([])
    for node, where in parts_in(root):
        for kind, texts in within([node]).items():
            for text in texts:
                if text in labels.get(kind, ()) and text not in of_no_element.get(kind, ()):
                    labels[kind].remove(text)
                    labels.setdefault(f"{where}, {kind}" if where else kind, []).append(text)


def drop_repeats(root: LexborNode, counted: list[LexborNode]) -> None:
    """Take out of each part the sentences and attributes that came before it in what is `counted`.

    The document has been rendered, and its links have been collected.
    """
    for node in root.css(f"a[{_LINK}]"):
        empty(node)  # Its label is on the page already.
    owners = {
        node.mem_id: number
        for number, (part, _) in enumerate(parts_in(root), 1)
        for node in part.traverse(include_text=True)
    }
    nodes = [(top, node) for top in counted for node in top.traverse(include_text=True)]
    known: set[object] = set()
    for owner, of_owner in groupby(nodes, lambda pair: owners.get(pair[1].mem_id)):
        earlier = known if owner else set()
        found: set[object] = set()
        for _, of_top in groupby(of_owner, lambda pair: pair[0].mem_id):
            inside = [node for _, node in of_top]
            found |= _drop_attributes([n for n in inside if n.is_element_node], earlier)
            found |= _drop_sentences([n for n in inside if n.is_text_node], earlier)
        known |= found


def _drop_attributes(elements: list[LexborNode], known: set[object]) -> set[object]:
    found: set[object] = set()
    for element in elements:
        for name, value in element.attributes.items():
            if name not in _STRUCTURE:
                found.add(attribute := (element.tag, name, value))
                if attribute in known:
                    del element.attrs[name]
    return found


def _drop_sentences(nodes: list[LexborNode], known: set[object]) -> set[object]:
    """A sentence may span several nodes, and a node may have several sentences."""
    texts, is_after_space = [], True
    for node in nodes:
        text = _SPACE.sub(" ", node.text_content or "").replace(BLOCK_END, "\n")
        texts.append(text := text.lstrip(" ") if is_after_space else text)
        is_after_space = text[-1].isspace() if text else is_after_space
    whole = "".join(texts)
    starts = sorted({*sentence_starts(whole), len(whole)})
    sentences = [whole[start:end].strip() for start, end in pairwise(starts)]
    if not known.isdisjoint(filter(None, sentences)):
        ends = accumulate(map(len, texts))
        for node, text, end in zip(nodes, texts, ends, strict=True):
            kept, at = "", end - len(text)
            while at < end:
                number = bisect_right(starts, at) - 1
                piece = whole[at : min(end, starts[number + 1])]
                kept += "\n" * piece.count("\n") if sentences[number] in known else piece
                at += len(piece)
            if kept != text:
                node.replace_with(kept.replace("\n", BLOCK_END))
    return set(filter(None, sentences))
