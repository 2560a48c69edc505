"""What may be done to the pages' vectors between encoding and ranking."""

from dataclasses import dataclass

import numpy as np

from fragwi.backends.protocol import Encodings, Model
from fragwi.errors import CaseError, SettingsError
from fragwi.matching.reranking import krnn, rerank
from fragwi.matching.whitening import Whitening, factorise


@dataclass(frozen=True)
class PostProcessing:
    """No step here sees a test label.

    Parameters
    ----------
    whiten
        Fit PCA whitening on the ``train`` or the ``test`` pages, in place of the model's metric.
    components
        The most that whitening keeps. On the test pages it keeps at most half their number.
    krnn
        The k of kRNN reranking.
    rerank
        The best chain that we know, in place of the other steps.
    """

    whiten: str | None = None
    components: int = 256
    krnn: int | None = None
    rerank: bool = False

    def __post_init__(self) -> None:
        if self.whiten not in (None, "train", "test"):
            raise SettingsError(f"whiten must be 'train' or 'test', not {self.whiten!r}.")
        for name, value in (("components", self.components), ("krnn", self.krnn)):
            if value is not None and value < 1:
                raise SettingsError(f"{name} must be at least 1, not {value}.")
        if self.rerank and (self.whiten or self.krnn):
            raise SettingsError("--rerank is a whole chain, and takes neither --whiten nor --krnn.")

    def __bool__(self) -> bool:
        return bool(self.whiten or self.transductive)

    @property
    def transductive(self) -> bool:
        """Whether a distance depends on the other test pages."""
        return bool(self.rerank or self.krnn or self.whiten == "test")

    def vectors(self, model: Model, test: Encodings, train: Encodings | None) -> np.ndarray:
        """Unit vectors of the `test` pages, whose dot products are their similarities."""
        if self.whiten:
            return self.reranked(
                self.whitened(test.vectors, None if train is None else train.vectors)
            )
        return self.reranked(factorise(model.similarities(test, test, train)))

    def whitened(self, test: np.ndarray, train: np.ndarray | None) -> np.ndarray:
        sample = train if self.whiten == "train" and train is not None else test
        if len(sample) < 4:
            raise CaseError(f"Whitening needs at least 4 pages to fit on, not {len(sample)}.")
        # Whitened along all their own axes, pages are all equally far apart.
        most = len(test) // 2 if sample is test else len(sample)
        return Whitening.fit(sample, min(self.components, most)).apply(test)

    def reranked(self, vectors: np.ndarray) -> np.ndarray:
        if self.krnn:
            return krnn(vectors, neighbours=self.krnn)
        return rerank(vectors) if self.rerank else vectors

    def sentences(self, training: str) -> tuple[str, ...]:
        """What was fitted on which pages. `training` is the word for those that train."""
        sentences = []
        if self.whiten:
            own = training if self.whiten == "train" else "test"
            sentences.append(f"PCA whitening was fitted on the {own} pages, without their labels.")
        if self.krnn or self.rerank:
            chain = f"kRNN with k = {self.krnn}" if self.krnn else "Reranking"
            sentences.append(f"{chain} used all the test pages, without their labels.")
        if self.transductive:
            sentences.append(
                "The result is transductive: each distance depends on the other pages."
            )
        return tuple(sentences)


NO_POST_PROCESSING = PostProcessing()
