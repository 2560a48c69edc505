"""Pick the points of a few neighbouring words."""

import numpy as np

# A step to the next line counts as much as this many times its length along the line.
_ACROSS_LINES = 16


def neighbouring_points(points: np.ndarray, share: float, seed: int) -> np.ndarray:
    """Sorted indices of `share` of the level `points` [n, 2], in a band round a random one."""
    x, y = points[np.random.default_rng(seed).integers(len(points))].astype(float)
    distances = np.maximum(np.abs(points[:, 0] - x), _ACROSS_LINES * np.abs(points[:, 1] - y))
    count = min(max(round(share * len(points)), 1), len(points))
    furthest = np.partition(distances, count - 1)[count - 1]
    near = distances < furthest
    near[np.flatnonzero(distances == furthest)[: count - np.count_nonzero(near)]] = True
    return np.flatnonzero(near)
