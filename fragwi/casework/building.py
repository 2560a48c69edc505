"""Build the file of the built-in population from collections of labelled pages."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fragwi.backends.built_in import PopulationFile
from fragwi.backends.pipeline import ProcessedPage, sample_pages
from fragwi.backends.prior import CUES, Prior, Reading, condition_shift
from fragwi.backends.protocol import Encodings
from fragwi.backends.robust import RobustBackend, RobustModel
from fragwi.backends.robust_writing import RobustWriting, UsualPose
from fragwi.encoding.repertoire import Repertoire
from fragwi.evidence.agreement import agreements
from fragwi.evidence.rehearsal import Actor, calibration_from, rehearse
from fragwi.evidence.simulation import FOLDS
from fragwi.evidence.texts import BLOCK, EXCERPTS, copies_of, texts_of, wear_scatter
from fragwi.evidence.wear import UNFORESEEN, WEAR
from fragwi.features.uprightness import fit_up, fit_up_for_any_script, lean
from fragwi.features.word_shapes import word_shapes
from fragwi.matching.ridge import Metric
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import ALL_CORES, Workers, serial_blas
from fragwi.reading.page import PageSource

_COPIES = 8
_DIRECTIONS = 320
_WEAR_DIRECTIONS = 400
_CODEBOOK_FRAGMENTS, _CODEBOOK_ROUNDS = 200_000, 15
_UNFORESEEN_EVERY = 8  # pages
_MIRROR = np.diag([-1.0, 1.0])


@dataclass(frozen=True, eq=False)
class _Page:
    collection: str
    writer: str
    whole: Reading
    texts: Mapping[str, Reading]


def build_population(
    collections: Mapping[str, Sequence[PageSource]],
    description: Mapping[str, Any],
    workers: Workers = ALL_CORES,
) -> PopulationFile:
    """Fit the model on all the pages, and calibrate on writers and collections left out in turn.

    The result holds sums over many writers, and scores. It holds no page's vector, and no name.
    """
    backend, writings, owners = RobustBackend(), [], []
    for name, sources in collections.items():
        sample: Sequence[ProcessedPage] = sample_pages(backend, sources, workers)[0]
        writings += [page.writing for page in sample if isinstance(page.writing, RobustWriting)]
        owners += [(name, f"{name}/{page.record.writer}") for page in sample]
    with serial_blas():
        model = _bare_model(backend, writings, [writer for _, writer in owners], workers)

        def read(place: int) -> _Page:
            texts = texts_of(backend, writings[place], place, _COPIES)
            if place % _UNFORESEEN_EVERY == 0:
                odd = zip(
                    UNFORESEEN, copies_of(backend, texts[BLOCK], UNFORESEEN, place), strict=True
                )
                texts |= {kind.__name__: copy for kind, copy in odd if not copy.unsuitable}
            readings = {name: model.read(text) for name, text in texts.items()}
            return _Page(*owners[place], model.read(writings[place]), readings)

        pages = list(workers.map(read, range(len(writings)), "Simulating wear", pure=True))
        return _calibrated_file(model, pages, description)


def _calibrated_file(
    model: RobustModel, pages: Sequence[_Page], description: Mapping[str, Any]
) -> PopulationFile:
    writers = list(rows_by_writer([page.writer for page in pages]))
    folds = {writer: code % FOLDS for code, writer in enumerate(writers)}
    fit = _fitter(model, pages)
    rounds = [[p for p in pages if folds[p.writer] == fold] for fold in range(FOLDS)]
    if len(collections := sorted({page.collection for page in pages})) > 1:
        rounds += [[p for p in pages if p.collection == name] for name in collections]
    unseen = [(fit(held), held) for held in rounds]
    weights = _condition_weights(unseen)
    records = [_rehearsed(_weighted(own, weights), held, writers) for own, held in unseen]
    model = _weighted(fit([]), weights)
    numbers = [str(code) for code in range(len(writers))]
    values, arrays = calibration_from(np.concatenate(records), numbers, len(pages)).pack()
    described = {**description, "revision": model.backend.revision, "calibration": values}
    return PopulationFile.of(described, model=model.state, calibration=arrays)


def _bare_model(
    backend: RobustBackend, pages: Sequence[RobustWriting], writers: list[str], workers: Workers
) -> RobustModel:
    """With all but the metric and the weights of its prior."""
    leans = np.stack([page.lean for page in pages])
    mirrored = np.stack([lean(page.edges.transformed(_MIRROR)) for page in pages])
    up, in_script = fit_up_for_any_script(leans, mirrored), fit_up(leans)
    usual = UsualPose(up, np.zeros(1, np.float32), adaptive=True, up_in_script=in_script)
    # Worn strokes get centres of their own, which the metric can then discount.
    texts = (texts_of(backend, pages[at], at // 4, 1) for at in range(0, len(pages), 4))
    worn = [text for own in texts for name, text in own.items() if name in WEAR]
    effort = {"fragments": _CODEBOOK_FRAGMENTS, "rounds": _CODEBOOK_ROUNDS}
    model = backend.fit_codebooks([*pages, *worn], usual, workers, **effort)
    repertoire = Repertoire.fit([word_shapes(page.edges) for page in pages], writers)
    nothing = np.empty((0, backend.length), np.int8), np.empty(0, np.float32)
    return replace(model, prior=Prior(*nothing, repertoire, in_script, np.zeros(CUES)))


def _fitter(model: RobustModel, pages: Sequence[_Page]) -> Callable[[Sequence[_Page]], RobustModel]:
    """A function that gives the model a metric from all the pages but some."""

    def fit(left_out: Sequence[_Page]) -> RobustModel:
        seen = [page for page in pages if page not in left_out]
        texts = [{name: text.vectors[0] for name, text in page.texts.items()} for page in seen]
        wear = wear_scatter(texts, _WEAR_DIRECTIONS)
        vectors = np.stack([page.whole.vectors[0] for page in seen])
        metric = Metric.fit(vectors, [page.writer for page in seen], wear=wear, most=_DIRECTIONS)
        return replace(model, prior=_prior(model).with_metric(metric))

    return fit


def _condition_weights(unseen: Sequence[tuple[RobustModel, Sequence[_Page]]]) -> np.ndarray:
    """Learn from one text how well it agrees with strangers' texts of its own kind."""
    from scipy.optimize import least_squares

    cues: list[np.ndarray] = []
    shifts, weights = [], []
    ordinary = {"page": 1.0, BLOCK: 1.0} | dict.fromkeys(EXCERPTS, 0.5) | dict.fromkeys(WEAR, 0.1)
    for model, held in unseen:
        for kind in (*ordinary, *(kind.__name__ for kind in UNFORESEEN)):
            for collection in sorted({page.collection for page in held}):
                own = {
                    page.writer: text
                    for page in held
                    if page.collection == collection
                    and (text := {"page": page.whole, **page.texts}.get(kind))
                }
                if len(own) < 2:
                    continue
                texts = Encodings.stack([model.finish(text) for text in own.values()])
                among = agreements(texts, texts)
                shifts += ((among.sum(axis=1) - among.diagonal()) / (len(own) - 1)).tolist()
                shrunk = _prior(model).metric.shrink(np.stack([t.vectors[0] for t in own.values()]))
                cues += map(Reading.cues, own.values(), shrunk)
                weights += [ordinary.get(kind, _UNFORESEEN_EVERY / 2)] * len(own)
    known, roots = np.array(cues), np.sqrt(weights)
    return least_squares(lambda w: roots * (condition_shift(known, w) - shifts), np.zeros(CUES)).x


def _rehearsed(model: RobustModel, held: Sequence[_Page], writers: Sequence[str]) -> np.ndarray:
    """Strangers come from one collection, as the suspects of a case do."""
    casts: dict[str, list[Actor]] = {}
    for writer, rows in rows_by_writer([page.writer for page in held]).items():
        first = held[rows[0]]
        texts = {name: model.finish(text) for name, text in first.texts.items()}
        pages = [model.finish(held[row].whole) for row in rows]
        casts.setdefault(first.collection, []).append(Actor(writers.index(writer), texts, pages))
    # In casts of the size of a fold, so that a collection counts the same in both kinds of round.
    count = FOLDS if len(casts) == 1 and len(held) > 2 * FOLDS else 1
    plain = Metric.plain(model.backend.length)
    return np.concatenate(
        [rehearse(c[at::count], plain) for c in casts.values() for at in range(count)]
    )


def _weighted(model: RobustModel, weights: np.ndarray) -> RobustModel:
    return replace(model, prior=replace(_prior(model), weights=weights))


def _prior(model: RobustModel) -> Prior:
    assert model.prior is not None
    return model.prior
