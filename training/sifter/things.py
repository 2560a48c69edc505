"""Covers of what else is found on pages. `letter` is the height of the page's writing."""

import cv2
import numpy as np

from training.sifter.chance import Chance, blank, disc, smooth, stroke, turned, warped, worn
from training.sifter.lettering import Fonts, set_lines, typeset, words


def stamp(fonts: Fonts, chance: Chance, letter: float) -> np.ndarray:
    draw = chance.one_of([_seal, _seal, _seal, _boxed_stamp, _boxed_stamp, _engraving, _code])
    cover = draw(fonts, chance, int(np.clip(letter * chance.scale(5, 15), 130, 680)))
    cover = turned(cover, chance.between(-180, 180) if chance(0.3) else chance.between(-20, 20))
    if chance(0.5):
        cover = worn(cover, chance, chance.between(0.1, 0.5), chance.scale(2, 8))
    return worn(cover, chance, chance.between(0.1, 0.5), 70) if chance(0.4) else cover


def _paste(cover: np.ndarray, middle: np.ndarray, share: float) -> None:
    """Fit `middle` into this share of the cover's sides."""
    middle = turned(middle, 0, share * min(np.divide(cover.shape, np.add(middle.shape, 3))))
    top, left = np.subtract(cover.shape, middle.shape).clip(0) // 2
    part = cover[top : top + len(middle), left : left + middle.shape[1]]
    part |= middle[: len(part), : part.shape[1]]


def _ring(radius: float, corners: int = 90) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, corners + 1)
    return radius * np.c_[np.cos(angles), np.sin(angles)]


def _seal(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """Words round a rim, about more words or an emblem: round, oval or with corners."""
    band, radius = chance.between(0.2, 0.34), side // 2 - 4
    text = words(chance, 12).upper()[: int(chance.between(6, 9) / band)]
    strip = np.rot90(set_lines(fonts.pick(chance), [text], 48)[12:-16], -1)
    polar = blank(radius, 1000)
    inner, outer = int(radius * (0.93 - band)), int(radius * 0.93)
    polar[:, inner:outer] = cv2.resize(strip, (outer - inner, 1000), interpolation=cv2.INTER_AREA)
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    cover = cv2.warpPolar(polar, (side, side), (side / 2, side / 2), radius, flags)
    corners = chance.one_of([90, 90, 90, 90, 8, 12])
    for share, likely in ((1, 0.9), (0.95, 0.3), (0.9 - band, 0.6)):
        if chance(likely):
            stroke(
                cover, _ring(radius * share, corners) + side / 2, side * chance.scale(0.005, 0.02)
            )
    if chance(0.65):
        middle = typeset(fonts, chance, 44, chance.whole(1, 3), chance.whole(1, 2))
    else:
        middle = chance.one_of([_engraving, _rosette])(fonts, chance, side // 2)
    _paste(cover, middle, 0.9 - band)
    return turned(cover, 0, stretch=chance.between(1.2, 1.6)) if chance(0.3) else cover


def _boxed_stamp(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    lines = typeset(
        fonts, chance, side * chance.scale(0.07, 0.17), chance.whole(1, 4), chance.whole(1, 4)
    )
    cover = np.pad(lines, side // 12)
    box = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    for inset in (4, 4 + side // 35)[: chance.whole(0, 2)]:
        corners = inset + box * (np.array(cover.shape[::-1]) - 2 * inset)
        stroke(cover, corners, side * chance.scale(0.005, 0.025), closed=True)
    return cover


def _engraving(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """A postage stamp or a vignette: tones made of hatching."""
    shape = (side, int(side * chance.between(0.7, 1.3)))
    down, across = np.indices(shape, np.float32)
    angle, pitch = chance.between(0, np.pi), chance.scale(0.6, 1.6)
    phase = pitch * (across * np.cos(angle) + down * np.sin(angle)) + 6 * chance.noise(
        shape, side / 5
    )
    tone = np.sin(phase) + chance.noise(shape, side / 9) + 0.6 * chance.noise(shape, 4)
    cover = 255 * (tone > chance.between(-0.5, 0.9)).astype(np.uint8)
    if chance(0.5):
        cover[np.hypot(down / shape[0] - 0.5, across / shape[1] - 0.5) > 0.5] = 0
    return cover


def _code(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """A bar code or a square one."""
    shape = (1, 70) if chance(0.5) else (25, 25)
    bits = 255 * chance.random.integers(0, 2, shape, np.uint8)
    return cv2.resize(bits, (side, side // (3 if shape[0] == 1 else 1)), interpolation=0)


def drawing(fonts: Fonts, chance: Chance, letter: float) -> np.ndarray:
    side = int(np.clip(letter * chance.scale(5, 24), 120, 1000))
    cover = chance.one_of([_diagram, _sketch, _figures, _vine, _rosette, _border])(
        fonts, chance, side
    )
    cover = cv2.dilate(np.pad(cover, 8), disc(letter * chance.scale(0.02, 0.1)))
    if chance(0.6):  # by hand
        cover = warped(cover, chance, chance.between(1, 4), 60)
    return turned(cover, 90 * chance.whole(0, 3) + chance.between(-5, 5))


def _diagram(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    cover = blank(side, side)
    for _ in range(chance.whole(3, 12)):
        radius = side * chance.between(0.1, 0.48)
        shape = _ring(radius, chance.one_of([2, 3, 4, 5, 90, 90]))
        turn = cv2.getRotationMatrix2D((0, 0), 45 * chance.whole(0, 7), 1)[:, :2]
        stroke(cover, shape @ turn + chance.random.uniform(radius, side - radius, 2), 2)
    return cover


def _sketch(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """Outlines, with patches of shading."""
    cover = blank(side, side)
    for _ in range(chance.whole(3, 9)):
        stroke(cover, chance.path(chance.whole(3, 9), side, side), 2)
    for _ in range(chance.whole(0, 7)):
        start, along = chance.random.random(2) * side, chance.random.normal(0, side / 10, 2)
        step = chance.random.normal(0, 7, 2)
        for number in range(chance.whole(5, 16)):
            foot = start + number * step
            stroke(cover, [foot, foot + along * chance.between(0.7, 1.2)], 2)
    return cover


def _figures(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """The outlines and folds of a crowded picture, or of penwork round an initial."""
    field = chance.noise((side // chance.whole(1, 3), side), side / chance.scale(6, 25))
    field = cv2.resize(field, (side, side)) + 0.1 * chance.noise((side, side), 12)
    bands = np.floor(field * chance.between(0.6, 2) + 100).astype(np.uint8)
    lines = cv2.morphologyEx(bands, cv2.MORPH_GRADIENT, np.ones((2, 2), np.uint8)) > 0
    return 255 * (lines & (chance.noise(lines.shape, 30) < chance.between(0, 2))).astype(np.uint8)


def _vine(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """A stem with tendrils, leaves and berries."""
    cover, reach = blank(side, side / 2.5), side / chance.between(10, 22)
    stem = smooth(np.c_[np.linspace(0, side, 9), chance.random.uniform(0.1, 0.3, 9) * side])
    stroke(cover, stem, 2)
    for point in stem[:: chance.whole(4, 10)]:
        angles = chance.between(0, 7) + np.linspace(0, chance.between(2, 11), 40) * chance.one_of(
            [-1, 1]
        )
        curl = np.linspace(reach, reach / 6, 40)[:, None] * np.c_[np.cos(angles), np.sin(angles)]
        stroke(cover, curl - curl[0] + point, 2)
        if chance(0.5):
            leaf = chance.path(5, reach, reach) + curl[-1] - curl[0] + point - reach / 2
            cv2.fillPoly(cover, [leaf.astype(np.int32)], 255)
    return cover


def _rosette(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    cover, angles = blank(side, side), np.linspace(0, 2 * np.pi, 900)
    for _ in range(chance.whole(1, 3)):
        share, loops = chance.between(0.1, 0.45), chance.whole(4, 18) * chance.one_of([-1, 1])
        curve = (1 - share) * np.exp(1j * angles) + share * np.exp(1j * loops * angles)
        stroke(cover, (np.c_[curve.real, curve.imag] * chance.between(0.3, 0.49) + 0.5) * side, 2)
    return cover


def _border(fonts: Fonts, chance: Chance, side: int) -> np.ndarray:
    """One motif, mirrored and repeated."""
    motif = blank(side / chance.between(8, 20), side / chance.between(6, 14))
    for _ in range(chance.whole(1, 3)):
        stroke(motif, chance.path(5, *motif.shape[::-1]), 2)
    return np.tile(
        np.hstack([motif, motif[:, ::-1]]), (chance.one_of([1, 1, 3]), chance.whole(4, 9))
    )


def flourish(chance: Chance, width: float, height: float, pen: float) -> np.ndarray:
    """A long line that wanders round or through the text, as clerks draw to close a page."""
    cover = blank(width, height)
    stroke(cover, chance.path(chance.whole(3, 8), width, height), pen)
    return cover


def scribble(chance: Chance, width: float, height: float, pen: float) -> np.ndarray:
    """What strikes words out: zigzags, coils, hatching, or a pen driven to and fro."""
    cover = blank(width + 2 * height, 1.6 * height)
    for _ in range(chance.one_of([1, 1, 2])):
        count = int(width / (pen * chance.scale(1, 4.5))) + 4
        sides = (-1) ** np.arange(count) * chance.random.uniform(chance.between(0.2, 0.9), 1, count)
        across = np.linspace(0, width, count) + chance.random.normal(
            0, pen * chance.scale(0.1, 1), count
        )
        points = np.c_[
            across + sides * height * chance.between(-0.4, 0.4) * chance(0.6), sides * height / 2
        ]
        kind = chance.one_of(["zigzag", "zigzag", "waves", "coils", "hatching", "to and fro"])
        if kind == "waves":
            points = smooth(points * (1, 1.6))
        elif kind == "coils":
            angles = np.linspace(0, 2.2 * count, 12 * count)
            radii = height / 2 * np.interp(angles, np.linspace(0, angles[-1], count), np.abs(sides))
            points = np.c_[
                angles / angles[-1] * width + radii * np.cos(angles), radii * np.sin(angles)
            ]
        elif kind == "to and fro":
            ends = np.arange(chance.whole(6, 12)) % 2 * width
            points = np.c_[ends, 0 * ends] + chance.random.normal(0, height / 4, (len(ends), 2))
        points = points + np.array([height, 0.8 * height])
        for part in np.array_split(points, count // 2) if kind == "hatching" else [points]:
            stroke(cover, part, pen)
    return cover


def blot(chance: Chance, letter: float) -> np.ndarray:
    """A blot with its splashes, a stain, a punched hole or a blacked-out box."""
    side = int(letter * chance.scale(1.2, 9)) + 12
    if chance(0.15):
        return np.pad(255 + blank(side * 2, letter * chance.between(0.7, 1.5)), 3)
    radii = np.hypot(*(np.indices((side, side)) / side - 0.5)) * 2
    rough = chance.scale(0.02, 0.5) * chance.noise(radii.shape, side / chance.scale(3, 16))
    depth = np.minimum(0.6 - radii + rough, 3 - 3 * radii)
    cover = (np.clip(depth * chance.scale(3, 60), 0, 1) * 255).astype(np.uint8)
    return turned(cover, chance.between(0, 180), stretch=chance.scale(1, 2))


def painting(chance: Chance, letter: float) -> np.ndarray:
    """RGB: a miniature or a photograph."""
    shape = tuple(int(np.clip(letter * chance.scale(5, 25), 90, 800)) for _ in range(2))
    palette = chance.random.uniform(20, 250, (256, 3)).astype(np.uint8)
    fields = chance.noise(shape, chance.scale(15, 90)) * chance.scale(0.7, 4) + 128
    detail = chance.noise(shape, chance.scale(2, 12)) * chance.scale(0.03, 0.4) + 1
    return (palette[fields.astype(np.uint8)] * detail[..., None]).clip(0, 255).astype(np.uint8)


def edge(chance: Chance, length: int, letter: float) -> np.ndarray:
    """Upright, with the outside on its left: a dark margin, a stack of leaves, a crease, a tear."""
    width = int(letter * chance.scale(0.5, 4)) + 8
    across = np.arange(width, dtype=np.float32) / width
    course = sum(chance.scale(0.003, 0.08) * chance.noise((length, 1), n) for n in (5, 40, 400))
    depth = np.clip((0.6 + course - across) * chance.scale(4, 80), 0, 1)
    if chance(0.7):
        streaks = chance.noise((length // chance.whole(15, 200) + 2, width), chance.scale(2, 7))
        depth *= np.clip(cv2.resize(streaks, (width, length)) + chance.between(-0.3, 1), 0, 1)
    cover = (255 * depth).astype(np.uint8)
    return (
        worn(cover, chance, chance.between(0.2, 0.7), chance.scale(2, 20)) if chance(0.5) else cover
    )


def grain(chance: Chance, shape: tuple[int, ...]) -> np.ndarray:
    """Dust, toner or film grain: even, or in clouds."""
    field = chance.noise(shape, chance.scale(2, 9))
    if chance(0.5):
        field += chance.between(0.2, 0.9) * chance.noise(shape, chance.scale(60, 400))
    least = chance.between(2.2, 3.4) if chance(0.75) else chance.between(0.3, 2.2)
    return cv2.convertScaleAbs(np.maximum(field - least, 0), alpha=chance.scale(400, 2500))
