"""Our versions of tables 2 and 3 of the VLAC paper, with the character error rate.

    python benchmarks/vlac_tables.py MANIFEST [--recognizer FILE] [--features FILE...]
    python benchmarks/vlac_tables.py MANIFEST --write-split FOLDER

MANIFEST has the columns path, writer and text. In sorted order, the first, third, ... writers are
for training and selection, and the others are tested leave-one-out. Each page is read once,
for fragments and all feature networks. Each cell is Top-1 / mAP / EER, in percent.
--write-split writes these two parts as train.csv and test.csv.
"""

import argparse
import csv
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import combinations
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from fragwi.backends.presets import make_backend
from fragwi.backends.protocol import Encodings
from fragwi.evaluation.postprocessing import PostProcessing
from fragwi.metrics.retrieval import rank_queries
from fragwi.metrics.verification import equal_error_rate, pair_masks
from fragwi.parallel import ALL_CORES
from fragwi.reading import list_pages, read_page
from fragwi.vlac.backend import ABLATIONS, FRAGMENTS
from fragwi.vlac.characters import transcribe
from fragwi.vlac.layout import page_lines
from fragwi.vlac.training.samples import texts_of
from fragwi.vlac.writing import VlacWriting, extract_writing

POST_PROCESSING = (PostProcessing("train"), PostProcessing("test", krnn=3))


@dataclass(frozen=True)
class Form:
    """`writings` has one for each kind of local vector."""

    writer: str
    writings: dict[str, VlacWriting]
    lines_agree: bool
    errors: int
    characters: int


def edit_distance(first: str, second: str) -> int:
    row = np.arange(len(second) + 1)
    steps, letters = row.copy(), np.array(list(second), str)
    for letter in first:
        row = np.append(row[0] + 1, np.minimum(row[1:] + 1, row[:-1] + (letters != letter)))
        row = np.minimum.accumulate(row - steps) + steps
    return int(row[-1])


def read_form(backends, source) -> Form:
    network, _ = backends[0].networks()
    recognizer = SimpleNamespace(alphabet=network.alphabet, run=cache(network.run))
    ink, lines = page_lines(read_page(source))
    writings = {
        backend.features: extract_writing(ink, lines, recognizer, backend.networks()[1])
        for backend in backends
    }
    texts = texts_of(source)
    # Without spaces: IAM's transcripts put one before each punctuation mark.
    truth = "".join(texts).replace(" ", "")
    read = "".join(transcribe(recognizer, line) for line in lines).replace(" ", "")
    agree = len(lines) == len(texts)
    return Form(source.writer, writings, agree, edit_distance(read, truth), len(truth))


def is_usable(form: Form) -> bool:
    return not form.writings[FRAGMENTS].unsuitable


def cell(found: np.ndarray, test: list[Form]) -> str:
    """An unsuitable page is a miss as a query, and comes last for the others."""
    usable = [row for row, form in enumerate(test) if is_usable(form)]
    similarities = np.full((len(test), len(test)), np.nan)
    similarities[np.ix_(usable, usable)] = found
    writers = [form.writer for form in test]
    ranked = rank_queries(-similarities, writers)
    eer = equal_error_rate(*(similarities[mask] for mask in pair_masks(writers)))
    figures = ranked.top(1).mean(), ranked.average_precision.mean(), eer
    return " / ".join(f"{100 * figure:.1f}" for figure in figures)


def print_row(backend, name: str, train: list[Form], test: list[Form], *, post: bool) -> None:
    def pages(forms: list[Form]) -> tuple[list[VlacWriting], list[str]]:
        usable = list(filter(is_usable, forms))
        return [f.writings[backend.features] for f in usable], [f.writer for f in usable]

    def encode(forms: list[Form]) -> Encodings:
        writings, writers = pages(forms)
        return Encodings.stack(list(ALL_CORES.map(model.encode, writings)), writers)

    model = backend.fit(*pages(train))
    tested = encode(test)
    found = [model.similarities(tested, tested)]
    if post:
        trained = encode(train)
        for processing in POST_PROCESSING:
            vectors = processing.vectors(model, tested, trained)
            found.append(vectors @ vectors.T)
        ridge = replace(model, backend=replace(backend, classifier="ridge"))
        found.append(ridge.similarities(tested, tested, trained))
    cells = " | ".join(cell(each, test) for each in found)
    print(f"| {name} | {cells} |", *(model.notes if post else ()), flush=True)


def print_tables(backend, train: list[Form], test: list[Form]) -> None:
    networks = {"recognizer": backend.recognizer, "features": backend.features}
    variant = partial(make_backend, "vlac", classifier="knn", **networks)
    print("| Encoding | Plain cosine | + PCA | + PCA on the test set, kRNN | + ridge |")
    for aggregation in ("sum", "vlad"):
        print_row(variant(aggregation=aggregation), aggregation, train, test, post=True)
    for count in sorted({1, backend.prototypes}):
        print_row(variant(prototypes=count), f"vlac, K = {count}", train, test, post=True)
    print("| Left out | Plain cosine |")
    for count in (1, 2, 3):
        for parts in combinations(ABLATIONS, count):
            print_row(variant(ablate=parts), ", ".join(parts), train, test, post=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--recognizer")
    parser.add_argument("--features", nargs="+", default=[])
    parser.add_argument("--write-split", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    sources = list_pages(options.manifest.resolve()).sources
    training = set(sorted({source.writer for source in sources})[::2])
    if options.write_split:
        for name, trains in (("train.csv", True), ("test.csv", False)):
            part = [source for source in sources if (source.writer in training) == trains]
            rows = [(source.name, source.writer, source.columns["text"]) for source in part]
            with (options.write_split / name).open("x", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("path", "writer", "text"), *rows])
        return
    backends = {
        name: make_backend("vlac", recognizer=options.recognizer, features=name)
        for name in (FRAGMENTS, *options.features)
    }
    forms = list(ALL_CORES.map(partial(read_form, list(backends.values())), sources))
    train = [form for form in forms if form.writer in training]
    test = [form for form in forms if form.writer not in training]
    print(f"{len(train)} training and {len(test)} test pages")
    print(f"lines as many as transcribed: {np.mean([form.lines_agree for form in forms]):.1%}")
    print(f"test CER: {sum(f.errors for f in test) / sum(f.characters for f in test):.1%}")
    print(f"unsuitable: {(lost := sum(not is_usable(form) for form in forms))}")
    if lost > len(forms) / 2:
        return
    for name, backend in backends.items():
        print(f"\n{name}")
        print_tables(backend, train, test)


if __name__ == "__main__":
    main()
