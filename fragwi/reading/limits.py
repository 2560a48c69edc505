"""How much is read."""

from fragwi.errors import ReadError

MAX_PIXELS = 400_000_000
"""The largest page."""

MAX_COSTLY_PIXELS = 150_000_000
"""The same for formats whose decoders keep several full-colour copies of a page."""

MAX_PAGES = 2_000
"""The most pages in one PDF or TIFF."""

MAX_BOXES = 100
"""The most boxes to use on one page, and the most to leave out."""

WORKING_PIXELS = 40_000_000
"""Larger pages are reduced to this as soon as they are decoded. A4 at 600 dpi is below it."""

HALVED_ABOVE = 100_000_000
"""Larger PDF and JPEG 2000 pages are decoded at half their width, to stay within 4 GB."""


def check_pixels(name: str, size: tuple[int, int], limit: int = MAX_PIXELS) -> None:
    width, height = size
    if width < 1 or height < 1:
        raise ReadError(f"{name} has no pixels: its size is {width} x {height}.")
    if width * height > limit:
        raise ReadError(
            f"{name} is too large: {width:,} x {height:,} pixels, "
            f"and the limit is {limit // 10**6} megapixels."
        )


def check_pages(name: str, count: int) -> None:
    if count > MAX_PAGES:
        raise ReadError(
            f"{name} has more than {MAX_PAGES:,} pages, the limit for a file: split it."
        )
