"""The parts of a web page that `select` and `skip` leave to be counted."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborNode

from spidersvc.content.criteria import Criteria

_TOKEN = re.compile(r"""\\.|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|.""", re.DOTALL)


class Parts:
    """Make this before the document is rendered: selectors see the tree as it was written."""

    def __init__(self, root: LexborNode, criteria: Criteria) -> None:
        self._is_selective = bool(criteria.select)
        self.kept: list[LexborNode] = []  # after `cut_out`: those that are not inside another
        self._inside: set[int] = set()  # with `select`: the `mem_id` of each element in those
        self.selected = root.css(criteria.select) if criteria.select else [root]
        self._skipped = root.css(criteria.skip) if criteria.skip else []
        self.unmatched_skip = None
        if criteria.skip:
            self.unmatched_skip = [
                s for s in _each_selector(criteria.skip) if not root.css_first(s)
            ]

    def cut_out(self) -> list[LexborNode]:
        """Remove the skipped parts, and return the selected ones that are not inside another."""
        for node in self._skipped:
            if node.parent is not None and node.parent.is_document_node:
                return []
            node.decompose()
        for node in self.selected:
            if node.parent is not None and node.mem_id not in self._inside:
                self.kept.append(node)
                if self._is_selective:
                    self._inside.update(other.mem_id for other in node.traverse())
        return self.kept

    def among(self, nodes: Iterable[LexborNode]) -> list[LexborNode]:
        """Those that are in the parts, each once. One that was removed has no parent."""
        left = {node.mem_id: node for node in nodes if node.parent is not None and self.kept}
        return [node for key, node in left.items() if key in self._inside or not self._is_selective]


def _each_selector(selectors: str) -> list[str]:
    """Split at the commas that are not within brackets or quotes."""
    found, depth = [""], 0
    for token in _TOKEN.findall(selectors):
        depth += (token in "([") - (token in ")]")
        if token == "," and not depth:
            found.append("")
        else:
            found[-1] += token
    return [selector.strip() for selector in found]
