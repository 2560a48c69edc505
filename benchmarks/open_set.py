"""How often `identify` names a writer who is there, and accuses someone when they are not.

    python benchmarks/open_set.py iam/index.csv --foreign arabic/known.csv
    python benchmarks/open_set.py arabic/known.csv arabic/questioned.csv --specimens 2

Each writer's first pages are the specimens and the next is questioned; an only page is halved.
The writers are dealt into thirds, which take turns as the population, the known writers and the
absent ones. Without a population, two thirds are known and calibrate themselves. One known
writer stands for `compare`.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import permutations

import cv2
import numpy as np

from fragwi.backends.pipeline import ProcessedPage, encode_page, extract_page
from fragwi.backends.presets import make_backend
from fragwi.backends.protocol import Backend
from fragwi.casework.case import Asked, Case
from fragwi.casework.opening import open_case
from fragwi.cleaning.clean import find_ink
from fragwi.evaluation.cutting import halves
from fragwi.gallery.gallery import Gallery
from fragwi.geometry.lines import find_lines
from fragwi.metrics.ratios import cllr
from fragwi.parallel import ALL_CORES, serial_blas
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import PageSource

Read = tuple[PageSource, ProcessedPage]

_MOST_GROUPS, _MOST_STRANGERS = 20, 20


@dataclass
class Tally:
    """Outcomes by whether the writer was there, and ratios by whether they are the writer's."""

    present: list[str] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    same: list[float] = field(default_factory=list)
    different: list[float] = field(default_factory=list)

    def add(self, case: Case, pages: Sequence[Asked], pair: Sequence[Asked]) -> None:
        writers = case.scorer.writers
        for page in case.scored(iter(pages)):
            found = case.result([page], len(writers), pair)
            truth, outcome = page.examined.record.writer, found.outcome
            if outcome == "candidate" and found.candidates[0].writer != truth:
                outcome = "wrong"
            (self.present if truth in writers else self.absent).append(outcome)
            for each in found.candidates:
                (self.same if each.writer == truth else self.different).append(each.log10_lr or 0)

    def row(self) -> str:
        def percent(outcomes: list[str], wanted: str) -> str:
            return f"{100 * outcomes.count(wanted) / max(len(outcomes), 1):.1f}"

        cells = [
            *(percent(self.present, wanted) for wanted in ("candidate", "wrong", "none")),
            f"{percent(self.absent, 'wrong')} ({self.absent.count('wrong')}/{len(self.absent)})",
            percent(self.absent, "none"),
            percent(self.present + self.absent, "uncalibrated"),
            f"{cllr(np.array(self.same), np.array(self.different)):.3f}",
        ]
        return " | ".join(cells)


def pages_by_writer(manifests: Sequence[str], specimens: int) -> dict[str, list[PageSource]]:
    pages = defaultdict(list)
    for source in list_pages(manifests).sources:
        pages[source.writer].append(source)
    return {
        writer: own[: specimens + 1] if len(own) > 1 else list(halves(own[0]))
        for writer, own in sorted(pages.items())
    }


def texts_of(source: PageSource) -> dict[str, PageSource]:
    """The page, its first full line, a quarter of that, and altered copies."""
    page = read_page(source)
    lines = [line.mask for line in find_lines(find_ink(page).mask)]
    longest = max(mask.shape[1] for mask in lines)
    line = 255 - np.pad(next(mask for mask in lines if mask.shape[1] > 0.7 * longest), 20)
    images = {
        "line": line,
        "words": line[:, : line.shape[1] // 4],
        "altered page": altered(page.pixels),
        "altered line": altered(line),
    }
    cut = {text: PageSource(image, text, writer=source.writer) for text, image in images.items()}
    return {"page": source, **cut}


def altered(pixels: np.ndarray) -> np.ndarray:
    """A pen two pixels thicker, on ruled paper."""
    paper = np.full_like(pixels, 255)
    for y in range(45, len(paper), 95):
        cv2.line(paper, (0, y), (paper.shape[1], y + paper.shape[1] // 150), 90, 2, cv2.LINE_AA)
    return np.minimum(cv2.erode(pixels, np.ones((3, 3), np.uint8)), paper)


@dataclass
class Collection:
    """Each writer's specimens, and their questioned texts, extracted once."""

    specimens: dict[str, list[Read]]
    questioned: dict[str, dict[str, Read]]

    @classmethod
    def read(cls, backend: Backend, pages: dict[str, list[PageSource]]) -> "Collection":
        def read(own: list[PageSource]) -> tuple[list[Read], dict[str, Read]]:
            texts = {text: (s, extract_page(backend, s)) for text, s in texts_of(own[-1]).items()}
            return [(source, extract_page(backend, source)) for source in own[:-1]], texts

        specimens, questioned = zip(*ALL_CORES.map(read, list(pages.values())), strict=True)
        return cls(
            dict(zip(pages, specimens, strict=True)), dict(zip(pages, questioned, strict=True))
        )

    def known(self, writers: Sequence[str], like: Gallery) -> Gallery:
        pages = [page for writer in writers for page in self.specimens[writer]]
        return Gallery.from_extracted(like.model, *zip(*pages, strict=True))

    def answers(self, case: Case) -> dict[str, dict[str, Asked]]:
        """By text and writer. They hold for every case with the same population."""
        found = defaultdict(dict)
        for writer, texts in self.questioned.items():
            for text, read in texts.items():
                if read[1].writing is not None:
                    found[text][writer] = examined(case, *read)
        return found


def examined(case: Case, source: PageSource, page: ProcessedPage) -> Asked:
    return case.examine(encode_page(case.known.model, page, keep_writing=True), source)


def fitted(backend: Backend, pages: Sequence[Read]) -> Gallery:
    """As `Gallery.from_pages` would make it, without reading the pages again."""
    sources, extracted = zip(*pages, strict=True)
    usable = [page for page in extracted if page.writing is not None]
    writings, writers = zip(
        *((p.writing, p.record.writer) for p in usable[: backend.fit_pages]), strict=True
    )
    return Gallery.from_extracted(backend.fit(writings, writers), sources, extracted)


def groups(writers: Sequence[str], size: int) -> Iterator[Sequence[str]]:
    return (writers[start : start + size] for start in range(0, len(writers) - size + 1, size))


def measure(pages: Collection, foreign: Collection | None, backend: Backend) -> dict[tuple, Tally]:
    tallies: dict[tuple, Tally] = defaultdict(Tally)
    thirds = [list(pages.specimens)[start::3] for start in range(3)]

    def count(
        name: str, case: Case, answers: dict, asked: Sequence[str], pair: Sequence[Asked] = ()
    ) -> None:
        for text, own in answers.items():
            tallies[name, text].add(case, [own[writer] for writer in asked if writer in own], pair)

    for turn, members in enumerate(thirds):
        others = thirds[:turn] + thirds[turn + 1 :]
        read = [
            page for w in members for page in (*pages.specimens[w], pages.questioned[w]["page"])
        ]
        population = fitted(backend, read)
        against = partial(open_case, reference=population)
        first = against(pages.known(others[0], population))
        answers = pages.answers(first)
        for known, absent in permutations(others):
            count("a third", against(pages.known(known, population)), answers, known + absent)
        cases = [(f"{size}", size, pages, others[0] + others[1], answers) for size in (1, 2)]
        if foreign:
            strangers = foreign, list(foreign.specimens), foreign.answers(first)
            cases += [(f"{size}, foreign", size, *strangers) for size in (1, 2, 30)]
        for name, size, collection, writers, own in cases:
            for known in list(groups(writers[::-1], size))[:_MOST_GROUPS]:
                case = against(collection.known(known, population))
                asked = [*known, *[w for w in writers if w not in known][:_MOST_STRANGERS]]
                # `compare` looks at the specimens' script too.
                pair = collection.specimens[known[0]] if size == 1 else []
                count(name, case, own, asked, [examined(case, *read) for read in pair])

        gallery = fitted(backend, [p for w in others[0] + others[1] for p in pages.specimens[w]])
        case = open_case(gallery)
        if case.basis:
            answers = pages.answers(case)
            count("two thirds, no population", case, answers, list(pages.specimens))
    return tallies


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("manifests", nargs="+")
    parser.add_argument("--specimens", type=int, default=1, help="the most for a writer")
    parser.add_argument("--foreign", help="a manifest in another script, to draw cases from")
    parser.add_argument("--exclude", action="append", default=[], metavar="WRITER")
    parser.add_argument("--preset")
    arguments = parser.parse_args()
    backend = make_backend(arguments.preset)
    listed = pages_by_writer(arguments.manifests, arguments.specimens)
    pages = Collection.read(
        backend, {w: p for w, p in listed.items() if w not in arguments.exclude}
    )
    foreign = None
    if arguments.foreign:
        foreign = Collection.read(
            backend, dict(list(pages_by_writer([arguments.foreign], 1).items())[:100])
        )
    with serial_blas():
        tallies = measure(pages, foreign, backend)
    print(
        "known writers | text | present: named | another named | none | "
        "absent: accused | none | all: uncalibrated | Cllr"
    )
    for (name, text), tally in tallies.items():
        print(f"{name} | {text} | {tally.row()}")


if __name__ == "__main__":
    main()
