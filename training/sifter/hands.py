"""Handwriting to lay on pages: real, and invented for the scripts that the real pages lack."""

from dataclasses import dataclass

import cv2
import numpy as np
from skimage.morphology import skeletonize

from fragwi.cleaning.sifting.rows import find_rows
from fragwi.geometry.marks import Marks, find_marks
from fragwi.synthetic import draw_page
from training.sifter.chance import Chance, blank, disc, smooth, stroke, turned, warped, worn
from training.sifter.lettering import Fonts, set_lines, words


@dataclass(frozen=True, eq=False)
class Hand:
    """A `cover` of handwriting alone, and its marks."""

    cover: np.ndarray
    marks: Marks

    @classmethod
    def of(cls, cover: np.ndarray) -> "Hand":
        return cls(cover, find_marks(cv2.compare(cover, 90, cv2.CMP_GT)))

    def passage(self, chance: Chance, width: float, height: float, letter: float) -> np.ndarray:
        """Whole marks that fill about this box, with letters of about this height, in any pen."""
        marks = self.marks
        scale = float(np.clip(letter / marks.letter, max(0.4, 1.8 / marks.pen), 2.2))
        middle = chance.random.choice(len(marks), p=marks.outline / marks.outline.sum())
        chosen = np.abs(marks.x - marks.x[middle]) < width / scale / 2
        chosen &= np.abs(marks.y - marks.y[middle]) < height / scale / 2
        rows, columns = marks.pixels(chosen)
        top, left = max(rows.min() - 4, 0), max(columns.min() - 4, 0)
        cover = self.cover[top : rows.max() + 5, left : columns.max() + 5]
        own = np.zeros_like(cover)
        own[rows - top, columns - left] = 255
        cover = cover & cv2.dilate(own, disc(5))
        if chance(0.15):  # mirrored, it is another script
            cover = cv2.flip(cover, chance.whole(0, 1))
        skewing = {"shear": chance.between(-0.25, 0.2), "stretch": chance.scale(0.6, 1.5)}
        cover = turned(cover, chance.between(-2, 2) * chance(0.5), scale, **skewing)
        if chance(0.35):
            wider = min(chance.scale(2, 11), scale * marks.letter / 4)
            return cv2.dilate(np.pad(cover, 6), disc(wider))
        if chance(0.25):  # a failing pen, or a pencil
            return worn(cover, chance, chance.between(0.15, 0.4), chance.scale(1.5, 12))
        if chance(0.25):
            return _with_hairlines(cover, chance, scale * marks.pen)
        return cover

    def neatened(self, chance: Chance) -> "Hand":
        """With its letters on a guide line and nearer one height, as careful people write."""
        marks, cover = self.marks, np.zeros_like(self.cover)
        rows = find_rows(marks, np.arange(len(marks)), marks.outline)
        heights, evening = marks.bottom - marks.top, chance.between(0.3, 0.8)
        sway = max(marks.letter * chance.scale(0.015, 0.04), 0.6)
        for mark in range(len(marks)):
            near = (np.abs(marks.y - marks.y[mark]) < marks.letter) & marks.is_stroke
            near &= (rows.row == rows.row[mark]) | (
                np.abs(marks.x - marks.x[mark]) < 12 * marks.letter
            )
            height, foot = heights[mark], marks.bottom[mark]
            if near.any() and abs(np.median(marks.bottom[near]) - foot) < 0.35 * marks.letter:
                foot = np.median(marks.bottom[near]) + chance.random.normal(0, sway)
                usual = np.quantile(heights[near], 0.3)
                height += evening * (usual - height) * (abs(usual - height) < 0.3 * usual)
            y, x = marks.pixels(np.arange(len(marks)) == mark)
            own = blank(x.max() - x.min() + 1, y.max() - y.min() + 1)
            own[y - y.min(), x - x.min()] = self.cover[y, x]
            own = cv2.resize(own, (own.shape[1], max(round(height), 4)))
            top = max(round(foot) - len(own), 0)
            part = cover[top : top + len(own), x.min() : x.min() + own.shape[1]]
            part |= own[: len(part), : part.shape[1]]
        return Hand.of(cover)

    def signature(self, chance: Chance) -> np.ndarray:
        """A word or two, large and in a fine pen, with loops and strokes through them."""
        letter = self.marks.letter
        word = self.passage(chance, letter * chance.between(2, 7), letter, letter)
        word = turned(word, 0, min(chance.between(90, 330) / len(word), 1100 / word.shape[1]))
        pen = chance.scale(2.5, 8)
        cover = np.pad(
            _in_round_pen(word, pen), ((chance.whole(5, 110),) * 2, (chance.whole(5, 130),) * 2)
        )
        for _ in range(chance.whole(1, 3)):
            width, height = np.multiply(
                cover.shape[::-1], [chance.between(0.3, 1.2), chance.between(0.4, 1.2)]
            )
            corner = chance.random.random(2) * np.subtract(cover.shape[::-1], (width, height))
            stroke(cover, chance.path(chance.whole(3, 12), width, height) + corner, pen)
        if chance(0.5):  # a paraph: long, nearly straight strokes to and fro
            knots = chance.whole(3, 5)
            across = np.arange(knots) % 2 + chance.random.normal(0, 0.2, knots)
            down = chance.between(0.5, 0.95) + chance.random.normal(0, 0.12, knots)
            path = np.c_[across, down].clip(0.02, 0.98) * cover.shape[::-1]
            stroke(cover, smooth(path.repeat(chance.whole(1, 2), axis=0)), pen)
        cover = turned(cover, chance.between(-5, 25))
        left, top, width, height = cv2.boundingRect(cover)
        cover = cover[top : top + height, left : left + width]
        return worn(cover, chance, chance.between(0, 0.3), chance.scale(3, 90))


def _with_hairlines(cover: np.ndarray, chance: Chance, pen: float) -> np.ndarray:
    """Strokes fade where the pen is light, above all on its way up, and so fall into pieces."""
    soft = cv2.GaussianBlur(cover, (0, 0), pen * chance.between(0.2, 0.4))
    downstrokes = cv2.blur(soft, (1, int(pen * chance.between(0, 3)) | 1))
    pressure = cv2.min(soft, downstrokes) * (1 + 0.1 * chance.noise(cover.shape, 8 * pen))
    least = np.quantile(pressure[cover > 90], chance.between(0.25, 0.6)) if cover.max() > 90 else 0
    return np.clip(128 + 5 * (pressure - least), 0, 255).astype(np.uint8) * (cover > 30)


def _in_round_pen(cover: np.ndarray, pen: float) -> np.ndarray:
    middles = 255 * skeletonize(cv2.GaussianBlur(cover, (0, 0), 1.3) > 70).astype(np.uint8)
    return cv2.GaussianBlur(cv2.dilate(middles, disc(pen)), (0, 0), 0.7)


def invented(fonts: Fonts, chance: Chance) -> Hand:
    draw = chance.one_of([_traced] * 3 + [_lettered] * 4 + [_made_up] * 2 + [_scrawled, _cursive])
    return Hand.of(draw(fonts, chance))


def _cursive(fonts: Fonts, chance: Chance) -> np.ndarray:
    return 255 - draw_page(chance.whole(100, 9999), lines=5, width=1400).clip(None, 250) - 5


def _traced(fonts: Fonts, chance: Chance) -> np.ndarray:
    """The middle lines of a font's letters, bent so that no two are alike, in a round pen."""
    script = chance.one_of(["Arabic", "Arabic", "Arabic", "Greek", "Cyrillic"])
    lines = [words(chance, 6, script) for _ in range(5)]
    cover = set_lines(fonts.pick(chance, script), lines, 76, leading=chance.between(1.2, 1.8))
    cover = turned(np.pad(cover, 20), 0, shear=chance.between(-0.4, 0.2))
    cover = warped(warped(cover, chance, chance.between(2, 3), 22), chance, 7, 80)
    return _in_round_pen(cover, chance.between(3, 5.4))


def _lettered(fonts: Fonts, chance: Chance) -> np.ndarray:
    """Block capitals or unjoined letters, as neat as a steady hand can keep them."""
    font, case = fonts.plain(chance), chance.one_of([str.upper, str.upper, str])
    cover, size, sway = blank(1700, 720), chance.between(52, 72), chance.scale(0.025, 0.08)
    slant, width, gap = chance.between(-0.3, 0.1), chance.scale(0.65, 1.1), chance.scale(0.06, 0.3)
    for foot in np.arange(110, 660, size * chance.between(1.5, 2.4)):
        left, climb = 30, chance.random.normal(0, 0.5)
        for letter in case(words(chance, 14)):
            if letter == " ":
                left, foot = left + int(size * chance.between(0.3, 0.7)), foot + 3 * climb
                continue
            larger, wider, lean, lift = chance.random.normal(0, sway, 4) * (1, 2, 1.5, 0.6)
            own = set_lines(font, [letter], round(size * (1 + larger)))
            own = turned(own, 30 * lean, shear=slant + lean, stretch=width * (1 + wider))
            own = warped(own, chance, size * (0.012 + sway / 4), size / 2.5)
            start, _, across, _ = cv2.boundingRect(own)
            top = int(np.clip(foot + size * lift - len(own) * 2 / 3, 0, len(cover) - len(own)))
            if left + across >= cover.shape[1]:
                break
            cover[top : top + len(own), left : left + across] |= own[:, start : start + across]
            left += across + int(size * gap * chance.between(0.5, 1.5))
    return _in_round_pen(cover, chance.between(3, 7))


def _made_up(fonts: Fonts, chance: Chance) -> np.ndarray:
    """An alphabet of random strokes with dots and accents, joined at the foot or not at all."""
    tall = chance.random.choice([0.4, 0.7, 1, 1, 2, -1], 25)
    letters = [chance.random.random((chance.whole(2, 6), 2)) * (1, high) for high in tall]
    cover, size, pen = blank(1500, 750), chance.between(28, 48), chance.between(2.5, 5)
    joining, dotting, gap = chance.between(0, 0.9), chance.between(0, 0.5), chance.scale(0.1, 0.9)
    for foot in np.arange(100, 680, size * chance.between(2.5, 4)):
        left, word = 30.0, []
        while left < 1350:
            foot += chance.between(-2.5, 2.5)
            letter = chance.one_of(letters)
            letter = letter + chance.random.normal(0, 0.1, letter.shape)
            word += [*(letter * (size, -size) + (left, foot)), (left + size, foot)][
                : -1 if joining < 0.4 else None
            ]
            if chance(dotting):
                dot = np.array([left + size / 2, foot + size * chance.one_of([-1.3, -1.3, 0.5])])
                stroke(cover, [dot, dot + chance.random.normal(0, chance.scale(1, 7), 2)], pen + 1)
            left += size * (0.8 + gap)
            if not chance(joining) or left >= 1350:
                stroke(cover, smooth(np.array(word)), pen)
                left, word = left + size * chance(0.35), []
    return cover


def _scrawled(fonts: Fonts, chance: Chance) -> np.ndarray:
    """Signatures: large loops, and a run of small ones that trails off."""
    cover, pen = blank(1500, 900), chance.between(2.5, 6)
    for corner in [(x, y) for x in (60, 800) for y in (60, 350, 640)]:
        count = chance.whole(8, 22)
        heights = chance.random.choice([14, 20, 30, 80], count)
        across = np.linspace(130, chance.between(350, 620), count) + chance.random.normal(
            0, 18, count
        )
        tail = np.c_[across, 120 + heights * (-1) ** np.arange(count) * chance.random.random(count)]
        stroke(cover, chance.path(chance.whole(4, 9), 220, 230) + corner, pen)
        for part in np.array_split(tail, chance.whole(1, 3)):
            stroke(cover, smooth(part) + corner, pen)
    return cover
