"""How faithfully cleaning recovers clean two-level pages from simulated damage.

    python benchmarks/cleaning.py PAGES [--every N]

Prints a Markdown table: the ink's overlap (intersection over union) with the undamaged page,
and the CPU time a page. Strokes may come out a pixel wider, as the pen is normalised afterwards.
"""

import argparse
import time
from functools import partial

import cv2
import numpy as np

from fragwi.cleaning.clean import find_ink
from fragwi.reading import list_pages, read_page
from fragwi.reading.page import Page
from fragwi.synthetic import damage


def measure(clean: np.ndarray, change: damage.Damage, moved: bool) -> tuple[float, float, bool]:
    page = Page(change(clean))
    start = time.process_time()
    ink = find_ink(page)
    seconds = time.process_time() - start
    to_clean = np.linalg.inv(damage.sheet_on_desk(clean.shape)) if moved else np.eye(3)
    found = cv2.warpPerspective(ink.mask, to_clean @ ink.to_original, clean.shape[::-1]) > 127
    truth = clean < 128
    found &= truth | (cv2.erode(clean, cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))) >= 128)
    return (found & truth).sum() / (found | truth).sum(), seconds, bool(ink.unsuitable)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pages", help="a folder or manifest of clean two-level pages")
    parser.add_argument("--every", type=int, default=1, help="use every N-th page")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    sources = list_pages(arguments.pages).sources[:: arguments.every]
    pages = [read_page(source).pixels for source in sources]
    crumbs = {
        "dithered": damage.dithered,
        "halftone screen": damage.screened,
        "carbon copy": damage.carbon_copied,
    }
    photographs = {
        "photograph, dark desk": damage.photographed,
        "photograph, wooden desk": partial(damage.photographed, desk=120, texture=25),
    }
    print(f"| Damage ({len(pages)} pages) | Mean overlap | Worst | Unsuitable | Median CPU ms |")
    print("| --- | --- | --- | --- | --- |")
    for name, change in ({"none": np.copy} | damage.DAMAGE | crumbs | photographs).items():
        rows = [measure(page, change, name in photographs) for page in pages]
        overlap, seconds, refused = np.transpose(rows)
        print(
            f"| {name} | {overlap.mean():.3f} | {overlap.min():.3f} | {refused.sum():.0f} "
            f"| {1000 * np.median(seconds):.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
