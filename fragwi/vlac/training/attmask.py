"""A ViT over 4 x 64 slices of a line, trained without labels by AttMask.

A student learns to predict what a moving average of itself, the teacher, says of other crops of
the same line, and of the slices that the teacher attends to most, which the student does not see.
"""

import copy
import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import nn

from fragwi.vlac.training.augmentation import as_batch, crop
from fragwi.vlac.training.loop import Lesson, seeded
from fragwi.vlac.training.recipes import HEIGHT, TOKEN_WIDTH, TOKENS, WIDTH, FeatureRecipe
from fragwi.vlac.training.transformer import Encoder

_GLOBAL_CROP = (0.4, 1.0), WIDTH
_LOCAL_CROP = (0.05, 0.4), WIDTH // 4
_STUDENT_TEMPERATURE = 0.1
_TEACHER_TEMPERATURE = 0.04
_CENTRE_MOMENTUM = 0.9


class LineViT(nn.Module):
    """Lines [n, 1, 64, 512] become local vectors [n, 128, width]."""

    def __init__(self, recipe: FeatureRecipe) -> None:
        super().__init__()
        self.embed = nn.Linear(HEIGHT * TOKEN_WIDTH, recipe.width)
        self.class_token = nn.Parameter(0.02 * torch.randn(1, 1, recipe.width))
        self.mask_token = nn.Parameter(torch.zeros(recipe.width))
        self.positions = nn.Parameter(0.02 * torch.randn(1, recipe.width, TOKENS))
        self.encoder = Encoder(recipe)
        hidden, bottleneck, classes = recipe.head
        self.head = nn.Sequential(
            nn.Linear(recipe.width, hidden),
            nn.GELU(),
            nn.Linear(hidden, hidden),
            nn.GELU(),
            nn.Linear(hidden, bottleneck),
        )
        self.classes = nn.Parameter(torch.randn(classes, bottleneck))
        # With PyTorch's random biases, every line would start with nearly the same output.
        for module in self.modules():
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)

    def tokens(
        self, lines: torch.Tensor, masked: torch.Tensor | None = None
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """The class token and then one for each slice; and the class token's attention."""
        # Paper becomes 0, so that only ink moves a token.
        slices = (1 - lines[:, 0]).transpose(1, 2).reshape(len(lines), -1, HEIGHT * TOKEN_WIDTH)
        tokens = self.embed(slices)
        if masked is not None:
            tokens = torch.where(masked[..., None], self.mask_token, tokens)
        positions = nn.functional.avg_pool1d(self.positions, TOKENS // tokens.shape[1])
        first = self.class_token.expand(len(lines), -1, -1)
        return self.encoder(torch.cat([first, tokens + positions.transpose(1, 2)], dim=1))

    def logits(self, tokens: torch.Tensor) -> torch.Tensor:
        unit = nn.functional.normalize
        return unit(self.head(tokens), dim=-1) @ unit(self.classes, dim=-1).T

    def forward(self, lines: torch.Tensor) -> torch.Tensor:
        return self.tokens(lines)[0][:, 1:]


def most_attended(attention: torch.Tensor, share: float) -> torch.Tensor:
    """A mask [n, t] of the `share` of tokens with most `attention` [n, t], on every other line."""
    highest = attention.topk(round(share * attention.shape[1])).indices
    masked = torch.zeros_like(attention, dtype=torch.bool).scatter_(1, highest, True)
    masked[1::2] = False
    return masked


class AttMaskLesson(Lesson):
    recipe: FeatureRecipe

    def __init__(self, strips: Sequence[np.ndarray], recipe: FeatureRecipe) -> None:
        super().__init__(strips, recipe)
        with seeded(recipe.seed):
            self.student = LineViT(recipe)
        self.teacher = copy.deepcopy(self.student).requires_grad_(False)
        # Running means of the teacher's logits, for class tokens and for slices.
        self.centres = nn.Buffer(torch.zeros(2, recipe.head[-1]))

    def learn(self, rows: np.ndarray, rng: np.random.Generator, done: float) -> float:
        def views(count: int, shares: tuple[float, float], width: int) -> torch.Tensor:
            crops = [crop(self.strips[row], shares, width, rng) for row in np.tile(rows, count)]
            return as_batch(crops, self.centres.device)

        self._follow_student(done)
        wide, narrow = views(2, *_GLOBAL_CROP), views(self.recipe.local_crops, *_LOCAL_CROP)
        seen, attention = self.teacher.tokens(wide)
        masked = most_attended(attention[:, 1:], self.recipe.masked_share)
        line_targets = self._targets(seen[:, 0], self.centres[0]).unflatten(0, (2, -1))
        slice_targets = self._targets(seen[:, 1:][masked], self.centres[1])

        guessed = self.student.tokens(wide, masked)[0]
        class_tokens = torch.cat([guessed[:, 0], self.student.tokens(narrow)[0][:, 0]])
        line_guesses = self._guesses(class_tokens).unflatten(0, (-1, len(rows)))
        # [teacher's view, student's view]; a view is not asked to predict itself.
        crossed = -torch.einsum("tnk,snk->ts", line_targets, line_guesses) / len(rows)
        line_loss = (crossed.sum() - crossed.diagonal().sum()) / (crossed.numel() - 2)
        slice_loss = -(slice_targets * self._guesses(guessed[:, 1:][masked])).sum(-1).mean()
        self.zero_grad()
        loss = line_loss + slice_loss
        loss.backward()
        return loss.item()

    def _targets(self, tokens: torch.Tensor, centre: torch.Tensor) -> torch.Tensor:
        """Centring keeps one class from taking all, and sharpening keeps them from blurring."""
        logits = self.teacher.logits(tokens)
        centre.lerp_(logits.mean(0), 1 - _CENTRE_MOMENTUM)
        return ((logits - centre) / _TEACHER_TEMPERATURE).softmax(-1)

    def _guesses(self, tokens: torch.Tensor) -> torch.Tensor:
        return (self.student.logits(tokens) / _STUDENT_TEMPERATURE).log_softmax(-1)

    def _follow_student(self, done: float) -> None:
        pace = (1 - self.recipe.momentum) * (1 + math.cos(math.pi * done)) / 2
        for old, new in zip(self.teacher.parameters(), self.student.parameters(), strict=True):
            old.lerp_(new.detach(), pace)
