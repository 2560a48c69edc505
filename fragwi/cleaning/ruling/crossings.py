"""Take rules out of a mask, and restore the strokes that cross or touch them."""

from collections.abc import Sequence

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import square
from fragwi.cleaning.ruling.rules import Rule
from fragwi.cleaning.ruling.tracking import BARE
from fragwi.geometry.marks import find_marks, weighted_quantile
from fragwi.geometry.runs import run_pixels
from fragwi.parallel.compiled import compiled

_HIDDEN, _INK = 1, 255
_ANGLES = np.arange(12) * np.pi / 12
_DIRECTIONS = np.c_[np.cos(_ANGLES), np.sin(_ANGLES)]
_NEAR = 4  # pixels beyond a rule's width: no stroke further off can pass under it
_SLANTING = 2.5  # widths of a rule: the way through it of a stroke at 24 degrees
_SAMPLE_ROWS, _ROW_STEP = 512, 16  # some lines of writing, which show its pen and its tone
_TONE_SAMPLES = 2000  # runs: enough for the ink's darkness
_USUAL_INK = 0.6  # a quantile of darkness: above the middle, as the ends of strokes are pale
_FRINGE = 0.35  # pixels that rounding adds to each side of a rule
_PALER = 0.8  # of the ink's darkness: a darker rule cannot be told from ink by its tone
_AS_RULE = 0.05  # of the way from the rule's darkness to the ink's: no ink lies here
_AS_INK = 0.3  # and from here on some does
_AS_INK_ALONE = 0.7  # away from strokes it takes more, as two rules are darker where they cross


def erase_rules(mask: np.ndarray, rules: Sequence[Rule], darkness: np.ndarray | None) -> np.ndarray:
    """The mask without the rules.

    Under a rule, a pixel is ink if it is clearly darker than the rule. Where that cannot be
    told, it is ink if it lies on a stroke's straight way through, or completes a stroke's width.
    """
    known = mask.copy()
    flat = known.reshape(-1)
    bands = [_band(rule, mask.shape) for rule in rules]
    bands = [band[flat[band] > 0] for band in bands]
    covered = np.concatenate(bands)
    flat[covered] = 0
    sample = _fullest_rows(known)
    strokes = find_marks(known[sample])
    widest = max(rule.width for rule in rules)
    near = cv2.dilate(known, square(widest + _NEAR)).reshape(-1)
    flat[covered[near[covered] > 0]] = _HIDDEN
    if darkness is not None and len(strokes):
        rows, starts, ends = strokes.runs[:, :: strokes.runs.shape[1] // _TONE_SAMPLES + 1]
        tones = darkness[sample][rows, (starts + ends) // 2]
        ink = weighted_quantile(tones, ends - starts, _USUAL_INK)
        _judge_by_tone(known, rules, bands, darkness, ink)
    doubtful = covered[flat[covered] == _HIDDEN]
    kept = np.zeros(len(doubtful), np.uint8)
    _restore(known, doubtful, _DIRECTIONS, int(_SLANTING * widest + _NEAR), strokes.pen, kept)
    flat[doubtful] = kept
    # A majority of nine smooths the joins.
    around = (np.arange(-1, 2)[:, None] * mask.shape[1] + np.arange(-1, 2)).ravel()
    votes = sum(flat.take(doubtful + offset, mode="clip") & 1 for offset in around)
    flat[doubtful] = np.where(votes >= 5, _INK, 0)
    return known


def _fullest_rows(mask: np.ndarray) -> slice:
    ink = np.count_nonzero(mask[::_ROW_STEP], axis=1)
    window = np.ones(min(_SAMPLE_ROWS // _ROW_STEP, len(ink)))
    top = _ROW_STEP * int(np.convolve(ink, window, "valid").argmax())
    return slice(top, top + _SAMPLE_ROWS)


def _band(rule: Rule, shape: tuple[int, ...]) -> np.ndarray:
    """The flat indices of the pixels that a rule may have blackened."""
    bare = rule.track.states == BARE
    half = rule.width / 2 + _FRINGE
    own = (rule.track.widths - 1) / 2
    low = np.where(bare, rule.track.centres - own, rule.centres - half)
    high = np.where(bare, rule.track.centres + own, rule.centres + half)
    first = np.maximum(np.ceil(low), 0).astype(np.intp)
    ends = np.minimum(np.floor(high) + 1, shape[not rule.across]).astype(np.intp)
    along, aside = run_pixels(rule.along, first, np.maximum(ends, first))
    return aside * shape[1] + along if rule.across else along * shape[1] + aside


def _judge_by_tone(
    known: np.ndarray,
    rules: Sequence[Rule],
    bands: Sequence[np.ndarray],
    darkness: np.ndarray,
    ink: float,
) -> None:
    """Settle what can be settled under those rules that are clearly paler than the `ink`."""
    flat, tones = known.reshape(-1), darkness.reshape(-1)
    for rule, band in zip(rules, bands, strict=True):
        bare = np.flatnonzero(rule.track.states == BARE)
        x, y = rule.pixels(bare[:: len(bare) // 100 + 1]).T.astype(np.intp)
        own = float(np.sort(tones.take(y * known.shape[1] + x, mode="clip"))[len(x) * 4 // 5])
        if own < _PALER * ink:
            excess, hidden = (tones[band] - own) / (ink - own), flat[band] == _HIDDEN
            flat[band[hidden & (excess <= _AS_RULE)]] = 0
            flat[band[excess > np.where(hidden, _AS_INK, _AS_INK_ALONE)]] = _INK


@compiled
def _restore(
    known: np.ndarray,
    doubtful: np.ndarray,
    directions: np.ndarray,
    reach: int,
    pen: float,
    kept: np.ndarray,
) -> None:
    """Look from each hidden pixel along rays, to where they leave the rule and then the ink."""
    height, width = known.shape
    for index in range(len(doubtful)):
        row, column = doubtful[index] // width, doubtful[index] % width
        for ray in range(len(directions)):
            sides, hidden = 0, 0
            for sign in range(-1, 2, 2):
                dx, dy = sign * directions[ray, 0], sign * directions[ray, 1]
                under, inked = 0, 0
                while under < reach and inked <= pen:
                    step = under + inked + 1
                    x, y = int(column + 0.5 + step * dx), int(row + 0.5 + step * dy)
                    if not (0 <= x < width and 0 <= y < height) or known[y, x] == 0:
                        break
                    if known[y, x] == _INK or inked:
                        inked += 1
                    else:
                        under += 1
                sides += inked >= 2
                hidden += under
                if inked and under + inked < pen - 0.5:  # thinner than the pen without this pixel
                    kept[index] = _INK
            if kept[index] or (sides == 2 and hidden < reach):
                kept[index] = _INK
                break
