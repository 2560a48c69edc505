"""Whether what is left of a page is enough handwriting to measure."""

from collections.abc import Mapping

import numpy as np

from fragwi.geometry.marks import Marks

_LEAST_STROKE = 25  # pen widths of line: two or three letters
_LEAST_PIXELS = 100  # of line: fewer cannot show two letters, however fine the pen
_STROKE = 10  # outline over thickness: dots have less, and a broad pen's stubby letters more
_BENT = 2.15  # winding: a straight bar has 2
_LEAST_BENT = 0.1  # of the ink: letters bend, and what is left of a rule or an edge does not
_DEBRIS = 3  # so many times more removed than kept, and the rest may be only what was missed
_MORE_AMONG_DEBRIS = 2.4  # times the least stroke: then it takes a word
_DROWNED = 6  # times more grain than writing: so much grain forms letter-like clumps by chance
_TOGETHER = 8  # letters: how far apart those of one passage may stand
_TRIED = 20  # letters round which a passage is sought
_ONLY = {
    "dots": "dotted ruling",
    "ruling": "ruling",
    "print": "printed text",
    "stamps": "stamps or seals",
    "drawings": "drawings or pictures",
    "scribbles": "scribbles",
    "show-through": "show-through from the back",
    "blots": "blots or pictures",
    "specks": "specks or noise",
}


def why_unsuitable(marks: Marks, removed: Mapping[str, float]) -> str | None:
    """`removed` holds the pixels that each step took away."""
    drowned = removed.get("specks", 0) > _DROWNED * marks.area.sum()
    if not drowned and _holds_writing(marks, sum(removed.values())):
        return None
    causes = {name: removed.get(name, 0) for name in _ONLY}
    causes["specks"] += marks.area[~marks.is_stroke].sum()
    cause = max(causes, key=causes.__getitem__)
    if marks.area[marks.is_stroke].sum() > causes[cause]:
        return "The page holds only a few strokes."
    if not causes[cause]:
        return "The page is blank."
    return f"The page holds {_ONLY[cause]}, but no handwriting."


def _holds_writing(marks: Marks, removed: float) -> bool:
    strokes = marks.outline > _STROKE * marks.thickness
    bent = strokes & (marks.winding > _BENT)
    area, least = marks.area.sum(), max(_LEAST_STROKE * marks.pen, _LEAST_PIXELS)
    if marks.area[bent].sum() <= _LEAST_BENT * area:
        return False
    if removed < _DEBRIS * area:
        return _has_passage(marks, strokes, least)
    return _has_passage(marks, bent, _MORE_AMONG_DEBRIS * least)


def _has_passage(marks: Marks, letters: np.ndarray, least: float) -> bool:
    """Whether some letters that stand close together have strokes `least` pixels long in all."""
    lengths, x, y = marks.outline[letters] / 2, marks.x[letters], marks.y[letters]
    some, reach = np.s_[:: len(x) // _TRIED + 1, None], _TOGETHER * marks.letter
    close = (np.abs(x[some] - x) < reach) & (np.abs(y[some] - y) < reach)
    return bool((close @ lengths).max() >= least)
