"""Makes small PDFs.

pdf("first line\\nsecond line", SCAN, title="Report")
"""

SCAN = b"q 612 0 0 792 0 0 cm /Picture Do Q\n"
LOGO = b"q 40 0 0 40 20 740 cm /Picture Do Q\n"

_CODES = {"ﬁ": "\x80", "ﬂ": "\x81", "\\": "\\\\", "(": "\\(", ")": "\\)"}
_FONT = (
    b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica"
    b"/Encoding<</BaseEncoding/WinAnsiEncoding/Differences[128/fi/fl]>>>>"
)
_PICTURE = b"/Type/XObject/Subtype/Image/Width 1/Height 1/ColorSpace/DeviceGray/BitsPerComponent 8"
_LOCK = b"/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<%s>/U<%s>>>/ID[<00><00>]" % (
    b"ab" * 32,
    b"cd" * 32,
)


def lines(text):
    """The drawing commands for lines of text."""
    shown = "".join(f"({line})'" for line in text.translate(str.maketrans(_CODES)).split("\n"))
    return f"BT /Font 12 Tf 14 TL 72 720 Td {shown} ET\n".encode("latin-1")


def _stream(data, entries=b""):
    return b"<<%s/Length %d>>\nstream\n%s\nendstream" % (entries, len(data), data)


def pdf(*pages, title=None, locked=False, font=_FONT, catalog=b"", annotation=None):
    """A page is its text, or drawing commands as bytes. No password opens a locked PDF.

    `catalog` adds entries to the file's root. An `annotation` is on each page, as object 5.
    """
    kids = b" ".join(b"%d 0 R" % (6 + 2 * n) for n in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%s>>" % catalog,
        b"<</Type/Pages/Count %d/Kids[%s]>>" % (len(pages), kids),
        font,
        _stream(b"\x80", _PICTURE) if "/Picture" in repr(pages) else b"<<>>",
        b"<</Title<FEFF%s>>>" % title.encode("utf-16-be").hex().encode() if title else b"<<>>",
    ]
    annotations = b"/Annots[5 0 R]" if annotation else b""
    if annotation:
        objects[4] = b"<</Type/Annot/Rect[72 600 300 620]%s>>" % annotation
    for page in pages:
        objects.append(
            b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents %d 0 R"
            b"/Resources<</Font<</Font 3 0 R>>/XObject<</Picture 4 0 R>>>>%s>>"
            % (len(objects) + 2, annotations)
        )
        objects.append(_stream(lines(page) if isinstance(page, str) else page))
    data, table = b"%PDF-1.4\n", b"xref\n0 %d\n0000000000 65535 f \n" % (len(objects) + 1)
    for number, content in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, content)
    trailer = b"/Size %d/Root 1 0 R/Info 5 0 R%s" % (len(objects) + 1, _LOCK if locked else b"")
    return data + table + b"trailer\n<<%s>>\nstartxref\n%d\n%%%%EOF\n" % (trailer, len(data))
