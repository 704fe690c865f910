"""A picture that is to be read, and what was seen in it."""

from hashlib import blake2b
from typing import NamedTuple

ICON = 32  # pixels. A picture that is no wider and no higher has no room for a name.


def key_of(data: bytes) -> str:
    return blake2b(data, digest_size=12).hexdigest()


class Picture(NamedTuple):
    key: str  # Pictures with the same key look the same, so only one of them is read.
    data: bytes  # an image file or a PDF
    where: str = "picture"
    page: int = 0  # of a PDF or a TIFF, from 0
    is_scan: bool = False  # it stands for a page of text, which is a gap unless it can be read


class Sight(NamedTuple):
    """It depends on no keyword, so it is kept, and serves for counting other words later."""

    thumbnail: str = ""  # a JPEG in Base64; empty for a blank picture, or one too small for text
    text: str | None = ""  # a line for each block; None if only the thumbnail was asked for
    is_legible: bool = True  # False if most of what looks like text could not be read
    is_film: bool = False  # an animation, of which only some frames were read
