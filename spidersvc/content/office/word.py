"""Word's .docx. Markup that office-oxide misreads is first replaced by plainer markup."""

import re

from spidersvc.content.extract import Extract
from spidersvc.content.office.oxide import extract_with_oxide
from spidersvc.content.office.package import Package, Rewrite

_TEXTS = r"word/(document|header|footer|\w+notes|comments)\d*\.xml"
# In the Symbol font. Its other characters, and those of fonts like Wingdings, only end a word.
_SYMBOLS = {b"2D": "-", b"D2": "®", b"E2": "®", b"D3": "©", b"E3": "©", b"D4": "™", b"E4": "™"}
_PROPERTIES = rb"<w:pPr>(?:(?!</w:pPr>).)*+</w:pPr>"


def _symbol(found: re.Match[bytes]) -> bytes:
    code = re.search(rb'w:char="..(..)"', found[0]) if b'"Symbol"' in found[0] else None
    sign = _SYMBOLS.get(code[1].upper(), " ") if code else " "
    return f'<w:t xml:space="preserve">{sign}</w:t>'.encode()


_REWRITES: list[Rewrite] = [
    # A word with a reading above it would be lost.
    (rb"<w:ruby>(?:(?!<w:ruby>|<w:rubyBase>).)*+<w:rubyBase>", b"</w:r>"),
    (rb"</w:rubyBase>\s*</w:ruby>", b"<w:r>"),
    # A large first letter is a paragraph of its own. It joins the next one.
    (
        rb'(<w:framePr [^>]*?w:dropCap="(?:drop|margin)"(?:(?!</w:p>).){0,5000}+)'
        rb"</w:p>\s*<w:p(?: [^>]*)?(?<!/)>\s*(?:%s)?" % _PROPERTIES,
        rb"\1",
    ),
    # These would run the words on either side into one.
    (rb"<w:ptab [^>]*/>", b"<w:tab/>"),
    (rb'(<v:textpath [^>]*?string=")([^"]*)', rb"\1 \2 "),
    (rb"<w:sym [^>]*/>", _symbol),
    # A prompt such as "[Type the company's name]" shows its own instruction.
    (rb"<w:instrText[^>]*>\s*MACROBUTTON\s+[^\s<]++([^<]*)</w:instrText>", rb"<w:t>\1</w:t>"),
]


def extract_word(package: Package) -> Extract:
    package.check_syntax(_TEXTS)
    return extract_with_oxide(package.rewritten(_TEXTS, _REWRITES), "docx")
