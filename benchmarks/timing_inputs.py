"""Synthetic inputs for timing.py: python benchmarks/timing_inputs.py FOLDER"""

import sys
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from fragwi.parallel import ALL_CORES
from fragwi.synthetic import draw_page
from fragwi.synthetic.damage import photographed, ruled, scanned

# Writers, with two specimens each, and questioned pages.
CASES = {"small": (3, 1), "usual": (24, 6), "large": (240, 60)}
FIRST_WRITER = 5000  # other hands than those of the tests and of any profiling
KINDS = {
    "scans": ("Colour scans, A4 at 300 dpi, ruled", 24),
    "fine": ("Grey scans, A4 at 600 dpi", 5),
    "photos": ("12-megapixel photographs", 5),
    "pdf": ("A PDF of 100 scanned pages, and 4 specimens", 104),
}


def form(writer, page):
    drawn = draw_page(FIRST_WRITER + writer, page, lines=10, width=2400)
    return Image.fromarray(drawn > 128)


def sheet(writer, page):
    drawn = draw_page(FIRST_WRITER + writer, page, lines=22, width=2480)
    return np.pad(drawn, ((0, max(3508 - len(drawn), 0)), (0, 0)), constant_values=250)


def tinted(grey):
    return Image.merge("RGB", [Image.fromarray(cv2.multiply(grey, k)) for k in (1, 0.97, 0.9)])


def scan(writer, page):
    return tinted(scanned(ruled(sheet(writer, page), pitch=130, shade=170)))


def fine(writer, page):
    return Image.fromarray(scanned(cv2.resize(sheet(writer, page), None, fx=2, fy=2)))


def photo(writer, page):
    return tinted(cv2.resize(photographed(sheet(writer, page)), (3000, 4000)))


def write_case(folder, draw, suffix, writers, questioned):
    names = {f"known/{w}/{p}{suffix}": (w, p) for w in writers for p in range(2)}
    rows = [f"{name},{writer}" for name, (writer, _) in names.items()]
    names |= {f"questioned/{w}{suffix}": (w, 2) for w in range(questioned)}

    def write(name):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        draw(*names[name]).save(folder / name)

    list(ALL_CORES.map(write, list(names)))
    (folder / "known.csv").write_text("\n".join(["path,writer", *rows]))


def write_inputs(root):
    for name, (writers, questioned) in CASES.items():
        write_case(root / name, form, ".png", range(writers), questioned)
    write_case(root / "scans", scan, ".jpg", range(10), 4)
    write_case(root / "fine", fine, ".jpg", range(2), 1)
    write_case(root / "photos", photo, ".jpg", range(2), 1)
    write_case(root / "pdf", scan, ".jpg", range(2), 0)
    pages = [Image.fromarray(scanned(sheet(0, page))) for page in range(2, 7)] * 20
    (root / "pdf" / "questioned").mkdir()
    path = root / "pdf" / "questioned" / "all.pdf"
    pages[0].save(path, save_all=True, append_images=pages[1:], resolution=300)


if __name__ == "__main__":
    write_inputs(Path(sys.argv[1]))
