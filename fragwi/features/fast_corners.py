"""FAST corners of a blurred page: the same pixels as OpenCV's blur and detector give.

OpenCV tests and scores corners one at a time. Scoring every pixel with nothing but minima and
maxima of bytes has no branch, so the processor does 32 or more at once. An IAM form takes 2.9 ms,
5.6 with OpenCV's blur and 7.3 with its detector too, which saves 12% of `identify --preset paper`.
"""

import cv2
import numpy as np

from fragwi.geometry.runs import find_pixels
from fragwi.parallel.compiled import compiled

_THRESHOLD = 10
_ROWS_IN_CACHE = 240
_CONTEXT = 7  # 3 rows for the blur, 3 for the circle and 1 for the neighbours' scores


def fast_corners(pixels: np.ndarray) -> np.ndarray:
    """[n, 2] of (x, y), row by row: FAST-9 corners after a Gaussian blur of sigma 1.

    A corner is a pixel from which 9 in a row of the 16 on a circle around it differ by more
    than 10 grey levels, and by more than for any of its neighbours.
    """
    found = [np.empty((0, 2), np.int32)]
    for top in range(0, len(pixels), _ROWS_IN_CACHE):
        start = max(top - _CONTEXT, 0)
        band = pixels[start : top + _ROWS_IN_CACHE + _CONTEXT]
        if band.min() == band.max():
            continue
        blurred, scores = np.empty(band.shape, np.uint8), np.zeros(band.shape, np.uint8)
        _blur(cv2.copyMakeBorder(band, 3, 3, 3, 3, cv2.BORDER_REFLECT_101), blurred)
        _score(blurred, scores)
        peaks = np.zeros(band.shape, bool)
        _find_peaks(scores, peaks)
        x, y = find_pixels(peaks[top - start :][:_ROWS_IN_CACHE])
        found.append(np.column_stack([x, y + top]))
    return np.concatenate(found)


@compiled
def _blur(padded: np.ndarray, blurred: np.ndarray) -> None:
    """With the weights, in 256ths, and the rounding that OpenCV uses for sigma 1."""
    down = np.empty(padded.shape[1], np.uint16)
    for y in range(len(blurred)):
        for x in range(len(down)):
            outer = padded[y, x] + padded[y + 6, x] + 14 * (padded[y + 1, x] + padded[y + 5, x])
            down[x] = outer + 62 * (padded[y + 2, x] + padded[y + 4, x]) + 102 * padded[y + 3, x]
        for x in range(blurred.shape[1]):
            outer = down[x] + down[x + 6] + 14 * (down[x + 1] + down[x + 5])
            total = outer + 62 * (down[x + 2] + down[x + 4]) + 102 * down[x + 3]
            blurred[y, x] = np.uint32(np.int64(total) + 32768) >> 16


@compiled
def _score(pixels: np.ndarray, scores: np.ndarray) -> None:
    """By how much the best arc of 9 is all brighter, or all darker, than the centre."""
    for y in range(len(pixels) - 6):
        r0, r1, r2, r3 = pixels[y], pixels[y + 1], pixels[y + 2], pixels[y + 3]
        r4, r5, r6, out = pixels[y + 4], pixels[y + 5], pixels[y + 6], scores[y + 3]
        for x in range(len(out) - 6):
            # The circle, clockwise, by quarters.
            a = r0[x + 3], r0[x + 4], r1[x + 5], r2[x + 6]
            b = r3[x + 6], r4[x + 6], r5[x + 5], r6[x + 4]
            c = r6[x + 3], r6[x + 2], r5[x + 1], r4[x]
            d = r3[x], r2[x], r1[x + 1], r0[x + 2]
            centre = bright = dark = r3[x + 3]
            for _ in range(4):
                # Four arcs begin in quarter a. All hold a3, b and c0, and differ at the ends.
                (a0, a1, a2, a3), (c0, c1, c2, c3) = a, c
                early = min(max(a0, c1), a1, a2)
                late = min(max(a2, c3), c1, c2)
                bright = max(bright, min(max(early, late), a3, b[0], b[1], b[2], b[3], c0))
                early = max(min(a0, c1), a1, a2)
                late = max(min(a2, c3), c1, c2)
                dark = min(dark, max(min(early, late), a3, b[0], b[1], b[2], b[3], c0))
                a, b, c, d = b, c, d, a
            out[x + 3] = max(np.uint8(bright - centre), np.uint8(centre - dark))


@compiled
def _find_peaks(scores: np.ndarray, peaks: np.ndarray) -> None:
    for y in range(len(scores) - 2):
        above, level, below, out = scores[y], scores[y + 1], scores[y + 2], peaks[y + 1]
        for x in range(len(out) - 2):
            rivals = max(above[x], above[x + 1], above[x + 2], below[x], below[x + 1], below[x + 2])
            out[x + 1] = level[x + 1] > max(rivals, level[x], level[x + 2], np.uint8(_THRESHOLD))
