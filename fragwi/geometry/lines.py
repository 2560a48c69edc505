"""Split level handwriting into text lines.

Smeared along the writing, each line becomes a ridge. Ridges follow lines that slope or bend, and
need neither a resolution nor empty rows between the lines.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from fragwi.parallel.compiled import compiled

# Ridges are traced on a copy in which lines are this many pixels apart.
_SPACING = 16
# A stroke that lies this much on one line is given to it whole; others are cut between lines.
_WHOLE_STROKE = 0.75


@dataclass(frozen=True, eq=False)
class Line:
    """The ink of one line, without that of its neighbours: `mask` lies at (`left`, `top`)."""

    mask: np.ndarray
    left: int
    top: int

    @classmethod
    def of_pixels(cls, xs: np.ndarray, ys: np.ndarray) -> "Line":
        left, top = int(xs.min()), int(ys.min())
        mask = np.zeros((ys.max() - top + 1, xs.max() - left + 1), np.uint8)
        mask[ys - top, xs - left] = 255
        return cls(mask, left, top)

    @property
    def outline(self) -> np.ndarray:
        """The convex polygon [n, 2] round the ink, as (x, y) in the page's mask."""
        hull = cv2.convexHull(cv2.findNonZero(self.mask))
        return hull.reshape(-1, 2) + np.array([self.left, self.top])


def find_lines(mask: np.ndarray) -> list[Line]:
    """The text lines of a page, from the top. An image of one line gives that line.

    Parameters
    ----------
    mask
        uint8 [height, width], non-zero on ink. Lines run across, within about 10 degrees.
    """
    pixels = cv2.findNonZero(mask)
    if pixels is None:
        return []
    xs, ys = np.asarray(pixels, np.int32).reshape(-1, 2).T
    _, labels, stats, _ = cv2.connectedComponentsWithStats(mask)
    strokes = np.asarray(labels)[ys, xs]
    height = _stroke_height(stats[1:])
    owners = line_numbers(xs, ys, strokes, height)
    order = np.argsort(owners, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(owners[order])) + 1)
    lines = [Line.of_pixels(xs[group], ys[group]) for group in groups if owners[group[0]]]
    # A blot or a stray stroke makes a ridge too, but is narrower or lower than a word.
    return [line for line in lines if np.all(line.mask.shape >= height * np.array([0.5, 1]))]


def line_numbers(
    xs: np.ndarray, ys: np.ndarray, strokes: np.ndarray, height: float, *, squeeze: int = 1
) -> np.ndarray:
    """For each point of ink, its line counted from 1, or 0 where none is near.

    Coordinates are whole numbers, and the points may be a sample. `strokes` numbers the connected
    stroke that each lies on, and `height` is that of a typical stroke. Ridges change slowly along
    the line, so it is quicker to `squeeze` so many columns into one.
    """
    scale = min(_SPACING / _line_spacing(xs, ys, height), 1)
    columns, rows = ((values - values.min()) * scale + _SPACING for values in (xs, ys))
    cells = rows.astype(np.intp), (columns / squeeze).astype(np.intp)
    density, across = _counts(*cells, margin=_SPACING), _SPACING / squeeze
    ridges = _join(_trace_ridges(density, across), across)
    return _keep_strokes_whole(_nearest_ridge(ridges, density.shape)[cells], strokes)


def lines_within(mask: np.ndarray, polygons: Sequence[np.ndarray]) -> list[Line]:
    """The ink inside each of a layout file's `polygons` [n, 2]. Empty ones are left out."""
    lines = []
    for polygon in polygons:
        corners = np.rint(polygon).astype(np.int32)
        left, top = np.maximum(corners.min(axis=0), 0)
        right, bottom = np.maximum(corners.max(axis=0) + 1, 0)
        window = mask[top:bottom, left:right]
        if not window.size:
            continue
        inside = cv2.fillPoly(np.zeros_like(window), [corners], 255, offset=(-int(left), -int(top)))
        ys, xs = np.nonzero(window & inside)
        if len(xs):
            lines.append(Line.of_pixels(xs + left, ys + top))
    return lines


def _stroke_height(stats: np.ndarray) -> float:
    """The height of a typical connected stroke: weighted by ink, so that specks do not count."""
    heights, areas = stats[:, cv2.CC_STAT_HEIGHT], stats[:, cv2.CC_STAT_AREA]
    return float(np.quantile(heights, 0.4, weights=areas, method="inverted_cdf"))


def _counts(rows: np.ndarray, columns: np.ndarray, margin: int = 0) -> np.ndarray:
    shape = rows.max() + 1 + margin, columns.max() + 1 + margin
    flat = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1])
    return flat.reshape(shape).astype(np.float32)


def _line_spacing(xs: np.ndarray, ys: np.ndarray, height: float) -> float:
    """The period of the rows, in strips narrow enough for a slope not to blur it."""
    profiles = _counts(ys - ys.min(), ((xs - xs.min()) / (6 * height)).astype(np.intp))
    size = 2 * cv2.getOptimalDFTSize(len(profiles) + int(4 * height))
    power = (np.abs(np.fft.rfft(profiles, size, axis=0)) ** 2).sum(axis=1)
    frequencies = 2 * np.pi * height * np.fft.rfftfreq(size)
    power *= np.exp(-((frequencies / 8) ** 2))
    # The rows stop resembling each other over about the height of the small letters.
    whole = np.fft.irfft(power)
    alone = max(3 * height, 5.0 * float(np.argmax(whole < 0.4 * whole[0])))
    # Without the slow waves of paragraphs, the first strong repeat is that of the lines.
    likeness = np.fft.irfft(power * -np.expm1(-((frequencies / 3) ** 2)))[: len(profiles) + 2]
    before, here, after = likeness[:-2], likeness[1:-1], likeness[2:]
    least = max(0.1 * likeness[0], 0.025 * whole[0])
    lags = np.flatnonzero((here > before) & (here >= after) & (here > least)) + 1
    lags = lags[lags > 0.8 * height]
    if not len(lags):
        return alone
    return min(float(lags[likeness[lags] > 0.5 * likeness[lags].max()][0]), 1.5 * alone)


def _trace_ridges(density: np.ndarray, across: float) -> list[np.ndarray]:
    """Each ridge as [n, 2] of (column, row) from left to right, the one with most ink first.

    So many columns `across` are as long as lines are apart.
    """
    smeared = cv2.GaussianBlur(density, (0, 0), 0.7 * across, sigmaY=0.15 * _SPACING)
    crest = (smeared > np.roll(smeared, 1, 0)) & (smeared >= np.roll(smeared, -1, 0))
    typical = np.average(smeared[crest], weights=smeared[crest])
    crest &= smeared > 0.15 * typical
    _, labels = cv2.connectedComponents(crest.astype(np.uint8))
    rows, columns = np.divmod(np.flatnonzero(crest), crest.shape[1])
    numbers = np.asarray(labels)[rows, columns] - 1
    points = np.column_stack([columns, rows])[np.lexsort((columns, numbers))]
    starts = [0, *np.bincount(numbers).cumsum().tolist()]
    weights = np.bincount(numbers, smeared[rows, columns])
    least = min(0.4 * across * typical, weights.max())
    strong = np.argsort(-weights)[: np.count_nonzero(weights >= least)]
    return [points[starts[index] : starts[index + 1]] for index in strong]


def _join(ridges: list[np.ndarray], across: float) -> list[np.ndarray]:
    """Join ridges across gaps between words, and drop those of ascenders and accents."""
    lines: list[np.ndarray] = []
    for ridge in ridges:
        for index in reversed(range(len(lines))):
            if _belong_together(line := lines[index], ridge, 4 * across):
                beyond = (ridge[:, 0] < line[0, 0]) | (ridge[:, 0] > line[-1, 0])
                joined = np.concatenate([lines.pop(index), ridge[beyond]])
                ridge = joined[np.argsort(joined[:, 0], kind="stable")]
        lines.append(ridge)
    return sorted(lines, key=lambda line: line[:, 1].sum() / len(line))


@compiled
def _belong_together(line: np.ndarray, ridge: np.ndarray, widest_gap: float) -> bool:
    """By the mean height between them where they overlap, or else between their near ends."""
    left, right = max(line[0, 0], ridge[0, 0]), min(line[-1, 0], ridge[-1, 0])
    beside = left < right and len(ridge) < min(0.3 * len(line), widest_gap)
    apart = 0.0
    for step in range(8):
        column = left + (right - left) * step / 7
        apart += abs(_row_at(line, column) - _row_at(ridge, column)) / 8
    return left - right < widest_gap and apart < (0.65 if beside else 0.5) * _SPACING


@compiled
def _row_at(ridge: np.ndarray, column: float) -> float:
    after = int(np.searchsorted(ridge[:, 0], column, side="right"))
    if after in (0, len(ridge)):
        return float(ridge[min(after, len(ridge) - 1), 1])
    share = (column - ridge[after - 1, 0]) / (ridge[after, 0] - ridge[after - 1, 0])
    return ridge[after - 1, 1] + share * (ridge[after, 1] - ridge[after - 1, 1])


def _nearest_ridge(ridges: list[np.ndarray], shape: tuple[int, ...]) -> np.ndarray:
    """For each cell, its ridge counted from 1, or 0 where none is near."""
    drawn = np.zeros(shape, np.int32)
    for number, ridge in enumerate(ridges, 1):
        cv2.polylines(drawn, [ridge.astype(np.int32)], False, number)
    distances, nearest = cv2.distanceTransformWithLabels(
        (drawn == 0).astype(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    numbers = np.zeros(nearest.max() + 1, np.int32)
    numbers[nearest[drawn > 0]] = drawn[drawn > 0]
    return np.where(distances < 0.8 * _SPACING, numbers[nearest], 0)


def _keep_strokes_whole(owners: np.ndarray, strokes: np.ndarray) -> np.ndarray:
    lines = int(owners.max()) + 1
    pairs, counts = np.unique(strokes.astype(np.int64) * lines + owners, return_counts=True)
    stroke, line = np.divmod(pairs, lines)
    most = counts >= _WHOLE_STROKE * np.bincount(strokes)[stroke]
    whole = np.full(strokes.max() + 1, -1, owners.dtype)
    whole[stroke[most]] = line[most]
    return np.where(whole[strokes] >= 0, whole[strokes], owners)
