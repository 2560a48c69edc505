"""Run one method on one split, and score it."""

import io
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from fragwi.backends.built_in import built_in_file
from fragwi.backends.pipeline import Processed, ProcessedPage, encode_pages, fit_model
from fragwi.backends.presets import DEFAULT_PRESET, make_backend
from fragwi.backends.protocol import Backend, Encodings, Model, gives_traits
from fragwi.errors import CaseError, SettingsError
from fragwi.evaluation.postprocessing import NO_POST_PROCESSING, PostProcessing
from fragwi.evaluation.protocols import Split, writers_of
from fragwi.metrics.retrieval import rank_queries
from fragwi.metrics.summary import Figure, Summary, summarise, top_n
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.checks import check_labels, same_writing
from fragwi.reading.page import LeftOut, PageRecord, page_name
from fragwi.storage.outputs import OutputKind

# Scoring needs about 16 bytes a pair, and the time to post-process grows with the pages' cube.
MOST_PAIRS = 20_000**2
MOST_POST_PROCESSED = 10_000

_MARK = b"\nDistances by fragwi\n"  # after the array, where no reader looks
DISTANCES = OutputKind("a matrix of distances", (".npy",), _MARK + rb"\Z")


@dataclass(frozen=True, eq=False)
class Benchmark:
    """The result of `run_benchmark`, `score_vectors` or `score_distances`.

    Attributes
    ----------
    model
        None for vectors or distances that another program made.
    distances
        [questioned, searched] in the split's order: finite, and lower is closer. Pairs
        that cannot be compared are farther than all others.
    writer_top
        Top-N when writers are scored from all their known pages, as `identify` does. None in
        leave-one-out and after post-processing.
    fitted
        Sentences that say what was fitted on which pages.
    notes
        Sentences on the split, on how the pages were read, and from the model.
    """

    split: Split
    model: Model | None
    post: PostProcessing
    distances: np.ndarray
    summary: Summary
    writer_top: dict[int, Figure] | None
    fitted: tuple[str, ...]
    notes: tuple[str, ...]
    left_out: tuple[tuple[str, LeftOut], ...]  # each with its part: train, known or questioned

    @property
    def built_in(self) -> bool:
        """Whether the model rests on the built-in population."""
        return self.model is not None and gives_traits(self.model)

    @property
    def method(self) -> str:
        if self.model is None:
            return "Your own results"
        return f"Preset {self.model.backend.name}{' with the built-in population' * self.built_in}"

    @property
    def unreadable(self) -> list[LeftOut]:
        return [page for _, page in self.left_out if self.model and page.record is None]

    @property
    def comparable(self) -> bool:
        """Whether the figures may be set beside the protocol's published ones."""
        return bool(self.split.protocol.published) and not self.incomparable

    @property
    def incomparable(self) -> list[str]:
        """A phrase for each way in which the run departs from the published ones."""
        departures = {
            "from other pages": not self.split.comparable or self.unreadable,
            "without the built-in population": self.built_in,
        }
        return [phrase for phrase, holds in departures.items() if holds]

    def save_distances(self, path: str | Path) -> None:
        """Write a ``.npy`` file. No file is replaced but one that this wrote."""
        content = io.BytesIO()
        np.save(content, self.distances)
        content.write(_MARK)
        DISTANCES.write(path, content.getbuffer())


@dataclass(frozen=True, eq=False)
class _Part:
    """The usable pages of one part of a split, and their `rows` in it."""

    encodings: Encodings
    rows: np.ndarray
    records: list[PageRecord]
    left_out: list[LeftOut]


def backend_for(split: Split, preset: str | None = None, **settings: Any) -> Backend:
    """`make_backend`, with the fragment paper's settings for the set if the preset is its own."""
    if (preset or DEFAULT_PRESET) == "paper":
        settings = split.protocol.paper_settings | settings
    return make_backend(preset, **settings)


def run_benchmark(
    split: Split,
    backend: Backend | None = None,
    *,
    post: PostProcessing = NO_POST_PROCESSING,
    workers: Workers = ALL_CORES,
) -> Benchmark:
    """Fit, encode and score. The writers of questioned pages serve for scoring alone.

    The model is fitted on the split's training pages, or else on its known pages, or else on
    the unlabelled collection that leave-one-out searches. The built-in one is only adapted to them.
    """
    if post.whiten == "train" and not (split.train or split.known):
        raise SettingsError("--whiten train needs training pages: give --train.")
    check_size(split, post)
    sources = {
        "train": split.train,
        "known": split.known,
        "questioned": [replace(page, writer=None) for page in split.questioned],
    }
    pages: dict[str, Sequence[Any]] = {name: own for name, own in sources.items() if own}
    fitted_on = next(iter(pages))
    model, pages[fitted_on] = fit_model(backend or backend_for(split), pages[fitted_on], workers)
    parts = {
        name: _gather(name, list(encode_pages(model, pages.pop(name), workers)))
        for name in list(pages)
    }
    _refuse_copies(parts)

    asked, searched = parts["questioned"], parts.get("known", parts["questioned"])
    background = None if fitted_on == "questioned" else parts[fitted_on].encodings
    if post:
        test = (
            asked.encodings if asked is searched else _joined(searched.encodings, asked.encodings)
        )
        vectors = post.vectors(model, test, background)
        similarities = vectors[-len(asked.rows) :] @ vectors[: len(searched.rows)].T
    else:
        # As in a search, a collection without training pages is its own unlabelled background.
        pool = parts[fitted_on].encodings
        similarities = model.similarities(asked.encodings, searched.encodings, pool)
    distances = np.full((len(split.questioned), len(split.searched)), np.nan, np.float32)
    distances[np.ix_(asked.rows, searched.rows)] = 1 - similarities
    truth = writers_of(split.questioned)
    summary = score_split(split, distances)

    writer_top = None
    if split.known and not post:
        scorer = model.scorer(searched.encodings, background if split.train else None)
        # Writers with no usable specimen come last, and their queries stay in the count.
        lost = sorted(set(filter(None, writers_of(split.known))) - set(scorer.writers))
        scores = np.full((len(truth), len(scorer.writers) + len(lost)), np.nan)
        scores[asked.rows, : len(scorer.writers)] = scorer.score(asked.encodings)
        writer_top = top_n(rank_queries(-scores, truth, [*scorer.writers, *lost]))
    fitted = _what_was_fitted(fitted_on, len(parts[fitted_on].rows), model, post)
    left_out = tuple((name, page) for name, part in parts.items() for page in part.left_out)
    records = [record for part in parts.values() for record in part.records]
    notes = (*split.notes, *_reading_notes(records), *model.notes)
    return Benchmark(split, model, post, distances, summary, writer_top, fitted, notes, left_out)


def score_split(split: Split, distances: np.ndarray) -> Summary:
    """Score `distances` with NaN for pairs that cannot be compared, then make those the largest."""
    summary = summarise(distances, writers_of(split.questioned), writers_of(split.known) or None)
    largest = float(np.nanmax(distances, initial=1))
    np.nan_to_num(distances, copy=False, nan=2 * largest)
    return summary


def check_size(split: Split, post: PostProcessing) -> None:
    pages, pairs = len(split.known + split.questioned), len(split.searched) * len(split.questioned)
    if pairs > MOST_PAIRS:
        raise CaseError(f"A benchmark scores at most {MOST_PAIRS:,} pairs of pages, not {pairs:,}.")
    if post and pages > MOST_POST_PROCESSED:
        raise CaseError(
            f"Post-processing takes at most {MOST_POST_PROCESSED:,} test pages, not {pages:,}."
        )


def _gather(name: str, pages: Sequence[Processed]) -> _Part:
    rows, records, encodings, left_out = [], [], [], []
    for row, page in enumerate(pages):
        if isinstance(page, ProcessedPage) and page.encoding is not None:
            rows.append(row)
            records.append(page.record)
            encodings.append(page.encoding)
        elif isinstance(page, LeftOut):
            left_out.append(page)
        else:
            left_out.append(LeftOut.of(page.record, str(page.unsuitable)))
    if not rows:
        first = left_out[0]
        raise CaseError(f"None of the {name} pages can be used. {first.name}: {first.reason}")
    stacked = Encodings.stack(encodings, [record.writer for record in records])
    return _Part(stacked, np.array(rows), records, left_out)


def _joined(first: Encodings, second: Encodings) -> Encodings:
    """Both, without their writers."""
    arrays = (
        np.concatenate([getattr(first, name), getattr(second, name)])
        for name in ("blocks", "present", "amounts")
    )
    blocks, present, amounts = arrays
    return Encodings(blocks, present, amounts, (None,) * len(blocks))


def _refuse_copies(parts: dict[str, _Part]) -> None:
    """A page that meets its own copy is found for nothing."""
    seen: dict[object, list[tuple[str, PageRecord]]] = defaultdict(list)
    for name, part in parts.items():
        check_labels(part.records)
        searches_itself = name == "questioned" and "known" not in parts
        for record in part.records:
            for alike in (seen[record.fingerprint], seen[record.sha256, record.number]):
                for other, first in alike:
                    if (other != name or searches_itself) and same_writing(first, record):
                        raise CaseError(
                            "The same image is on both sides of the benchmark: "
                            f"{page_name(first)} ({other}) and {page_name(record)} ({name})."
                        )
                alike.append((name, record))


def _reading_notes(records: Sequence[PageRecord]) -> list[str]:
    notes = [record.note for record in records if record.note]
    if laid_out := sum(record.layout is not None for record in records):
        notes.append(f"Layout files limited {laid_out} of the pages to their text.")
    return notes


def _what_was_fitted(part: str, count: int, model: Model, post: PostProcessing) -> tuple[str, ...]:
    kind = {"train": "training", "known": "known", "questioned": "test"}[part]
    if gives_traits(model):
        sources = ", ".join(credit.split(":")[0] for credit in built_in_file().values["credits"])
        origin = [
            f"The codebooks and a metric come from the built-in population ({sources}), which "
            "flatters any writer who is in it. --no-built-in leaves it out."
        ]
        fitted = f"The model was adapted to the {count} {kind} pages"
    else:
        most = model.backend.fit_pages
        origin = []
        fitted = f"The model was fitted on {f'{most} of ' * (count > most)}the {count} {kind} pages"
    if part == "questioned":
        fitted += " themselves, without their labels."
    else:
        fitted += f", and was given all {count} with their labels as its background."
    return (*origin, fitted, *post.sentences(kind))
