"""Find a public set's pages and writers in its download, however that was unpacked."""

import re
from collections.abc import Sequence
from pathlib import Path

from fragwi.errors import ReadError
from fragwi.evaluation.catalogue import DataManifest
from fragwi.reading.folders import walk
from fragwi.reading.formats import PAGE_SUFFIXES
from fragwi.reading.page import PageSource


def searched_path(file: Path) -> str:
    """A file's path as the patterns of data manifests see it."""
    return f"/{(file.parent / file.stem).as_posix()}"


def find_pages(manifest: DataManifest, root: Path, use_layout: bool) -> dict[str, PageSource]:
    """The set's pages under `root` by `searched_path`, in the order of part, writer and page."""
    if not root.is_dir():
        raise ReadError(f"The root {root} is not a folder.")
    files = [file for file in walk(root) if isinstance(file, Path)]
    # Folders above the root say nothing about the set, whatever they are called.
    own_name = root.resolve().name
    copies: dict[tuple[str, str], tuple[str, Path]] = {}
    for file in files:
        path = searched_path(own_name / file.relative_to(root))
        if file.suffix.lower() in PAGE_SUFFIXES and (match := re.search(manifest.names, path)):
            groups = match.groupdict()
            writer = "-".join(filter(None, [groups.get("part", "").lower(), groups.get("writer")]))
            first, _ = copies.setdefault((writer, match["page"]), (path, file))
            if re.search(manifest.prefer, path) and not re.search(manifest.prefer, first):
                copies[writer, match["page"]] = path, file
    if not copies:
        raise ReadError(f"There is no page of {manifest.name} under {root}. {manifest.layout}")
    table = _writer_table(manifest, root, files) if manifest.writer_table else {}
    pages = {}
    for (writer, page), (path, file) in sorted(copies.items()):
        if not writer and page not in table:
            raise ReadError(f"{manifest.writer_table} does not give the writer of {file}.")
        pages[path] = PageSource(
            file, str(file), writer=writer or table[page], use_layout=use_layout
        )
    return pages


def is_blank(manifest: DataManifest, page: PageSource) -> bool:
    return Path(page.name).stem.startswith(tuple(manifest.blank))


def shortfall(manifest: DataManifest, pages: Sequence[PageSource]) -> str | None:
    """A sentence on how the written pages differ in number from the whole set, if they do."""
    writers = len({page.writer for page in pages})
    counts = [(writers, manifest.writers, "writers")]
    if manifest.pages:
        counts.insert(0, (len(pages), manifest.pages - len(manifest.blank), "pages"))
    if all(found == whole for found, whole, _ in counts):
        return None
    if any(found > whole for found, whole, _ in counts):
        listed = " and ".join(f"{found} {what} for {whole}" for found, whole, what in counts)
        return f"This is another release of {manifest.name}: {listed}."
    listed = " and ".join(f"{found} of {whole} {what}" for found, whole, what in counts)
    return f"This is a subset of {manifest.name}: {listed}."


def _writer_table(manifest: DataManifest, root: Path, files: Sequence[Path]) -> dict[str, str]:
    for file in files:
        if file.name == manifest.writer_table:
            rows = (line.split() for line in file.read_text("latin-1").splitlines())
            return {row[0]: row[1] for row in rows if len(row) > 1}
    raise ReadError(
        f"There is no {manifest.writer_table} under {root} to give the writers. {manifest.layout}"
    )
