"""Fit a network of `fragwi.cleaning.sifting.network` with PyTorch."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import nn

from fragwi.cleaning.sifting.network import KINDS, Network, sum_by
from training.sifter.examples import Example

_FIRST_WIDTH, _WIDTH = 64, 32
_BATCH = 22  # pages
_USUAL = 1000  # pieces to a page
_RATE = 6e-3
_COSTS = torch.tensor([2.0] + [1.0] * (len(KINDS) + 1))  # lost writing is the worse mistake
_STRAY_IN_LINES = 0.1  # the chance that a piece that is no writing lies in an editor's line
_STRAY_OUTSIDE = 0.08  # and that writing lies outside them


class Sifter(nn.Module):
    def __init__(self, traits: int, rounds: Sequence[Sequence[int]]) -> None:
        super().__init__()
        self.rounds = rounds
        self.first, self.second = nn.Linear(traits, _FIRST_WIDTH), nn.Linear(_FIRST_WIDTH, _WIDTH)
        self.own, self.change = (self._layers(len(rounds)) for _ in range(2))
        self.seen = nn.ModuleList(self._layers(len(seen)) for seen in rounds)
        self.last = nn.Linear(_WIDTH, len(KINDS))

    @staticmethod
    def _layers(count: int) -> nn.ModuleList:
        return nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(count))

    def forward(self, values: torch.Tensor, groups: torch.Tensor) -> torch.Tensor:
        sizes = [torch.bincount(group).clamp(min=1)[:, None].float() for group in groups]
        state = self.second(self.first(values).relu())
        for seen, own, shown, changed in zip(
            self.rounds, self.own, self.seen, self.change, strict=True
        ):
            active = state.relu()
            change = own(active)
            for grouping, layer in zip(seen, shown, strict=True):
                group, size = groups[grouping], sizes[grouping]
                means = _SumBy.apply(active, group, len(size)) / size
                change = change + _Spread.apply(layer(means), group)
            state = state + changed(change.relu())
        return self.last(state.relu())


class _SumBy(torch.autograd.Function):
    """With `_Spread`, its transpose: several times quicker than PyTorch's `index_add` on a CPU."""

    @staticmethod
    def forward(context, values, group, count):
        context.group = group
        return torch.from_numpy(sum_by(values.contiguous().numpy(), group.numpy(), count))

    @staticmethod
    def backward(context, slopes):
        return slopes.index_select(0, context.group), None, None


class _Spread(torch.autograd.Function):
    @staticmethod
    def forward(context, values, group):
        context.group, context.count = group, len(values)
        return values.index_select(0, group)

    @staticmethod
    def backward(context, slopes):
        return _SumBy.apply(slopes, context.group, context.count), None


def fit(
    network: Network, examples: Sequence[Example], epochs: int, seed: int
) -> dict[str, np.ndarray]:
    """The weights, as `Network.chances` reads them."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    sample = np.concatenate([example.values[::20] for example in examples], dtype=np.float32)
    middle, spread = (
        torch.from_numpy(sample.mean(axis=0)),
        torch.from_numpy(sample.std(axis=0) + 1e-3),
    )
    model = Sifter(len(middle), network.rounds)
    batches = [batch for _ in range(epochs) for batch in _batches(examples, random)]
    optimiser = torch.optim.AdamW(model.parameters(), _RATE, weight_decay=0.03, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, _RATE, len(batches), pct_start=0.1)
    losses = []
    for batch in batches:
        values, groups, shares, weights = _joined(batch)
        loss = weights @ _losses(model((values - middle) / spread, groups), shares) / weights.sum()
        optimiser.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1, foreach=True)
        optimiser.step()
        schedule.step()
        losses.append(loss.item())
        if len(losses) % 500 == 0:
            print(f"step {len(losses)} of {len(batches)}: loss {np.mean(losses[-500:]):.3f}")
    found = model.state_dict()
    found["first.weight"] = found["first.weight"] / spread
    found["first.bias"] = found["first.bias"] - found["first.weight"] @ middle
    return {name: np.ascontiguousarray(values.numpy().T) for name, values in found.items()}


def _losses(scores: torch.Tensor, shares: torch.Tensor) -> torch.Tensor:
    """Cross-entropy. A weak label is a noisy sighting of "writing or not"."""
    logs = scores.log_softmax(dim=1)
    writing = logs[:, 0].exp()
    in_lines = writing * (1 - _STRAY_OUTSIDE) + (1 - writing) * _STRAY_IN_LINES
    weak = torch.stack([in_lines, 1 - in_lines], dim=1).log()
    return -(shares * _COSTS * torch.cat([logs, weak], dim=1)).sum(dim=1)


def _batches(examples: Sequence[Example], random: np.random.Generator) -> Iterator[list[Example]]:
    # Large pages come less often, in place of counting for less.
    chosen = [e for e in examples if random.random() < (_USUAL / len(e.size)) ** 0.5]
    order = random.permutation(len(chosen))
    for start in range(0, len(order), _BATCH):
        yield [chosen[number] for number in order[start : start + _BATCH]]


def _joined(batch: Sequence[Example]) -> tuple[torch.Tensor, ...]:
    """The pages as one, with their groups kept apart. A small page's pieces count for more."""
    counts = np.array([example.groups.max(axis=1) for example in batch], np.int64) + 1
    firsts = counts.cumsum(axis=0) - counts
    groups = [e.groups + first[:, None] for e, first in zip(batch, firsts, strict=True)]
    weights = [
        np.sqrt(e.size.clip(0.1, 30) / np.float32(np.clip(len(e.size), 60, _USUAL))) for e in batch
    ]
    values, shares = (
        np.concatenate([getattr(e, name) for e in batch]) for name in ("values", "shares")
    )
    values, shares, weights = (
        torch.from_numpy(a).float() for a in (values, shares, np.concatenate(weights))
    )
    return values, torch.from_numpy(np.concatenate(groups, axis=1)), shares, weights
