"""Milliseconds to decode, clean and encode a page on one core: timing_page.py FOLDER"""

import sys
import time
from pathlib import Path

import cv2

from fragwi.backends.presets import make_backend
from fragwi.backends.robust_writing import RobustWriting
from fragwi.cleaning.clean import find_ink
from fragwi.parallel import serial_blas
from fragwi.reading import list_pages, read_page


def milliseconds(function, items):
    """For one item, at best of three rounds. No result is kept, as none is in a real run."""
    rounds = []
    for _ in range(3):
        start = time.perf_counter()
        for item in items:
            function(item)
        rounds.append(time.perf_counter() - start)
    return 1000 * min(rounds) / len(items)


def main(folder):
    files = sorted(folder.rglob("*.*"))[:10]
    pages = [read_page(source) for source in list_pages(files).sources]
    inks = [find_ink(page) for page in pages]
    model = make_backend().ready_model()
    print(
        milliseconds(lambda file: cv2.imread(file, cv2.IMREAD_GRAYSCALE), files),
        milliseconds(find_ink, pages),
        milliseconds(lambda ink: model.encode(RobustWriting.of(ink)), inks),
    )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    with serial_blas():
        main(Path(sys.argv[1]))
