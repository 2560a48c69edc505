"""How often `identify` names a writer who is there, and accuses someone when they are not.

    python benchmarks/open_set.py iam/index.csv --excerpts --wear --reference
    python benchmarks/open_set.py arabic/known.csv arabic/questioned.csv --reference
    python benchmarks/open_set.py days/index.csv --foils wills/index.csv

Each writer's first page is the specimen and the second is questioned. Writers with one page are
left out. A case has one suspect, three, or half of all the writers, and questions their pages and
those of strangers.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.backends.presets import make_backend
from fragwi.casework.opening import open_case
from fragwi.casework.other_hands import examine_hands, weigh_others, with_others
from fragwi.cleaning.clean import find_ink
from fragwi.evidence import wear
from fragwi.gallery.gallery import Gallery
from fragwi.geometry.lines import find_lines
from fragwi.hands.pages import DividedPage, read_hands
from fragwi.matching.writers import rows_by_writer
from fragwi.metrics.ratios import cllr
from fragwi.parallel import ALL_CORES, serial_blas
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import PageSource

Read = tuple[PageSource, DividedPage]

MODEL = make_backend().ready_model()
_MOST_WRITERS, _MOST_WORN, _STRANGERS = 150, 60, 10
_ADDED = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (3, 3))


def ghosted(page, random):
    """A faint second impression, a little to one side."""
    ghost = 255 - (255 - np.roll(page, random.integers(3, 8, 2), (0, 1))) // 2
    return np.minimum(page, ghost)


def rippled(page, random):
    """Paper that has been wet."""
    y, x = np.indices(page.shape, np.float32)
    x, y = x + 2 * np.sin(y / random.uniform(4, 7)), y + 2 * np.sin(x / random.uniform(4, 7))
    return cv2.remap(page, x, y, cv2.INTER_LINEAR, borderValue=255)


def flaking(page, random):
    """Heavy toner, of which specks have come off."""
    holes = cv2.dilate((random.random(page.shape) < 0.02).astype(np.uint8) * 255, _ADDED)
    return cv2.erode(page, _ADDED) | holes


KINDS = {
    "known wear": (wear.marker, wear.photocopied, wear.coarse_two_level),
    "new wear": (ghosted, rippled, flaking),  # which no population has seen
}


@dataclass
class Tally:
    """Outcomes by whether the writer was there, and ratios by whether they are the writer's."""

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    same: list[float] = field(default_factory=list)
    different: list[float] = field(default_factory=list)

    def add(self, known: Sequence[Read], asked: Sequence[Read], reference=None) -> None:
        case = open_case(gallery_of(known), reference)
        writers = case.scorer.writers
        for page in case.scored(examine_hands(case, page, source) for source, page in asked):
            found = with_others(case.result([page], len(writers)), weigh_others(case, page, 1))
            truth, outcome = page.examined.record.writer, found.outcome
            if outcome == "candidate" and found.candidates[0].writer != truth:
                outcome = "wrong"
            (self.present if truth in writers else self.absent).append(outcome)
            for each in found.candidates:
                (self.same if each.writer == truth else self.different).append(each.log10_lr or 0)

    def row(self) -> str:
        def percent(outcomes: list[str], wanted: str) -> str:
            return f"{100 * outcomes.count(wanted) / len(outcomes):.0f}" if outcomes else ""

        everyone = self.present + self.absent
        cells = [
            percent(self.present, "candidate"),
            f"{self.present.count('none')}/{len(self.present)}",
            f"{everyone.count('wrong')}/{len(everyone)}",
            percent(self.absent, "none"),
            percent(everyone, "uncalibrated"),
            f"{cllr(np.array(self.same), np.array(self.different)):.2f}",
        ]
        return " | ".join(cells)


def gallery_of(pages: Sequence[Read]) -> Gallery:
    sources, divided = zip(*pages, strict=True)
    return Gallery.from_extracted(MODEL, sources, [page.main_alone for page in divided])


def read(sources: Sequence[PageSource], change=None) -> list[Read]:
    """`change` takes a page and its place in the list, and gives other pixels."""

    def one(place: int) -> Read:
        source = sources[place]
        if change:
            source = PageSource(change(read_page(source), place), source.name, writer=source.writer)
        return source, read_hands(MODEL, source)

    return list(ALL_CORES.map(one, range(len(sources))))


def excerpt(share: float):
    """The start of a page's first full line."""

    def cut(page, _):
        lines = [line.mask for line in find_lines(find_ink(page).mask)]
        longest = max(mask.shape[1] for mask in lines)
        line = next(mask for mask in lines if mask.shape[1] > 0.7 * longest)
        return 255 - np.pad(line[:, : round(share * line.shape[1])], 20)

    return cut


def worn(kind):
    return lambda page, place: kind(np.array(page.pixels), np.random.default_rng(place))


def small_cases(count: int, suspects: int) -> Iterator[tuple[range, list[int]]]:
    """The places of each case's suspects, and of the writers who are questioned."""
    for start in range(0, count - suspects + 1, suspects):
        asked = range(start, start + min(suspects + _STRANGERS, count))
        yield range(start, start + suspects), [place % count for place in asked]


def measure(known: list[Read], asked: list[Read], options) -> dict[tuple, Tally]:
    tallies: dict[tuple, Tally] = defaultdict(Tally)
    texts, sources = {"page": asked}, [source for source, _ in asked]
    if options.excerpts:
        texts |= {"line": read(sources, excerpt(1)), "words": read(sources, excerpt(0.25))}
    for text, pages in texts.items():
        for size in (1, 3) if text == "page" else (3,):
            for suspects, others in small_cases(len(known), size):
                tallies[size, text].add([known[i] for i in suspects], [pages[i] for i in others])
        for turn in range(2):
            tallies[len(known) // 2, text].add(known[turn::2], pages)
    for name, kinds in KINDS.items() if options.wear else ():
        for kind in kinds:  # the questioned page shares it with one suspect
            pages = read(sources[:_MOST_WORN], worn(kind))
            decoys = read([source for source, _ in known[: len(pages) : 3]], worn(kind))
            for decoy, (suspects, others) in zip(decoys, small_cases(len(pages), 3), strict=False):
                specimens = [decoy, *(known[i] for i in suspects[1:])]
                tallies[3, f"page, {name}"].add(specimens, [pages[i] for i in others])
    if options.reference:
        population, known, asked = gallery_of(known[::2] + asked[::2]), known[1::2], asked[1::2]
        for suspects, others in small_cases(len(known), 3):
            pages = [known[i] for i in suspects], [asked[i] for i in others]
            tallies["3, with a reference", "page"].add(*pages, population)
    return tallies


def over_time(pages: Sequence[Read], foils: Sequence[Read]) -> Tally:
    """Every fourth page in turn is the specimen, beside two foils. All the rest are questioned."""
    tally = Tally()
    for turn, place in enumerate(range(0, len(pages), 4)):
        others = [*pages[:place], *pages[place + 1 :]]
        tally.add([pages[place], *foils[2 * turn : 2 * turn + 2]], others)
    return tally


def by_writer(manifests: Sequence[str]) -> dict[str, list[PageSource]]:
    """Pages without their layout files, as a case has them."""
    listed = list_pages(manifests, use_layout=False).sources
    pages = [page for page in listed if page.columns.get("kind", "page") == "page"]
    rows = rows_by_writer([page.writer for page in pages])
    return {writer: [pages[row] for row in own] for writer, own in rows.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifests", nargs="+")
    parser.add_argument("--excerpts", action="store_true", help="also a line, and a quarter of it")
    parser.add_argument("--wear", action="store_true", help="also damage that a suspect shares")
    parser.add_argument("--reference", action="store_true", help="also half the writers as one")
    parser.add_argument("--foils", help="question all the pages of each writer, beside these")
    parser.add_argument("--pages", nargs=2, type=int, default=(0, 1), help="which two, from 0")
    parser.add_argument("--exclude", action="append", default=[], metavar="WRITER")
    options = parser.parse_args()
    listed = {w: own for w, own in by_writer(options.manifests).items() if w not in options.exclude}
    with serial_blas():
        if options.foils:
            foils = read([own[0] for own in by_writer([options.foils]).values()][:30])
            tallies = {(3, writer): over_time(read(own), foils) for writer, own in listed.items()}
        else:
            usable = [own for own in listed.values() if len(own) > max(options.pages)]
            sides = (read([own[at] for own in usable[:_MOST_WRITERS]]) for at in options.pages)
            tallies = measure(*sides, options)
    print("Suspects | Questioned | Named, % | Cleared | Accused | None, % | Uncalibrated, % | Cllr")
    for (suspects, text), tally in tallies.items():
        print(f"{suspects} | {text} | {tally.row()}")


if __name__ == "__main__":
    main()
