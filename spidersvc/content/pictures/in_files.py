"""Lists the pictures in an image file, and in an address that has the file written into it."""

from base64 import b64decode
from contextlib import suppress
from urllib.parse import unquote_to_bytes

from spidersvc.content.body import Body
from spidersvc.evidence.page import PageContent
from spidersvc.evidence.pictures import Picture, key_of

_TIFF_START = (b"II*\0", b"MM\0*")


def picture_of(data: bytes) -> Picture:
    return Picture(key_of(data), data)


def pictures_in_file(data: bytes) -> list[Picture]:
    """A TIFF may have many pages."""
    whole, pages = picture_of(data), 1 if data else 0
    if data.startswith(_TIFF_START):
        from spidersvc.content.pictures.decoding import opened

        with opened(data) as image:
            pages = getattr(image, "n_frames", 1)
    if pages == 1:
        return [whole]
    return [
        Picture(key_of(f"{whole.key} {page}".encode()), data, f"page {page + 1}", page, True)
        for page in range(pages)
    ]


def read_bitmap(body: Body, *_: object) -> PageContent:
    return PageContent(to_read=pictures_in_file(body.data))


def written_in(source: str) -> Picture | None:
    """From a `data:` address. None for any other, and for one that shows nothing."""
    head, _, rest = source.partition(",")
    if not head.startswith("data:"):
        return None
    data = unquote_to_bytes(rest)
    with suppress(ValueError):  # Browsers take Base64 without its padding.
        data = b64decode(data + b"==") if head.lower().endswith("base64") else data
    return picture_of(data) if data else None
