"""A line recogniser after HTR-VT: a ResNet stem, span masking, a transformer and CTC."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from fragwi.parallel import Progress
from fragwi.vlac.training.augmentation import as_batch, distort
from fragwi.vlac.training.convolution import convolution
from fragwi.vlac.training.loop import Lesson, export, seeded, train
from fragwi.vlac.training.recipes import HEIGHT, TOKENS, RecognizerRecipe
from fragwi.vlac.training.transformer import Encoder


class _Residual(nn.Module):
    def __init__(self, inputs: int, outputs: int, *, halve_height: bool) -> None:
        super().__init__()
        self.stride = 2 if halve_height else 1
        self.body = nn.Sequential(
            convolution(inputs, outputs, 3, (self.stride, 1)),
            nn.ReLU(),
            convolution(outputs, outputs, 3, (1, 1)),
        )
        self.shortcut = convolution(inputs, outputs, 1, (1, 1)) if halve_height else nn.Identity()

    def forward(self, maps: torch.Tensor) -> torch.Tensor:
        # Sliced here: a 1 x 1 convolution with unequal strides can crash PyTorch's CPU backward.
        return torch.relu(self.body(maps) + self.shortcut(maps[:, :, :: self.stride]))


class LineRecognizer(nn.Module):
    """Lines [n, 1, 64, 512] become probabilities [n, 128, classes]."""

    def __init__(self, recipe: RecognizerRecipe, classes: int) -> None:
        super().__init__()
        layers = [convolution(1, recipe.stem[0], 3, (2, 2)), nn.MaxPool2d(2), nn.ReLU()]
        for inputs, outputs in zip(recipe.stem, recipe.stem[1:], strict=False):
            layers.append(_Residual(inputs, outputs, halve_height=True))
            for _ in range(recipe.stem_blocks - 1):
                layers.append(_Residual(outputs, outputs, halve_height=False))
        self.stem = nn.Sequential(*layers).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.embed = nn.Linear(recipe.stem[-1] * HEIGHT // 32, recipe.width)
        self.mask_token = nn.Parameter(torch.zeros(recipe.width))
        self.encoder = Encoder(recipe)
        self.classify = nn.Linear(recipe.width, classes)
        angles = torch.arange(TOKENS)[:, None] * torch.logspace(0, -4, recipe.width // 2)
        self.positions = nn.Buffer(torch.cat([angles.sin(), angles.cos()], dim=1))

    def logits(self, lines: torch.Tensor, masked: torch.Tensor | None = None) -> torch.Tensor:
        tokens = self.embed(self.stem(lines).permute(0, 3, 2, 1).flatten(2))
        if masked is not None:
            tokens = torch.where(masked[..., None], self.mask_token, tokens)
        return self.classify(self.encoder(tokens + self.positions)[0])

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        return self.logits(lines).softmax(-1)


def mask_spans(lines: int, share: float, span: int, rng: np.random.Generator) -> np.ndarray:
    """[lines, tokens]: runs of `span` tokens, as many as would cover `share` if none overlapped."""
    starts = rng.integers(TOKENS - span + 1, size=(lines, round(share * TOKENS / span), 1))
    offsets = np.arange(TOKENS) - starts
    return np.logical_or.reduce((offsets >= 0) & (offsets < span), axis=1)


class RecognizerLesson(Lesson):
    """The classes are the blank, then `characters`, then the space."""

    recipe: RecognizerRecipe

    def __init__(
        self, strips: Sequence[np.ndarray], texts: Sequence[str], recipe: RecognizerRecipe
    ) -> None:
        super().__init__(strips, recipe)
        texts = [" ".join(text.split()) for text in texts]
        self.characters = sorted(set("".join(texts)) - {" "})
        classes = {character: index for index, character in enumerate([*self.characters, " "], 1)}
        self.targets = [
            torch.tensor([classes[c] for c in text], dtype=torch.long) for text in texts
        ]
        self.digest.update("\n".join(texts).encode())
        with seeded(recipe.seed):
            self.network = LineRecognizer(recipe, len(classes) + 1)

    def learn(self, rows: np.ndarray, rng: np.random.Generator, done: float) -> float:
        recipe, device = self.recipe, self.network.positions.device
        lines = as_batch([distort(self.strips[row], rng) for row in rows], device)
        spans = mask_spans(len(rows), recipe.masked_share, recipe.masked_span, rng)
        targets = [self.targets[row] for row in rows]

        def backward() -> float:
            self.zero_grad()
            logits = self.network.logits(lines, torch.from_numpy(spans).to(device))
            loss = nn.functional.ctc_loss(
                logits.log_softmax(-1).transpose(0, 1),
                torch.cat(targets).to(device),
                [TOKENS] * len(rows),  # type: ignore[arg-type]
                [len(target) for target in targets],  # type: ignore[arg-type]
                zero_infinity=True,
            )
            loss.backward()
            return loss.item()

        loss = backward()
        if recipe.sharpness:
            # Sharpness-aware: take the gradient at the worst weights nearby, and apply it here.
            weights = list(self.parameters())
            gradients = [weight.grad for weight in weights if weight.grad is not None]
            length = nn.utils.get_total_norm(gradients) + 1e-12
            saved = [weight.detach().clone() for weight in weights]
            for weight, gradient in zip(weights, gradients, strict=True):
                weight.data.add_(gradient * (recipe.sharpness / length))
            backward()
            for weight, value in zip(weights, saved, strict=True):
                weight.data.copy_(value)
        return loss


def train_recognizer(
    strips: Sequence[np.ndarray],
    texts: Sequence[str],
    output: Path,
    recipe: RecognizerRecipe,
    *,
    progress: Progress | None = None,
) -> list[float]:
    """Train on `strips` (uint8 [64, any width], 255 on ink) and write the ONNX file `output`.

    A checkpoint lies beside `output`, and the same call resumes from it. Returns each step's loss.
    """
    lesson = RecognizerLesson(strips, texts, recipe)
    losses = train(lesson, output, progress)
    export(lesson.network, output, {"character": "\n".join(lesson.characters)})
    return losses
