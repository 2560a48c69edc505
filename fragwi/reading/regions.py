"""The box in which a user says that the writing of interest lies."""

import re
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from fragwi.errors import SettingsError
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


def largely_same(first: Box, second: Box) -> bool:
    """Boxes round two hands on one sheet may well touch, but do not share half of either."""
    shared = overlap(first, second)
    smaller = min(box.width * box.height for box in (first, second))
    return shared is not None and 2 * shared.width * shared.height > smaller


def overlap(first: Box, second: Box) -> Box | None:
    """The part that two boxes share."""
    left, top = max(first.left, second.left), max(first.top, second.top)
    width = min(first.left + first.width, second.left + second.width) - left
    height = min(first.top + first.height, second.top + second.height) - top
    return Box(left, top, width, height) if width > 0 and height > 0 else None
