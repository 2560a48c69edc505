"""The box in which a user says that the writing of interest lies."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fragwi.errors import SettingsError
from fragwi.reading.limits import MAX_BOXES
from fragwi.reading.page import Box

Region: TypeAlias = Box | Sequence[int] | Sequence[str] | str
Regions: TypeAlias = Region | Sequence[Region]

# A spreadsheet may add ".0", but "1.000" is a thousand in half the world.
_WHOLE = re.compile(r"([0-9]{1,9})(?:\.00?)?")


def whole_number(text: str) -> int | None:
    match = _WHOLE.fullmatch(text.strip())
    return int(match[1]) if match else None


def parse_region(region: Region) -> Box:
    """Make a box of four numbers, or of the text ``"left,top,width,height"``.

    Raises
    ------
    SettingsError
        If these are not four whole numbers, or the box is empty.
    """
    if isinstance(region, str):
        parts = re.split(r"\s*[,;]\s*|\s+", region.strip().strip("()[]").strip())
    else:
        parts = [str(part) for part in region] if hasattr(region, "__iter__") else []
    numbers = [number for number in map(whole_number, parts) if number is not None]
    if not len(numbers) == len(parts) == 4 or 0 in numbers[2:]:
        shown = region if isinstance(region, str) or not parts else ",".join(parts)
        raise SettingsError(
            f"The region {shown!r} is not LEFT,TOP,WIDTH,HEIGHT: four whole numbers of pixels, "
            "none negative, with a width and a height above 0."
        )
    return Box(*numbers)


def parse_regions(regions: Regions | None) -> tuple[Box, ...]:
    """The boxes of one region, or of a list of regions, each once."""
    given: Any = regions
    if given is None:
        return ()
    parts = [*given] if np.iterable(given) and not isinstance(given, str) else []
    is_one = not parts or any(map(_is_number, parts))
    return tuple(dict.fromkeys(map(parse_region, [given] if is_one else parts)))


def _is_number(part: object) -> bool:
    return len(re.findall(r"[\d.]+", part)) < 2 if isinstance(part, str) else not np.iterable(part)


def parse_boxes(text: str) -> tuple[Box, ...]:
    """The boxes of a cell such as ``"0,0,90,40; 0,70,90,40"``, as `boxes_text` writes it."""
    boxes = tuple(parse_region(part) for part in text.split(";") if part.strip())
    if len(boxes) > MAX_BOXES:
        raise SettingsError(f"A page may have {MAX_BOXES} boxes of a kind, not {len(boxes)}.")
    return boxes


def boxes_text(boxes: Sequence[Box]) -> str:
    return "; ".join(",".join(map(str, box)) for box in boxes)


def enclose(boxes: Sequence[Box]) -> tuple[Box, tuple[Box, ...]]:
    """The smallest box round some boxes, and the gaps in it that none of them covers.

    >>> enclose([Box(0, 0, 9, 2), Box(0, 5, 9, 2)])
    (Box(left=0, top=0, width=9, height=7), (Box(left=0, top=2, width=9, height=3),))
    """
    xs, ys = _grid(boxes)
    gaps = []
    for row, cells in enumerate(~_covered(boxes, xs, ys)):
        ends = np.flatnonzero(np.diff(cells, prepend=False, append=False)).reshape(-1, 2)
        gaps += [Box(xs[a], ys[row], xs[b] - xs[a], ys[row + 1] - ys[row]) for a, b in ends]
    return Box(xs[0], ys[0], xs[-1] - xs[0], ys[-1] - ys[0]), tuple(gaps)


def largely_same(
    first: Box, second: Box, omitted: tuple[Sequence[Box], Sequence[Box]] = ((), ())
) -> bool:
    """Boxes round two hands on one sheet may well touch, but do not share half of either.

    `omitted` holds what is left out of each.
    """
    xs, ys = _grid([first, second, *omitted[0], *omitted[1]])
    areas = np.outer(np.diff(ys), np.diff(xs).astype(float))
    one, other = (
        _covered([box], xs, ys) & ~_covered(holes, xs, ys)
        for box, holes in zip((first, second), omitted, strict=True)
    )
    return bool(2 * areas[one & other].sum() > min(areas[one].sum(), areas[other].sum()))


def _grid(boxes: Sequence[Box]) -> tuple[list[int], list[int]]:
    """The lines along all their edges. Each cell between those is in a box or out of it."""
    xs = sorted({x for box in boxes for x in (box.left, box.left + box.width)})
    return xs, sorted({y for box in boxes for y in (box.top, box.top + box.height)})


def _covered(boxes: Sequence[Box], xs: list[int], ys: list[int]) -> np.ndarray:
    cells = np.zeros((len(ys) - 1, len(xs) - 1), bool)
    for left, top, width, height in boxes:
        cells[ys.index(top) : ys.index(top + height), xs.index(left) : xs.index(left + width)] = 1
    return cells


def overlap(first: Box, second: Box) -> Box | None:
    """The part that two boxes share."""
    left, top = max(first.left, second.left), max(first.top, second.top)
    width = min(first.left + first.width, second.left + second.width) - left
    height = min(first.top + first.height, second.top + second.height) - top
    return Box(left, top, width, height) if width > 0 and height > 0 else None
