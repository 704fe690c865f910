"""Which keywords can be found in pictures."""

import re
import unicodedata
from collections.abc import Iterable

# Latin, Chinese and Japanese. The model drops Vietnamese vowels, and garbles Greek.
_KNOWN = "[\0-\u019f\u01b1-\u024f\u02bb\u02bc\u1e9e\u3005\u3041-\u30ff\u4e00-\u9fff\uff01-\uff9f]"
_OTHER_SCRIPT_IN_PATTERN = re.compile(r"\\p\{(?!Latin|Han\}|Hiragana|Katakana)\w{3}")


def beyond_ocr(keywords: Iterable[str]) -> list[str]:
    """The keywords that have a letter which the reader of pictures does not know."""
    return [
        keyword
        for keyword in keywords
        if _OTHER_SCRIPT_IN_PATTERN.search(keyword)
        or any(
            c.isalpha() and not re.match(_KNOWN, c) for c in unicodedata.normalize("NFC", keyword)
        )
    ]
