"""The part of a stylesheet that makes elements look pressable, by showing a hand over them."""

import re
from functools import lru_cache

_COMMENT = re.compile(rb"/\*.*?(?:\*/|\Z)", re.DOTALL)
_HAND = re.compile(rb"cursor\s*+:\s*+pointer", re.IGNORECASE)


@lru_cache(maxsize=20)
def hand_rules(css: bytes) -> bytes:
    """Without any other style, which could hide text or load files."""
    blocks = (block.rpartition(b"{") for block in _COMMENT.sub(b"", css).split(b"}"))
    heads = (head for head, _, declarations in blocks if _HAND.search(declarations))
    selectors = (re.split(rb"[{;]", head)[-1] for head in heads)
    return b"".join(selector + b"{cursor:pointer}" for selector in selectors)
