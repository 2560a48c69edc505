"""A small convolutional network, trained without labels to match two lines of one page.

Two lines of a page share their hand and not their words, so only the hand can match them. The
tokens of a piece of each line are averaged, as VLAC will average them, and the two means must be
nearer to each other than to those of other pages (InfoNCE).
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fragwi.errors import CaseError
from fragwi.features.keypoints import at_most
from fragwi.vlac.training.augmentation import as_batch, piece
from fragwi.vlac.training.convolution import convolution
from fragwi.vlac.training.loop import Lesson, seeded
from fragwi.vlac.training.recipes import PairRecipe

# The size and the stride of each convolution. A token stands for 8 columns, and sees 33.
_LAYERS = ((5, (2, 2)), (3, (2, 2)), (3, (2, 2)), (3, (2, 1)), (1, (1, 1)))
_WHITENING_LINES = 3000
# Added to each variance as a share of their mean, so that noise is not blown up.
_SHRINKAGE = 1e-3


class LineConvNet(nn.Module):
    """Lines [n, 1, 64, any width] become local vectors [n, width / 8, dimensions]."""

    def __init__(self, recipe: PairRecipe) -> None:
        super().__init__()
        layers: list[nn.Module] = []
        sizes = (1, *recipe.channels)
        for inputs, outputs, layer in zip(sizes[:-1], sizes[1:], _LAYERS, strict=True):
            layers += [convolution(inputs, outputs, *layer), nn.ReLU(inplace=True)]
        self.maps = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.project = nn.Linear(sizes[-1], recipe.dimensions)

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        # Paper becomes 0, like the padding of the convolutions.
        return self.project(self.maps((1 - lines) / 2).mean(2).transpose(1, 2))


class PairLesson(Lesson):
    """`pages` holds the strips of each page. A page of one line is paired with itself."""

    recipe: PairRecipe

    def __init__(self, pages: Sequence[Sequence[np.ndarray]], recipe: PairRecipe) -> None:
        super().__init__([strip for page in pages for strip in page], recipe)
        if len(pages) < 2 or recipe.batch < 2:
            raise CaseError(
                "This recipe learns by telling pages apart, so it needs at least two pages, and a "
                f"batch of at least two, not {len(pages)} and {recipe.batch}."
            )
        self.pages = np.repeat(range(len(pages)), [len(page) for page in pages])
        self.digest.update(self.pages.astype("<i8").tobytes())
        with seeded(recipe.seed):
            self.network = LineConvNet(recipe)
        self.centre = nn.BatchNorm1d(recipe.dimensions, affine=False)

    def partners(self, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """For each strip, another of its page."""
        first, stop = (np.searchsorted(self.pages, self.pages[rows] + step) for step in (0, 1))
        lines = stop - first
        return first + (rows - first + rng.integers(1, np.maximum(lines, 2))) % lines

    def learn(self, rows: np.ndarray, rng: np.random.Generator, done: float) -> float:
        device, both = self.network.project.weight.device, np.append(rows, self.partners(rows, rng))
        pieces = [piece(self.strips[row], self.recipe.piece_width, rng) for row in both]
        means = self.centre(self.network(as_batch(pieces, device)).mean(1))
        means = nn.functional.normalize(means)
        targets = np.roll(np.arange(len(both)), len(rows))
        # A page may be drawn twice, and is then no stranger to itself.
        ignored = self.pages[both, None] == self.pages[both]
        ignored[range(len(both)), targets] = False
        logits = means @ means.T / self.recipe.temperature
        loss = nn.functional.cross_entropy(
            logits.masked_fill(torch.from_numpy(ignored).to(device), -torch.inf),
            torch.from_numpy(targets).to(device),
        )
        self.zero_grad()
        loss.backward()
        return loss.item()

    @torch.no_grad()
    def whitened(self) -> LineConvNet:
        """The network, changed so that lines' mean tokens vary alike in all directions.

        Training leaves most of the variance in a few, and a plain cosine would see only those.
        """
        network, cpu = self.network.cpu().eval(), torch.device("cpu")
        rows = at_most(np.arange(len(self.strips)), _WHITENING_LINES, self.recipe.seed)
        means = torch.cat([network(as_batch([self.strips[row]], cpu)).mean(1) for row in rows])
        variances, axes = torch.linalg.eigh(means.double().T.cov())
        scale = (axes / (variances + _SHRINKAGE * variances.mean() + 1e-30).sqrt()).T.float()
        network.project.bias.copy_(scale @ (network.project.bias - means.mean(0)))
        network.project.weight.copy_(scale @ network.project.weight)
        return network
