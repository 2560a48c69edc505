"""The figures of benchmarks and sweeps as rows of text."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fragwi.evaluation.benchmark import Benchmark
from fragwi.evaluation.sweeps import Sweep, SweepRow
from fragwi.metrics.summary import Figure
from fragwi.reporting.spreadsheet import csv_text
from fragwi.storage.outputs import OutputKind

Table = tuple[list[str], list[list[Any]]]

_SWEPT = ("top1", "hard2", "soft5", "map", "eer")
_SWEEP_RECORDS = OutputKind("a sweep's table", (".csv",), rb"\Aseries,value,queries,left_out,top1,")
_SWEEP_TABLE = OutputKind(
    "a sweep's table", (".md",), rb"\A\| [a-z ]+ \| Top-1[^\n]*\n(\|[^\n]*\|\n)+\Z"
)


def percent(figure: Figure | None, *, interval: bool = False) -> str:
    if figure is None:
        return "undefined"
    value, low, high = (f"{100 * part:.1f}" for part in figure)
    return f"{value} ({low} to {high})" if interval else value


def benchmark_figures(result: Benchmark) -> dict[str, Figure | None]:
    by_writer = {f"writer_top{n}": figure for n, figure in (result.writer_top or {}).items()}
    return result.summary.figures | by_writer


def ranks_table(result: Benchmark) -> Table:
    summary = result.summary
    columns: dict[str, Any] = {"Top-N": summary.top, "Soft-N": summary.soft, "Hard-N": summary.hard}
    if result.writer_top:
        columns["Top-N as identify scores"] = result.writer_top
    rows = [
        [n, *(percent(own[n], interval=True) if n in own else "" for own in columns.values())]
        for n in sorted({*summary.top, *summary.hard})
    ]
    return ["N", *columns], rows


def published_table(result: Benchmark) -> Table:
    published = result.split.protocol.published
    titles = {"top1": "Top-1", "hard2": "Hard-2", "soft5": "Soft-5", "map": "mAP", "eer": "EER"}
    names = [name for name in titles if any(name in row for row in published)]
    ours = ["this run", *(percent(result.summary.figures[name]) for name in names)]
    theirs = [
        [row["method"], *(f"{row[name]:.1f}" if name in row else "" for name in names)]
        for row in published
    ]
    return ["method", *(titles[name] for name in names)], [ours, *theirs]


def sweep_table(sweep: Sweep, rows: Sequence[SweepRow]) -> Table:
    """As the paper lays it out, in percent."""
    if sweep.name == "features":
        return ["method", "Top-1", "Hard-2", "Soft-5"], [
            [f"{row.value} {row.series}", *(percent(row.figures[name]) for name in _SWEPT[:3])]
            for row in rows
        ]
    top1 = {(row.series, row.value): percent(row.figures["top1"]) for row in rows}
    series, values = (list(dict.fromkeys(column)) for column in zip(*top1, strict=True))
    header = [sweep.axis, *(f"Top-1, {name}" for name in series)]
    return header, [[value, *(top1[name, value] for name in series)] for value in values]


def sweep_records(rows: Sequence[SweepRow]) -> Table:
    """One row for each run, in fractions."""
    header = ["series", "value", "queries", "left_out"]
    header += [name + end for name in _SWEPT for end in ("", "_low", "_high")]
    return header, [
        [row.series, row.value, row.queries, row.left_out]
        + [part for name in _SWEPT for part in row.figures[name] or (None,) * 3]
        for row in rows
    ]


def markdown(header: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "".join(f"| {' | '.join(map(str, line))} |\n" for line in lines)


def check_sweep_tables(stem: Path) -> None:
    _SWEEP_RECORDS.check(stem.with_suffix(".csv"))
    _SWEEP_TABLE.check(stem.with_suffix(".md"))


def write_sweep_tables(sweep: Sweep, rows: Sequence[SweepRow], stem: Path) -> None:
    """Write STEM.csv and STEM.md."""
    _SWEEP_RECORDS.write(stem.with_suffix(".csv"), csv_text(*sweep_records(rows)).encode())
    _SWEEP_TABLE.write(stem.with_suffix(".md"), markdown(*sweep_table(sweep, rows)).encode())
