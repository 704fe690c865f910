"""Puts the lines of a picture in reading order, so that a name may run on to the next line."""

import re
from dataclasses import dataclass
from math import dist
from typing import NamedTuple

from spidersvc.content.text import UNSPACED

Point = tuple[float, float]
_NO_SPACE = re.compile(f"(?<=[^\\W\\d])-\n(?=[a-zß-ÿ])|(?<=[{UNSPACED}])\n(?=[{UNSPACED}])")


class Line(NamedTuple):
    text: str
    confidence: float  # from 0 to 1
    corners: list[Point]  # clockwise from the top left of its first letter

    @property
    def area(self) -> float:
        return dist(*self.corners[:2]) * dist(*self.corners[1:3])


@dataclass
class _Box:
    text: str
    left: float
    right: float
    middle: float
    height: float

    def is_followed_by(self, other: "_Box") -> bool:
        height = min(self.height, other.height)
        return abs(other.middle - self.middle) < height / 2 and other.left - self.right < height / 2

    def is_above(self, other: "_Box") -> bool:
        overlaps = self.left < other.right and other.left < self.right
        return overlaps and other.middle - self.middle < self.height + other.height


def blocks_of(lines: list[Line]) -> list[str]:
    """A paragraph, or a logo's lines, make one block. Columns stay apart."""
    rows: list[_Box] = []
    for box in sorted(_upright(lines), key=lambda box: box.left):
        if row := next((row for row in rows if row.is_followed_by(box)), None):
            row.text, row.right = f"{row.text} {box.text}", max(row.right, box.right)
        else:
            rows.append(box)
    blocks: list[list[_Box]] = []
    for row in sorted(rows, key=lambda row: row.middle):
        if block := next((block for block in blocks if block[-1].is_above(row)), None):
            block.append(row)
        else:
            blocks.append([row])
    joined = ("\n".join(row.text for row in block) for block in blocks)
    return [_NO_SPACE.sub("", text).replace("\n", " ") for text in joined]


def _upright(lines: list[Line]) -> list[_Box]:
    """As if the picture were turned so that most of its text runs from left to right."""
    corners = [[complex(*corner) for corner in line.corners] for line in lines]
    direction = sum(second - first for first, second, *_ in corners) or 1
    boxes = []
    for line, points in zip(lines, corners, strict=True):
        turned = [point * abs(direction) / direction for point in points]
        across = [point.real for point in turned]
        middle, height = sum(turned).imag / 4, abs(points[3] - points[0])
        boxes.append(_Box(line.text, min(across), max(across), middle, height))
    return boxes
