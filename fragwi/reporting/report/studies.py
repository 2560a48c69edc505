"""Look at the pages again and make their pictures. Each is read once, and then let go."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from fragwi.backends.protocol import CharacterScorer, Encodings, Explanation
from fragwi.casework.results import ExaminedPage, Scoring
from fragwi.geometry.ink import Step
from fragwi.hands.pages import writing_of
from fragwi.parallel import Workers
from fragwi.reporting.report.case import Case, Question, Specimen
from fragwi.reporting.report.characters import (
    Standing,
    scorers_by_character,
    standings,
)
from fragwi.reporting.report.heat import heat_map, tinted
from fragwi.reporting.report.names import Names
from fragwi.reporting.report.parts import (
    EXAMPLES,
    Kind,
    clear_one_first,
    example_boxes,
    kinds_of,
    most_telling,
)
from fragwi.reporting.report.sheets import NotShown, View, data_address, read_again, view_of

_THUMBNAIL_SIDE = 420
_PICTURE_SIDE = 1400
_MOST_THUMBNAILS = 24
_MOST_CHARACTERS = 30
_MOST_MARKS = 2000
# The side of a crop, in multiples of the page's larger boxes: all are equally enlarged.
_FRAGMENT_CONTEXT = 2.2
_CHARACTER_CONTEXT = 1.1
_SCORE_TOLERANCE = 1e-3
_CHANGED_METHOD = "It can no longer be measured as it was."


@dataclass(frozen=True)
class Row:
    """A kind of fragment, or a character, with `crops` of it and the `place` of the first."""

    kind: Kind
    crops: list[str]
    place: list[float]
    standing: Standing | None = None


@dataclass(frozen=True)
class Lines:
    """The plain page, its lines' polygons, and each character with its box's edges."""

    picture: str
    outlines: list[list[list[float]]]
    marks: list[tuple[str, list[float]]]


@dataclass(frozen=True)
class Explained:
    """A page's score in pictures, `size` pixels large. ``raising + lowering + constant`` is it."""

    heat: str
    size: tuple[int, int]
    raising: float
    lowering: float
    constant: float
    rows: list[Row]
    distances: list[float]
    lines: Lines | None


@dataclass(frozen=True)
class Study:
    """What there is to show of a page, or the `problem` that stood in the way."""

    thumbnail: str | None = None
    steps: tuple[Step, ...] = ()
    problem: str | None = None
    explained: Explained | None = None
    crops: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class Studies:
    """A `Study` for each page's reference, and the specimens `shown` for each writer."""

    pages: dict[str, Study]
    shown: dict[str, list[Specimen]]


def study_case(case: Case, names: Names, suspect: Sequence[Specimen], workers: Workers) -> Studies:
    """Picture the pages to be explained, their writers' specimens, the `suspect` ones, and more."""
    scorers = scorers_by_character(case.scoring) if case.scoring else []
    study = partial(_study_questioned, case.scoring, scorers)
    studied = workers.map(study, case.explained, "Explaining scores", pure=True)
    pages = {}
    # The runner-up is shown too: a likeness means little until one sees another hand.
    labels: dict[str, set[str]] = {}
    for (question, page), found in zip(case.explained, studied, strict=True):
        pages[names.page(page)] = found
        rows = found.explained.rows if found.explained else []
        for candidate in question.candidates[:2]:
            labels.setdefault(candidate.writer, set()).update(row.kind.label for row in rows)

    fullest = sorted(case.specimens, key=lambda each: (each.page.source is None, -each.page.amount))
    shown = {
        writer: [each for each in fullest if each.writer == writer][:EXAMPLES] for writer in labels
    }
    jobs = {each: labels[writer] for writer, own in shown.items() for each in own}
    for specimen in [*suspect, *case.specimens][:_MOST_THUMBNAILS]:
        jobs.setdefault(specimen, set())
    study_specimen = partial(_study_specimen, case.scoring)
    studied = workers.map(study_specimen, list(jobs.items()), "Reading specimens", pure=True)
    pages |= {names.page(each.page): found for each, found in zip(jobs, studied, strict=True)}
    return Studies(pages, shown)


def _study_questioned(
    scoring: Scoring | None,
    scorers: Sequence[CharacterScorer],
    asked: tuple[Question, ExaminedPage],
) -> Study:
    question, examined = asked
    try:
        page = read_again(examined)
    except NotShown as problem:
        return Study(problem=str(problem))
    view = view_of(page)
    study = Study(data_address(view.at_most(_THUMBNAIL_SIDE).pixels))
    if scoring is None or examined.unsuitable or not question.candidates:
        return study
    model, candidate = scoring.model, question.candidates[0]
    writing = writing_of(model, page, examined.hand)
    if writing.unsuitable:
        return replace(study, problem=_CHANGED_METHOD)
    explanation = model.explain(writing, scoring.scorer, candidate.writer)
    score = explanation.values.sum() + explanation.constant
    encoded, expected = Encodings.stack([model.encode(writing)]), candidate.score
    if len(question.pages) > 1:
        # The reported score is a mean over the pages, so this one is held to its own.
        expected = scoring.scorer.score(encoded)[0, scoring.scorer.writers.index(candidate.writer)]
    if not explanation.labels or not abs(score - expected) <= _SCORE_TOLERANCE:
        return replace(study, problem="Its parts do not add up to the reported score.")
    characters = None
    if scorers and set(scorers[0].block_labels) & set(explanation.labels):
        characters = standings(scorers, encoded, candidate.writer)
    return replace(study, explained=_explain(explanation, view, writing.amount, characters))


def _explain(
    explanation: Explanation, view: View, letters: float, characters: dict[str, Standing] | None
) -> Explained:
    view = view.turned(explanation.turns)
    picture = view.around(explanation.boxes, margin=0.03).at_most(_PICTURE_SIDE)
    heat = heat_map(explanation, picture, letters)
    kinds = kinds_of(explanation)
    lines = None
    if characters is None:
        kinds = most_telling(kinds)
    else:
        kinds = [kind for kind in kinds if kind.label in characters]
        if len(kinds) > _MOST_CHARACTERS:
            del kinds[_MOST_CHARACTERS // 2 : -_MOST_CHARACTERS // 2]
        lines = _lines(explanation, picture)
    rows: list[Row] = []
    for kind in kinds:
        boxes = example_boxes(explanation, kind.label, lowering=kind.total < 0)
        boxes = clear_one_first(boxes, picture.edges(boxes), [row.place for row in rows])
        crops = _crops(view, explanation, boxes)
        standing = characters[kind.label] if characters else None
        rows.append(Row(kind, crops, picture.edges(boxes)[0].tolist(), standing))
    return Explained(
        data_address(tinted(picture.pixels, heat)),
        (heat.shape[1], heat.shape[0]),
        float(heat[heat > 0].sum(dtype=float)),
        float(heat[heat < 0].sum(dtype=float)),
        float(explanation.constant),
        rows,
        [standing.distance for standing in (characters or {}).values()],
        lines,
    )


def _lines(explanation: Explanation, picture: View) -> Lines:
    edges = picture.edges(explanation.boxes).round(1).tolist()
    marks = list(zip(explanation.labels, edges, strict=True))[:_MOST_MARKS]
    outlines = [np.rint(picture.points(line)).tolist() for line in explanation.lines]
    return Lines(data_address(picture.pixels), outlines, marks)


def _study_specimen(scoring: Scoring | None, job: tuple[Specimen, Collection[str]]) -> Study:
    specimen, labels = job
    try:
        page = read_again(specimen.page)
    except NotShown as problem:
        return Study(problem=str(problem))
    view = view_of(page)
    study = Study(data_address(view.at_most(_THUMBNAIL_SIDE).pixels), specimen.page.steps)
    if scoring is None or (study.steps and not labels):
        return study
    writing = writing_of(scoring.model, page)
    if writing.unsuitable:
        return replace(study, problem=_CHANGED_METHOD)
    study = replace(study, steps=study.steps or writing.steps + scoring.model.encode(writing).steps)
    if not labels:
        return study
    explanation = scoring.model.explain(writing, scoring.scorer, specimen.writer)
    view = view.turned(explanation.turns)
    crops = {
        label: _crops(view, explanation, example_boxes(explanation, label)) for label in labels
    }
    return replace(study, crops=crops)


def _crops(view: View, among: Explanation, boxes: np.ndarray) -> list[str]:
    if not len(boxes):
        return []
    context = _CHARACTER_CONTEXT if among.lines else _FRAGMENT_CONTEXT
    span = context * np.quantile(among.boxes[:, 2:].max(axis=1), 0.9)
    return [data_address(view.crop(box, span)) for box in boxes]
