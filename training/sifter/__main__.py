"""Train the networks that tell writing from all else, and replace their weights."""

import argparse
from pathlib import Path

import cv2
import torch
from safetensors.numpy import save_file

from fragwi.cleaning.sifting.network import OF_MARKS, OF_PIECES
from training.sifter.examples import examples_of, labelled_pages
from training.sifter.fitting import fit
from training.sifter.lettering import Fonts
from training.sifter.sources import first_pages


def main() -> None:
    parser = argparse.ArgumentParser("python -m training.sifter", description=__doc__)
    parser.add_argument(
        "--pages",
        nargs=2,
        action="append",
        required=True,
        metavar=("MANIFEST", "N"),
        help="real pages: the first N of each writer in the manifest",
    )
    parser.add_argument("--fonts", nargs="+", type=Path, required=True, help="folders of fonts")
    parser.add_argument("--epochs", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    # On one thread, sums keep their order, and a run repeats.
    cv2.setNumThreads(1)
    torch.set_num_threads(1)
    sources = [
        page for name, count in options.pages for page in first_pages(Path(name), int(count))
    ]
    pages = labelled_pages(sources, Fonts(options.fonts), options.seed)
    found = [examples_of(*page) for page in pages]
    for network in (OF_PIECES, OF_MARKS):
        examples = [own[network] for own in found if network in own]
        print(f"{network.name}: {len(examples)} pages from {len(sources)} real ones")
        save_file(fit(network, examples, options.epochs, options.seed), network.path)


if __name__ == "__main__":
    main()
