"""A spreadsheet's cell as Excel shows it, for lists and for documents.

xlfmt names no author, so it is pinned to the one version that was checked: pure Python that imports
only math, re, datetime and decimal. No well-kept library serves. Of 15 ordinary formats, such as
phone numbers, currencies and long dates, IronCalc 0.9 and Formualizer 0.13 each show 7 wrongly, and
ssf 0.2 fails with today's Babel. openpyxl, xlrd and python-calamine apply no formats.
"""

import locale
import re
from datetime import date
from functools import lru_cache
from typing import Any

from xlfmt import format_value

# A workbook stores these by number, and Excel shows them as its user's system does. These are the
# forms of an American system; the libraries' are ones that no system shows.
_SYSTEM_FORMATS = {"mm-dd-yy": "m/d/yyyy", "m/d/yy h:mm": "m/d/yyyy h:mm"}
# xlfmt drops the dots of dd.mm.yyyy unless they are escaped. The group is text to leave alone.
_DOT_IN_DATE = re.compile(r'("[^"]*"|\\.|\[[^\]]*\])|(?<=[dmyh])\.', re.IGNORECASE)
# As in [$-407], which is German. The last four digits are Windows' number for the language.
_LANGUAGE = re.compile(r"\[\$[^\]-]*-(?:[0-9A-F]*?([0-9A-F]{1,4})|([a-z]{2,3})-[^\]]*)\]")
_NAME_IN_DATE = re.compile(r'("[^"]*"|\\.|\[[^\]]*\])|m+|d+', re.IGNORECASE)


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
        return str(format_value(value, _with_names(code, value, date1904), date1904=date1904))
    except (OverflowError, ValueError):  # such as a date far beyond the year 9999
        return str(value)


def _with_names(code: str, value: Any, date1904: bool) -> str:
    """The format with this date's month and day written out, if it names their language."""
    if not (named := _LANGUAGE.search(code)) or not re.search("(?i)mmm|ddd", code):
        return code
    language = named[2] or locale.windows_locale.get(int(named[1], 16), "en").partition("_")[0]
    from babel import localedata
    from babel.dates import format_date

    if language == "en" or not localedata.exists(language):
        return code
    day = date.fromisoformat(format_value(value, "yyyy-mm-dd", date1904=date1904))

    def name(found: re.Match[str]) -> str:
        if found[1] or len(found[0]) not in (3, 4):
            return found[0]
        pattern = found[0].upper().replace("D", "E")  # Babel's letter for the day of the week
        return f'"{format_date(day, pattern, language)}"'

    return _NAME_IN_DATE.sub(name, code)
