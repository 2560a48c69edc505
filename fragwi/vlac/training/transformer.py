"""The transformer encoder that both networks end in."""

import torch
from torch import nn

from fragwi.vlac.training.recipes import Transformer


class Block(nn.Module):
    """Written out because PyTorch's own layer does not give its attention, which AttMask needs."""

    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Linear(width, width)
        self.mix = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The new tokens [n, t, width], and the first token's attention [n, t] over all heads."""
        query, key, value = (
            self.project(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        attended = nn.functional.scaled_dot_product_attention(query, key, value)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        first = (query[:, :, :1] * key).detach().sum(-1) / key.shape[-1] ** 0.5
        return tokens + self.mix(tokens), first.softmax(-1).mean(1)


class Encoder(nn.Module):
    def __init__(self, recipe: Transformer) -> None:
        super().__init__()
        self.blocks = nn.ModuleList(Block(recipe.width, recipe.heads) for _ in range(recipe.depth))
        self.norm = nn.LayerNorm(recipe.width)

    def forward(self, tokens: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """The final tokens, and the first token's attention in the last block."""
        for block in self.blocks:
            tokens, attention = block(tokens)
        return self.norm(tokens), attention
