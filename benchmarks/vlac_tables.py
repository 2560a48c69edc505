"""Our versions of tables 2 and 3 of the VLAC paper, with the character error rate.

    python benchmarks/vlac_tables.py MANIFEST [--recognizer FILE] [--features FILE]
    python benchmarks/vlac_tables.py MANIFEST --write-split FOLDER

MANIFEST has the columns path, writer and text. In sorted order, the first, third, ... writers are
for training and selection, and the others are tested leave-one-out. Each page is read once.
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
from fragwi.vlac import registry
from fragwi.vlac.backend import ABLATIONS
from fragwi.vlac.characters import transcribe
from fragwi.vlac.layout import page_lines
from fragwi.vlac.training.samples import texts_of
from fragwi.vlac.writing import VlacWriting, extract_writing

POST_PROCESSING = {"+PCA": PostProcessing("train"), "+rerank": PostProcessing("test", krnn=3)}


@dataclass(frozen=True)
class Form:
    writer: str
    writing: VlacWriting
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


def read_form(backend, source) -> Form:
    network = registry.find(backend.recognizer, "recognizer")
    recognizer = SimpleNamespace(alphabet=network.alphabet, run=cache(network.run))
    features = None if backend.uses_fragments else registry.find(backend.features, "features")
    ink, lines = page_lines(read_page(source))
    writing, texts = extract_writing(ink, lines, recognizer, features), texts_of(source)
    # Without spaces: IAM's transcripts put one before each punctuation mark.
    truth = "".join(texts).replace(" ", "")
    read = "".join(transcribe(recognizer, line) for line in lines).replace(" ", "")
    agree = len(lines) == len(texts)
    return Form(source.writer, writing, agree, edit_distance(read, truth), len(truth))


def print_row(name: str, found: np.ndarray, test: list[Form]) -> None:
    """An unsuitable page is a miss as a query, and comes last for the others."""
    usable = [row for row, form in enumerate(test) if not form.writing.unsuitable]
    similarities = np.full((len(test), len(test)), np.nan)
    similarities[np.ix_(usable, usable)] = found
    writers = [form.writer for form in test]
    ranked = rank_queries(-similarities, writers)
    eer = equal_error_rate(*(similarities[mask] for mask in pair_masks(writers)))
    figures = ranked.top(1).mean(), ranked.average_precision.mean(), eer
    print(f"| {name} |", " | ".join(f"{100 * figure:.1f}" for figure in figures), "|", flush=True)


def evaluate(backend, name: str, train: list[Form], test: list[Form], *, post: bool) -> None:
    def encode(forms: list[Form]) -> Encodings:
        usable = [form for form in forms if not form.writing.unsuitable]
        pages = ALL_CORES.map(model.encode, [form.writing for form in usable])
        return Encodings.stack(list(pages), [form.writer for form in usable])

    fitted = [form for form in train if not form.writing.unsuitable]
    model = backend.fit([form.writing for form in fitted], [form.writer for form in fitted])
    tested = encode(test)
    print_row(name, model.similarities(tested, tested), test)
    if post:
        trained = encode(train)
        for step, processing in POST_PROCESSING.items():
            vectors = processing.vectors(model, tested, trained)
            print_row(f"{name} {step}", vectors @ vectors.T, test)
        ridge = replace(model, backend=replace(backend, classifier="ridge"))
        print_row(f"{name} +ridge", ridge.similarities(tested, tested, trained), test)
        print(*model.notes)


def report(backend, train: list[Form], test: list[Form]) -> None:
    forms = train + test
    print(f"{len(train)} training and {len(test)} test pages")
    print(f"lines as many as transcribed: {np.mean([form.lines_agree for form in forms]):.1%}")
    print(f"test CER: {sum(f.errors for f in test) / sum(f.characters for f in test):.1%}")
    print(f"unsuitable: {(lost := sum(bool(form.writing.unsuitable) for form in forms))}")
    if lost > len(forms) / 2:
        return
    variant = partial(
        make_backend,
        "vlac",
        recognizer=backend.recognizer,
        features=backend.features,
        classifier="knn",
    )
    print("\nEncodings: Top-1, mAP, EER")
    for aggregation in ("sum", "vlad"):
        evaluate(variant(aggregation=aggregation), aggregation, train, test, post=True)
    for count in sorted({1, backend.prototypes}):
        evaluate(variant(prototypes=count), f"vlac, K = {count}", train, test, post=True)
    print("\nAblation: Top-1, mAP, EER")
    for count in (3, 2, 1):
        for parts in combinations(ABLATIONS, count):
            evaluate(variant(ablate=parts), f"without {', '.join(parts)}", train, test, post=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("--recognizer")
    parser.add_argument("--features")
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
    backend = make_backend("vlac", recognizer=options.recognizer, features=options.features)
    forms = list(ALL_CORES.map(partial(read_form, backend), sources))
    train = [form for form in forms if form.writer in training]
    report(backend, train, [form for form in forms if form.writer not in training])


if __name__ == "__main__":
    main()
