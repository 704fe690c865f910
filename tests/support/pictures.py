"""Makes pictures with text in them, in the font that Pillow carries."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont

from tests.support.site import Reply

# HALIFAX in strokes.
OUTLINES = (
    '<path fill="none" stroke="#fff" stroke-width="5" d="M10 10v40m0-20h24m0-20v40'
    "M44 50l15-40 15 40m-25-12h20M86 10v38h22M120 10v40M136 50v-38h22m-22 18h18"
    'M164 50l15-40 15 40m-25-12h20M202 10l28 40m0-40l-28 40"/>'
)


def svg(content, size='viewBox="0 0 240 60"'):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{content}</svg>'


def lettering(text, ink="black", ground="white", size=(320, 70)):
    image = Image.new("RGBA" if ground is None else "RGB", size, ground)
    ImageDraw.Draw(image).text((10, 14), text, ink, ImageFont.load_default(30), spacing=10)
    return image


def saved(image, kind="PNG", **options):
    image.save(file := BytesIO(), kind, **options)
    return file.getvalue()


def served(image, kind="PNG", **options):
    return Reply(saved(image, kind, **options), type=f"image/{kind.lower()}")
