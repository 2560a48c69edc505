"""Pages and line images become strips to train on."""

from dataclasses import dataclass, field
from functools import partial

import numpy as np

from fragwi.errors import ReadError
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages, list_pages, read_page
from fragwi.reading.page import PageSource
from fragwi.vlac.layout import page_lines
from fragwi.vlac.strips import cut_strip
from fragwi.vlac.training.recipes import HEIGHT

LINE_BREAK = " | "


@dataclass(frozen=True)
class Samples:
    """Each page's strips, their `texts` if transcribed, and a sentence for each page left out."""

    pages: list[list[np.ndarray]] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)

    @property
    def strips(self) -> list[np.ndarray]:
        return [strip for page in self.pages for strip in page]


def read_lines(
    pages: Pages,
    workers: Workers = ALL_CORES,
    *,
    transcribed: bool = False,
    binarization: str = "own",
) -> Samples:
    """Every line of `pages`.

    `transcribed` pages come from a manifest with a column `text`, in which a page's lines are
    joined by `LINE_BREAK`. A page on which another number of lines is found is left out, as its
    texts would teach the wrong lines.
    """
    listing, samples = list_pages(pages).complete(), Samples()
    texts = [texts_of(source) if transcribed else [] for source in listing.sources]
    found = workers.map(partial(_strips, binarization), listing.sources, "Reading pages")
    for source, own, strips in zip(listing.sources, texts, found, strict=True):
        if not strips:
            samples.skipped.append(f"{source.name} has no line of handwriting.")
        elif transcribed and len(strips) != len(own):
            samples.skipped.append(f"{source.name} has {len(strips)} lines, its text {len(own)}.")
        else:
            samples.pages.append(strips)
            samples.texts.extend(own)
    return samples


def texts_of(source: PageSource) -> list[str]:
    if not (text := source.columns.get("text", "").strip()):
        raise ReadError(f"{source.name} has no transcript; give one in a manifest's column 'text'.")
    return text.split(LINE_BREAK)


def _strips(binarization: str, source: PageSource) -> list[np.ndarray]:
    _, lines = page_lines(read_page(source), binarization=binarization)
    return [cut_strip(line, HEIGHT).pixels for line in lines]
