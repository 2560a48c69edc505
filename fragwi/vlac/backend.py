"""The preset `vlac`: Vectors of Locally Aggregated Characters (Raven, Christlein and Fink)."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from fragwi.backends.checks import names, share, whole
from fragwi.backends.presets import added_setting
from fragwi.backends.protocol import State
from fragwi.backends.robust import STEPS
from fragwi.cleaning import REVISION
from fragwi.encoding.soft_vlad import DIMENSIONS
from fragwi.errors import GalleryError, SettingsError
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading.page import Page
from fragwi.vlac import fitting, hub, registry
from fragwi.vlac.binarization import BINARIZATIONS
from fragwi.vlac.layout import page_lines
from fragwi.vlac.local import FRAGMENT_LENGTH
from fragwi.vlac.model import LocalSpace, VlacModel
from fragwi.vlac.networks import Network
from fragwi.vlac.writing import VlacWriting, extract_writing

FRAGMENTS = "fragments"
AGGREGATIONS = ("vlac", "vlad", "sum")
ABLATIONS = ("residuals", "normalization", "selection")

_UNSET: Any = None


@dataclass(frozen=True)
class VlacBackend:
    """Compares two hands character by character.

    Parameters
    ----------
    recognizer
        A name on the model hub, an ONNX file or a folder. By default ``FRAGWI_RECOGNIZER``, or
        else the ready recogniser, which is downloaded once. It is replaced by the network's hash.
    features
        "fragments", or a feature network's ONNX file. By default ``FRAGWI_FEATURES``, or else
        fragments. A network is replaced by its hash.
    aggregation
        vlac, or for comparison vlad or sum, over all local vectors whatever their characters.
    prototypes
        For each character: 32 with fragments, and the paper's 1 with a network. For vlad, 50.
    power
        Sums become ``sign(v) |v|^power``: 1, or 0.5 for vlad.
    tau
        A character is kept if its mAP is at least this share of the best one's.
    ablate
        Parts of the method to leave out: residuals, normalization, selection.
    classifier
        ridge compares with a writer's mean under a metric fitted for each character. knn is the
        paper's plain cosine with the nearest page, and the default without normalization.
    skip
        Cleaning steps to leave out.
    binarization
        own, or the paper's sauvola.
    """

    recognizer: str = _UNSET
    features: str = _UNSET
    aggregation: str = "vlac"
    prototypes: int = _UNSET
    power: float = _UNSET
    tau: float = 0.8
    ablate: tuple[str, ...] = ()
    classifier: str = _UNSET
    skip: tuple[str, ...] = ()
    seed: int = 0
    binarization: str = added_setting("own", formerly="own")

    name: ClassVar[str] = "vlac"
    fit_pages: ClassVar[int] = 400
    revision: ClassVar[int] = REVISION

    def __post_init__(self) -> None:
        def store(name: str, value: object) -> None:
            object.__setattr__(self, name, value)

        def setting(name: str, default: object) -> Any:
            return default if getattr(self, name) is None else getattr(self, name)

        registry.require_extra()
        features = setting("features", registry.from_environment("features") or FRAGMENTS)
        usual = {"vlac": 32 if features == FRAGMENTS else 1, "vlad": 50, "sum": 1}
        (aggregation,) = names("aggregation", [self.aggregation], AGGREGATIONS)
        names("binarization", [self.binarization], BINARIZATIONS)
        store("ablate", names("ablate", self.ablate, ABLATIONS))
        store("skip", names("skip", self.skip, STEPS))
        store("prototypes", whole("prototypes", setting("prototypes", usual[aggregation]), 1, 256))
        store("seed", whole("seed", self.seed, 0, 2**32 - 1))
        store("power", share("power", setting("power", 0.5 if aggregation == "vlad" else 1)))
        store("tau", share("tau", self.tau))
        plain = "normalization" in self.ablate
        classifier = setting("classifier", "knn" if plain else "ridge")
        store("classifier", *names("classifier", [classifier], ("knn", "ridge")))
        if plain and classifier == "ridge":
            raise SettingsError("The classifier ridge needs normalization; use knn to ablate it.")
        if aggregation == "sum" and self.prototypes != 1:
            raise SettingsError(f"Sum pooling has no prototypes, so not {self.prototypes}.")

        # Last, so that a wrong setting is reported before anything is downloaded.
        store(
            "features",
            FRAGMENTS if features == FRAGMENTS else registry.choose(features, "features"),
        )
        ready = registry.from_environment("recognizer") or hub.READY_RECOGNIZER
        store("recognizer", registry.choose(setting("recognizer", ready), "recognizer"))

    def __getstate__(self) -> tuple[dict[str, Any], tuple[Network | None, ...]]:
        """The networks travel with the settings, so a scheduler's workers need no file or hub."""
        with suppress(GalleryError):
            return vars(self), self.networks()
        return vars(self), ()

    def __setstate__(self, state: tuple[dict[str, Any], tuple[Network | None, ...]]) -> None:
        settings, networks = state
        vars(self).update(settings)
        for network in filter(None, networks):
            registry.keep(network)

    @staticmethod
    def check_stored(settings: Mapping[str, Any]) -> None:
        """Settings from a file may say which networks they need, but not where to get them."""
        features = settings.get("features")
        if not registry.is_hash(settings.get("recognizer")) or not (
            features == FRAGMENTS or registry.is_hash(features)
        ):
            raise SettingsError("Stored settings must give their networks as hashes.")

    @property
    def whole_page(self) -> bool:
        return self.aggregation != "vlac"

    @property
    def uses_fragments(self) -> bool:
        return self.features == FRAGMENTS

    @property
    def uses_residuals(self) -> bool:
        return self.aggregation != "sum" and "residuals" not in self.ablate

    def networks(self) -> tuple[Network, Network | None]:
        """The recogniser, and the feature network if there is one."""
        recognizer = registry.find(self.recognizer, "recognizer")
        return recognizer, None if self.uses_fragments else registry.find(self.features, "features")

    def extract(self, page: Page) -> VlacWriting:
        networks = self.networks()
        ink, lines = page_lines(page, skip=self.skip, binarization=self.binarization)
        return extract_writing(ink, lines, *networks, skip=self.skip)

    def fit(
        self,
        writings: Sequence[VlacWriting],
        writers: Sequence[str | None],
        workers: Workers = ALL_CORES,
    ) -> VlacModel:
        return fitting.fit(self, writings, writers, workers)

    def restore(self, state: State) -> VlacModel:
        mismatch = GalleryError("The stored model does not match the stored settings.")
        if not {"alphabet", "centres", "precisions"} <= state.keys():
            raise mismatch
        alphabet = tuple(state["alphabet"].tobytes().decode(errors="replace").split("\n"))
        size = DIMENSIONS if self.uses_fragments else (state["centres"].shape or (0,))[-1]
        shapes: dict[str, tuple[int, ...]] = {"centres": (len(alphabet), self.prototypes, size)}
        if self.uses_fragments:
            shapes |= {"mean": (FRAGMENT_LENGTH,), "basis": (FRAGMENT_LENGTH, size)}
        if any(name not in state or state[name].shape != shapes[name] for name in shapes):
            raise mismatch
        arrays = {name: np.array(state[name], np.float32) for name in shapes}
        centres = arrays.pop("centres")
        return VlacModel(self, LocalSpace(**arrays), alphabet, centres, state["precisions"].ravel())
