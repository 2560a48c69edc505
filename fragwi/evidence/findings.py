"""The plain values in which evidence is stated."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

Outcome = Literal["candidate", "inconclusive", "none", "uncalibrated", "unsuitable"]


@dataclass(frozen=True)
class Basis:
    """What a calibration rests on: its `source`, and the writers and pages that took part.

    Of the built-in population, the `script` is known, and `credits` names each collection in it.
    """

    source: Literal["built-in population", "population", "known writers"]
    writers: int
    pages: int
    script: str | None = None
    credits: tuple[str, ...] = ()


@dataclass(frozen=True)
class Fit:
    """How well a comparison suits the population.

    Attributes
    ----------
    grade
        "outside" gives no ratio.
    shift
        The agreement that strangers get for the script and condition that both sides share.
        It has been discounted.
    cause
        Unless the grade is "good": what is unlike the population, as the end of a sentence.
    one_sided
        Whether one side is much further from it. That can hide a writer, so nobody is excluded.
    """

    grade: Literal["good", "partial", "outside"]
    shift: float
    cause: str = ""
    one_sided: bool = False

    @property
    def remark(self) -> str:
        """To follow the reason for an outcome: a space and a sentence, or nothing."""
        return self.cause and f" The likeness was discounted, since {self.cause}."


@dataclass(frozen=True, eq=False)
class Distributions:
    """Standard scores of comparisons with a known answer and a like amount of writing.

    Attributes
    ----------
    same, different
        The scores where one writer wrote both sides, and where two did.
    bounds
        The lowest and the highest log10 likelihood ratio that they support.
    """

    same: np.ndarray
    different: np.ndarray
    bounds: tuple[float, float]
