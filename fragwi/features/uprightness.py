"""Tell which way up writing is. It is learnt from the pages at hand, and so suits any script."""

import numpy as np

from fragwi.features.edge_fragments import SHAPE_VIEW, cut_fragments
from fragwi.features.edges import Edges

_HALF = SHAPE_VIEW.length // 2
LEAN_LENGTH = _HALF * _HALF

_FRAGMENTS = 2000
_RIDGES = (3.0, 3.0, 0.5, 0.1)
_DOUBT = 0.3
_MIRROR_RIDGE = 30
_MIRROR_SHARE = 0.75


def lean(edges: Edges) -> np.ndarray:
    """A unit vector that changes sign when the writing is turned upside down.

    It is the covariance of the part of a fragment that the turn negates with the part it keeps.
    """
    fragments = cut_fragments(edges, edges.points[:: len(edges) // _FRAGMENTS + 1], SHAPE_VIEW)
    turned = SHAPE_VIEW.upside_down(fragments)[:, :_HALF]
    odd, even = fragments[:, :_HALF] - turned, fragments[:, :_HALF] + turned
    moments = (odd.T @ (even - even.mean(axis=0))).ravel()
    moments = np.copysign(np.sqrt(np.abs(moments)), moments)
    return moments / max(float(np.linalg.norm(moments)), 1e-12)


def fit_up(leans: np.ndarray) -> np.ndarray:
    """Weights that give about 1 for a lean like those of most pages, and -1 for its opposite.

    A page is taken to be upside down when a ridge regression on all the others says so.
    """
    gram = (leans @ leans.T).astype(float)
    signs = np.ones(len(leans))
    for ridge in _RIDGES:
        inverse = np.linalg.inv(gram + ridge * np.eye(len(leans)))
        others = np.eye(len(leans)) - inverse / inverse.diagonal()[:, None]
        for page in np.argsort(others @ signs, kind="stable"):
            signs[page] = -1 if others[page] @ signs < -_DOUBT / (1 + ridge) else 1
    if signs.sum() < 0:
        signs = -signs
    return (inverse @ signs @ leans).astype(np.float32)


def fit_up_for_any_script(leans: np.ndarray, mirrored: np.ndarray) -> np.ndarray:
    """As `fit_up`, from upright pages in one script and the leans of their mirror images.

    What is left when left and right cannot be told apart holds for Arabic as it does for Latin.
    """
    both = np.vstack([leans, mirrored]).astype(float)
    weights = np.linalg.solve(both @ both.T + _MIRROR_RIDGE * np.eye(len(both)), np.ones(len(both)))
    general = weights @ both
    general /= np.median(leans @ general)
    return (_MIRROR_SHARE * general + (1 - _MIRROR_SHARE) * fit_up(leans)).astype(np.float32)


def ways_up(uprightness: float, letters: float, *, sideways: bool) -> tuple[int, ...]:
    """(1,) to take writing as it lies, (-1,) to turn it, or both where the evidence is weak.

    Most pages are stored upright, so a short text needs strong evidence to be turned.
    """
    doubt = 0.15 if sideways else -0.05 - 4 / max(letters, 5)
    if uprightness > doubt:
        return (1,)
    return (1, -1) if uprightness > doubt - 0.3 else (-1,)
