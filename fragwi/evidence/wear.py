"""Simulated pens, scans and copies: what may happen to writing without changing the hand.

Each kind takes a uint8 page of black on white, with writing of the usual size from a pen 4 pixels
wide, and a generator that decides how bad it gets.
"""

from collections.abc import Callable

import cv2
import numpy as np

from fragwi.evidence.simulation import Staged

Random = np.random.Generator
Wear = Callable[[np.ndarray, Random], np.ndarray]


def _blurred(page: np.ndarray, sigma: float) -> np.ndarray:
    return cv2.GaussianBlur(page, (0, 0), sigma)


def _grain(page: np.ndarray, random: Random, size: float) -> np.ndarray:
    """Noise with a spread of about 1, in grains of this size."""
    height, width = page.shape
    coarse = random.standard_normal((int(height / size) + 1, int(width / size) + 1), np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def _two_level(tones: np.ndarray, cut: float | np.ndarray) -> np.ndarray:
    return (tones >= cut).view(np.uint8) * np.uint8(255)


def _grey(tones: np.ndarray) -> np.ndarray:
    return tones.clip(0, 255).astype(np.uint8)


def _resized(page: np.ndarray, across: float, down: float) -> np.ndarray:
    return cv2.resize(page, None, fx=across, fy=down, interpolation=cv2.INTER_AREA)


def _widened(page: np.ndarray, by: int) -> np.ndarray:
    return cv2.erode(page, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (by + 1, by + 1)))


def _as_it_comes(page: np.ndarray, random: Random) -> np.ndarray:
    """Pens and sizes differ before anything is copied."""
    scale = random.uniform(0.8, 1.25)
    page = cv2.resize(_widened(page, int(random.integers(3))), None, fx=scale, fy=scale)
    return _two_level(page, 128)


def felt_tip(page: np.ndarray, random: Random) -> np.ndarray:
    return _widened(_as_it_comes(page, random), int(random.integers(3, 7)))


def marker(page: np.ndarray, random: Random) -> np.ndarray:
    return _widened(_as_it_comes(page, random), int(random.integers(7, 12)))


def broad_nib(page: np.ndarray, random: Random) -> np.ndarray:
    half, angle = int(random.integers(2, 5)), random.uniform(0, np.pi)
    x, y = np.rint(half * np.array([np.cos(angle), np.sin(angle)])).astype(int).tolist()
    nib = np.zeros((2 * half + 1, 2 * half + 1), np.uint8)
    return cv2.erode(page, cv2.line(nib, (half - x, half - y), (half + x, half + y), 1))


def dry_pen(page: np.ndarray, random: Random) -> np.ndarray:
    skips = random.uniform(15, 35) * _grain(page, random, random.uniform(3, 12))
    return _two_level(_blurred(page, 1.1) + skips, random.uniform(65, 100)) | page


def lost_hairlines(page: np.ndarray, random: Random) -> np.ndarray:
    """A pointed nib, scanned so lightly that often only its downstrokes are left."""
    reach, lean = int(random.integers(3, 6)), int(random.integers(3))
    stroke = np.zeros((2 * reach + 1, 2 * lean + 1), np.uint8)
    cv2.line(stroke, (2 * lean, 0), (0, 2 * reach), 1)
    downstrokes = cv2.morphologyEx(page, cv2.MORPH_CLOSE, stroke)
    return np.where(_grain(page, random, 20) < random.uniform(-0.3, 1), downstrokes, page)


def feathered(page: np.ndarray, random: Random) -> np.ndarray:
    """Ink that runs along the fibres of soft paper."""
    wet = 255 - _blurred(_as_it_comes(page, random), random.uniform(1.5, 3))
    return _two_level(-(wet * (1 + 0.35 * _grain(wet, random, 2.5))), -random.uniform(45, 90))


def pencil(page: np.ndarray, random: Random) -> np.ndarray:
    page = _as_it_comes(page, random)
    pressure = 0.35 + random.uniform(0.08, 0.2) * _grain(page, random, 2)
    return _grey(235 - _blurred((255 - page) * pressure.clip(0, 1), 0.7))


def photocopied(page: np.ndarray, random: Random) -> np.ndarray:
    page = _as_it_comes(page, random)
    blur, toner, cut = random.uniform(1, 1.9), random.uniform(10, 28), random.uniform(115, 165)
    grain = toner * _grain(page, random, random.uniform(2, 4))
    for generation in range(random.integers(1, 5)):
        page = _two_level(_blurred(page, blur) + np.roll(grain, 31 * generation, axis=0), cut)
    return page


def coarse_two_level(page: np.ndarray, random: Random) -> np.ndarray:
    scale = random.uniform(0.27, 0.55)
    return _two_level(_resized(_as_it_comes(page, random), scale, scale), random.uniform(120, 200))


def coarse_grey(page: np.ndarray, random: Random) -> np.ndarray:
    scale = random.uniform(0.22, 0.45)
    return _grey(40 + 0.75 * _resized(_as_it_comes(page, random), scale, scale))


def blocky(page: np.ndarray, random: Random) -> np.ndarray:
    """A coarse scan, enlarged again pixel by pixel, as a fax is printed."""
    across = random.uniform(0.3, 0.7)
    small = _resized(_as_it_comes(page, random), across, random.uniform(0.28, across))
    small = _two_level(small, random.uniform(130, 200))
    return cv2.resize(small, page.shape[::-1], interpolation=cv2.INTER_NEAREST)


def out_of_focus(page: np.ndarray, random: Random) -> np.ndarray:
    soft = _blurred(_as_it_comes(page, random), random.uniform(1.8, 3.5))
    return _grey(30 + 0.8 * soft + random.uniform(1, 4) * _grain(soft, random, 1.5))


def compressed(page: np.ndarray, random: Random) -> np.ndarray:
    scale = random.uniform(0.35, 0.7)
    small = _grey(70 + 0.6 * _resized(_as_it_comes(page, random), scale, scale))
    stored = cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(5, 20))])[1]
    return np.asarray(cv2.imdecode(stored, cv2.IMREAD_GRAYSCALE))


def screened(page: np.ndarray, random: Random) -> np.ndarray:
    """Grey ink as a printer's dots."""
    page = _as_it_comes(page, random)
    pitch, palest = random.uniform(2.5, 5), random.uniform(20, 90)
    down, across = (np.cos(np.arange(n, dtype=np.float32) * 2 * np.pi / pitch) for n in page.shape)
    tones = palest + _blurred(page, 0.9) * np.float32(1 - palest / 255)
    return _two_level(tones, 128 + 120 * np.outer(down, across))


def carbon_copy(page: np.ndarray, random: Random) -> np.ndarray:
    ink = 255 - _blurred(_widened(page, int(random.integers(1, 4))), random.uniform(1, 2))
    specks = _grain(ink, random, random.uniform(1, 2.2))
    return _two_level(-(ink * (1 + random.uniform(0.4, 0.8) * specks)), -random.uniform(90, 140))


def struck_through(page: np.ndarray, random: Random) -> np.ndarray:
    """Stray strokes and what is left of ruling."""
    page = _as_it_comes(page, random)
    for _ in range(page.size // int(random.integers(8_000, 30_000))):
        start = random.integers(page.shape[::-1])
        end = start + random.normal(0, (70, random.choice([2, 25]))).astype(int)
        cv2.line(page, start.tolist(), end.tolist(), 0, int(random.integers(2, 5)))
    return page


def askance(page: np.ndarray, random: Random) -> np.ndarray:
    """A photograph from one side, or the hand a little more slanted or cramped than before."""
    view = np.array([[np.exp(random.normal(0, 0.1)), random.normal(0, 0.08), 0], [0, 1, 0]])
    return _two_level(cv2.warpAffine(page, view, page.shape[::-1], borderValue=255), 128)


WEAR: dict[str, Wear] = {
    kind.__name__: kind
    for kind in (
        felt_tip, marker, broad_nib, dry_pen, feathered, pencil, photocopied, coarse_two_level,
        coarse_grey, blocky, out_of_focus, compressed, screened, carbon_copy, struck_through,
        askance, lost_hairlines,
    )
}  # fmt: skip


def staged_by(kind: str) -> Staged:
    """The condition that a kind of `WEAR` stands for, when error rates are counted."""
    if WEAR[kind] in (felt_tip, marker, broad_nib, feathered):
        return Staged.BROAD_PEN
    coarse = coarse_two_level, coarse_grey, blocky, out_of_focus, compressed
    return Staged.COARSE if WEAR[kind] in coarse else Staged.DAMAGED


def outlined(page: np.ndarray, random: Random) -> np.ndarray:
    """A copier that keeps only the borders of dark areas."""
    broad = _widened(page, int(random.integers(3, 6)))
    return ~cv2.morphologyEx(broad, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))


def jittered(page: np.ndarray, random: Random) -> np.ndarray:
    """A feeder that slips from side to side."""
    slips = np.repeat(random.integers(-2, 3, len(page)), random.integers(1, 4))
    return np.stack([np.roll(row, slip) for row, slip in zip(page, slips, strict=False)])


def streaked(page: np.ndarray, random: Random) -> np.ndarray:
    """A print head with dead nozzles."""
    return np.where(np.arange(page.shape[1]) % random.integers(9, 20) < 2, np.uint8(255), page)


def doubled(page: np.ndarray, random: Random) -> np.ndarray:
    return np.minimum(page, np.roll(page, random.integers(2, 7, 2), (0, 1)))


def shaken(page: np.ndarray, random: Random) -> np.ndarray:
    return cv2.blur(page, (int(random.integers(6, 14)), 1))


def stretched(page: np.ndarray, random: Random) -> np.ndarray:
    return cv2.resize(page, None, fx=random.uniform(1.4, 1.7), fy=0.9)


def mirrored(page: np.ndarray, random: Random) -> np.ndarray:
    return cv2.flip(page, 1)


UNFORESEEN: tuple[Wear, ...] = (outlined, jittered, streaked, doubled, shaken, stretched, mirrored)
"""Kept from every metric, to show what a condition does that nobody has prepared for."""
