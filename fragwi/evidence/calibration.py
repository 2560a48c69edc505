"""All that is worked out once from labelled pages, in a form that a gallery can store."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from fragwi.evidence.scripts import Repertoire
from fragwi.evidence.simulation import COMPARISON, SEARCH, Simulation
from fragwi.features.word_shapes import WORD_VIEW

VERSION = 1
"""Raise it whenever stored scores would no longer mean what new ones do."""

_RECORDS = {"comparisons": COMPARISON, "searches": SEARCH}
_REPERTOIRE = ("mean", "projection", "kinds")


@dataclass(frozen=True, eq=False)
class Calibration:
    simulation: Simulation
    repertoire: Repertoire

    def pack(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """As JSON values and plain arrays."""
        values = {
            "version": VERSION,
            "writers": list(self.simulation.writers),
            "pages": self.simulation.pages,
            "usual": self.repertoire.usual,
            "spread": self.repertoire.spread,
        }
        arrays = {name: getattr(self.repertoire, name) for name in _REPERTOIRE}
        for name, kind in _RECORDS.items():
            records = getattr(self.simulation, name)
            arrays |= {f"{name}.{field}": records[field].copy() for field in kind.names or ()}
        return values, arrays

    @classmethod
    def unpack(cls, values: Mapping[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        """The reverse of `pack`. Raises KeyError, TypeError or ValueError on anything else."""
        writers = tuple(map(str, values["writers"]))
        tables = {}
        for name, kind in _RECORDS.items():
            fields = kind.names or ()
            tables[name] = records = np.empty(len(arrays[f"{name}.{fields[0]}"]), kind)
            for field in fields:
                records[field] = column = arrays[f"{name}.{field}"]
                if not np.isfinite(column).all():
                    raise ValueError(f"{field} is not finite")
                if field.endswith("writer") and not np.isin(column, np.arange(len(writers))).all():
                    raise ValueError(f"{field} names nobody")
        mean, projection, kinds = (arrays[name].astype(np.float32) for name in _REPERTOIRE)
        if mean.shape != (WORD_VIEW.length,) or projection.shape != (len(mean), *kinds.shape[1:]):
            raise ValueError("the word shapes differ in length")
        usual, spread = float(values["usual"]), float(values["spread"])
        if not (np.isfinite(usual) and 0 < spread < np.inf):
            raise ValueError("the word shapes have no usual distance")
        return cls(
            Simulation(writers, int(values["pages"]), **tables),
            Repertoire(mean, projection, kinds, usual, spread),
        )
