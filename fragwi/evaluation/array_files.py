"""Read the arrays and the lists of writers in which other programs give their results."""

from pathlib import Path

import numpy as np

from fragwi.errors import ReadError
from fragwi.evaluation.own_results import Writers
from fragwi.reading import list_pages
from fragwi.reading.folders import is_folder
from fragwi.reading.formats import naming_failures, read_head
from fragwi.reading.labels import Labels
from fragwi.reading.manifests import read_manifest
from fragwi.reading.page import PageSource

_NPY, _NPZ = b"\x93NUMPY", b"PK\3\4"


def read_array(path: Path, name: str) -> np.ndarray:
    """The array of a ``.npy`` file, or that of a ``.npz`` by its name."""
    if not read_head(path, str(path)).startswith((_NPY, _NPZ)):
        raise ReadError(f"{path} is not a NumPy file: write it with numpy.save.")
    with (
        naming_failures(str(path), "NumPy file, or one of Python objects"),
        path.open("rb") as file,
    ):
        loaded = np.load(file, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        if name not in loaded:
            raise ReadError(f"{path} has no array called {name!r}, only {sorted(loaded)[:10]}.")
        return loaded[name]


def read_writers(path: Path, labels: Labels) -> Writers:
    """The writer of each row, from an array, a folder or a CSV file, whose pages need not exist."""
    if is_folder(path):
        return list_pages(path).complete().sources
    if read_head(path, str(path)).startswith((_NPY, _NPZ)):
        array = read_array(path, "writers")
        if array.ndim != 1:
            raise ReadError(f"{path} holds no list of writers: give one with --writers.")
        texts = array.astype(str) if array.dtype.kind == "S" else array
        return [None if each != each else labels.spell(str(each)) for each in texts]
    return [
        PageSource(
            Path(row.cells.get("path", "")),
            row.cells.get("path") or row.where,
            writer=labels.spell(row.cells["writer"]),
        )
        for row in read_manifest(path, "writer")
    ]
