"""Run fragwi and its peers on the same page files, each as a process of its own on one thread.

    python benchmarks/peers.py iam --root IAM --pyvisim peer/bin/python

Pages are chosen as for `fragwi sweep`. Times are CPU seconds, from image files to rankings.
"""

import csv
import json
import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import click
import cv2
import numpy as np

from fragwi.cli.benchmark import split_options
from fragwi.evaluation.protocols import Split, make_split
from fragwi.metrics.summary import mean_over_queries
from fragwi.reading import read_page
from fragwi.reporting.tables import markdown, percent

HERE = Path(__file__).parent
# The peers only rank, so fragwi is not asked for likelihood ratios either.
FRAGWI = [Path(sys.executable).with_name("fragwi"), "identify", "--rank-only", "--format", "json"]
PROGRAMS = {
    "robust": [*FRAGWI, "--preset", "robust"],
    "no-built-in": [*FRAGWI, "--no-built-in"],
    "paper": [*FRAGWI, "--preset", "paper"],
    "plain": [sys.executable, HERE / "plain_recipe.py"],
    "pyvisim": [HERE / "peers_pyvisim.py"],
    "nbnn": [sys.executable, HERE / "peers_nbnn.py"],
}
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"), "1"
)


def write_case(split: Split, folder: Path) -> dict[str, str | None]:
    """Write the pages as PNG under names that tell nothing, and return the questioned writers."""
    files = {}
    for part in ("known", "questioned"):
        (folder / part).mkdir()
        pages = getattr(split, part)
        files[part] = {}
        for number, index in enumerate(np.random.default_rng(len(files)).permutation(len(pages))):
            file = folder / part / f"{number:06}.png"
            cv2.imwrite(str(file), read_page(pages[index]).pixels)
            files[part][str(file)] = pages[index].writer
    with (folder / "known.csv").open("w", encoding="utf-8", newline="") as manifest:
        csv.writer(manifest).writerows([("path", "writer"), *files["known"].items()])
    return files["questioned"]


def run(program: list, folder: Path) -> tuple[dict[str, list[str]], float]:
    """Each questioned file's first writers, and the CPU seconds taken."""

    def seconds() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    words = [*program, folder / "questioned", "--known", folder / "known.csv", "--jobs", "1"]
    start = seconds()
    done = subprocess.run(words, stdout=subprocess.PIPE, env=os.environ | ONE_THREAD, check=True)
    results = json.loads(done.stdout)["results"]
    rankings = {r["questioned"]: [c["writer"] for c in r["candidates"]] for r in results}
    return rankings, seconds() - start


@click.command(help=__doc__)
@split_options
@click.option("--pyvisim", metavar="PYTHON", help="The interpreter that has pyvisim.")
@click.option("--only", multiple=True, type=click.Choice(PROGRAMS), help="Repeatable.")
def main(pages: dict, pyvisim: str | None, only: tuple[str, ...]) -> None:
    programs = {name: PROGRAMS[name] for name in only or PROGRAMS}
    if "pyvisim" in programs:
        if not pyvisim:
            raise click.UsageError("Give --pyvisim, or choose other programs with --only.")
        programs["pyvisim"] = [pyvisim, *programs["pyvisim"]]
    split = make_split(**pages, identification=True)
    if not split.known or split.train:
        raise click.UsageError("The peers need known and questioned pages, and nothing else.")
    print(f"{len(split.known)} known and {len(split.questioned)} questioned pages.", *split.notes)
    rows = []
    with tempfile.TemporaryDirectory() as name:
        truth = write_case(split, Path(name))
        writers = np.array(list(truth.values()))
        for title, program in programs.items():
            rankings, seconds = run(program, Path(name))
            top1, top5 = (
                mean_over_queries(
                    np.array([w in rankings[p][:n] for p, w in truth.items()]), writers
                )
                for n in (1, 5)
            )
            rows.append([title, percent(top1, interval=True), percent(top5), f"{seconds:.0f}"])
            print(*rows[-1], file=sys.stderr)
    print(markdown(["program", "Top-1", "Top-5", "CPU seconds"], rows))


if __name__ == "__main__":
    main()
