"""What a result was made from, so that it can be made again."""

import platform
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, Self

from fragwi.backends.presets import model_hash, settings_of
from fragwi.backends.protocol import Model
from fragwi.gallery.enrolled import EnrolledPages
from fragwi.reading.options import ListingOptions, paths_of
from fragwi.reading.page import PageRecord
from fragwi.reading.regions import parse_regions
from fragwi.version import __version__

_MOST_LISTED = 2_000
# The libraries that decode a page or compute with it.
_LIBRARIES = ("numpy", "numba", "opencv-contrib-python-headless", "pillow", "pypdfium2")


@dataclass(frozen=True)
class Provenance:
    """The inputs, the model and the software behind a result.

    Attributes
    ----------
    model
        The model's SHA-256.
    inputs
        The pages by their part in the case: "questioned", "specimens" and "population".
    digests
        For the specimens and the population, one SHA-256 over all their pages and labels. It
        stands in for the `inputs` of a large gallery file.
    request
        The call that `reproduce` repeats. None unless all its pages came from files.
    revision
        That of the method.
    """

    preset: str
    settings: Mapping[str, Any]
    model: str
    inputs: Mapping[str, tuple[PageRecord, ...]]
    digests: Mapping[str, str]
    versions: Mapping[str, str]
    request: Mapping[str, Any] | None = None
    revision: int = 1

    @classmethod
    def of(
        cls,
        model: Model,
        request: Mapping[str, Any] | None,
        **parts: EnrolledPages | Sequence[PageRecord] | None,
    ) -> Self:
        inputs, digests = {}, {}
        for part, pages in parts.items():
            if isinstance(pages, Sequence):
                inputs[part] = tuple(pages)
            elif pages is not None:
                digests[part] = pages.digest
                if pages.path is None or len(pages) <= _MOST_LISTED:
                    inputs[part] = tuple(pages.records)
        method = model.backend.name, settings_of(model.backend), model_hash(model)
        return cls(*method, inputs, digests, dict(_versions()), request, model.backend.revision)

    @property
    def seed(self) -> int:
        return self.settings.get("seed", 0)

    def to_dict(self) -> dict[str, Any]:
        return {
            "request": self.request,
            "preset": self.preset,
            "settings": dict(self.settings),
            "seed": self.seed,
            "revision": self.revision,
            "model": self.model,
            "versions": dict(self.versions),
            "digests": dict(self.digests),
            "inputs": {part: list(map(_entry, pages)) for part, pages in self.inputs.items()},
        }


def request_for(
    command: str, given: Mapping[str, object], options: ListingOptions, **choices: Any
) -> dict[str, Any] | None:
    """The call as JSON values, if all the pages and galleries that were `given` have paths."""

    def named(pages: object) -> str | list[str] | None:
        if isinstance(pages, EnrolledPages):
            pages = pages.path or (pages.made_from if options.is_plain else None)
        return paths_of(pages)

    paths = {name: named(pages) for name, pages in given.items() if pages is not None}
    if None in paths.values():
        return None
    choices |= asdict(options)
    if boxes := [",".join(map(str, box)) for box in parse_regions(options.region)]:
        choices["region"] = boxes if len(boxes) > 1 else boxes[0]
    return {"command": command, "folder": str(Path.cwd()), "paths": paths, "options": choices}


def place_of(record: PageRecord) -> dict[str, Any]:
    return {
        "path": record.name,
        "page": record.number,
        "writer": record.writer,
        "region": record.region and list(record.region),
        **({"omit": list(map(list, record.omit))} if record.omit else {}),
        "layout": record.layout,
        "note": record.note,
    }


def _entry(record: PageRecord) -> dict[str, Any]:
    return place_of(record) | {"sha256": record.sha256, "fingerprint": record.fingerprint}


@cache
def _versions() -> dict[str, str]:
    found = {"fragwi": __version__, "python": platform.python_version()}
    for library in _LIBRARIES:
        # Another OpenCV wheel may stand in for the one that we depend on.
        for distribution in metadata.distributions(name=library):
            found.setdefault(library, distribution.version)
    return found
