"""The file of the built-in population: named arrays, and JSON that describes them."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
import safetensors.numpy

PATH = Path(__file__).with_name("population.safetensors")
_DESCRIPTION = "description"


@dataclass(frozen=True, eq=False)
class PopulationFile:
    values: Mapping[str, Any]
    arrays: Mapping[str, np.ndarray]

    @classmethod
    def of(cls, values: Mapping[str, Any], **parts: Mapping[str, np.ndarray]) -> Self:
        named = {f"{part}/{name}": a for part, own in parts.items() for name, a in own.items()}
        return cls(values, named)

    @classmethod
    def read(cls, path: Path) -> Self:
        with safetensors.safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return cls(json.loads(file.metadata()[_DESCRIPTION]), arrays)

    def to_bytes(self) -> bytes:
        arrays = {name: np.ascontiguousarray(array) for name, array in self.arrays.items()}
        return safetensors.numpy.save(arrays, {_DESCRIPTION: json.dumps(self.values)})

    def part(self, name: str) -> dict[str, np.ndarray]:
        start = f"{name}/"
        return {key[len(start) :]: a for key, a in self.arrays.items() if key.startswith(start)}


@cache
def built_in_file() -> PopulationFile:
    return PopulationFile.read(PATH)
