"""`fragwi score`"""

from pathlib import Path
from typing import Any

import click

from fragwi.cli.benchmark import Outputs, post_options, result_options

_FILE = click.Path(path_type=Path)


@click.command()
@click.argument("file", type=_FILE)
@click.option("--matrix", is_flag=True, help="FILE holds distances, where lower is closer.")
@click.option(
    "--writers",
    type=_FILE,
    metavar="FILE",
    help="The writer of each row: a CSV with a column 'writer', or a .npy file.  "
    "[default: the array 'writers' in a .npz FILE]",
)
@click.option("--known", type=_FILE, metavar="FILE", help="Vectors of other pages to search.")
@click.option(
    "--known-writers", type=_FILE, metavar="FILE", help="Their writers, or those of the columns."
)
@click.option("--train", type=_FILE, metavar="FILE", help="Vectors for --whiten train.")
@post_options
@result_options
def score(
    file: Path,
    matrix: bool,
    writers: Path | None,
    known: Path | None,
    known_writers: Path | None,
    train: Path | None,
    steps: dict[str, Any],
    outputs: dict[str, Any],
) -> None:
    """Measure your own vectors or distances.

    FILE is a .npy or .npz file with a row for each page. Vectors are compared by their cosine.
    Without known pages, each page is searched for among the others.
    """
    import numpy as np

    from fragwi.evaluation.array_files import read_array, read_writers
    from fragwi.evaluation.own_results import score_distances, score_vectors
    from fragwi.evaluation.postprocessing import PostProcessing
    from fragwi.reading.labels import Labels

    post, output = PostProcessing(**steps), Outputs(**outputs)
    if matrix and (known or train):
        raise click.UsageError("--known and --train are vectors, and do not go with --matrix.")
    if output.distances and output.distances.resolve() == file.resolve():
        raise click.UsageError(f"{file} is the input, so it is not replaced.")
    values = read_array(file, "distances" if matrix else "vectors")
    labels, known_writers = Labels(None), known_writers or known
    rows = read_writers(writers or file, labels)
    columns = read_writers(known_writers, labels) if known_writers else None
    if matrix:
        result = score_distances(values, rows, known_writers=columns, post=post)
    elif values.shape == (len(rows),) * 2 and np.allclose(values, values.T, 1e-3, 1e-4, True):
        raise click.UsageError(f"{file} is symmetric, as distances are: add --matrix.")
    else:
        others: dict[str, Any] = {
            name: path and read_array(path, "vectors")
            for name, path in (("known", known), ("train", train))
        }
        result = score_vectors(values, rows, known_writers=columns, post=post, **others)
    output.show(result)
