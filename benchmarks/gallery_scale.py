"""Measure galleries of 1,000, 10,000 and 100,000 pages under the default preset.

    python benchmarks/gallery_scale.py FOLDER

Up to 2,500 synthetic pages are really enrolled. Beyond that a gallery is filled with generated
vectors, three to a writer, so this says nothing about accuracy. FOLDER needs about 2 GB, and what
is already in it is used again.
"""

import hashlib
import shutil
import statistics
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import click
import numpy as np
import timing

from fragwi import Gallery
from fragwi.backends.protocol import Encoding, Encodings
from fragwi.encoding.vlad import unit
from fragwi.gallery.upkeep import gallery_info
from fragwi.reading.page import PageRecord, PageSource
from fragwi.reporting.tables import markdown
from fragwi.storage.rows import Entry, Row
from fragwi.storage.store import Store
from fragwi.synthetic import write_writers

REAL_PAGES = 2_500
LAST_PAGES = 100
HEADER = (
    *("pages", "bytes a page", "model, MB", "enroll, s", "enroll, peak MB"),
    *("identify, s", "search, s", "search --rerank, s", "writer query, ms", "page query, ms"),
)


def run(*arguments: object) -> tuple[float, float]:
    """The wall seconds and the peak megabytes of one command."""
    return timing.run([timing.FRAGWI, *map(str, arguments)], Path.cwd())[:2]


def drawn(folder: Path, first_writer: int, pages: int) -> Path:
    if not folder.exists():
        write_writers(folder, range(first_writer, first_writer + pages // 2), lines=8)
    return folder


def generated_rows(like: Encodings, count: int, folder: Path) -> Iterator[Row]:
    random = np.random.default_rng(0)
    for number in range(count):
        if number % 3 == 0:
            hand = random.standard_normal(like.blocks.shape[1:])
        blocks = unit(hand + random.standard_normal(hand.shape))
        writer, digest = f"generated-{number // 3:06}", hashlib.sha256(b"%d" % number).hexdigest()
        path = folder / "archive" / writer / f"scan-{number:06}.tif"
        record = PageRecord(str(path), 1, writer, digest, digest)
        entry = Entry.of(record, PageSource(path, str(path)), folder)
        yield Row.of(entry, Encoding(blocks, like.present[0], like.amounts[0]))


def build(folder: Path, pages: int) -> tuple[Path, float, float]:
    """A gallery, and what its last enrolment took: of all its pages, or of 100 onto generated."""
    path = folder / f"{pages}.fragwi"
    path.unlink(missing_ok=True)
    if pages <= REAL_PAGES:
        return path, *run("enroll", path, drawn(folder / f"pages-{pages}", 0, pages))
    if not (base := folder / f"{REAL_PAGES}.fragwi").exists():
        build(folder, REAL_PAGES)
    shutil.copy(base, path)
    like = Gallery.open(base).encodings
    with Store.writing(path) as store, store.change():
        rows = generated_rows(like, pages - len(like) - LAST_PAGES, store.folder)
        store.add(rows, store.required_fit())
    return path, *run("enroll", path, drawn(folder / "last", REAL_PAGES, LAST_PAGES))


def median_seconds(work: Callable[[], object], runs: int) -> float:
    """After one run that warms the caches."""
    work()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(folder: Path, pages: int) -> list[str]:
    path, seconds, peak = build(folder, pages)
    if not (note := folder / "note" / "writer-000" / "page-3.png").exists():
        write_writers(folder / "note", [0], pages=3, lines=8)
    processes = (
        ("identify", note, "--known", path),
        ("search", note, "--in", path),
        ("search", note, "--in", path, "--rerank"),
    )
    whole = [median_seconds(lambda words=words: run(*words), 3) for words in processes]
    gallery = Gallery.open(path)
    queries = (lambda: gallery.identify(note), lambda: gallery.search(note))
    model = sum(array.nbytes for array in gallery.model.state.values())
    return [
        f"{len(gallery):,}",
        f"{(gallery_info(path)['bytes'] - model) / len(gallery):,.0f}",
        f"{model / 1e6:.0f}",
        f"{seconds:.1f}",
        f"{peak:,.0f}",
        *(f"{each:.2f}" for each in whole),
        *(f"{1000 * median_seconds(query, 9):.0f}" for query in queries),
    ]


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--pages", multiple=True, type=int, default=(1_000, REAL_PAGES, 10_000, 100_000))
def main(folder: Path, pages: tuple[int, ...]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    click.echo(markdown(HEADER, [measure(folder, size) for size in pages]))


if __name__ == "__main__":
    main()
