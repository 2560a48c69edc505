"""Look at the pages again and make their pictures. Each is read once, and then let go."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import zip_longest

import numpy as np

from fragwi.backends.protocol import CharacterScorer, Encoding, Encodings, Explanation, Writing
from fragwi.casework.results import ExaminedPage, Scoring
from fragwi.cleaning.clean import find_ink
from fragwi.evidence.condition import Condition, Flaw, condition_of
from fragwi.features.edges import POINTS_TO_A_LETTER, Edges, find_edges
from fragwi.geometry.ink import Step
from fragwi.hands.pages import divide_page
from fragwi.parallel import Workers
from fragwi.reading.page import Page
from fragwi.reporting.report.case import MOST_EXPLAINED, Case, Question, Specimen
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
from fragwi.reporting.report.pictures import Outline, Picture, picture_of
from fragwi.reporting.report.sheets import NotShown, View, data_address, read_again, view_of

LEADING = 3
_MOST_WRITERS_SHOWN = 2 * MOST_EXPLAINED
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
    picture: Picture | None = None
    condition: Condition | None = None
    hands: int = 1

    @property
    def flaws(self) -> tuple[Flaw, ...]:
        return self.condition.flaws if self.condition else ()


@dataclass(frozen=True)
class Studies:
    """A `Study` for each page's reference, and the specimens `shown` for each leading writer."""

    pages: dict[str, Study]
    shown: dict[str, list[Specimen]]


@dataclass(frozen=True, eq=False)
class _Seen:
    """A page read again, one hand's `writing` on it, and the `study` so far."""

    page: Page
    study: Study
    writing: Writing | None = None
    edges: Edges | None = None
    encoding: Encoding | None = None
    outlines: tuple[Outline, ...] = ()

    def pictured(self, turns: int = 0, marked: Sequence[np.ndarray] = ()) -> Study:
        outlines = [*self.outlines, *(Outline(None, polygon) for polygon in marked)]
        return replace(self.study, picture=picture_of(self.page, self.edges, turns, outlines))


def study_case(case: Case, names: Names, suspect: Sequence[Specimen], workers: Workers) -> Studies:
    """Picture the pages to be explained, their writers' specimens, the `suspect` ones, and more."""
    scorers = scorers_by_character(case.scoring) if case.scoring else []
    study = partial(_study_questioned, case.scoring, scorers)
    studied = workers.map(study, case.explained, "Explaining scores", pure=True)
    pages = {}
    # The runner-up is shown too: a likeness means little until one sees another hand.
    labels: dict[str, set[str]] = defaultdict(set)
    for (question, page), found in zip(case.explained, studied, strict=True):
        pages[names.page(page)] = found
        rows = found.explained.rows if found.explained else []
        for candidate in question.result.candidates[:2]:
            labels[candidate.writer].update(row.kind.label for row in rows)

    shown = _leading_specimens(case, suspect)
    # Those with a set of labels get a large picture, and the others only a thumbnail.
    jobs: dict[Specimen, set[str] | None] = {
        each: labels[writer] for writer, own in shown.items() for each in own
    }
    for specimen in [*suspect, *case.specimens][:_MOST_THUMBNAILS]:
        jobs.setdefault(specimen, None)
    study_specimen = partial(_study_specimen, case.scoring)
    studied = workers.map(study_specimen, list(jobs.items()), "Reading specimens", pure=True)
    pages |= {names.page(each.page): found for each, found in zip(jobs, studied, strict=True)}
    return Studies(pages, shown)


def _leading_specimens(case: Case, suspect: Sequence[Specimen]) -> dict[str, list[Specimen]]:
    """By rank. Of each writer, the `suspect` specimens, and then those with most writing."""
    ranked = zip_longest(*(each.result.candidates[:LEADING] for each in case.pictured))
    writers = list(dict.fromkeys(each.writer for rank in ranked for each in rank if each))
    if case.is_comparison:
        writers = ["B"]
    order = sorted(
        case.specimens,
        key=lambda each: (each.page.source is None, each not in suspect, -each.page.amount),
    )
    return {
        writer: [each for each in order if each.writer == writer][:EXAMPLES]
        for writer in writers[:_MOST_WRITERS_SHOWN]
    }


def _look_again(examined: ExaminedPage, scoring: Scoring | None) -> _Seen:
    """Raises `NotShown`."""
    page = read_again(examined)
    study = Study(data_address(view_of(page).at_most(_THUMBNAIL_SIDE).pixels), examined.steps)
    if scoring is None or examined.unsuitable:
        return _Seen(page, study)
    divided = divide_page(scoring.model, page)
    hands = [hand.page for hand in divided.hands]
    if examined.hand >= len(hands) or (writing := hands[examined.hand].writing) is None:
        return _Seen(page, replace(study, problem=_CHANGED_METHOD))
    read = hands[examined.hand]
    edges = writing.edges or find_edges(find_ink(page))[0]
    study = replace(study, steps=study.steps or read.steps, hands=len(hands))
    if len(edges) >= POINTS_TO_A_LETTER:
        study = replace(study, condition=condition_of(page, edges, read.steps))
    outlines = (Outline(p.share + 1, p.polygon) for p in divided.passages if p.share is not None)
    return _Seen(page, study, writing, edges, read.encoding, tuple(outlines))


def _study_questioned(
    scoring: Scoring | None,
    scorers: Sequence[CharacterScorer],
    asked: tuple[Question, ExaminedPage],
) -> Study:
    question, examined = asked
    try:
        seen = _look_again(examined, scoring)
    except NotShown as problem:
        return Study(problem=str(problem))
    if not (scoring and seen.writing and seen.encoding and (candidate := question.first)):
        return seen.pictured()
    explanation = scoring.model.explain(seen.writing, scoring.scorer, candidate.writer)
    alone = question.alone[list(map(id, question.pages)).index(id(examined))]
    cautions = (caution for hand in (alone, *alone.other_hands) for caution in hand.cautions)
    marked = [polygon for caution in cautions for polygon in caution.places]
    study = seen.pictured(explanation.turns, marked)
    # Several pages have the mean of their scores, so each is held to its own.
    expected = candidate if len(question.pages) == 1 else alone.candidates[0]
    score = explanation.values.sum() + explanation.constant
    if not explanation.labels or not abs(score - expected.score) <= _SCORE_TOLERANCE:
        return replace(study, problem="Its parts do not add up to the reported score.")
    characters = None
    if scorers and set(scorers[0].block_labels) & set(explanation.labels):
        characters = standings(scorers, Encodings.stack([seen.encoding]), candidate.writer)
    explained = _explain(explanation, view_of(seen.page), seen.writing.amount, characters)
    return replace(study, explained=explained)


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


def _study_specimen(scoring: Scoring | None, job: tuple[Specimen, Collection[str] | None]) -> Study:
    specimen, labels = job
    try:
        seen = _look_again(specimen.page, scoring)
    except NotShown as problem:
        return Study(problem=str(problem))
    if labels is None:
        return seen.study
    if scoring is None or seen.writing is None:
        return seen.pictured()
    explanation = scoring.model.explain(seen.writing, scoring.scorer, specimen.writer)
    view = view_of(seen.page).turned(explanation.turns)
    crops = {
        label: _crops(view, explanation, example_boxes(explanation, label)) for label in labels
    }
    return replace(seen.pictured(explanation.turns), crops=crops)


def _crops(view: View, among: Explanation, boxes: np.ndarray) -> list[str]:
    if not len(boxes):
        return []
    context = _CHARACTER_CONTEXT if among.lines else _FRAGMENT_CONTEXT
    span = context * np.quantile(among.boxes[:, 2:].max(axis=1), 0.9)
    return [data_address(view.crop(box, span)) for box in boxes]
