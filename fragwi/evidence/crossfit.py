"""Simulate cases from labelled pages, so that their scores are distributed like real ones.

A page that shaped a scorer scores differently from a new one, so each fold of writers is
questioned under scorers that were made without it. The model is kept: its codebooks rest on so
many fragments that fitting them again for each fold hardly moves a score.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from fragwi.backends.protocol import Encoding, Encodings, Model, Writing
from fragwi.evidence.lineup import Lineup
from fragwi.evidence.simulation import FEW_WORDS, FOLDS, LINE, WHOLE, Recorder, Simulation
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import Workers

LEAST_WRITERS = 20
"""Calibration needs this many writers with two pages or more."""

EXCERPTS = (5, FEW_WORDS, LINE, 120)
"""The lengths of the short texts that are simulated, in letters."""


def sample_writers(
    writers: Sequence[str | None], most_writers: int, most_pages: int
) -> dict[str, list[int]]:
    """A seeded sample of the writers, those with several pages first, and some pages of each."""
    rows = rows_by_writer(writers)
    names = sorted(rows)
    shuffled = [names[place] for place in np.random.default_rng(0).permutation(len(names))]
    shuffled.sort(key=lambda name: len(rows[name]) < 2)
    return {name: rows[name][:most_pages] for name in shuffled[:most_writers]}


def simulate_population(
    model: Model, population: Encodings, writings: Sequence[Writing], workers: Workers
) -> Simulation:
    """Let each fold play the suspects and the strangers, with the others as the population."""
    pages = rows_by_writer(population.writers)
    recorder = Recorder(list(pages))
    for fold in range(FOLDS):
        suspects = list(pages.values())[fold::FOLDS]
        held = {row: writings[row] for own in suspects for row in own}
        background = population.take([row for row in range(len(population)) if row not in held])
        cohort = model.scorer(background)
        texts = _Texts(model, population, held, workers)
        for turn in range(max(map(len, suspects))):
            asked = texts.take([own[turn] for own in suspects if turn < len(own)])
            paired = texts.take([own[turn] for own in suspects if turn < len(own) and len(own) > 1])
            for place, (excerpt, specimens) in enumerate(_specimen_sets(texts, suspects, turn)):
                lineup = Lineup.of(model.scorer(specimens, background), background, cohort)
                recorder.compare(lineup, specimens, paired, excerpt)
                if place == 0:
                    recorder.search(lineup, asked)
    return recorder.finish(len(population))


def _specimen_sets(
    texts: "_Texts", suspects: list[list[int]], turn: int
) -> Iterator[tuple[int, Encodings]]:
    """Besides each writer's questioned page: all their others, one of those, and parts of it."""
    spare = [own[turn + 1 :] + own[:turn] or own for own in suspects]
    if any(len(own) > 1 for own in spare):
        yield WHOLE, texts.take([row for own in spare for row in own])[WHOLE]
    singles = texts.take([own[0] for own in spare])
    for excerpt in (WHOLE, FEW_WORDS, LINE):
        if len(singles[excerpt]):
            yield excerpt, singles[excerpt]


def simulate_known(
    model: Model, known: Encodings, questioned: Mapping[int, Writing], workers: Workers
) -> Simulation:
    """Question pages of the `known` writers against the rest of their pages.

    `questioned` holds the writing of the rows to question, one for a writer. In each round, one
    fold is wholly absent and the next lacks only those pages.
    """
    rows = list(questioned)
    writers = [str(known.writers[row]) for row in rows]
    recorder = Recorder(writers)
    texts = _Texts(model, known, questioned, workers)
    for fold in range(FOLDS):
        following = slice((fold + 1) % FOLDS, None, FOLDS)
        absent, present, asked = set(writers[fold::FOLDS]), set(writers[following]), rows[following]
        kept = [r for r, name in enumerate(known.writers) if name not in absent and r not in asked]
        background = known.take(kept)
        lineup = Lineup.of(model.scorer(background), background)
        specimens = known.take([row for row in kept if known.writers[row] in present])
        recorder.compare(lineup, specimens, texts.take(asked))
        recorder.search(lineup, texts.take(rows[fold::FOLDS]))
    return recorder.finish(len(known))


class _Texts:
    """Some pages, encoded whole and as an excerpt of each length that they are longer than."""

    def __init__(
        self, model: Model, pages: Encodings, writings: Mapping[int, Writing], workers: Workers
    ) -> None:
        def encode(text: tuple[int, int]) -> Encoding:
            length, row = text
            if length == WHOLE:
                return pages.page(row)
            return model.encode(writings[row].excerpt(length, seed=row + length))

        lengths = (WHOLE, *EXCERPTS)
        texts = [(n, row) for n in lengths for row in writings if pages.amounts[row] > 1.5 * n]
        self._places = {text: place for place, text in enumerate(texts)}
        encodings = list(workers.map(encode, texts, "Calibrating", pure=True))
        self._encodings = Encodings.stack(encodings, [pages.writers[row] for _, row in texts])

    def take(self, rows: Sequence[int]) -> dict[int, Encodings]:
        """By the length of the excerpt."""
        places = self._places
        return {
            length: self._encodings.take([places[length, r] for r in rows if (length, r) in places])
            for length in (WHOLE, *EXCERPTS)
        }
