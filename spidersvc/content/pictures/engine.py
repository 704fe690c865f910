"""Optical character recognition, by RapidOCR: one model finds lines, and another reads them."""

import os
from functools import cache
from importlib.resources import files
from math import dist, sqrt
from statistics import median
from typing import Any

from PIL import Image, ImageOps

from spidersvc.content.pictures.layout import Line, Point

# Finding lines takes time and memory by the pixel, so it is done on a reduced copy.
_USUAL_PIXELS = 400_000
_MOST_PIXELS = 1_800_000
_NARROWEST = 500  # pixels that a long picture, like a whole web page's, keeps of its short side
_SMALL_PRINT = 11  # pixels. Where lines are lower than this, they are looked for again, enlarged.
_MARGIN = 16  # Text that touches the edge is not found.
_LINE_HEIGHT = 48  # what the second model takes
# It drops letters that are narrower than this many pixels, and takes longer over wider ones.
_TIGHT_LETTER, _GOOD_LETTER = 11.0, 12.5
_LONG_LINE = 10  # times its height
_SURE = 0.9  # A line that is read with less confidence may be upside down, or too tight.


@cache
def _engine() -> Any:
    # ONNX Runtime reports to its maker unless this is set before it is imported.
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    # There is a worker for each core already.
    os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OPENCV_FOR_THREADS_NUM"] = "1"
    from rapidocr import RapidOCR

    models = files("rapidocr") / "models"
    return RapidOCR(
        params={
            # Without a path, it would download a model that is missing or has changed.
            "Det.model_path": str(models / "PP-OCRv6_det_small.onnx"),
            "Rec.model_path": str(models / "PP-OCRv6_rec_small.onnx"),
            "Det.limit_type": "max",
            "Det.limit_side_len": 1_000_000,
            "Global.use_cls": False,
            "Global.use_preprocess_img": False,
            "Global.use_vertical_padding": False,
            "Global.log_level": "critical",
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,
            "EngineConfig.onnxruntime.inter_op_num_threads": 1,
        }
    )


def lines_in(image: Image.Image) -> list[Line]:
    """Each line of an RGB image, whichever way it runs."""
    lines = []
    turned, letter = False, 0.0  # The next line is likely to be like the last.
    for corners in _find(image):
        if dist(corners[0], corners[3]) >= 1.5 * dist(corners[0], corners[1]):
            corners = corners[1:] + corners[:1]
        ways = [corners, corners[2:] + corners[:2]]
        line = _read(image, ways[turned], letter)
        if line.confidence < _SURE:
            other = _read(image, ways[not turned], letter)
            if other.confidence > _SURE and len(other.text) > 2:
                line, turned = other, not turned
        if line.confidence > _SURE and len(line.text) > 2 * _LONG_LINE:
            letter = dist(*line.corners[:2]) / len(line.text)
        lines.append(line)
    return lines


def _find(image: Image.Image) -> list[list[Point]]:
    """Each line's corners, clockwise from the top left."""
    pixels = image.width * image.height
    largest = min(2 if max(image.size) < 200 else 1, sqrt(_MOST_PIXELS / pixels))
    scale = min(largest, max(sqrt(_USUAL_PIXELS / pixels), _NARROWEST / min(image.size)))
    found = _find_at(image, scale)
    heights = [min(dist(box[0], box[1]), dist(box[0], box[3])) for box in found]
    if found and median(heights) * scale < _SMALL_PRINT and largest > 1.2 * scale:
        return _find_at(image, largest)
    return found


def _find_at(image: Image.Image, scale: float) -> list[list[Point]]:
    size = max(1, round(image.width * scale)), max(1, round(image.height * scale))
    framed = ImageOps.expand(image.resize(size, reducing_gap=2), _MARGIN, _ground(image))
    boxes = getattr(_engine()(framed, use_det=True, use_rec=False), "boxes", None)
    return [
        [((x - _MARGIN) / scale, (y - _MARGIN) / scale) for x, y in box]
        for box in ([] if boxes is None else boxes.tolist())
    ]


def _ground(image: Image.Image) -> Any:
    return image.getpixel((0, 0))


def _read(image: Image.Image, corners: list[Point], letter: float) -> Line:
    """`letter` is the likely width of one in the image, or 0."""
    width, height = dist(corners[0], corners[1]), max(1, dist(corners[0], corners[3]))
    strip = image.transform(
        (max(1, round(width)), round(height)),
        Image.Transform.QUAD,
        [value for place in (0, 3, 2, 1) for value in corners[place]],
        Image.Resampling.BICUBIC,
        fillcolor=_ground(image),
    )
    size = width * _LINE_HEIGHT / height
    is_long = width > _LONG_LINE * height
    if is_long and letter:
        size = min(max(width / letter * _GOOD_LETTER, 0.85 * size), 1.5 * size)
    text, confidence = _text_of(strip, size)
    if is_long and (confidence < _SURE or size < len(text) * _TIGHT_LETTER):
        text, confidence = _text_of(strip, 1.3 * size)
    return Line(text, confidence, corners)


def _text_of(strip: Image.Image, width: float) -> tuple[str, float]:
    sized = strip.resize((max(1, round(width)), _LINE_HEIGHT))
    result = _engine()(sized, use_det=False, use_rec=True)
    return result.txts[0].strip(), float(result.scores[0])
