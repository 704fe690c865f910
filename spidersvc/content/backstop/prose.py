"""Whether a match reads like words for people, and not like a name, a path or a list of classes."""

import re

from spidersvc.content.text import UNSPACED

_REACH = 100  # characters on each side of a match
_AROUND = "\"'“”„‘’«»‹›()[]*.,:;!?…©®™¡¿–—"
_OPENING = _AROUND.replace(".", "")  # A dot starts the name of a class.
# Letters and their marks, in any script, with what joins the parts of a word.
_LETTER = r"[^\x00-@\[-`{-\x7f]"
_WORD = re.compile(rf"{_LETTER}+(?:['’]{_LETTER}+)*")
_COMPOUND = re.compile(rf"(?:{_LETTER}|[-'’&,])*")
_IN_A_SENTENCE = re.compile(rf"(?:{_LETTER}|[-'’&,.@#\d])*|{_LETTER}*/{_LETTER}*")
_MAIL = re.compile(r"[\w.+-]+@[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}")
_CAMEL_CASE = re.compile(r"[a-z][A-Z]")
_UNSPACED = re.compile(f"[{UNSPACED}]")


def reads_like_prose(text: str, start: int, end: int) -> bool:
    """For the match from `start` to `end` in a tidy text."""
    before = text[max(0, start - _REACH) : start].rpartition("\n")[2]
    after = text[end : end + _REACH].partition("\n")[0]
    # The match's own word, or words, and the others.
    (*earlier, head), (tail, *later) = before.split(" "), after.split(" ")
    match, head, tail = text[start:end], head.lstrip(_OPENING), tail.rstrip(_AROUND)
    own = head + match + tail
    others = [word for each in earlier + later if (word := each.strip(_AROUND + "-|&"))]
    words = sum(bool(_WORD.fullmatch(word)) for word in others)
    if _MAIL.fullmatch(own) or (_UNSPACED.search(own) and not own.startswith(("/", "http"))):
        return True
    if _CAMEL_CASE.search(head + match[:1]) or _CAMEL_CASE.search(match[-1:] + tail):
        return False
    if words >= 3:
        return bool(_IN_A_SENTENCE.fullmatch(head + tail))
    if not _COMPOUND.fullmatch(head + tail):
        return False
    # Without a sentence around it, small ASCII letters alone are how programs name things.
    is_like_a_name = re.fullmatch(r"[-a-z]+", own) and (own != match or not others)
    if is_like_a_name:
        return words > 0 and "-" not in head + tail
    is_among_names = others and not words and any(re.search(r"[a-z][-_]\w", w) for w in others)
    return not (is_among_names and own.islower())
