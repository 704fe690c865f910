"""Rewrites a keyword's RE2 pattern so that it fits folded text in any script.

RE2's own `\\w` and `\\b` know only ASCII, so `\\bcafé\\b` would never match. `\\w` becomes a
Unicode class. For `\\b`, the text gets a mark at each edge of a word: `\\b` matches that mark, and
everything else steps over it.
"""

import re
import unicodedata
from collections.abc import Callable

WORD_EDGE = "\x01"

_ESCAPE = r"\\[pPx]\{[^}]*\}|\\[pP].|\\x..|\\[0-7]{1,3}|\\."
_TOKEN = re.compile(
    rf"""(?P<quoted>\\Q.*?(?:\\E|\Z))
    |(?P<set>\[\^?\]?(?:\[:\^?[a-z]+:\]|{_ESCAPE}|[^]])*\])
    |(?P<syntax>\(\?P?<\w+>|\(\?[a-zA-Z-]*[:)]|\{{\d+(?:,\d*)?\}}|[()|*+?^]|\\[AB])
    |{_ESCAPE}|.""",
    re.VERBOSE | re.DOTALL,
)
_MEMBER = re.compile(rf"\[:\^?[a-z]+:\]|\\[wWdDsS]|({_ESCAPE}|.)(?:-({_ESCAPE}|.))?", re.DOTALL)
_CODE_POINT = re.compile(r"\\x\{?([0-9a-fA-F]+)\}?")
_CLASSES = {
    r"\w": r"\pL\pM\pN_",
    r"\W": r"\s\pS\p{Pd}\p{Ps}\p{Pe}\p{Pi}\p{Pf}\p{Po}",
    r"\d": r"\p{Nd}",
}
_NEGATED = {".": "", r"\S": r"\s", r"\D": r"\p{Nd}", r"\W": _CLASSES[r"\w"]}

Fold = Callable[[str], str]


def rewrite(pattern: str, fold: Fold) -> tuple[str, bool]:
    """The pattern to run in place of a valid one, and whether its text needs WORD_EDGE marks."""
    tokens = list(_TOKEN.finditer(unicodedata.normalize("NFC", pattern)))
    marked = any(token[0] == r"\b" for token in tokens)
    step = f"{WORD_EDGE}?" if marked else ""
    parts = []
    for token in tokens:
        text = token[0]
        if token["syntax"]:
            parts.append(text)
        elif text == r"\b":
            parts.append(WORD_EDGE)
        elif token["quoted"]:
            parts += [_literal(letter, fold, step) for letter in text[2:].removesuffix(r"\E")]
        elif token["set"]:
            parts.append(f"(?:{step}{_set(text, fold)})")
        elif text in _NEGATED:
            parts.append(f"(?:{step}[^{_NEGATED[text]}{WORD_EDGE}])")
        elif text in _CLASSES:
            parts.append(f"(?:{step}[{_CLASSES[text]}])")
        elif text != "$" and (letter := _letter(text)):
            parts.append(_literal(letter, fold, step))
        else:
            parts.append(f"(?:{step}{text})")
    return "(?m)" + "".join(parts), marked


def _letter(token: str) -> str | None:
    if code := _CODE_POINT.fullmatch(token):
        return chr(int(code[1], 16))
    return token if len(token) == 1 else None


def _spelled(letter: str) -> str:
    return rf"\x{{{ord(letter):x}}}"


def _literal(letter: str, fold: Fold, step: str) -> str:
    return "(?:" + "".join(step + _spelled(folded) for folded in fold(letter)) + ")"


def _set(text: str, fold: Fold) -> str:
    negated = text.startswith("[^")
    members, longer = [], []
    for member in _MEMBER.finditer(text[1 + negated : -1]):
        letter = _letter(member[1]) if member[1] and not member[2] else None
        if letter is None:
            members.append(_CLASSES.get(member[0], member[0]))
            continue
        folded = fold(letter)
        members.append(_spelled(folded if len(folded) == 1 else letter))
        if len(folded) > 1:
            longer.append(_literal(letter, fold, ""))
    if negated:
        return f"[^{''.join(members)}{WORD_EDGE}]"
    return "(?:" + "|".join([*longer, f"[{''.join(members)}]"]) + ")"
