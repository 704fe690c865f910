"""Looks at one picture. This is the slow step, and it runs in workers that do nothing else."""

from base64 import b64encode
from io import BytesIO

from PIL import Image

from spidersvc.content import media
from spidersvc.content.pictures.decoding import flattened, is_icon, opened, trimmed
from spidersvc.content.pictures.engine import lines_in
from spidersvc.content.pictures.layout import blocks_of
from spidersvc.content.pictures.outlines import drawn
from spidersvc.evidence.pictures import Picture, Sight

THUMBNAIL = (200, 120)
MOST_FRAMES = 6  # of an animation
_READ = 0.5  # With less confidence, a line is most likely a pattern in a photo.
_LEGIBLE = 0.8


def look(picture: Picture, with_text: bool) -> Sight:
    """Raises Unreadable."""
    frames, is_film = _frames(picture)
    if not (images := [image for image in map(trimmed, frames) if image]):
        return Sight()
    thumbnail = _thumbnail(images[0])
    if not with_text:
        return Sight(thumbnail, None)
    blocks: list[str] = []
    doubt = 0.0  # the area of the lines that were hard to read, less that of the others
    for image in images:
        lines = lines_in(image)
        doubt += sum(line.area * (1 if line.confidence < _LEGIBLE else -1) for line in lines)
        read = blocks_of([line for line in lines if line.text and line.confidence >= _READ])
        blocks += [block for block in read if block not in blocks]  # in an earlier frame
    return Sight(thumbnail, "\n".join(blocks), doubt <= 0, is_film)


def _frames(picture: Picture) -> tuple[list[Image.Image], bool]:
    """And whether any were left out."""
    data = picture.data
    if b"%PDF-" in data[:1024] and not media.is_bitmap("", data):
        from spidersvc.content.pictures.in_pdf import rendered

        return [rendered(picture)], False
    is_svg = data.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")
    if is_svg and not (data := drawn(data) or b""):
        return [], False
    with opened(data) as image:
        count = getattr(image, "n_frames", 1) if image.format not in ("TIFF", "MPO") else 1
        step = (count - 1) / (MOST_FRAMES - 1)
        frames = []
        for number in sorted({picture.page + round(n * step) for n in range(MOST_FRAMES)}):
            image.seek(number)
            if not is_icon(*image.size):
                frames.append(flattened(image))
        return frames, count > MOST_FRAMES


def _thumbnail(image: Image.Image) -> str:
    small, file = image.copy(), BytesIO()
    small.thumbnail(THUMBNAIL)
    small.info = {}
    small.save(file, "JPEG", quality=70, optimize=True)
    return b64encode(file.getvalue()).decode()
