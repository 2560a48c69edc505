"""A benchmark's result as JSON values."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fragwi.backends.presets import model_hash, settings_of
from fragwi.evaluation.benchmark import Benchmark
from fragwi.metrics.summary import Figure
from fragwi.reading.page import LeftOut, PageSource
from fragwi.version import __version__


def describe_benchmark(result: Benchmark) -> dict[str, Any]:
    """All figures are fractions, and `intervals` has the same shape as `metrics`."""
    split, summary, model = result.split, result.summary, result.model
    figures = {
        "map": summary.map,
        "top1": summary.top[1],
        "eer": summary.eer,
        "top": summary.top,
        "soft": summary.soft,
        "hard": summary.hard,
        "writer_top": result.writer_top,
    }
    return {
        "fragwi": __version__,
        "dataset": split.manifest.name if split.manifest else None,
        "protocol": split.name,
        "preset": model and model.backend.name,
        "settings": model and settings_of(model.backend),
        "model_hash": model and model_hash(model),
        "built_in_population": result.built_in,
        "post_processing": asdict(result.post),
        "transductive": result.post.transductive,
        "fitted": list(result.fitted),
        "notes": list(result.notes),
        "parts": split.counts,
        "shared_writers": split.shared_writers,
        "queries": len(summary.rankings.rows),
        "metrics": _each(figures, 0),
        "intervals": _each(figures, slice(1, 3)),
        "published": [
            {
                name: value if name == "method" else round(value / 100, 5)
                for name, value in row.items()
            }
            for row in split.protocol.published
        ],
        "comparable_with_published": result.comparable,
        "left_out": [
            {**_page(page), "part": part, "reason": page.reason} for part, page in result.left_out
        ],
        "errors": list_errors(result),
    }


def list_errors(result: Benchmark) -> list[dict[str, Any]]:
    """The queries whose nearest page is not by their writer, and where the writer came."""
    rankings, split = result.summary.rankings, result.split
    return [
        {
            **_page(split.questioned[row]),
            "writer_rank": int(rank) if nearest >= 0 else None,
            "nearest": _page(split.searched[nearest]) if nearest >= 0 else None,
        }
        for row, nearest, rank in zip(
            rankings.rows, rankings.nearest, rankings.writer_rank, strict=True
        )
        if rank > 1
    ]


def _page(page: PageSource | LeftOut) -> dict[str, Any]:
    return {"path": page.name, "page": page.number, "region": page.region, "writer": page.writer}


def _each(figures: Mapping[Any, Any] | Figure | None, part: int | slice) -> Any:
    if isinstance(figures, Mapping):
        return {str(name): _each(figure, part) for name, figure in figures.items()}
    return None if figures is None else figures[part]
