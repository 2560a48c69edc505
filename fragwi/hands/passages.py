"""Outline what each hand wrote on a page, in a few polygons."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import cv2
import numpy as np

from fragwi.features.edges import project
from fragwi.features.parts import hull_of
from fragwi.hands.splitting import LEAST_LETTERS
from fragwi.hands.survey import Survey

_LEAST_MARK = 2.0  # letters
_UNLIKE = 0.5


@dataclass(frozen=True, eq=False)
class Passage:
    """Neighbouring lines or words in one hand.

    Attributes
    ----------
    share
        The place of that hand among the page's, or None if the writing cannot be judged.
    polygon
        [n, 2] convex, of (x, y) on the page as a viewer shows it.
    amount
        Roughly in letters.
    lines
        The first and the last, counted from 1 among the page's lines of writing.
    """

    share: int | None
    polygon: np.ndarray = field(repr=False)
    amount: float
    lines: tuple[int, int]


def find_passages(survey: Survey, shares: Sequence[np.ndarray]) -> list[Passage]:
    """In reading order. Each of the `shares` [p] chooses one hand's parts; some may be in none."""
    parts, edges = survey.parts, (survey.writing.whole or survey.writing).edges
    owners = np.where(np.any(shares, axis=0), np.argmax(shares, axis=0), -1)
    located = parts.located(project(edges.points, edges.to_original))
    breaks = np.flatnonzero(np.diff(survey.stretches(owners))) + 1
    stretches = np.split(np.arange(len(parts)), breaks)
    if survey.writing.ways_up(survey.model.usual) == (-1,):
        stretches.reverse()
    shown = survey.looks.is_writing if survey.looks.is_writing.any() else np.ones(len(parts), bool)
    pieces, line, last = [], 0, None
    for rows in (rows for rows in stretches if parts.amounts[rows] @ shown[rows] >= _LEAST_MARK):
        share, amount = int(owners[rows[0]]), float(parts.amounts[rows].sum())
        is_text = amount >= LEAST_LETTERS or (
            share >= 0 and _resembles(survey, rows, shares[share] & shown)
        )
        judged = is_text and share >= 0
        if is_text and parts.lines[rows[0]] != last:
            line, last = line + 1, parts.lines[rows[0]]
        polygon = hull_of(np.concatenate([located[row].polygon for row in rows]))
        pieces.append(Passage(share if judged else None, polygon, amount, (max(line, 1),) * 2))
    return _joined(pieces)


def _resembles(survey: Survey, rows: np.ndarray, hand: np.ndarray) -> bool:
    """Whether these few parts are about as like the rest of their `hand` as its parts are."""
    rest = np.setdiff1d(np.flatnonzero(hand), rows)
    if len(rest) < 4:
        return True
    roots = np.sqrt(survey.parts.amounts)
    likeness = (survey.similarities - np.eye(len(roots)))[:, rest] @ roots[rest] / roots
    return bool(likeness[rows].mean() > _UNLIKE * np.median(likeness[rest]))


def _joined(pieces: list[Passage]) -> list[Passage]:
    """Each piece joins the last passage in its hand, unless that would cover another hand."""
    middles = [(piece.share, piece.polygon.mean(axis=0).tolist()) for piece in pieces]
    passages: list[Passage] = []
    latest: dict[int, int] = {}
    for piece in pieces:
        if piece.share in latest:
            before = passages[latest[piece.share]]
            polygon = hull_of(np.concatenate([before.polygon, piece.polygon]))
            others = (middle for share, middle in middles if share not in (None, piece.share))
            near = piece.lines[0] <= before.lines[1] + 1
            if near and all(cv2.pointPolygonTest(polygon, at, False) < 0 for at in others):
                amount, lines = before.amount + piece.amount, (before.lines[0], piece.lines[1])
                passages[latest[piece.share]] = Passage(piece.share, polygon, amount, lines)
                continue
        if piece.share is not None:
            latest[piece.share] = len(passages)
        passages.append(piece)
    return passages


def line_numbers(passages: Sequence[Passage]) -> list[int]:
    return sorted({n for each in passages for n in range(each.lines[0], each.lines[1] + 1)})


def lines_text(passages: Sequence[Passage]) -> str:
    """Such as "line 3" or "lines 3-5, 9"."""
    numbers = np.array(line_numbers(passages))
    runs = np.split(numbers, np.flatnonzero(np.diff(numbers) > 1) + 1)
    listed = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return f"line{'s' * (len(numbers) > 1)} {listed}"
