"""A picture of what cleaning kept and removed on a page, and where a preset sampled it."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from fragwi.backends.presets import make_backend, settings_of
from fragwi.backends.protocol import Writing
from fragwi.cleaning.binarising.tones import scaling
from fragwi.cleaning.clean import find_ink
from fragwi.errors import SettingsError
from fragwi.geometry.ink import Ink
from fragwi.reading import Pages, list_pages, read_page
from fragwi.reading.page import Page
from fragwi.reading.regions import Regions, parse_regions
from fragwi.reporting.figures import PLOT, save_figure

_DOTS_PER_INCH = 120  # as figures are saved
_PANEL_PIXELS = 1_500_000
_COLOURS = {
    "layout": (250, 235, 190),
    "border": (250, 235, 190),
    "ruling": (0, 114, 178),
    "dots": (86, 180, 233),
    "colour": (0, 0, 0),
    "print": (0, 158, 115),
    "stamps": (110, 60, 190),
    "drawings": (240, 110, 160),
    "scribbles": (130, 80, 20),
    "show-through": (230, 159, 0),
    "blots": (213, 40, 0),
    "specks": (204, 0, 204),
}


@dataclass(frozen=True, eq=False)
class Inspection:
    """One page, the `ink` that cleaning finds on it, and the `writing` that a preset takes."""

    page: Page
    ink: Ink
    preset: str
    writing: Writing

    @property
    def points(self) -> np.ndarray:
        """[n, 2] the (x, y) on the original page at which the preset sampled."""
        return np.asarray(self.writing.points, float)

    @property
    def is_cleaned(self) -> bool:
        """False if the preset works on the page as scanned, without the steps drawn."""
        return set(self.ink.steps) <= set(self.writing.steps)

    def to_dict(self) -> dict[str, Any]:
        record = self.page.record
        return {
            "path": record.name,
            "page": record.number,
            "preset": self.preset,
            "layout": record.layout,
            "note": record.note,
            "steps": [{"name": step.name, "detail": step.detail} for step in self.writing.steps],
            "amount": float(self.writing.amount),
            "points": len(self.points),
            "unsuitable": self.writing.unsuitable,
        }

    def draw(self, path: str | os.PathLike[str]) -> None:
        """Write the four panels to a PNG, SVG or PDF file. Only an earlier plot is replaced."""
        from matplotlib.figure import Figure
        from matplotlib.patches import Patch

        path = Path(path)
        if path.exists() and os.path.exists(name := self.page.record.name) and path.samefile(name):  # noqa: PTH110
            raise SettingsError(f"{path} is the page itself, so it is not replaced.")
        PLOT.check(path)
        panels, to_panel = self._panels()
        height, width = panels["Original"].shape[:2]
        columns = 1 if width > 3 * height else 4 if height > 3 * width else 2
        rows = 4 // columns
        inches = np.array([columns * width, rows * height]) / _DOTS_PER_INCH + [0.5, 0.5 + rows / 2]
        figure = Figure(tuple(np.maximum(inches, [10, 3])), layout="constrained")
        grid = figure.subplots(rows, columns, subplot_kw={"xticks": [], "yticks": []})
        for axes, (title, picture) in zip(np.ravel(grid), panels.items(), strict=True):
            axes.imshow(picture)
            axes.set_title(title, fontsize=16)
            axes.set_autoscale_on(False)
        places = np.c_[self.points, np.ones(len(self.points))] @ to_panel.T
        axes.scatter(*places[:, :2].T, s=2.5, color="#d52800", linewidths=0, rasterized=True)
        key = [
            Patch(color=f"#{bytes(_COLOURS[name]).hex()}", label=name) for name in self.ink.removed
        ]
        if key:
            figure.legend(
                handles=key, loc="outside lower center", ncols=min(len(key), 6), fontsize=14
            )
        save_figure(figure, path)

    def _panels(self) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """RGB pictures by title, all in one frame, and the map into it from the original page."""
        height, width = self.page.pixels.shape
        shrink = max((height * width / _PANEL_PIXELS) ** 0.5, max(height, width) / 2400, 1)
        size = (max(round(width / shrink), 1), max(round(height / shrink), 1))
        to_panel = np.linalg.inv(self.page.to_original @ scaling(width / size[0], height / size[1]))
        to_page = np.linalg.inv(self.page.to_original) @ self.ink.to_original

        def painted(picture: np.ndarray, mask: np.ndarray, colour: tuple[int, ...]) -> np.ndarray:
            cover = cv2.warpPerspective(mask, to_page, (width, height))
            cover = cv2.resize(cover, size, interpolation=cv2.INTER_AREA)[..., None] / 255
            return np.rint(picture + cover * (np.array(colour) - picture)).astype(np.uint8)

        grey = cv2.resize(self.page.pixels, size, interpolation=cv2.INTER_AREA)
        original = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)
        removed = pale = 192 + original // 4
        if self.page.colour is not None:
            original = cv2.resize(self.page.colour, size, interpolation=cv2.INTER_AREA)
        if any(step.name == "perspective" for step in self.ink.steps):
            desk = np.full_like(pale, _COLOURS["border"])
            removed = np.where(painted(desk * 0, self.ink.mask | 255, (1, 1, 1)), pale, desk)
        for name, mask in self.ink.removed.items():
            removed = painted(removed, mask, _COLOURS[name])
        unused = "" if self.is_cleaned else f" (not used by the preset {self.preset})"
        panels = {
            "Original": original,
            f"Removed{unused}": removed,
            f"Ink kept{unused}": painted(np.full_like(pale, 255), self.ink.mask, (0, 0, 0)),
            f"Sampled points: {len(self.points):,}": pale,
        }
        return panels, to_panel


def inspect_page(
    page: Pages,
    *,
    number: int = 1,
    region: Regions | None = None,
    use_layout: bool = True,
    **method: Any,
) -> Inspection:
    """Clean and sample one page, and keep all that there is to see.

    Parameters
    ----------
    page, number
        A file, an array or a PIL image, and which of its pages, counted from 1.
    method
        The preset and its settings, as for `Gallery.from_pages`.
    """
    backend = make_backend(**method)
    if len(parse_regions(region)) > 1:
        raise SettingsError("One picture shows one region: inspect each by itself.")
    listing = list_pages(page, region=region, use_layout=use_layout).complete()
    if len({source.name for source in listing.sources}) != 1:
        raise SettingsError(f"Name one file to inspect, not {len(listing.sources)} pages.")
    if not 1 <= number <= len(listing.sources):
        raise SettingsError(f"There is no page {number}; the last is {len(listing.sources)}.")
    read = read_page(listing.sources[number - 1])
    writing = backend.extract(read)
    ink = find_ink(read, skip=settings_of(backend).get("skip", ()), trace=True)
    return Inspection(read, ink, backend.name, writing)
