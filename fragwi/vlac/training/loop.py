"""The schedule, checkpoints and export that both networks share."""

import hashlib
import logging
import math
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from fragwi.errors import CaseError, ReadError
from fragwi.parallel import Progress
from fragwi.storage.files import replace_file
from fragwi.vlac.training.destination import MARK, NETWORK, check_destination, checkpoint_of
from fragwi.vlac.training.recipes import HEIGHT, WIDTH, Recipe

_CHECKPOINT_SECONDS = 60
_LONGEST_GRADIENT = 3.0


class Lesson(nn.Module):
    """Networks and what they learn from. `digest` tells one training run from any other."""

    def __init__(self, strips: Sequence[np.ndarray], recipe: Recipe) -> None:
        super().__init__()
        if not strips:
            raise CaseError("There are no text lines to train on.")
        self.strips, self.recipe = strips, recipe
        self.digest = hashlib.sha256(repr(recipe).encode())
        for strip in strips:
            self.digest.update(strip.tobytes())

    def learn(self, rows: np.ndarray, rng: np.random.Generator, done: float) -> float:
        """Set the gradients for these strips, a share `done` into training; return the loss."""
        raise NotImplementedError


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Draw first weights from `seed`, and leave the caller's random state as it was."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        yield


def learning_rate(recipe: Recipe, step: int) -> float:
    rise = min((step + 1) / max(recipe.warm_up * recipe.steps, 1), 1)
    fall = max(step / recipe.steps - recipe.warm_up, 0) / (1 - recipe.warm_up)
    return recipe.learning_rate * rise * (1 + math.cos(math.pi * fall)) / 2


def train(lesson: Lesson, output: Path, progress: Progress | None = None) -> list[float]:
    """Run the recipe's steps, on a GPU if there is one, and return the loss of each."""
    check_destination(output)
    recipe, checkpoint = lesson.recipe, checkpoint_of(output)
    lesson.to("cuda" if torch.cuda.is_available() else "cpu").train()
    weights = [weight for weight in lesson.parameters() if weight.requires_grad]
    groups = [
        {"params": [w for w in weights if w.ndim > 1], "weight_decay": recipe.weight_decay},
        {"params": [w for w in weights if w.ndim == 1], "weight_decay": 0.0},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    losses = _resume(lesson, optimiser, checkpoint) if checkpoint.exists() else []
    saved = time.monotonic()
    for step in range(len(losses), recipe.steps):
        # Each step has its own random numbers, so a resumed run equals an unbroken one.
        rng = np.random.default_rng([recipe.seed, step])
        rows = rng.choice(len(lesson.strips), recipe.batch, len(lesson.strips) < recipe.batch)
        loss = lesson.learn(rows, rng, step / recipe.steps)
        if not math.isfinite(loss):
            raise CaseError(f"Training diverged at step {step + 1}: the loss is {loss}.")
        nn.utils.clip_grad_norm_(weights, _LONGEST_GRADIENT)
        for group in optimiser.param_groups:
            group["lr"] = learning_rate(recipe, step)
        optimiser.step()
        losses.append(loss)
        if time.monotonic() - saved >= _CHECKPOINT_SECONDS:
            _save(lesson, optimiser, losses, checkpoint)
            saved = time.monotonic()
        if progress:
            progress("Training", step + 1, recipe.steps)
    _save(lesson, optimiser, losses, checkpoint)
    return losses


def _save(
    lesson: Lesson, optimiser: torch.optim.Optimizer, losses: list[float], path: Path
) -> None:
    tensors = {f"weights/{name}": tensor for name, tensor in lesson.state_dict().items()}
    for index, moments in optimiser.state_dict()["state"].items():
        tensors |= {f"{index}/{name}": tensor for name, tensor in moments.items()}
    tensors["history/losses"] = torch.tensor(losses)
    packed = {name: tensor.contiguous() for name, tensor in tensors.items()}
    replace_file(path, save(packed, {"run": lesson.digest.hexdigest()}))


def _resume(lesson: Lesson, optimiser: torch.optim.Optimizer, path: Path) -> list[float]:
    groups: dict[str, dict[str, torch.Tensor]] = defaultdict(dict)
    try:
        with safe_open(path, "pt") as file:
            if file.metadata() != {"run": lesson.digest.hexdigest()}:
                raise CaseError(
                    f"{path} comes from training with other lines or settings; "
                    "repeat that command to resume it, or choose another output."
                )
            for key in file.keys():  # noqa: SIM118
                group, _, name = key.partition("/")
                groups[group][name] = file.get_tensor(key)
    except SafetensorError as error:
        raise ReadError(f"The checkpoint {path} is damaged: {error}.") from error
    lesson.load_state_dict(groups.pop("weights"))
    losses = groups.pop("history")["losses"].tolist()
    # The fused step pairs elements by their place in memory, so moments need their weight's layout.
    weights = [weight for group in optimiser.param_groups for weight in group["params"]]
    for index, moments in groups.items():
        weight = weights[int(index)]
        optimiser.state[weight] = {
            name: torch.empty_like(weight).copy_(value) if value.ndim else value.to(weight.device)
            for name, value in moments.items()
        }
    return losses


def export(
    network: nn.Module, output: Path, metadata: dict[str, str], *, any_width: bool = False
) -> None:
    """Write an ONNX file that takes one line [1, 1, 64, 512], or one of `any_width`."""
    line = torch.ones(1, 1, HEIGHT, WIDTH)
    shapes = ({3: "width"},) if any_width else None
    with _quiet_exporter():
        program = torch.onnx.export(
            network.cpu().eval(), (line,), dynamo=True, dynamic_shapes=shapes, verbose=False
        )
    assert program is not None
    # The exporter notes the source file of each node, which says where the user keeps things.
    for node in program.model.graph.all_nodes():
        node.metadata_props.clear()
    program.model.metadata_props.update(metadata, made=MARK)
    NETWORK.write(output, program.model_proto.SerializeToString())


@contextmanager
def _quiet_exporter() -> Iterator[None]:
    """The exporter remarks on its own internals and on torchvision, which is not used."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            yield
    finally:
        logger.setLevel(level)
