"""A spreadsheet's cell as Excel shows it, for lists and for documents."""

import re
from functools import lru_cache
from typing import Any

from xlfmt import format_value

# A workbook stores these by number, and Excel shows them as its user's system does. These are the
# forms of an American system; the libraries' are ones that no system shows.
_SYSTEM_FORMATS = {"mm-dd-yy": "m/d/yyyy", "m/d/yy h:mm": "m/d/yyyy h:mm"}
# xlfmt drops the dots of dd.mm.yyyy unless they are escaped. The group is text to leave alone.
_DOT_IN_DATE = re.compile(r'("[^"]*"|\\.|\[[^\]]*\])|(?<=[dmyh])\.', re.IGNORECASE)


@lru_cache(maxsize=10_000, typed=True)  # xlfmt takes 30 µs, and columns repeat their dates.
def shown(value: Any, code: str, date1904: bool) -> str:
    """`code` is the cell's number format."""
    if isinstance(value, str) and (code == "@" or "@" not in code):
        return value
    code = _DOT_IN_DATE.sub(lambda found: found[1] or r"\.", _SYSTEM_FORMATS.get(code, code))
    # Excel cuts a long number, such as a bar code, to 4.00638E+12. No page has it in that form.
    if code == "General" and type(value) in (int, float) and value % 1 == 0:
        return str(int(value))
    try:
        return str(format_value(value, code, date1904=date1904))
    except (OverflowError, ValueError):  # such as a date far beyond the year 9999
        return str(value)
