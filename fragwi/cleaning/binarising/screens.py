"""Strokes that reach us as crumbs: dithered, screened, or grainy from carbon paper or copying.

Blurring gives them back their tone. It is known to be right when it makes most of their contours
vanish and the rest much shorter: whole strokes keep theirs until letters run together.
"""

import cv2
import numpy as np

from fragwi.cleaning.binarising.tones import histogram, square

_BLURS = (0.9, 1.3, 1.8, 2.5)  # deviations in pixels: for screens of up to about 7 pixels
_FEWER = (3.0, 3.5, 4.0, 5.0)  # times fewer contours: more than the smallest whole letters give
_SHORTER = 1.3  # times shorter contours: dust and pepper on whole strokes give less
_SCREENED = 4.5  # and this many with a screen over the paper too
_IN_GREY = 1.5  # more is asked of a grey page, whose threshold smooths a little by itself
_SETTLED = 1.35  # a wider blur is worth while if it leaves this many times fewer contours again
_LONGEST_CRUMB = 6  # pixels: the mean run across a screen's dots; across most strokes it is more
_ROWS = 40  # enough to measure that
_INK, _PAPER = 0.02, 0.6  # quantiles of grey that lie on each, in a tile with a letter
_LEAST_DEPTH = 48  # greys: paler crumbs may be the paper's own
_CUT = 0.38  # of the way from the paper's tone to the ink's
_STRIDE = 7  # of the sample that finds the ink: a prime, so as not to beat with a screen
_TILE = 16 * _STRIDE  # pixels: a letter or two
_TILES = 9  # most must agree, so that one screened picture does not blur a page


def screen_blur(pixels: np.ndarray, cut: int | None) -> float:
    """The deviation of the Gaussian blur that joins the strokes, or 0 if they are whole.

    `cut` is the grey between the two levels of a page that has no more.
    """
    if cut is not None and _is_broad((pixels[:: len(pixels) // _ROWS | 1] <= cut).view(np.uint8)):
        return 0.0
    tiles = _inked_tiles(pixels)
    below = histogram(tiles.reshape(-1, tiles.shape[2])[::9]).cumsum()
    darkest, usual, lightest = np.searchsorted(below, below[-1] * np.array([_INK, 0.5, 1 - _INK]))
    if usual - darkest < max(lightest - usual, _LEAST_DEPTH):  # a negative, or the paper's grain
        return 0.0
    crumbs = _cut(tiles, 0)
    if _is_broad(crumbs):
        return 0.0
    strokes = _cut(tiles, _BLURS[2])
    lengths = _edges(strokes)
    written = lengths > lengths.max() / 4  # a screen can make bare paper seem inked
    shortening = _edges(crumbs)[written] / lengths[written]
    if not _is_most(shortening > _SHORTER):
        return 0.0
    tiles, crumbs = tiles[written], crumbs[written]
    needed = np.multiply(_FEWER, _IN_GREY if cut is None else 1)
    if not _is_most(_contours(crumbs) >= needed[0] * _contours(strokes[written])):
        return 0.0
    chosen, left = 0.0, np.inf
    for blur, fewer in zip(_BLURS, needed, strict=True):
        strokes = _cut(tiles, blur)
        counts = _contours(strokes)
        if chosen and left < _SETTLED * counts.sum():
            break
        if chosen or _are_joined(crumbs, strokes, fewer * counts):
            chosen, left = blur, counts.sum()
    return chosen


def _are_joined(crumbs: np.ndarray, strokes: np.ndarray, least: np.ndarray) -> bool:
    """Whether the `strokes` were `least` crumbs, or lay on a screen, and not just among dust."""
    own = crumbs & cv2.dilate(strokes.reshape(-1, strokes.shape[2]), square(3)).reshape(
        crumbs.shape
    )
    lengths = _edges(strokes)
    if _is_most(_edges(crumbs) > _SCREENED * lengths):
        return True
    return _is_most(_edges(own) > _SHORTER * lengths) and _is_most(_contours(own) >= least)


def _is_broad(masks: np.ndarray) -> bool:
    runs = np.count_nonzero(masks[..., 1:] > masks[..., :-1])
    return bool(np.count_nonzero(masks) > _LONGEST_CRUMB * runs)


def _is_most(agreeing: np.ndarray) -> bool:
    return bool(2 * np.count_nonzero(agreeing) > len(agreeing))


def _inked_tiles(pixels: np.ndarray) -> np.ndarray:
    """[n, height, width] from all over the inked part of the page."""
    height, width = (min(_TILE, side // _STRIDE * _STRIDE) for side in pixels.shape)
    rows, columns = len(pixels) // height, pixels.shape[1] // width
    whole = pixels[: rows * height, : columns * width]
    sample = np.ascontiguousarray(whole[::_STRIDE, ::_STRIDE])
    # Against each tile's own lightest grey, or a dark desk would seem full of ink.
    lightest = sample.reshape(rows, -1, sample.shape[1]).max(axis=1).reshape(rows * columns, -1)
    means = cv2.resize(sample, (columns, rows), interpolation=cv2.INTER_AREA).ravel()
    ink = lightest.max(axis=1) - means
    bare, full = np.sort(ink)[[len(ink) // 10, len(ink) * 9 // 10]]
    inked = np.flatnonzero(ink >= bare + max((full - bare) / 4, min(ink.max() - bare, 3)))
    inked = inked[len(inked) // _TILES // 2 :: max(len(inked) // _TILES, 1)][:_TILES]
    return whole.reshape(rows, height, columns, width)[inked // columns, :, inked % columns]


def _cut(tiles: np.ndarray, blur: float) -> np.ndarray:
    """Masks of the ink, cut between its tone and the paper's. Pale hairlines stay whole."""
    strip = tiles.reshape(-1, tiles.shape[2])
    if blur:
        strip = cv2.GaussianBlur(strip, (2 * round(2 * blur) + 1,) * 2, blur)
    below = histogram(strip[::9]).cumsum()
    ink, paper = np.searchsorted(below, below[-1] * np.array([_INK, _PAPER]))
    return (strip < int(paper - _CUT * (paper - ink))).view(np.uint8).reshape(tiles.shape)


def _edges(masks: np.ndarray) -> np.ndarray:
    """The sides that ink and paper share in each mask."""
    down, across = masks[:, 1:] ^ masks[:, :-1], masks[..., 1:] ^ masks[..., :-1]
    return np.array(
        [cv2.countNonZero(a) + cv2.countNonZero(b) for a, b in zip(down, across, strict=True)]
    )


def _contours(masks: np.ndarray) -> np.ndarray:
    found = (cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE) for mask in masks)
    return np.array([len(contours) for contours, _ in found])
