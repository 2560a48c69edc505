"""Network sizes and training schedules: the paper's, and ones that a CPU gets through."""

from dataclasses import dataclass

HEIGHT = 64
WIDTH = 512
TOKEN_WIDTH = 4
TOKENS = WIDTH // TOKEN_WIDTH


@dataclass(frozen=True, kw_only=True)
class Transformer:
    width: int
    depth: int
    heads: int


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """AdamW on a cosine schedule, after a share `warm_up` of the steps."""

    steps: int
    batch: int
    learning_rate: float
    warm_up: float
    weight_decay: float
    seed: int = 0


@dataclass(frozen=True, kw_only=True)
class RecognizerRecipe(Recipe, Transformer):
    """`sharpness` is the radius of sharpness-aware steps, which cost double; 0 is plain AdamW."""

    stem: tuple[int, int, int, int]
    stem_blocks: int
    masked_share: float
    masked_span: int
    sharpness: float


@dataclass(frozen=True, kw_only=True)
class FeatureRecipe(Recipe, Transformer):
    """AttMask. `momentum` is the teacher's first; `head` is (hidden, bottleneck, classes)."""

    head: tuple[int, int, int]
    local_crops: int
    momentum: float
    masked_share: float = 0.3


@dataclass(frozen=True, kw_only=True)
class PairRecipe(Recipe):
    """Pairs of lines. `channels` are the convolutions'; a step sees `piece_width` columns."""

    channels: tuple[int, int, int, int, int]
    dimensions: int
    piece_width: int
    temperature: float


RECOGNIZER_RECIPES = {
    "paper": RecognizerRecipe(
        width=384,
        depth=4,
        heads=6,
        stem=(96, 96, 192, 384),
        stem_blocks=2,
        masked_share=0.4,
        masked_span=8,
        sharpness=0.05,
        steps=100_000,
        batch=128,
        learning_rate=1e-3,
        warm_up=0.01,
        weight_decay=0.5,
    ),
    "cpu": RecognizerRecipe(
        width=96,
        depth=2,
        heads=3,
        stem=(16, 32, 48, 96),
        stem_blocks=1,
        masked_share=0.05,
        masked_span=2,
        sharpness=0,
        steps=10_000,
        batch=8,
        learning_rate=2e-3,
        warm_up=0.03,
        weight_decay=0.05,
    ),
}

FEATURE_RECIPES: dict[str, FeatureRecipe | PairRecipe] = {
    "paper": FeatureRecipe(
        width=384,
        depth=12,
        heads=6,
        head=(2048, 256, 8192),
        local_crops=6,
        momentum=0.996,
        steps=460_000,
        batch=128,
        learning_rate=2.5e-3,
        warm_up=0.1,
        weight_decay=0.04,
    ),
    "cpu": PairRecipe(
        channels=(16, 32, 64, 96, 256),
        dimensions=128,
        piece_width=192,
        temperature=0.1,
        steps=3_000,
        batch=24,
        learning_rate=4e-3,
        warm_up=0.1,
        weight_decay=0.05,
    ),
}
