"""What each step of the preset `robust` is worth: Top-1 without it, on altered pages.

python benchmarks/ablation.py PAGES

PAGES is a labelled folder or manifest of clean pages at about 300 dpi. Each writer's first page
is the specimen; the second, where there is one, is questioned in one of the conditions in turn.
"""

import argparse
from functools import partial

import cv2
import numpy as np

from fragwi.backends.presets import make_backend
from fragwi.backends.protocol import Encodings
from fragwi.parallel import Workers
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import Page
from fragwi.synthetic.damage import squared


def few_words(page):
    """500 by 130 pixels round the fullest row."""
    rows = np.convolve((page < 128).sum(axis=1), np.ones(40), "same")
    line = page[max(rows.argmax() - 65, 0) : rows.argmax() + 65]
    start = int(np.argmax((line < 128).sum(axis=0) > 3))
    return line[:, start : start + 500]


def skewed(page):
    padded = np.pad(page, 200, constant_values=255)
    turn = cv2.getRotationMatrix2D((padded.shape[1] / 2, padded.shape[0] / 2), 10, 1)
    return cv2.warpAffine(padded, turn, padded.shape[::-1], borderValue=255)


CONDITIONS = {
    "A few words": few_words,
    "Words, pen +2 px": lambda page: cv2.erode(few_words(page), np.ones((3, 3), np.uint8)),
    "Half size": lambda page: cv2.resize(page, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA),
    "Skewed 10°": skewed,
    "Upside down": lambda page: page[::-1, ::-1],
    "Squared paper": squared,
}
VARIANTS = {
    "Everything": {},
    "`--no-built-in`": {"built_in": False},
    **{
        f"`--skip {step}`": {"skip": [step]}
        for step in ("pen", "size", "skew", "orientation", "ruling")
    },
    "`--preset paper`": {"preset": "paper"},
}
QUESTIONED_PAGES = 50
WORKERS = Workers()


def top1_by_condition(backend, specimens, questioned):
    """In percent. An unsuitable page is a miss."""
    writings = list(WORKERS.map(lambda source: backend.extract(read_page(source)), specimens))
    writers = [source.writer for source in specimens]
    model = backend.fit(writings, writers)
    scorer = model.scorer(Encodings.stack(list(WORKERS.map(model.encode, writings)), writers))

    def is_right(change, source):
        writing = backend.extract(Page(np.ascontiguousarray(change(read_page(source).pixels))))
        if writing.unsuitable:
            return False
        scores = scorer.score(Encodings.stack([model.encode(writing)]))
        return scorer.writers[scores.argmax()] == source.writer

    for name, change in CONDITIONS.items():
        chosen = questioned if "ords" in name else questioned[:QUESTIONED_PAGES]
        yield 100 * np.mean(list(WORKERS.map(partial(is_right, change), chosen)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages")
    by_writer = {}
    for source in list_pages(parser.parse_args().pages).sources:
        by_writer.setdefault(source.writer, []).append(source)
    specimens = [own[0] for own in by_writer.values()]
    questioned = [own[1] for own in by_writer.values() if len(own) > 1]
    print(f"{len(specimens)} writers, {len(questioned)} with a second page")
    print(f"| Variant | {' | '.join(CONDITIONS)} |\n|{' --- |' * (len(CONDITIONS) + 1)}")
    for name, method in VARIANTS.items():
        figures = top1_by_condition(make_backend(**method), specimens, questioned)
        print(f"| {name} | {' | '.join(f'{figure:.0f}' for figure in figures)} |", flush=True)


if __name__ == "__main__":
    main()
