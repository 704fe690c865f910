"""From a picture's bytes to plain RGB images."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from math import ceil, sqrt

from PIL import Image, ImageChops, ImageFilter, ImageOps

from spidersvc.content.errors import Unreadable
from spidersvc.evidence.pictures import ICON

MOST_PIXELS = 50_000_000
_LOWEST_TEXT = 7
_ENOUGH = 1400  # pixels of the short side: a page at 170 dpi
_KEPT_PIXELS = 16_000_000
# Pillow knows many more, of which some run other programs.
_FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "AVIF", "TIFF", "BMP", "ICO")
_HUGE = f"The picture has more than {MOST_PIXELS // 1_000_000} million pixels."


@contextmanager
def opened(data: bytes) -> Iterator[Image.Image]:
    """Only its header is read yet. Damage that shows within the block raises Unreadable too."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield Image.open(BytesIO(data), formats=_FORMATS)
    except Image.DecompressionBombError:
        raise Unreadable(_HUGE) from None
    except Image.UnidentifiedImageError:
        raise Unreadable("The picture is damaged, or in a format that cannot be read.") from None
    except (OSError, ValueError, SyntaxError, EOFError):
        raise Unreadable("The picture is damaged.") from None


def is_icon(width: float, height: float) -> bool:
    return max(width, height) <= ICON or min(width, height) < _LOWEST_TEXT


def flattened(image: Image.Image) -> Image.Image:
    """The current frame, the right way up, and on a ground if it has none."""
    image.draft("RGB", (_ENOUGH, _ENOUGH))  # A JPEG can be decoded at a lower resolution.
    if image.width * image.height > MOST_PIXELS:
        raise Unreadable(_HUGE)
    if image.mode.startswith("I"):  # 16 bits of grey, which `convert` would clip to white
        image = image.point(lambda value: value / 256)
    if image.mode != (mode := "RGBA" if image.has_transparency_data else "RGB"):
        image = image.convert(mode)
    factor = max(min(image.size) // _ENOUGH, ceil(sqrt(image.width * image.height / _KEPT_PIXELS)))
    image = ImageOps.exif_transpose(image.reduce(factor))
    if image.mode == "RGB":
        return image
    ground = Image.new("RGB", image.size, (_ground_for(image),) * 3)
    ground.paste(image, mask=image)
    return ground


def _ground_for(image: Image.Image) -> int:
    """White, black or grey: the one on which the edges of its shapes stand out best."""
    sample = image.reduce(max(1, max(image.size) // 600))
    solid = sample.getchannel("A").point(lambda alpha: 255 * (alpha > 64))
    edges = ImageChops.subtract(solid, solid.filter(ImageFilter.MinFilter(3)))
    shades = sample.convert("L").histogram(edges)
    return min(
        (255, 0, 128),
        key=lambda ground: sum(n / (abs(shade - ground) + 8) for shade, n in enumerate(shades)),
    )


def trimmed(image: Image.Image) -> Image.Image | None:
    """Without most of a plain margin. None if there is nothing else."""
    plain = Image.new("RGB", image.size, image.getpixel((0, 0)))
    if not (box := ImageChops.difference(image, plain).getbbox()):
        return None
    left, top, right, bottom = box
    return image.crop(
        (
            max(left - 8, 0),
            max(top - 8, 0),
            min(right + 8, image.width),
            min(bottom + 8, image.height),
        )
    )
