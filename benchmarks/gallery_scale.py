"""Measure galleries of 1,000, 10,000 and 100,000 pages under the default preset.

    python benchmarks/gallery_scale.py FOLDER

A gallery is filled with generated vectors, two to a writer, and then 20 synthetic pages are really
enrolled. So this says nothing about accuracy. Times are CPU times, summed over the cores.
FOLDER needs about 400 MB.
"""

import hashlib
import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import timing

from fragwi import Gallery
from fragwi.backends.robust import RobustBackend, RobustModel
from fragwi.casework.opening import open_case
from fragwi.encoding.reduction import REDUCED_LENGTH, fit_reduction
from fragwi.encoding.vlad import unit
from fragwi.gallery.searching import rank_pages
from fragwi.gallery.upkeep import gallery_info
from fragwi.hands.pages import read_hands
from fragwi.reading import list_pages
from fragwi.reading.page import PageRecord, PageSource
from fragwi.reporting.tables import markdown
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Fit, Store
from fragwi.synthetic import write_writers

REAL_PAGES, MOST_GROUPED = 20, 10_000
HEADER = (
    *("pages", "bytes a page", "model, MB", "enroll 20, s", "peak MB"),
    *("identify, s", "search, s", "search --rerank, s", "cluster, s", "reading the page, ms"),
    *("+ writers, ms", "+ pages, ms"),
)


def seconds_of_children() -> float:
    return sum(os.times()[2:4])


def run(*arguments: object) -> tuple[float, float]:
    """The CPU seconds and the peak megabytes of one command."""
    start = seconds_of_children()
    peak = timing.run([timing.FRAGWI, *map(str, arguments)], Path.cwd())[1]
    return seconds_of_children() - start, peak


def model_for(pages: int) -> RobustModel:
    """The built-in one. For a large gallery, with a reduction to random axes."""
    backend = RobustBackend()
    model = backend.ready_model()
    if pages < backend.fit_pages:
        return model
    axes = np.random.default_rng(0).standard_normal((REDUCED_LENGTH, backend.length), np.float32)
    return replace(model, reduction=fit_reduction(axes))


def generated_rows(like: Gallery, count: int, folder: Path) -> Iterator[Row]:
    random, page = np.random.default_rng(0), like.encodings.page(0)
    for number in range(count):
        if number % 2 == 0:
            hand = random.standard_normal(page.blocks.shape)
        blocks = unit(hand + random.standard_normal(hand.shape))
        writer, digest = f"generated-{number // 2:06}", hashlib.sha256(b"%d" % number).hexdigest()
        path = folder / "archive" / writer / f"scan-{number:06}.tif"
        record = PageRecord(str(path), 1, writer, digest, digest)
        entry = Entry.of(record, PageSource(path, str(path)), folder)
        yield Row.of(entry, replace(page, blocks=blocks))


def build(folder: Path, pages: int, note: Path) -> tuple[Path, float, float]:
    """A gallery, and what the enrolment of its real pages took."""
    (path := folder / f"{pages}.fragwi").unlink(missing_ok=True)
    like = Gallery.from_pages(note, model=model_for(pages))
    fit = Fit.of(like.model, (), shared=True)
    with Store.writing(path, create=True) as store, store.change():
        store.set_model(like.model, fit)
        store.add(generated_rows(like, pages - REAL_PAGES, store.folder), fit)
    return path, *run("enroll", path, folder / "known")


def median_seconds(work: Callable[[], object], runs: int, clock: Callable[[], float]) -> float:
    """After one run that warms the caches."""
    work()
    times = []
    for _ in range(runs):
        start = clock()
        work()
        times.append(clock() - start)
    return statistics.median(times)


def measure(folder: Path, pages: int, note: Path) -> list[str]:
    path, seconds, peak = build(folder, pages, note)
    processes = (
        ("identify", note, "--known", path),
        ("search", note, "--in", path),
        ("search", note, "--in", path, "--rerank"),
    )
    whole = [median_seconds(partial(run, *words), 3, seconds_of_children) for words in processes]
    gallery = Gallery.open(path)
    case, source = open_case(gallery), list_pages(note).sources[0]
    page = read_hands(gallery.model, source).main
    queries = (
        lambda: read_hands(gallery.model, source),
        lambda: case.result(list(case.scored(iter([case.examine(page, source)]))), 5),
        lambda: rank_pages(gallery, page.encoding, top=5),
    )
    model = sum(array.nbytes for array in gallery.model.state.values())
    return [
        f"{len(gallery):,}",
        f"{(gallery_info(path)['bytes'] - model) / len(gallery):,.0f}",
        f"{model / 1e6:.0f}",
        f"{seconds:.1f}",
        f"{peak:,.0f}",
        *(f"{each:.2f}" for each in whole),
        f"{run('cluster', path, '--format', 'json')[0]:.1f}" if pages <= MOST_GROUPED else "",
        *(f"{1000 * median_seconds(query, 9, time.process_time):.0f}" for query in queries),
    ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--pages", multiple=True, type=int, default=(1_000, 10_000, 100_000))
def main(folder: Path, pages: tuple[int, ...]) -> None:
    write_writers(folder / "known", range(REAL_PAGES // 2), lines=8)
    note = write_writers(folder / "note", [0], pages=3, lines=8) / "writer-000" / "page-3.png"
    click.echo(markdown(HEADER, [measure(folder, size, note) for size in pages]))


if __name__ == "__main__":
    main()
