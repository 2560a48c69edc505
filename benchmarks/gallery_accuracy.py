"""How well labelled pages are grouped, and what a large gallery's short vectors cost."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click
import numpy as np

from fragwi import Gallery
from fragwi.backends.pipeline import ProcessedPage
from fragwi.backends.protocol import Encodings
from fragwi.backends.robust import RobustBackend, RobustModel
from fragwi.gallery.sources import extractor
from fragwi.matching.writers import rows_by_writer
from fragwi.metrics.retrieval import mean_average_precision
from fragwi.parallel import ALL_CORES
from fragwi.reading import list_pages
from fragwi.reporting.tables import markdown

STRICTNESSES = (0.8, 1, 1.5)
LINE = 40  # letters


@click.group(help=__doc__)
def main() -> None:
    pass


def shuffled(pages: Sequence) -> list:
    """So that their order gives nothing away."""
    return [pages[place] for place in np.random.default_rng(0).permutation(len(pages))]


@main.command()
@click.argument("datasets", nargs=-1, required=True)
def groups(datasets: tuple[str, ...]) -> None:
    """Group each of the labelled DATASETS by the writing alone: groups, and the Rand index."""
    rows = []
    for dataset in datasets:
        gallery = Gallery.from_pages(shuffled(list_pages(dataset, use_layout=False).sources))
        found = [gallery.cluster(strictness=each, keep_labels=False) for each in STRICTNESSES]
        cells = (f"{len(each.sizes)}, {each.adjusted_rand_index:.3f}" for each in found)
        rows.append((Path(dataset).resolve(), len(gallery), len(gallery.writers), *cells))
    header = "set", "pages", "writers", *(f"strictness {each}" for each in STRICTNESSES)
    click.echo(markdown(header, rows))


def pooled(datasets: Sequence[str]) -> list[ProcessedPage]:
    sources = [
        replace(page, writer=f"{number}/{page.writer}")
        for number, dataset in enumerate(datasets)
        for page in list_pages(dataset).sources
    ]
    pages = ALL_CORES.map(extractor(RobustBackend()), sources)
    return [page for page in pages if isinstance(page, ProcessedPage) and page.writing]


def gallery_of(model: RobustModel, pages: Sequence[ProcessedPage], readings: Sequence) -> Gallery:
    records = [page.record for page in pages]
    encodings = Encodings.stack(list(map(model.finish, readings)), [r.writer for r in records])
    return Gallery(model, records, (), encodings, [record.fingerprint for record in records])


def top1(gallery: Gallery, asked: Encodings) -> str:
    scorer = gallery.scorer()
    first = np.array(scorer.writers)[scorer.score(asked).argmax(axis=1)]
    return f"{100 * np.mean(first == np.array(asked.writers)):.1f}"


@main.command()
@click.argument("datasets", nargs=-1, required=True)
def reduction(datasets: tuple[str, ...]) -> None:
    """Pool labelled DATASETS, question each writer's last page, and compare vector lengths."""
    pages, backend = pooled(datasets), RobustBackend()
    by_writer = rows_by_writer([page.record.writer for page in pages]).values()
    known = shuffled([pages[row] for own in by_writer for row in own[:-1] or own])
    questioned = shuffled([pages[own[-1]] for own in by_writer if len(own) > 1])
    if len(known) < backend.fit_pages:
        raise click.ClickException(f"{len(known)} known pages are too few for a reduction.")
    model = backend.fit([page.writing for page in known[: backend.fit_pages]], ())
    writings = [page.writing for page in (*known, *questioned)]
    writings += [page.writing.excerpt(LINE, 0) for page in questioned]
    readings = list(ALL_CORES.map(model.read, writings))
    whole, lines = readings[: len(pages)], readings[len(pages) :]
    rows = []
    for each in (replace(model, reduction=None), model):
        gallery = gallery_of(each, known, whole[: len(known)])
        asked = gallery_of(each, questioned, whole[len(known) :]).encodings
        distances = -gallery.similarities(asked)
        found = mean_average_precision(distances, asked.writers, gallery.encodings.writers)
        line = top1(gallery, gallery_of(each, questioned, lines).encodings)
        grouping = gallery_of(each, [*known, *questioned], whole).cluster(keep_labels=False)
        figures = f"{100 * found:.1f}", f"{grouping.adjusted_rand_index:.3f}"
        rows.append((asked.vectors.shape[1], top1(gallery, asked), line, *figures))
    click.echo(f"{len(questioned)} pages against {len(known)} by {len(by_writer)} writers.")
    header = "values a page", "Top-1, page", f"Top-1, {LINE} letters", "search mAP", "groups, ARI"
    click.echo(markdown(header, rows))


if __name__ == "__main__":
    main()
