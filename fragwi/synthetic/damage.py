"""Simulated paper, light and scanners, for clean pages of black on white at about 300 dpi.

Each function takes and returns a uint8 grey page of the same shape, and is seeded.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np

Damage = Callable[[np.ndarray], np.ndarray]


def _grey(values: np.ndarray) -> np.ndarray:
    return np.clip(np.rint(values), 0, 255).astype(np.uint8)


def _noise(shape: tuple[int, ...], *, across: int = 1, down: int = 1) -> np.ndarray:
    coarse = (shape[0] // down + 1, shape[1] // across + 1)
    values = np.random.default_rng(across).standard_normal(coarse, np.float32)
    return cv2.resize(values, shape[::-1], interpolation=cv2.INTER_CUBIC)


def scanned(page: np.ndarray, *, grain: float = 4) -> np.ndarray:
    """Soft edges, dark grey ink and light grey, grainy paper."""
    return _grey(40 + 0.75 * cv2.GaussianBlur(page, (0, 0), 0.8) + grain * _noise(page.shape))


def compressed(page: np.ndarray, *, quality: int = 20) -> np.ndarray:
    stored = cv2.imencode(".jpg", scanned(page), [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE))


def pencilled(page: np.ndarray) -> np.ndarray:
    """Strokes with three tenths of their darkness, and gritty."""
    pressure = np.clip(0.3 + 0.1 * _noise(page.shape, across=2, down=2), 0, 1)
    return scanned(_grey(255 - (255 - page) * pressure), grain=2)


def shadowed(page: np.ndarray) -> np.ndarray:
    """A hard, slanting shadow with less than half the light."""
    rows, columns = np.indices(page.shape)
    light = np.where(columns + rows / 4 < page.shape[1] / 2, 0.45, 1.0)
    return _grey(scanned(page) * cv2.blur(light, (15, 15)))


def showing_through(page: np.ndarray, *, strength: float = 0.35) -> np.ndarray:
    back = cv2.GaussianBlur(np.roll(page[:, ::-1], 37, axis=0), (0, 0), 1.8)
    return scanned(_grey(page * (1 - strength * (1 - back / 255))))


def peppered(page: np.ndarray, *, share: float = 0.02) -> np.ndarray:
    lots = np.random.default_rng(0).random(page.shape, np.float32)
    return np.where(lots < share, 255 * (lots < share / 2), page).astype(np.uint8)


def dithered(page: np.ndarray) -> np.ndarray:
    """A grey scan in two levels, by error diffusion, as a fax machine sends it."""
    from PIL import Image

    return np.array(Image.fromarray(scanned(page, grain=0)).convert("1").convert("L"))


def screened(page: np.ndarray, *, pitch: float = 4) -> np.ndarray:
    """Printed as a halftone: dark grey ink and light grey paper become dots at this step."""
    rows, columns = np.indices(page.shape, np.float32) * (np.pi * 2**0.5 / pitch)
    screen = 128 + 64 * (np.cos(rows + columns) + np.cos(rows - columns))
    return np.where(scanned(page, grain=0) < screen, 0, 255).astype(np.uint8)


def carbon_copied(page: np.ndarray) -> np.ndarray:
    """Broad, soft strokes that break up into grains, scanned in two levels."""
    pigment = (255 - cv2.GaussianBlur(page, (0, 0), 1.1)) * (0.8 + 0.45 * _noise(page.shape))
    return np.where(pigment > 110, 0, 255).astype(np.uint8)


def spotted(page: np.ndarray, *, spacing: int, radii: tuple[int, int]) -> np.ndarray:
    """Black discs, one to a square of about this side."""
    random, spots = np.random.default_rng(0), page.copy()
    for _ in range(page.size // spacing**2 + 1):
        y, x, radius = map(int, random.integers([0, 0, radii[0]], [*page.shape, radii[1] + 1]))
        cv2.circle(spots, (x, y), radius, 0, cv2.FILLED)
    return spots


def ruled(
    page: np.ndarray,
    *,
    pitch: int = 83,
    width: int = 2,
    shade: int = 0,
    slope: float = 0.004,
    bend: float = 0,
    dashes: tuple[int, int] = (1, 1),
) -> np.ndarray:
    """Lines across the page. `dashes` is the length of a dash, and the step to the next."""
    columns = np.arange(page.shape[1])
    course = np.rint(slope * columns + bend * np.sin(columns / 600)).astype(int)
    on_line = (np.arange(len(page))[:, None] - course - pitch // 2) % pitch < width
    return np.where(on_line & (columns % dashes[1] < dashes[0]), np.minimum(page, shade), page)


def squared(page: np.ndarray, *, shade: int = 0, slope: float = 0.004) -> np.ndarray:
    across = ruled(page, pitch=59, shade=shade, slope=slope)
    return np.ascontiguousarray(ruled(across.T, pitch=59, shade=shade, slope=-slope).T)


def boxed(page: np.ndarray) -> np.ndarray:
    """Rows of a form's boxes."""
    form = page.copy()
    for top in range(40, len(page) - 160, 230):
        for left in range(60, page.shape[1] - 460, 450):
            cv2.rectangle(form, (left, top), (left + 450, top + 150), 0, 2)
    return form


def framed(page: np.ndarray) -> np.ndarray:
    """A scanner's black border on three sides."""
    return np.pad(page[14:-10, :-24], ((14, 10), (0, 24)))


def sheet_on_desk(shape: tuple[int, ...]) -> np.ndarray:
    """[3, 3] map from a page to where `photographed` shows it."""
    size = np.array(shape[::-1], np.float32)
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    seen = np.array([[0.14, 0.11], [0.88, 0.08], [0.93, 0.9], [0.08, 0.92]], np.float32)
    return cv2.getPerspectiveTransform(square * size, seen * size)


def photographed(page: np.ndarray, *, desk: int = 50, texture: float = 0) -> np.ndarray:
    """The sheet in perspective, on a desk of this grey with streaks of this strength."""
    view, size = sheet_on_desk(page.shape), page.shape[::-1]
    cover = cv2.warpPerspective(np.ones(page.shape, np.float32), view, size)
    ground = desk + texture * _noise(page.shape, across=120, down=5)
    return _grey(cv2.warpPerspective(scanned(page), view, size) + (1 - cover) * ground)


DAMAGE: dict[str, Damage] = {
    "grey scan": scanned,
    "heavy grain": partial(scanned, grain=15),
    "JPEG quality 20": compressed,
    "pencil": pencilled,
    "hard shadow": shadowed,
    "show-through": showing_through,
    "negative": lambda page: ~scanned(page),
    "salt and pepper": peppered,
    "dust": partial(spotted, spacing=55, radii=(1, 2)),
    "blots": partial(spotted, spacing=700, radii=(20, 45)),
    "scanner border": framed,
    "black ruling": ruled,
    "thick black ruling": partial(ruled, width=4),
    "curved ruling": partial(ruled, bend=20),
    "dotted lines": partial(ruled, width=3, dashes=(3, 10)),
    "dashed lines": partial(ruled, dashes=(18, 30)),
    "dotted paper": partial(ruled, pitch=59, width=4, dashes=(4, 59)),
    "grey squares": partial(squared, shade=110),
    "black squares, askew": partial(squared, slope=0.2),
    "form boxes": boxed,
    "pencil on black ruling": lambda page: np.minimum(pencilled(page), scanned(ruled(page | 255))),
}
"""Damage that leaves the writing where it is, by name."""
