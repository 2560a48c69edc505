"""All that is worked out once from labelled pages, in a form that a gallery can store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fragwi.encoding.repertoire import Repertoire
from fragwi.evidence.outcomes import Tail
from fragwi.evidence.simulation import COMPARISON, SEARCH, Simulation
from fragwi.features.word_shapes import WORD_VIEW

VERSION = 1
"""Raise it whenever stored scores would no longer mean what new ones do."""

_RECORDS = {"comparisons": COMPARISON, "searches": SEARCH}
_REPERTOIRE = ("mean", "projection", "kinds")


@dataclass(frozen=True, eq=False)
class Calibration:
    """Scores with a known answer, and what tells a case that they do not hold for.

    Attributes
    ----------
    repertoire
        The pages' word shapes, under a model that gives no `Traits`.
    tail, wear
        Under a model that does: the strangers' highest scores, and rows [m, d] with the scatter
        that simulated wear gave the pages.
    """

    simulation: Simulation
    repertoire: Repertoire | None = None
    tail: Tail | None = None
    wear: np.ndarray | None = None

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """As JSON values and plain arrays."""
        simulation = self.simulation
        arrays: dict[str, np.ndarray] = {}
        values = {
            "version": VERSION,
            "writers": list(simulation.writers),
            "pages": simulation.pages,
        }
        if self.repertoire:
            values |= {"usual": self.repertoire.usual, "spread": self.repertoire.spread}
            arrays |= {name: getattr(self.repertoire, name) for name in _REPERTOIRE}
        else:
            values["tail"] = self.tail
        if self.wear is not None:
            arrays["wear"] = self.wear.astype(np.float16)
        for name, kind in _RECORDS.items():
            records = getattr(simulation, name)
            arrays |= {f"{name}.{field}": records[field].copy() for field in kind.names or ()}
        return values, arrays

    @classmethod
    def unpack(cls, values: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The reverse of `pack`. Raises KeyError, TypeError or ValueError on anything else."""
        writers = tuple(map(str, values["writers"]))
        tables = {}
        # Calibrations that were stored without this field staged nothing.
        arrays = {"comparisons.staged": np.zeros(1, np.uint8), **arrays}
        for name, kind in _RECORDS.items():
            fields = kind.names or ()
            tables[name] = records = np.empty(len(arrays[f"{name}.{fields[0]}"]), kind)
            for field in fields:
                records[field] = column = arrays[f"{name}.{field}"]
                if not np.isfinite(column).all():
                    raise ValueError(f"{field} is not finite")
                if field.endswith("writer") and not np.isin(column, np.arange(len(writers))).all():
                    raise ValueError(f"{field} names nobody")
        simulation = Simulation(writers, int(values["pages"]), **tables)
        if "tail" not in values:
            return cls(simulation, _repertoire(values, arrays))
        tail = values["tail"] and Tail(*map(float, values["tail"]))
        wear = arrays["wear"].astype(np.float32) if "wear" in arrays else None
        return cls(simulation, tail=tail, wear=wear)


def _repertoire(values: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Repertoire:
    mean, projection, kinds = (arrays[name].astype(np.float32) for name in _REPERTOIRE)
    if mean.shape != (WORD_VIEW.length,) or projection.shape != (len(mean), *kinds.shape[1:]):
        raise ValueError("the word shapes differ in length")
    usual, spread = float(values["usual"]), float(values["spread"])
    if not (np.isfinite(usual) and 0 < spread < np.inf):
        raise ValueError("the word shapes have no usual distance")
    return Repertoire(mean, projection, kinds, usual, spread)
