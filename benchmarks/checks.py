"""How often a suspect is named with and without the checks of a case, rightly and wrongly.

    python benchmarks/checks.py forms iam/index.csv
    python benchmarks/checks.py one-text icdar2013/experimental.csv
    python benchmarks/checks.py signatures signatures/index.csv

Pages must be dark ink on white. Every case has one suspect, and the built-in population.
`forms` takes writers with three pages,
and makes the copies and collages itself. `one-text` needs every writer's first page to have the
same text. `signatures` needs a column `kind`, which is genuine or forged.
"""

import argparse
import csv
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from pathlib import Path

import cv2
import numpy as np

from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.robust import RobustBackend
from fragwi.casework.case import Case
from fragwi.casework.checks import Findings
from fragwi.casework.opening import open_case
from fragwi.gallery.gallery import Gallery
from fragwi.geometry.lines import find_lines
from fragwi.hands.pages import read_hands
from fragwi.parallel import Workers
from fragwi.reading import list_pages
from fragwi.reading.page import PageSource
from fragwi.synthetic.damage import carbon_copied, photographed

MODEL = RobustBackend().ready_model()
RANDOM = np.random.default_rng(0)


@dataclass(eq=False)
class Sheet:
    pixels: np.ndarray

    @classmethod
    def at(cls, path: Path) -> "Sheet":
        return cls(cv2.imread(str(path), cv2.IMREAD_GRAYSCALE))

    @cached_property
    def read(self) -> tuple[ProcessedPage, PageSource]:
        (source,) = list_pages({"suspect": np.ascontiguousarray(self.pixels)}).sources
        return read_hands(MODEL, source).main, source

    @cached_property
    def lines(self) -> list[np.ndarray]:
        """Those of at least half the page's width."""
        masks = (line.mask for line in find_lines(np.uint8(255) * (self.pixels < 128)))
        drawn = (
            np.pad(np.where(m, 0, 255).astype(np.uint8), 12, constant_values=255) for m in masks
        )
        return [line for line in drawn if 2 * line.shape[1] > self.pixels.shape[1]]

    def start(self, share: float) -> "Sheet":
        return Sheet(self.lines[0][:, : round(share * self.lines[0].shape[1])])


Trial = tuple[str, Sheet, tuple[Sheet, ...]]


def collage(sheet: Sheet) -> np.ndarray:
    """Three lines, each of four pieces from anywhere on the sheet."""
    pieces = [piece for line in sheet.lines for piece in np.array_split(line, 5, axis=1)]
    page = np.full((900, 2400), 255, np.uint8)
    for place, at in enumerate(RANDOM.permutation(len(pieces))[:12]):
        piece = pieces[at][:280, :560]
        top, left = 300 * (place // 4), 600 * (place % 4)
        page[top : top + piece.shape[0], left : left + piece.shape[1]] = piece
    return page


def traced(page: np.ndarray, wobble: float) -> np.ndarray:
    """With a broader pen, which strays by this many pixels each way."""
    fields = [cv2.GaussianBlur(RANDOM.normal(size=page.shape), (0, 0), 7) for _ in "yx"]
    y, x = (np.indices(page.shape) + wobble * np.array(fields) / np.std(fields)).astype(np.float32)
    moved = cv2.remap(page, x, y, cv2.INTER_LINEAR, borderValue=255)
    return cv2.erode(moved, np.ones((2, 2), np.uint8))


def forms(rows: Sequence[dict], writers: int) -> Iterator[Trial]:
    pages = [own[:3] for own in by_writer(rows).values() if len(own) > 2][-writers:]
    sheets = [[Sheet.at(row["path"]) for row in own] for own in pages]
    for (one, two, note), (other, another, _) in zip(sheets, sheets[1:] + sheets[:1], strict=True):
        line, page = note.start(1), one.pixels
        yield "true writer: a page", note, (one, two)
        yield "true writer: a line", line, (one, two)
        yield "true writer: a few words", note.start(0.3), (one, two)
        yield "true writer: a line, against two lines", line, (one.start(1), two.start(1))
        yield "true writer: a page, with a stranger's specimen among three", note, (one, two, other)
        yield "misfiled: one of two specimens", note, (one, other)
        yield "misfiled: one of three specimens", note, (one, other, another)
        yield "misfiled: one of two, for a line", line, (one, other)
        copies = {
            "copy: half, rescaled": cv2.resize(page[: len(page) // 2], None, fx=0.7, fy=0.7),
            "copy: photographed": photographed(page),
            "copy: carbon": carbon_copied(page),
            "copy: 100 dpi": cv2.resize(
                page, None, fx=1 / 3, fy=1 / 3, interpolation=cv2.INTER_AREA
            ),
            "copy: one line, upside down": one.lines[-1][::-1, ::-1],
            "pasted words": (pasted := collage(one)),
            "traced words, straying by 1 pixel": traced(pasted, 1),
            "traced words, straying by 2 pixels": traced(pasted, 2),
        }
        yield from ((name, Sheet(copy), (one, two)) for name, copy in copies.items())


def one_text(rows: Sequence[dict], writers: int) -> Iterator[Trial]:
    sheets = [Sheet.at(own[0]["path"]) for own in list(by_writer(rows).values())[-writers:]]
    for name, share in (("a few words", 0.3), ("a line", 1)):
        for specimen, note in permutations([s.start(share) for s in sheets if s.lines], 2):
            yield f"stranger: {name}, the same as the specimen", note, (specimen,)


def signatures(rows: Sequence[dict], writers: int) -> Iterator[Trial]:
    for own in list(by_writer(rows).values())[-writers:]:
        known = [row for row in own if row["kind"] == "genuine"][:5]
        specimens = tuple(Sheet.at(row["path"]) for row in known)
        for row in (row for row in own if row not in known):
            yield f"signature: {row['kind']}", Sheet.at(row["path"]), specimens


def by_writer(rows: Sequence[dict]) -> dict[str, list[dict]]:
    found = defaultdict(list)
    for row in rows:
        found[row["writer"]].append(row)
    return found


class NoChecks:
    def of(self, *_: object) -> Findings:
        return Findings((), 0.0)


class Unchecked(Case):
    checks = NoChecks()


@dataclass
class Tally:
    cases: int = 0
    unchecked: int = 0
    checked: int = 0
    cautions: Counter = field(default_factory=Counter)


def tallies(trials: Iterator[Trial]) -> dict[str, Tally]:
    found: dict[str, Tally] = defaultdict(Tally)
    last, workers = None, Workers(1)
    for name, note, specimens in trials:
        pages, sources = zip(*(sheet.read for sheet in specimens), strict=True)
        if note.read[0].unsuitable or all(page.unsuitable for page in pages):
            continue
        if specimens != last:
            case = open_case(Gallery.from_extracted(MODEL, sources, pages, workers))
            plain, last = Unchecked(case.known, case.scorer, weigher=case.weigher), specimens
        asked = list(case.scored(iter([case.examine(*note.read)])))
        result, tally = case.result(asked, 1), found[name]
        tally.cases += 1
        tally.unchecked += plain.result(asked, 1).outcome == "candidate"
        tally.checked += result.outcome == "candidate"
        tally.cautions.update({caution.kind for caution in result.cautions})
    return found


if __name__ == "__main__":
    kinds = {"forms": forms, "one-text": one_text, "signatures": signatures}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=kinds)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--writers", type=int, default=40, help="the last so many are used")
    arguments = parser.parse_args()
    with arguments.manifest.open(encoding="utf-8", newline="") as file:
        listed = [r | {"path": arguments.manifest.parent / r["path"]} for r in csv.DictReader(file)]
    print("| Case | Cases | Named without the checks | With them | Cautions |")
    for name, tally in tallies(kinds[arguments.kind](listed, arguments.writers)).items():
        cautions = ", ".join(f"`{kind}` {count}" for kind, count in tally.cautions.most_common())
        print(f"| {name} | {tally.cases} | {tally.unchecked} | {tally.checked} | {cautions} |")
