"""Notes from a tablet in dark mode: light strokes on a clear ground, which white paper hides."""

import numpy as np

_LIGHT = 200
_CLEAR_SHARE = 0.7  # of the page, for the ground to count as clear


def has_clear_ground(opacity: np.ndarray) -> bool:
    return bool(opacity.mean() < 255 * (1 - _CLEAR_SHARE))


def has_light_strokes(tone: np.ndarray, opacity: np.ndarray) -> bool:
    """Whether light strokes lie on the clear ground, rather than behind or round darker ones.

    Edges are counted where they run both across and down, as those of ruling do not.
    """
    import cv2

    clear = opacity <= opacity.max() // 2
    light, dark = ~clear & (tone >= _LIGHT), ~clear & (tone < _LIGHT)
    fringe = cv2.dilate(dark.view(np.uint8), np.ones((5, 5), np.uint8)).view(bool)

    def corners(figure: np.ndarray, ground: np.ndarray) -> int:
        return int(np.count_nonzero(figure[1:, 1:] & ground[:-1, 1:] & ground[1:, :-1]))

    # A halo has about as many corners as its stroke. A few light specks are not the writing.
    own = corners(light & ~fringe, clear)
    return own > max(2 * corners(dark, light), corners(dark, ~dark) // 5)


def darkened(tone: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    """Grey on white paper, with light strokes as dark as they were light. Dark ones stay."""
    import cv2

    return ~cv2.multiply(np.maximum(tone, ~tone), opacity, scale=1 / 255)
