"""A page's text as snippets show it: one space between words, one line end between blocks."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

from spidersvc.protocol.letters import INVISIBLE, JOINERS

# Marks the end of a block in raw text. An HTML parser lets no NUL through.
BLOCK_END = "\x00"
# Thai, Lao, Tibetan, Burmese, Khmer, kana, Bopomofo, Han and Yi put no spaces between words.
UNSPACED = (
    "\u0e00-\u109f\u1780-\u17ff\u1950-\u19df\u1a20-\u1aaf\u2e80-\u2fdf\u3005-\u3007\u3040-\u312f"
    "\u31a0-\u31ff\u3400-\u9fff\ua000-\ua4cf\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)

_ASCII = bytes(range(128))
_SPACES = bytes.maketrans(b"\x00\t\n\x0b\x0c\r", b"\n     ")
_CONTROLS = bytes([*range(1, 9), *range(14, 32), 127])
_SPACE_RUN = re.compile(b"   *")  # two or more spaces; `re` finds this faster than ` {2,}`
# For more different characters than this, one str.translate beats a str.replace for each.
_FEW = 40


class Text(NamedTuple):
    shown: str
    letters: frozenset[str]  # its characters beyond ASCII; most pages have a handful
    spaced_words: int

    def words(self) -> int:
        """The word count. In scripts without spaces each character is a word, as in Word."""
        unspaced = "".join(filter(is_unspaced, self.letters))
        if not unspaced:
            return self.spaced_words
        others = substitute(self.shown, dict.fromkeys(unspaced, " "))
        return len(others.split()) + others.count(" ") - self.shown.count(" ")


def substitute(text: str, changes: Mapping[str, str]) -> str:
    """Replace single characters. No replacement may hold a character that is itself replaced."""
    if len(changes) > _FEW:
        return text.translate(str.maketrans(dict(changes)))
    for old, new in changes.items():
        text = text.replace(old, new)
    return text


def beyond_ascii(data: bytes) -> frozenset[str]:
    return frozenset(data.translate(None, _ASCII).decode())


@lru_cache(maxsize=1 << 16)
def is_unspaced(letter: str) -> bool:
    return letter >= "\u0e00" and bool(re.match(f"[{UNSPACED}]", letter))


@lru_cache(maxsize=1 << 16)
def _role(letter: str) -> str | None:
    if letter.isspace():
        return "space"
    if INVISIBLE.match(letter):
        return "invisible"
    return "joiner" if re.match(f"[{JOINERS}]", letter) else None


def tidy(raw: str) -> Text:
    """Collapse white space and drop what is invisible. Bytes make this several times faster."""
    data = raw.replace("\xa0", " ").encode(errors="replace").translate(_SPACES, _CONTROLS)
    letters = frozenset() if raw.isascii() else beyond_ascii(data)
    joiners = False
    for letter in list(filter(_role, letters)):
        if _role(letter) == "joiner":
            joiners = True
        else:
            data = data.replace(letter.encode(), b" " if _role(letter) == "space" else b"")
            letters -= {letter}
    if joiners:
        # Drop a joiner that stands alone, or the spaces around it would not collapse into one.
        data = re.sub(f"(?<![^ \n])[{JOINERS}]+(?![^ \n])", "", data.decode()).encode()
    blocks = list(filter(None, map(bytes.strip, data.split(b"\n"))))
    data = _SPACE_RUN.sub(b" ", b"\n".join(blocks))
    return Text(data.decode(), letters, data.count(b" ") + len(blocks))


def tidy_plain(raw: str) -> Text:
    """The same for text that has no blocks."""
    return tidy(raw.replace(BLOCK_END, ""))
