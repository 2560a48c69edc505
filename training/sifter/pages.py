"""Lay handwriting and other things on real or drawn paper, and scan the result."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from fragwi.cleaning.sifting.network import KINDS
from fragwi.reading.page import Page
from training.sifter import things
from training.sifter.chance import Chance, blank, disc, stroke, turned, turning
from training.sifter.hands import Hand
from training.sifter.lettering import Fonts, typeset
from training.sifter.sources import IN_LINES, OUTSIDE_LINES, RealPage

_WRITING, _SPECKS = KINDS.index("writing"), KINDS.index("specks")
_INKS = [(20, 20, 25), (50, 45, 45), (30, 40, 130), (50, 70, 190), (90, 55, 30), (85, 45, 130)]
_DYES = [(200, 45, 40), (215, 90, 70), (120, 70, 190), (60, 100, 200), (40, 130, 80)]
_HIGHLIGHTERS = [(255, 245, 90), (255, 140, 190), (140, 240, 130), (255, 175, 80), (120, 205, 255)]


@dataclass(eq=False)
class Sheet:
    """A page in the making: RGB `colour`, each pixel's label, and the size of its writing."""

    colour: np.ndarray
    labels: np.ndarray
    letter: float
    chance: Chance

    def lay(self, cover: np.ndarray, ink, kind: str, at=None, *, hides: bool = False):
        """Print `cover` at (top, left), or in a free place. Only `hides` relabels writing."""
        top, left = at = self._place(cover.shape) if at is None else np.array(at, int)
        height, width = self.labels.shape
        cover = cover[max(-top, 0) : max(height - top, 0), max(-left, 0) : max(width - left, 0)]
        if not cover.size:
            return at
        part = np.s_[max(top, 0) :, max(left, 0) :]
        colour, labels = (
            a[part][: len(cover), : cover.shape[1]] for a in (self.colour, self.labels)
        )
        passed = 255 - np.outer(np.arange(256) / 255, 255 - np.clip(ink, 0, 255))
        passed = cv2.LUT(cv2.merge([cover] * 3), passed.astype(np.uint8)[None])
        colour[:] = cv2.multiply(colour, passed, scale=1 / 255)
        reach = self.letter * 0.7 if kind == "scribbles" else 5
        touched = cv2.dilate(cover, np.ones((int(reach) | 1,) * 2, np.uint8)) > 30
        if not hides and kind != "writing":
            touched &= (labels != _WRITING) & ((labels != IN_LINES) | (cover > 100))
        labels[touched] = KINDS.index(kind)
        return at

    def _place(self, shape: tuple[int, ...]) -> np.ndarray:
        room = np.subtract(self.labels.shape, shape[:2])
        taken = np.isin(self.labels[::8, ::8], [*range(_SPECKS), IN_LINES])
        places = self.chance.random.random((1 if self.chance(0.12) else 12, 2)) * room
        spans = [np.array([at, at + shape[:2]]).clip(0).astype(int) // 8 for at in places]
        overlaps = [taken[y0:y1, x0:x1].sum() for (y0, x0), (y1, x1) in spans]
        return places[np.argmin(overlaps)].astype(int)

    def tint(self, inks, palest: float = 0.7) -> np.ndarray:
        ink = self.chance.one_of(inks) + self.chance.random.normal(0, 10, 3)
        return 255 - (255 - ink.clip(0, 255)) * self.chance.between(palest, 1)


@dataclass(frozen=True, eq=False)
class Studio:
    """What pages are made from."""

    fonts: Fonts
    hands: Sequence[Hand]
    chance: Chance

    def altered(self, real: RealPage) -> Sheet:
        """All or part of a real page at another size, perhaps with something added."""
        assert real.labels is not None
        chance = self.chance
        # Pictures are rare, so half the time the part with most ink outside the lines is taken.
        parts = [self._part(real) for _ in range(chance.one_of([1, 5]))]
        outside = (real.labels == OUTSIDE_LINES) & (real.ink > 0)
        part = max(parts, key=lambda part: np.count_nonzero(outside[part]))
        scale = chance.scale(0.9, 1.9) if real.letter < 22 else chance.scale(0.6, 1)
        colour = cv2.resize(real.colour[part], None, fx=scale, fy=scale)
        labels = cv2.resize(real.labels[part], colour.shape[1::-1], interpolation=0)
        if chance(0.2):  # out of focus
            colour = cv2.GaussianBlur(
                colour, (0, 0), real.letter * scale * chance.between(0.02, 0.07)
            )
        if chance(0.3):
            colour = np.ascontiguousarray(colour[..., chance.random.permutation(3)])
        sheet = Sheet(colour, labels, real.letter * scale, chance)
        if chance(0.45):  # or all that is written outside the lines would pass for clutter
            self._add_note(sheet)
        self._add_things(sheet, chance.one_of([0, 0, 1, 2]), sheet.tint(_INKS))
        return sheet

    def _part(self, real: RealPage) -> tuple[slice, ...]:
        chance, part = self.chance, []
        for side in real.ink.shape:
            length = int(min(side, chance.between(40, 100) * real.letter))
            start = chance.one_of([0, side - length, chance.whole(0, side - length)])
            part.append(slice(start, start + length))
        return tuple(part)

    def drawn(self) -> Sheet:
        """A page with one hand, several or none."""
        chance = self.chance
        letter = chance.scale(18, 60)
        sheet = self._paper(chance.between(800, 2000), chance.between(500, 1300), letter)
        (height, width), ink = sheet.labels.shape, sheet.tint(_INKS + _DYES[:1], 0.5)
        if chance(0.17):
            self._add_things(sheet, chance.whole(1, 2), ink, fill=True)
            return sheet
        hand = chance.one_of(self.hands)
        if chance(0.15):
            self._add_form(sheet, hand, ink)
        else:
            size = width * chance.between(0.5, 0.95), height * chance.scale(0.15, 0.9)
            sheet.lay(hand.passage(chance, *size, letter), ink, "writing")
        if chance(0.3):
            self._add_note(sheet)
        if chance(0.12):
            back = chance.one_of([hand, *self.hands[-2:]]).passage(chance, width, height, letter)
            back = cv2.GaussianBlur(
                back[:, ::-1], (0, 0), letter * chance.between(0.03, 0.07) + 0.4
            )
            pale = 255 - (255 - ink) * chance.between(0.3, 0.65)
            sheet.lay(back, pale, "show-through", (chance.whole(0, 60), chance.whole(0, 60)))
        self._add_things(sheet, chance.one_of([0, 0, 0, 1, 1, 2, 3, 4]), ink)
        return sheet

    def cutting(self) -> Sheet:
        """A few words, a line or a signature, with little paper round them. Or of type."""
        chance = self.chance
        letter = chance.scale(22, 90)
        if chance(0.2):
            size, kind = letter * chance.scale(0.5, 1), "print"
            cover = typeset(self.fonts, chance, size, chance.whole(1, 2), chance.whole(1, 7))
        elif chance(0.25):
            cover, kind = chance.one_of(self.hands).signature(chance), "writing"
        else:
            size, kind = (letter * chance.scale(4, 35), letter * chance.scale(1.2, 6)), "writing"
            cover = chance.one_of(self.hands).passage(chance, *size, letter)
        margin = int(letter * chance.between(-0.3, 1))
        height, width = np.maximum(np.add(cover.shape, 2 * margin), 40)
        sheet = self._paper(width, height, letter)
        sheet.lay(cover, sheet.tint(_INKS), kind, (margin, margin))
        return sheet

    def _paper(self, width: float, height: float, letter: float) -> Sheet:
        chance, labels = self.chance, blank(width, height) + _SPECKS
        tone = chance.between(200, 255) - np.array([0, 12, 40]) * chance.between(0, 1) ** 2
        sheet = Sheet(cv2.merge([np.full_like(labels, v) for v in tone]), labels, letter, chance)
        if chance(0.2):
            rules, pitch = np.zeros_like(labels), letter * chance.between(1.3, 3)
            pen, slope = chance.between(1, 3.5), chance.between(-0.01, 0.01)
            for y in np.arange(chance.between(0, pitch), height, pitch):
                stroke(rules, [(0, y), (width, y + slope * width)], pen)
            for x in np.arange(0, width * chance(0.4), pitch):
                stroke(rules, [(x, 0), (x - slope * height, height)], pen)
            sheet.lay(rules, sheet.tint(_INKS + _DYES, 0.3), "blots", (0, 0))
        return sheet

    def _add_note(self, sheet: Sheet) -> None:
        """A second hand, in ink, red or pencil, at any angle."""
        chance = self.chance
        letter = sheet.letter * chance.scale(0.45, 1.5)
        size = letter * chance.scale(5, 25), letter * chance.scale(1.5, 9)
        note = chance.one_of(self.hands).passage(chance, *size, letter)
        note = turned(note, chance.one_of([0, 0, 0, 0, 90, -90, chance.between(-40, 40)]))
        pencil = np.full(3, chance.between(120, 185))
        sheet.lay(note, pencil if chance(0.3) else sheet.tint(_INKS + _DYES[:2]), "writing")

    def _add_form(self, sheet: Sheet, hand: Hand, ink: np.ndarray) -> None:
        """Printed prompts, each with an answer beside it."""
        chance, letter = self.chance, sheet.letter
        size, black = letter * chance.scale(0.6, 1.3), sheet.tint(_INKS[:2])
        for top in np.arange(letter, len(sheet.labels) - 3 * letter, letter * chance.scale(2.8, 9)):
            prompt = typeset(self.fonts, chance, size, 1, chance.whole(1, 3))
            sheet.lay(prompt, black, "print", (top, letter))
            answer = hand.passage(chance, letter * chance.scale(6, 25), 1.3 * letter, letter)
            at = (
                top + (len(prompt) - len(answer)) / 2,
                prompt.shape[1] + letter * chance.scale(1, 3),
            )
            sheet.lay(answer, ink, "writing", at)

    def _add_things(self, sheet: Sheet, count: int, ink: np.ndarray, *, fill: bool = False) -> None:
        """With `fill`, there is no writing, and type may take the whole page."""
        chance, letter, (height, width) = self.chance, sheet.letter, sheet.labels.shape
        shares = {
            "print": 9 if fill else 4,
            "stamp": 4,
            "drawing": 3,
            "scribble": 0.5 if fill else 4,
            "flourish": 1,
            "blot": 1.5,
            "painting": 1,
            "edge": 1.5,
            "grain": 2,
            "highlighter": 1,
        }
        odds = np.array(list(shares.values()))
        for thing in chance.random.choice(list(shares), count, p=odds / odds.sum()):
            other = ink if chance(0.4) else sheet.tint(_INKS + _DYES)
            if thing == "print":
                size = chance.scale(13, 45) if chance(0.75) else chance.scale(45, 130)
                lines = chance.scale(2, 14) if fill else chance.scale(1, 5)
                across = width / size / 3 * chance.between(0.5 if fill else 0.1, 1)
                lines, across = min(lines, height / size / 3 + 1), np.clip(across, 1, 13)
                cover = typeset(self.fonts, chance, size, int(lines), int(across))
                sheet.lay(cover, sheet.tint(_INKS[:2]) if chance(0.7) else other, "print")
            elif thing == "stamp":
                sheet.lay(things.stamp(self.fonts, chance, letter), other, "stamps")
            elif thing == "drawing":
                sheet.lay(things.drawing(self.fonts, chance, letter), other, "drawings")
            elif thing == "flourish":
                cover = things.flourish(chance, width, height, letter * chance.scale(0.05, 0.14))
                sheet.lay(cover, other, "drawings", (0, 0))
            elif thing == "blot":
                for _ in range(chance.whole(1, 5)):
                    sheet.lay(things.blot(chance, letter), ink, "blots", hides=True)
            elif thing == "painting":
                self._add_painting(sheet)
            elif thing == "edge":
                self._add_edges(sheet)
            elif thing == "grain":
                sheet.lay(things.grain(chance, (height, width)), ink, "specks", (0, 0))
            else:
                self._add_over_words(sheet, thing, ink if chance(0.8) else other)

    def _add_painting(self, sheet: Sheet) -> None:
        picture = things.painting(self.chance, sheet.letter)
        picture = picture[: len(sheet.labels), : sheet.labels.shape[1]]
        top, left = sheet.lay(picture[..., 0] | 255, (255,) * 3, "drawings", hides=True)
        sheet.colour[top : top + len(picture), left : left + picture.shape[1]] = picture

    def _add_edges(self, sheet: Sheet) -> None:
        chance, shape = self.chance, sheet.labels.shape
        for turns in chance.random.choice(4, chance.whole(1, 4), replace=False):
            cover = np.rot90(things.edge(chance, shape[turns % 2], sheet.letter), turns).copy()
            inset = chance.scale(1, 300) * chance(0.5)
            far = np.subtract(shape, cover.shape) - inset
            at = [(0, inset), (far[0], 0), (0, far[1]), (inset, 0)][turns]
            sheet.lay(cover, sheet.tint(_INKS[:2] + _INKS[4:5], 0.5), "blots", at)

    def _add_over_words(self, sheet: Sheet, thing: str, ink: np.ndarray) -> None:
        chance, letter = self.chance, sheet.letter
        places = 8 * np.argwhere(np.isin(sheet.labels[::8, ::8], [_WRITING, IN_LINES]))
        pen = max(letter * chance.scale(0.07, 0.2), 2)
        for _ in range(chance.whole(1, 3)):
            width, height = letter * chance.scale(2.5, 32), letter * chance.scale(0.9, 2)
            middle = chance.one_of(places) if len(places) else np.divide(sheet.labels.shape, 2)
            if thing == "scribble":
                cover = things.scribble(chance, width, height, pen)
                sheet.lay(cover, ink, "scribbles", middle - np.divide(cover.shape, 2), hides=True)
            else:
                cover = cv2.dilate(np.pad(255 + blank(width, height * 0.7), 6), disc(9))
                dye = sheet.tint(_HIGHLIGHTERS)
                sheet.lay(cover, dye, "blots", middle - np.divide(cover.shape, 2))


def scan(sheet: Sheet, *, real: bool) -> tuple[Page, np.ndarray]:
    """The page in colour, grey or two levels, at any turn, and its labels."""
    chance, picture, labels = sheet.chance, sheet.colour, sheet.labels
    two_level = chance(0.12 if real else 0.5)
    if two_level or chance(0.3):
        picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
    if chance(0.12):
        view, size = turning(labels.shape, chance.between(-45, 45) * chance.between(0, 1))
        paper = np.median(picture[::16, ::16], axis=(0, 1)).tolist()
        picture = cv2.warpAffine(picture, view, size, borderValue=paper)
        labels = cv2.warpAffine(labels, view, size, flags=0, borderValue=_SPECKS)
    if chance(0.2) and (factor := max(chance.between(0.3, 0.6), 13 / sheet.letter)) < 1:
        picture = cv2.resize(picture, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA)
        labels = cv2.resize(labels, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST_EXACT)
    elif not real:
        picture = cv2.GaussianBlur(picture, (0, 0), chance.between(0.4, 1.1))
    if two_level:
        picture = _two_level(picture, chance, sheet.letter * len(labels) / len(sheet.labels))
    elif not real:
        noise = chance.noise(labels.shape, chance.one_of([1, 2])) * chance.scale(0.5, 6)
        picture = cv2.add(
            picture, cv2.merge([noise] * (picture.size // noise.size)), dtype=cv2.CV_8U
        )
        if chance(0.5):
            quality = [cv2.IMWRITE_JPEG_QUALITY, chance.whole(40, 90)]
            picture = cv2.imdecode(cv2.imencode(".jpg", picture, quality)[1], cv2.IMREAD_UNCHANGED)
    turns = chance.one_of([0] * 7 + [1, 2, 3])
    picture, labels = (np.ascontiguousarray(np.rot90(a, turns)) for a in (picture, labels))
    if picture.ndim == 2:
        return Page(picture), labels
    return Page(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), colour=picture), labels


def _two_level(grey: np.ndarray, chance: Chance, letter: float) -> np.ndarray:
    """Cut too light or too dark and perhaps copied again and again, or dithered."""
    darkest, paper = np.quantile(grey[::3, ::3], [0.003, 0.7])
    depth = max(paper - darkest, 60)
    noisy = grey + chance.noise(grey.shape) * np.float32(depth * chance.scale(0.01, 0.06))
    page = cv2.compare(noisy, paper - depth * chance.between(0.28, 0.6), cv2.CMP_GT)
    if chance(0.05) and letter > 25:
        return np.array(Image.fromarray(grey).convert("1").convert("L"))
    for _ in range(chance.whole(1, 3) * chance(0.2) * (letter > 25)):
        toner = chance.noise(page.shape, chance.between(2, 4)) * chance.between(10, 28)
        toner += cv2.GaussianBlur(page, (0, 0), chance.between(0.8, 1.6))
        page = cv2.compare(toner, chance.between(130, 165), cv2.CMP_GT)
    return page
