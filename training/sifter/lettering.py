"""Type of many faces, sizes and scripts."""

import re
from functools import cache
from pathlib import Path
from pydoc_data.topics import topics

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from training.sifter.chance import Chance, turned, worn

_LATIN = "abcdefghijklmnopqrstuvwxyz"
SCRIPTS = {
    "Greek": "αβσδεφγηιξκλμνοπθρςτυβωχψζ",
    "Cyrillic": "абсдефгхийклмнопщрстувшжыз",
    "Arabic": "ابجدلفغهيحكسمنوةقرعتصضشخطز",
}
_SYMBOLS = re.compile("D050000L|Symbols|_K|Quran|Initials|Math|OCRB[XE]")
_WITH_GREEK = re.compile("DejaVu|Free|Liberation|OpenSans|Carlito")
_PLAIN = re.compile("(Sans|Carlito|Gothic|cmunss)(?!.*(Bold|Mono))")
_ARABIC = re.compile("Amiri|Kacst")


class Fonts:
    """The TrueType and OpenType files under some folders."""

    def __init__(self, folders: list[Path]) -> None:
        files = {path.name: path for folder in folders for path in folder.rglob("*.[ot]tf")}
        self.files = [files[name] for name in sorted(files) if not _SYMBOLS.search(name)]

    def pick(self, chance: Chance, script: str = "Latin") -> Path:
        wanted = {"Latin": "", "Arabic": _ARABIC}.get(script, _WITH_GREEK)
        fitting = [path for path in self.files if re.search(wanted, path.name)]
        return chance.one_of([p for p in fitting if script == "Arabic" or "Kacst" not in p.name])

    def plain(self, chance: Chance) -> Path:
        """A face without serifs, whose letters a pen could follow."""
        return chance.one_of([path for path in self.files if _PLAIN.search(path.name)])


@cache
def _prose() -> list[str]:
    """The Python manual: English that is at hand everywhere."""
    return re.findall(r"[A-Za-z]+[,.:]?", " ".join(topics.values()))


def words(chance: Chance, count: int, script: str = "Latin") -> str:
    start = chance.whole(0, len(_prose()) - count)
    chosen = _prose()[start : start + count]
    text = " ".join(str(chance.whole(1, 2999)) if chance(0.04) else word for word in chosen)
    if script == "Latin":
        return text
    return text.lower().translate(str.maketrans(_LATIN, SCRIPTS[script]))


def set_lines(
    font: Path, lines: list[str], size: float, *, leading: float = 1.3, bolder: int = 0
) -> np.ndarray:
    engine = ImageFont.Layout.RAQM if _ARABIC.search(font.name) else ImageFont.Layout.BASIC
    face = ImageFont.truetype(font, size, layout_engine=engine)
    width = max(face.getlength(line) for line in lines) + size
    sheet = Image.new("L", (int(width), int(size * (leading * (len(lines) - 1) + 1.8))))
    for number, line in enumerate(lines):
        place = (size / 2, size * (leading * number + 1.2))
        ImageDraw.Draw(sheet).text(place, line, 255, face, "ls", stroke_width=bolder)
    return np.array(sheet)


def typeset(fonts: Fonts, chance: Chance, size: float, lines: int, count: int) -> np.ndarray:
    """`lines` of `count` words. Set larger and reduced, so that letters fall between pixels."""
    script = chance.one_of(list(SCRIPTS)) if chance(0.1) else "Latin"
    case = chance.one_of([str, str, str, str.upper, str.title])
    texts = [case(words(chance, count, script)) for _ in range(lines)]
    larger = chance.between(1.5, 2.2) if size < 30 else chance.between(1, 1.2)
    cover = set_lines(
        fonts.pick(chance, script), texts, size * larger, leading=chance.scale(1.1, 2.4)
    )
    if chance(0.35):  # ink spreads, and letters run together
        spread = chance.whole(2, max(size * larger / 14, 2))
        cover = cv2.dilate(cover, np.ones((spread, spread), np.uint8))
    cover = turned(cover, chance.between(-0.7, 0.7), 1 / larger, stretch=chance.scale(0.88, 1.12))
    return (
        worn(cover, chance, chance.between(0.1, 0.3), chance.scale(2, 30))
        if chance(0.25)
        else cover
    )
