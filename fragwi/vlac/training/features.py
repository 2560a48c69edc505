"""Train a feature network, in the way that its recipe says."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from fragwi.parallel import Progress
from fragwi.vlac.training.attmask import AttMaskLesson
from fragwi.vlac.training.loop import export, train
from fragwi.vlac.training.pairs import PairLesson
from fragwi.vlac.training.recipes import FeatureRecipe, PairRecipe


def train_features(
    pages: Sequence[Sequence[np.ndarray]],
    output: Path,
    recipe: FeatureRecipe | PairRecipe,
    *,
    progress: Progress | None = None,
) -> list[float]:
    """Train on each page's strips (uint8 [64, any width], 255 on ink), and write `output`.

    A checkpoint lies beside `output`, and the same call resumes from it. Returns each step's loss.
    """
    if isinstance(recipe, PairRecipe):
        pairs = PairLesson(pages, recipe)
        losses = train(pairs, output, progress)
        export(pairs.whitened(), output, {}, any_width=True)
    else:
        attmask = AttMaskLesson([strip for page in pages for strip in page], recipe)
        losses = train(attmask, output, progress)
        export(attmask.teacher, output, {})
    return losses
