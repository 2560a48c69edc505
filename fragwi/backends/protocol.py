"""What the gallery, the evidence and the report know about a method."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, Self, runtime_checkable

import numpy as np

from fragwi.backends.memoising import Remembering
from fragwi.features.edges import Edges
from fragwi.features.parts import Part
from fragwi.geometry.ink import Step
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import Page

State = Mapping[str, np.ndarray]


class Traits(NamedTuple):
    """What a model that knows a population can tell of one page, each from 0 to 1.

    Attributes
    ----------
    noise
        The share of the vector that another text in the same hand would not repeat.
    script, condition
        The agreement that strangers get for writing in this page's script, and for sharing its
        style, pen or scan.
    """

    noise: float
    script: float
    condition: float


@dataclass(frozen=True, eq=False)
class Encoding:
    """One page: ``blocks[B, d]``, ``present[B]`` and the amount of writing, roughly in letters.

    `steps` holds what the model did to the writing, after the steps that extracted it.
    """

    blocks: np.ndarray
    present: np.ndarray
    amount: float
    steps: tuple[Step, ...] = ()
    traits: Traits | None = None


@dataclass(frozen=True, eq=False)
class Encodings(Remembering):
    """Many pages: ``blocks[n, B, d]``, ``present[n, B]``, ``amounts[n]`` and their writers.

    `traits` [n, 3] has the columns of `Traits`, if the model gives them.
    """

    blocks: np.ndarray
    present: np.ndarray
    amounts: np.ndarray
    writers: tuple[str | None, ...]
    traits: np.ndarray | None = None

    @classmethod
    def stack(cls, pages: Sequence[Encoding], writers: Sequence[str | None] | None = None) -> Self:
        return cls(
            np.stack([page.blocks for page in pages], dtype=np.float32),
            np.stack([page.present for page in pages]),
            np.array([page.amount for page in pages]),
            (None,) * len(pages) if writers is None else tuple(writers),
            np.array([page.traits for page in pages], np.float32) if pages[0].traits else None,
        )

    def page(self, row: int) -> Encoding:
        traits = None if self.traits is None else Traits(*self.traits[row].tolist())
        return Encoding(self.blocks[row], self.present[row], self.amounts[row], traits=traits)

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """The pages with these indices."""
        index = np.asarray(rows, np.intp)
        writers = tuple(self.writers[row] for row in index)
        arrays = self.blocks[index], self.present[index], self.amounts[index]
        return type(self)(*arrays, writers, None if self.traits is None else self.traits[index])

    @property
    def vectors(self) -> np.ndarray:
        """[n, B * d]"""
        return self.blocks.reshape(len(self), -1)

    @property
    def noise(self) -> np.ndarray:
        """[n], of pages that have `traits`."""
        return np.asarray(self.traits)[:, 0]

    @property
    def shift(self) -> np.ndarray:
        """[n] the agreement that strangers get for sharing a page's script and its condition."""
        return np.asarray(self.traits)[:, 1:].max(axis=1)

    def __len__(self) -> int:
        return len(self.blocks)


@dataclass(frozen=True, eq=False)
class Explanation:
    """A score in shares: ``values.sum() + constant`` is the score.

    Share i has ``labels[i]`` (a kind of fragment, or a character) and lies in ``boxes[i]``:
    left, top, width and height on the original page. Shares with one label are comparable
    between pages. `lines` holds polygons of text lines, for a backend that works by line.
    `turns` quarter turns anticlockwise set the writing on the original page upright.
    """

    labels: tuple[str, ...]
    boxes: np.ndarray
    values: np.ndarray
    constant: float = 0.0
    lines: tuple[np.ndarray, ...] = ()
    turns: int = 0


class Writing(Protocol):
    """What a backend takes from a page before any model is involved. Much smaller than it."""

    @property
    def amount(self) -> float:
        """Roughly in letters: a few words are 10, a line 40, a page 300."""

    @property
    def steps(self) -> tuple[Step, ...]: ...

    @property
    def unsuitable(self) -> str | None:
        """Why the page cannot be encoded, if it cannot."""

    def excerpt(self, amount: float, seed: int) -> "Writing":
        """A run of neighbouring words with about this amount, to calibrate short texts."""

    @property
    def points(self) -> np.ndarray:
        """[n, 2] the (x, y) at which the page was sampled, as a viewer shows it."""

    @property
    def edges(self) -> Edges | None:
        """Those of the strokes, if the method keeps them. That spares finding them again."""

    @property
    def parts(self) -> Sequence[Part]:
        """Line by line. They hold all the writing but stray marks, and none of it twice."""

    def of_parts(self, parts: Sequence[Part]) -> "Writing":
        """Any choice of its `parts`, in the pose of the whole page. It may be `unsuitable`."""

    def thinned(self) -> "Writing":
        """Without what only `parts` need, for holding many pages. It is encoded alike."""


class Scorer(Protocol):
    """Scores pages against a fixed set of writers."""

    @property
    def writers(self) -> tuple[str, ...]:
        """Sorted."""

    def score(self, questioned: Encodings) -> np.ndarray:
        """[n, writers]; higher is more alike, and NaN where two cannot be compared."""


@runtime_checkable
class CharacterScorer(Scorer, Protocol):
    """What a scorer adds if each block of an encoding is a character."""

    @property
    def block_labels(self) -> Sequence[str]: ...

    def block_distances(self, questioned: Encodings) -> np.ndarray:
        """[n, writers, blocks], NaN where a character is left out."""


class Model(Protocol):
    """A fitted backend. It never changes, and it is all in its settings and `state`."""

    @property
    def backend(self) -> "Backend": ...

    @property
    def state(self) -> State: ...

    @property
    def notes(self) -> tuple[str, ...]:
        """Sentences on how it was fitted, for the user."""

    @property
    def has_metric(self) -> bool:
        """Whether it scores whole vectors under a ridge `Metric`, which a gallery can index."""

    def encode(self, writing: Any) -> Encoding: ...

    def similarities(
        self, first: Encodings, second: Encodings, background: Encodings | None = None
    ) -> np.ndarray:
        """[n, m] page against page. Only the labels of `background` are used."""

    def scorer(self, specimens: Encodings, background: Encodings | None = None) -> Scorer:
        """With a `background`, a writer's score does not depend on the other specimens."""

    def explain(self, writing: Any, scorer: Any, writer: str) -> Explanation:
        """Where on the page the score of `scorer` for `writer` comes from."""


class Backend(Protocol):
    """A method and its settings: a frozen dataclass whose fields are plain JSON values.

    A setting that is added after a release is declared with `presets.added_setting`.
    """

    @property
    def name(self) -> str:
        """The preset's name in the entry point group ``fragwi.backends``."""

    @property
    def fit_pages(self) -> int:
        """The most pages that `fit` has a use for. They are held in memory together."""

    @property
    def revision(self) -> int:
        """From 1. It is raised whenever one model would encode the same page differently."""

    @staticmethod
    def check_stored(settings: Mapping[str, Any]) -> None:
        """Raise `SettingsError` if settings from a file name other files or downloads."""

    def extract(self, page: Page) -> Writing: ...

    def fit(
        self,
        writings: Sequence[Any],
        writers: Sequence[str | None],
        workers: Workers = ALL_CORES,
    ) -> Model: ...

    def restore(self, state: State) -> Model: ...


@runtime_checkable
class BuiltInBackend(Protocol):
    """What a backend adds if it may come with a model."""

    def ready_model(self) -> Model | None:
        """The model of the built-in population, if it suits the settings. It gives `Traits`."""


def ready_model(backend: Backend) -> Model | None:
    return backend.ready_model() if isinstance(backend, BuiltInBackend) else None


def gives_traits(model: Model) -> bool:
    """Whether it rests on the built-in population, of this version or an earlier one."""
    return getattr(model, "prior", None) is not None
