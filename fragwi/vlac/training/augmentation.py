"""Altered copies of a strip. Nothing is ever flipped: a mirrored hand is another hand."""

import cv2
import numpy as np
import torch

from fragwi.vlac.strips import network_input
from fragwi.vlac.training.recipes import HEIGHT, WIDTH


def as_batch(strips: list[np.ndarray], device: torch.device) -> torch.Tensor:
    """[n, 1, height, width]"""
    return torch.from_numpy(network_input(np.stack(strips))[:, None]).to(device)


def change_pen(strip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Erode or dilate by up to a pixel."""
    change = cv2.erode if rng.random() < 0.5 else cv2.dilate
    share = rng.uniform(0, 0.8)
    return cv2.addWeighted(strip, 1 - share, change(strip, np.ones((2, 2), np.uint8)), share, 0)


def distort(strip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Another slant, size, place and pen, padded or squeezed to the network's width."""
    slant, size, lift = rng.uniform(-0.35, 0.35), rng.uniform(0.8, 1.1), rng.uniform(-4, 4)
    indent = rng.uniform(0, 16)
    warp = np.array(
        [[1, slant, indent - slant * HEIGHT / 2], [0, size, (1 - size) * HEIGHT / 2 + lift]]
    )
    warped = cv2.warpAffine(change_pen(strip, rng), warp, (strip.shape[1] + 16, HEIGHT))
    used = round(min(warped.shape[1] * 1.1, WIDTH) * rng.uniform(0.85, 1))
    squeezed = cv2.resize(warped, (used, HEIGHT), interpolation=cv2.INTER_AREA)
    return np.pad(squeezed, ((0, 0), (0, WIDTH - used)))


def piece(strip: np.ndarray, width: int, rng: np.random.Generator) -> np.ndarray:
    """`width` columns in another pen. They are not stretched: width and slant tell hands apart."""
    long_enough = np.tile(strip, -(-width // strip.shape[1]))
    start = rng.integers(long_enough.shape[1] - width + 1)
    return change_pen(long_enough[:, start : start + width], rng)


def crop(
    strip: np.ndarray, shares: tuple[float, float], width: int, rng: np.random.Generator
) -> np.ndarray:
    """A random share of the strip's length, at its full height, resized to `width`."""
    length = max(round(strip.shape[1] * rng.uniform(*shares)), 1)
    start = rng.integers(strip.shape[1] - length + 1)
    part = change_pen(strip[:, start : start + length], rng)
    return cv2.resize(part, (width, HEIGHT), interpolation=cv2.INTER_AREA)
