"""Lists the pictures in a document of Office or LibreOffice, or in RTF."""

import re
import struct
from collections.abc import Iterator
from io import BytesIO
from zipfile import ZipFile

from olefile import MAGIC, OleFileIO

from spidersvc.content import media
from spidersvc.content.errors import Unreadable
from spidersvc.content.pictures.in_files import picture_of
from spidersvc.evidence.pictures import Picture

MOST_BYTES = 256 * 1024**2
# An SVG, or a photo with effects (wdp), comes with a plain copy. Films are no pictures.
_MEMBER = re.compile(
    r"(?:.*/media|Pictures)/.*\.(?:png|jpe?g|jfif|gif|webp|avif|tiff?|bmp|[ew]m[fz]|svm|pict?)",
    re.IGNORECASE,
)
# In the old formats: a record's kind and length, one or two digests, and the file's first bytes.
_BLIP = re.compile(
    rb"[\x1d\x1e\x2a]\xf0(.{4})(?:.{17}|.{33})(?=\xff\xd8\xff|\x89PNG)|"
    rb"(?P<metafile>[\x40\x50]\x3d\x1a\xf0|[\x60\x70]\x21\x1b\xf0)",
    re.DOTALL,
)
_BLIP_STREAMS = ("WordDocument", "Data", "Pictures", "Workbook")
_DRAWINGS, _CONTINUE = 0xEB, 0x3C  # records of a workbook
# A copy for old readers follows `nonshppict`.
_RTF_PICTURE = re.compile(
    rb"(\\nonshppict\s*\{)?\\pict\b.*?\\(?:(?:png|jpeg|emf)blip|(?:wmetafile|[dw]i?bitmap)\d*|macpict)\b"
    rb"(?:\s*+(?:\\[a-z]+-?\d*|\{[^{}]*\}))*+([\s0-9a-fA-F]*)|\\pict\b.*",
    re.DOTALL,
)


def pictures_in_document(data: bytes) -> list[Picture]:
    """Each once, however often it is shown. Windows' metafiles are listed, though none is read."""
    if data.startswith(media.ZIP_START):
        files = _in_package(data)
    else:
        files = _in_old_format(data) if data.startswith(MAGIC) else _in_rtf(data)
    return [picture_of(file) for file in dict.fromkeys(files) if file]


def has_pictures(data: bytes) -> bool:
    if data.startswith(media.ZIP_START):
        return any(map(_MEMBER.fullmatch, ZipFile(BytesIO(data)).namelist()))
    return any(_in_old_format(data) if data.startswith(MAGIC) else _in_rtf(data))


def _in_package(data: bytes) -> Iterator[bytes]:
    package = ZipFile(BytesIO(data))
    members = [each for each in package.infolist() if _MEMBER.fullmatch(each.filename)]
    if sum(member.file_size for member in members) > MOST_BYTES:
        raise Unreadable(f"The document's pictures unpack to more than {MOST_BYTES >> 20} MB.")
    return map(package.read, members)


def _in_old_format(data: bytes) -> Iterator[bytes]:
    file = OleFileIO(BytesIO(data))
    for name in filter(file.exists, _BLIP_STREAMS):
        stream, position = file.openstream(name).read(), 0
        stream = b"".join(_drawings_of_workbook(stream)) if name == "Workbook" else stream
        while found := _BLIP.search(stream, position):
            position = found.end()
            if found["metafile"]:
                yield found["metafile"]
            else:
                position = max(position, found.end(1) + int.from_bytes(found[1], "little"))
                yield stream[found.end() : position]


def _drawings_of_workbook(stream: bytes) -> Iterator[bytes]:
    """They are cut into records of 8 KB."""
    position, is_drawing = 0, False
    while position + 4 <= len(stream):
        kind, length = struct.unpack_from("<HH", stream, position)
        position += 4 + length
        if is_drawing := kind == _DRAWINGS or (is_drawing and kind == _CONTINUE):
            yield stream[position - length : position]


def _in_rtf(data: bytes) -> Iterator[bytes]:
    for found in _RTF_PICTURE.finditer(data):
        if not found[1]:
            digits = b"".join((found[2] or b"").split()).decode()
            yield bytes.fromhex(digits[: len(digits) // 2 * 2]) or b"in another form"
