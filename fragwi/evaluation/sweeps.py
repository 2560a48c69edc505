"""The fragment paper's three experiments: many runs of the preset `paper` on one split."""

import hashlib
import io
import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np

from fragwi.backends.paper import PaperBackend
from fragwi.backends.presets import settings_of
from fragwi.errors import ReadError
from fragwi.evaluation.benchmark import backend_for, run_benchmark
from fragwi.evaluation.protocols import Split
from fragwi.gallery.sources import file_hashes
from fragwi.metrics.summary import Figure
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import Page, PageSource
from fragwi.storage.files import replace_file
from fragwi.version import __version__

DETECTORS = ("fast", "sift", "surf", "harris", "random")
COUNTS = (100, 500, 1000, 2000, 5000)
SIZES = (5, 10, 15, 20, 25, 30, 33, 36, 39, 42, 45)
# Each descriptor with the detector at whose keypoints it is taken.
DESCRIPTORS = {"sift": "sift", "surf": "surf", "brief": "fast", "orb": "fast"}


@dataclass(frozen=True)
class Sweep:
    """Runs by series and value, such as ``("fast", 500)``, each with its settings."""

    name: str
    axis: str
    runs: dict[tuple[str, int | str], dict[str, Any]]


@dataclass(frozen=True)
class SweepRow:
    """One run. `figures` are those of `Summary.figures`; `left_out` counts unsuitable pages."""

    series: str
    value: int | str
    figures: dict[str, Figure | None]
    queries: int
    left_out: int
    fitted: str
    resumed: bool


def count_sweep(counts: Sequence[int] = COUNTS, detectors: Sequence[str] = DETECTORS) -> Sweep:
    """The paper's figure 5."""
    runs: dict[tuple[str, int | str], dict[str, Any]] = {
        (detector, count): {"detectors": [detector], "max_fragments": count}
        for detector in detectors
        for count in sorted(counts)
    }
    return Sweep("count", "most fragments a page", runs)


def size_sweep(sizes: Sequence[int] = SIZES, detectors: Sequence[str] = ("surf",)) -> Sweep:
    """The paper's table 1."""
    runs: dict[tuple[str, int | str], dict[str, Any]] = {
        (detector, size): {"detectors": [detector], "fragment_size": size}
        for detector in detectors
        for size in sorted(sizes)
    }
    return Sweep("size", "fragment size", runs)


def feature_sweep(
    detectors: Sequence[str] = DETECTORS, descriptors: Sequence[str] = tuple(DESCRIPTORS)
) -> Sweep:
    """The paper's tables 2 and 3."""
    runs: dict[tuple[str, int | str], dict[str, Any]] = {
        ("fragments", detector): {"detectors": [detector]} for detector in detectors
    }
    for name in descriptors:
        runs["descriptors", name] = {
            "detectors": [DESCRIPTORS.get(name, "fast")],
            "descriptor": name,
        }
    return Sweep("features", "method", runs)


def run_sweep(
    sweep: Sweep,
    split: Split,
    folder: Path,
    *,
    settings: Mapping[str, Any] | None = None,
    workers: Workers = ALL_CORES,
) -> Iterator[SweepRow]:
    """Yield a row for each run, doing only those that `folder` does not hold yet.

    Keypoints and finished runs are kept there under the hashes of all that they depend on, so
    sweeps can share a folder, and one that was interrupted goes on where it stopped.
    """
    backends = {
        key: backend_for(split, "paper", **{**(settings or {}), **own})
        for key, own in sweep.runs.items()
    }
    for name in ("keypoints", "runs"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    parts = split.train, split.known, split.questioned
    pages = _digest([[*map(_identity, part, file_hashes(part, workers))] for part in parts])
    for (series, value), backend in backends.items():
        file = folder / "runs" / f"{_digest([pages, settings_of(backend)])}.json"
        if not (resumed := file.exists()):
            reusing = _keeping_keypoints(cast(PaperBackend, backend), folder / "keypoints")
            result = run_benchmark(split, reusing, workers=workers)
            if result.unreadable:
                raise ReadError(result.unreadable[0].reason)
            run = {
                "settings": settings_of(backend),
                "figures": result.summary.figures,
                "queries": len(result.summary.rankings.rows),
                "left_out": len(result.left_out),
                "fitted": " ".join(result.fitted),
            }
            replace_file(file, json.dumps(run).encode())
        try:
            kept = json.loads(file.read_bytes())
            figures = {name: own and Figure(*own) for name, own in kept["figures"].items()}
            row = SweepRow(
                series, value, figures, kept["queries"], kept["left_out"], kept["fitted"], resumed
            )
        except (ValueError, KeyError, TypeError) as error:
            raise ReadError(f"{file} is damaged. Delete it to do that run again.") from error
        yield row


def _digest(values: Any) -> str:
    return hashlib.sha256(json.dumps([__version__, values]).encode()).hexdigest()[:32]


def _identity(page: PageSource, sha256: str | None) -> list[Any]:
    if not isinstance(page.image, Path):
        sha256 = hashlib.sha256(page.image.tobytes()).hexdigest()
    return [sha256, page.number, page.region, page.writer, page.use_layout, *page.omit]


def _keeping_keypoints(backend: PaperBackend, folder: Path) -> PaperBackend:
    class Keeping(PaperBackend):
        def detect(self, page: Page) -> np.ndarray:
            mask = None if page.text_mask is None else hashlib.sha256(page.text_mask.tobytes())
            where = [page.record.fingerprint, mask and mask.hexdigest()]
            file = (
                folder
                / f"{_digest([where, self.detectors, self.hessian_threshold, self.seed])}.npy"
            )
            if not file.exists():
                content = io.BytesIO()
                np.save(content, super().detect(page))
                replace_file(file, content.getvalue())
            try:
                return np.load(file)
            except (ValueError, EOFError) as error:
                raise ReadError(f"{file} is damaged. Delete it to find them again.") from error

    return Keeping(**settings_of(backend))
