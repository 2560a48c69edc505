"""Split labelled pages into those that train, those that are known and those that are asked."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from fragwi.errors import CaseError, SettingsError
from fragwi.evaluation.catalogue import (
    GENERAL_PROTOCOLS,
    DataManifest,
    Protocol,
    data_manifest,
    data_manifests,
)
from fragwi.evaluation.cutting import crop_form, halves
from fragwi.evaluation.downloads import find_pages, is_blank, searched_path, shortfall
from fragwi.matching.writers import rows_by_writer
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages, list_pages
from fragwi.reading.page import PageSource

Sources = tuple[PageSource, ...]


@dataclass(frozen=True, eq=False)
class Split:
    """The pages of one experiment.

    Attributes
    ----------
    name, protocol
        The protocol's name and what it declares.
    questioned, known
        The rows and the columns of the distances. Leave-one-out has no known pages: each
        questioned page is searched for among the others.
    comparable
        Whether each part has as many pages and writers as the protocol declares.
    """

    name: str
    protocol: Protocol
    questioned: Sources
    known: Sources = ()
    train: Sources = ()
    manifest: DataManifest | None = None
    comparable: bool = False
    notes: tuple[str, ...] = ()

    @property
    def searched(self) -> Sources:
        return self.known or self.questioned

    @property
    def counts(self) -> dict[str, dict[str, int]]:
        parts = {"train": self.train, "known": self.known, "questioned": self.questioned}
        return {
            name: {"pages": len(pages), "writers": len(set(writers_of(pages)) - {None})}
            for name, pages in parts.items()
        }

    @property
    def shared_writers(self) -> list[str]:
        """The labels that occur in both the training and the test pages."""
        test = set(writers_of(self.known + self.questioned))
        return sorted(filter(None, test.intersection(writers_of(self.train))))


def writers_of(pages: Iterable[PageSource]) -> list[str | None]:
    return [page.writer for page in pages]


def make_split(
    dataset: Pages,
    *,
    root: str | os.PathLike[str] | None = None,
    protocol: str | None = None,
    train: Pages | None = None,
    questioned: Pages | None = None,
    identification: bool = False,
    max_writers: int | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
) -> Split:
    """Apply a protocol to labelled pages or to a public set.

    Parameters
    ----------
    dataset
        Labelled pages or, with `root`, the name of a data manifest.
    root
        The folder of the download, or a manifest of its pages.
    protocol
        ``leave-one-out``, ``known-questioned``, ``two-pages`` or one of the set's own. The
        default is leave-one-out, or known-questioned if `questioned` is given.
    train, questioned
        Pages for these parts, in place of any that the protocol would choose.
    identification
        Default to known against questioned: the set's own protocol, where it has one.
    max_writers
        Keep only so many test writers, the first to be listed.
    """
    passed_over: list[str] = []

    def listed(pages: Pages) -> Sources:
        # Without a file, another set would be scored than the one that was asked for.
        listing = list_pages(pages, writer_pattern=writer_pattern, use_layout=use_layout).complete()
        passed_over.extend(listing.notes)
        return listing.sources

    manifest = _manifest_of(dataset, root)
    if identification and protocol is None and questioned is None:
        own = manifest.protocols.items() if manifest else ()
        protocol = next((n for n, p in own if p.kind != "leave-one-out"), "known-questioned")
    name, rules = _choose_protocol(manifest, protocol, questioned is not None)
    if manifest and root is not None and Path(root).suffix.lower() != ".csv":
        paths = {page: path for path, page in find_pages(manifest, Path(root), use_layout).items()}
    else:
        pages = listed(dataset if root is None else root)
        paths = {page: searched_path(Path(page.name)) for page in pages}

    if manifest and (blank := [page for page in paths if is_blank(manifest, page)]):
        paths = {page: path for page, path in paths.items() if page not in blank}
        names = ", ".join(Path(page.name).name for page in blank)
        passed_over.append(f"Left out, as their writer left them blank: {names}.")

    def matching(pattern: str | None) -> Sources:
        if pattern is None:
            return ()
        used = (page for page, path in paths.items() if re.search(rules.only, path))
        return tuple(page for page in used if re.search(pattern, paths[page]))

    if rules.train_manifest and train is None:
        raise SettingsError(
            f"The protocol {name} needs --train: a manifest of {rules.train_manifest}."
        )
    if rules.questioned_manifest and questioned is None:
        questioned = Path(root or "", rules.questioned_manifest)
        if not questioned.is_file():
            raise SettingsError(
                f"The protocol {name} needs --questioned, or the manifest {questioned}."
            )
    training_writers = set(writers_of(matching(rules.train_writers)))
    training = matching(rules.train) + tuple(p for p in paths if p.writer in training_writers)
    pool = _without(matching(""), training)
    training = training if train is None else listed(train)
    asked = (
        _without(matching(rules.questioned), training) if questioned is None else listed(questioned)
    )
    if manifest:
        # Given parts are taken out of a download, which cannot be listed without them.
        pool = _without(pool, training + asked)

    notes = [shortfall(manifest, list(paths))] if manifest else []
    if max_writers is not None:
        kept = list(dict.fromkeys(writers_of(pool)))
        if len(kept) > max_writers:
            notes.append(f"Only the first {max_writers} of {len(kept)} test writers are used.")
            pool, asked = (
                tuple(page for page in pages if page.writer in kept[:max_writers])
                for pages in (pool, asked)
            )
    if manifest and manifest.crop:
        crop = partial(crop_form, crop=manifest.crop)
        pool, asked, training = (
            tuple(workers.map(crop, pages, "Cropping forms")) for pages in (pool, asked, training)
        )

    if rules.kind == "leave-one-out":
        pool, asked = (), pool
    elif rules.kind == "two-pages":
        pool, asked = _two_pages(pool, workers)
    elif questioned is None and rules.questioned is None:
        pool, asked = _last_questioned(pool)
    split = Split(name, rules, asked, pool, training, manifest)
    check_labels_suffice(split)
    if differences := _differences(split):
        notes.append(f"Not comparable with the published figures: {'; '.join(differences)}.")
    if shared := split.shared_writers:
        notes.append(
            f"{len(shared)} writer label(s) occur in both the training and the test pages, such "
            f"as {shared[0]!r}. If they are the same people, the figures run high."
        )
    comparable = bool(rules.counts) and not differences
    return replace(split, comparable=comparable, notes=(*passed_over, *filter(None, notes)))


def _differences(split: Split) -> list[str]:
    """A clause for each part whose counts are not the protocol's."""

    def spelled(counts: dict[str, int]) -> str:
        return (
            f"{counts.get('pages', 'an unstated number of')} pages by {counts['writers']} writers"
        )

    return [
        f"the {part} part has {spelled(found)}, and theirs {spelled(declared)}"
        for part, found in split.counts.items()
        for declared in [split.protocol.counts.get(part, {"pages": 0, "writers": 0})]
        if split.protocol.counts and found != declared
    ]


def _manifest_of(dataset: Pages, root: object) -> DataManifest | None:
    if root is not None:
        return data_manifest(str(dataset))
    if isinstance(dataset, str) and dataset in data_manifests() and not Path(dataset).exists():
        manifest = data_manifest(dataset)
        raise SettingsError(
            f"{dataset} needs --root, the folder of its download: {manifest.source}"
        )
    return None


def _choose_protocol(
    manifest: DataManifest | None, name: str | None, has_questioned: bool
) -> tuple[str, Protocol]:
    protocols = GENERAL_PROTOCOLS | (manifest.protocols if manifest else {})
    if name is None and has_questioned:
        name = "known-questioned"
    elif name in (None, "leave-one-out"):
        name = manifest.default_protocol if manifest else "leave-one-out"
    if name not in protocols:
        raise SettingsError(f"{name!r} is not one of the protocols here: {', '.join(protocols)}.")
    if has_questioned and protocols[name].kind != "known-questioned":
        raise SettingsError(f"The protocol {name} chooses its own questioned pages.")
    return name, protocols[name]


def _without(pages: Sequence[PageSource], others: Sequence[PageSource]) -> Sources:
    taken = {(Path(page.name).resolve(), page.number) for page in others}
    if not taken:
        return tuple(pages)
    return tuple(page for page in pages if (Path(page.name).resolve(), page.number) not in taken)


def _last_questioned(pages: Sources) -> tuple[Sources, Sources]:
    """A writer's only page stays known, as a distractor."""
    counts = Counter(writers_of(pages))
    last = {page.writer: page for page in pages if page.writer and counts[page.writer] > 1}
    known = tuple(page for page in pages if last.get(page.writer or "") is not page)
    return known, tuple(last.values())


def _two_pages(pages: Sources, workers: Workers) -> tuple[Sources, Sources]:
    """Each writer's first two pages, or the halves of the only one."""

    def pair(rows: list[int]) -> Sequence[PageSource]:
        return [pages[row] for row in rows] if len(rows) > 1 else halves(pages[rows[0]])

    own = rows_by_writer(writers_of(pages))
    pairs = list(workers.map(pair, list(own.values()), "Halving single pages"))
    return tuple(pair[0] for pair in pairs), tuple(pair[1] for pair in pairs)


def check_labels_suffice(split: Split) -> None:
    counts = Counter(writer for writer in writers_of(split.searched) if writer is not None)
    if len(counts) < 2:
        raise CaseError(
            f"A benchmark needs pages by at least two writers, and these have {len(counts)}: "
            "give a folder for each writer, a manifest with writers, or --writer-pattern."
        )
    if split.protocol.kind != "leave-one-out" and not split.known:
        raise CaseError(f"The protocol {split.name} leaves no known pages.")
    itself = 0 if split.known else 1
    if not any(counts[page.writer or ""] > itself for page in split.questioned):
        raise CaseError(
            f"Under the protocol {split.name}, no page has another by its writer to find."
        )
