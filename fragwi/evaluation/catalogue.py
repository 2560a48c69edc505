"""What the files in `data_manifests` declare about public data sets."""

import tomllib
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from fragwi.errors import SettingsError


@dataclass(frozen=True)
class Protocol:
    """How a set is split. Patterns are searched in a page's path, less its suffix.

    Attributes
    ----------
    kind
        ``leave-one-out``, ``known-questioned`` or ``two-pages``.
    only, train, questioned
        Patterns of the pages that are used at all, trained on, and questioned. Without the
        last, each writer's last page is questioned.
    train_writers
        A pattern of pages whose writers' pages are all trained on.
    train_manifest
        In words, the training pages that the user has to list.
    questioned_manifest
        The name of a manifest in the download's folder, unless the user gives another.
    paper_settings
        What the fragment paper changed for this set. Only the preset ``paper`` takes them.
    counts
        The ``pages`` and ``writers`` of each part on which the published figures rest. A part
        that is not named has none. Without ``pages``, no run is comparable.
    published
        Each is a ``method`` with its figures in percent.
    """

    kind: str
    only: str = ""
    train: str | None = None
    questioned: str | None = None
    train_writers: str | None = None
    train_manifest: str | None = None
    questioned_manifest: str | None = None
    paper_settings: dict[str, Any] = field(default_factory=dict)
    counts: dict[str, dict[str, int]] = field(default_factory=dict)
    published: list[dict[str, Any]] = field(default_factory=list)


GENERAL_PROTOCOLS = {
    kind: Protocol(kind) for kind in ("leave-one-out", "known-questioned", "two-pages")
}


@dataclass(frozen=True)
class DataManifest:
    """A public data set.

    Attributes
    ----------
    names
        The pattern of a page's path. Its groups are ``page``, ``writer`` and, where writers'
        numbers repeat, ``part``.
    pages, writers
        How many of each the pattern finds in the whole download.
    writer_table
        A file of the download whose first two columns are page and writer.
    prefer
        The pattern of the copy to use when a page is there twice.
    blank
        Pages that their writers left empty. They count among `pages`, and are never used.
    crop
        ``between-rules`` or a box: where the handwriting is on a printed form.
    """

    name: str
    title: str
    makers: str
    source: str
    terms: str
    layout: str
    names: str
    writers: int
    protocols: dict[str, Protocol]
    pages: int | None = None
    writer_table: str | None = None
    prefer: str = ""
    blank: list[str] = field(default_factory=list)
    crop: str | list[int] | None = None
    default_protocol: str = "leave-one-out"


@cache
def data_manifests() -> dict[str, DataManifest]:
    """Every set that is known by name."""
    here = Path(__file__).parent
    # A wheel holds them beside this file, and a checkout at its top.
    files = [*here.glob("data_manifests/*.toml")] or here.parents[1].glob("data_manifests/*.toml")
    manifests = {}
    for file in sorted(files):
        declared = tomllib.loads(file.read_text("utf-8"))
        protocols = {name: Protocol(**own) for name, own in declared.pop("protocols").items()}
        manifests[file.stem] = DataManifest(file.stem, protocols=protocols, **declared)
    return manifests


def data_manifest(name: str) -> DataManifest:
    manifests = data_manifests()
    if name.lower() not in manifests:
        raise SettingsError(f"{name!r} is not one of the data sets: {', '.join(manifests)}.")
    return manifests[name.lower()]
