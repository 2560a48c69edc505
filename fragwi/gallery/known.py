"""What a user names as known pages or a population becomes a gallery."""

import os
from typing import Any, TypeAlias

from fragwi.backends.protocol import Model
from fragwi.gallery.choice import check_method
from fragwi.gallery.gallery import Gallery
from fragwi.parallel import ALL_CORES, Workers
from fragwi.reading import Pages
from fragwi.storage.database import is_gallery_file

Known: TypeAlias = "Gallery | Pages"


def as_gallery(
    known: Known,
    *,
    model: Model | None = None,
    writer_pattern: str | None = None,
    use_layout: bool = True,
    workers: Workers = ALL_CORES,
    **method: Any,
) -> Gallery:
    """A gallery from a gallery, the path of one, or pages.

    A `method` (a preset and settings) that contradicts a gallery's own is refused. With a `model`,
    the result is under that model, so a gallery that has another is encoded again.
    """
    if isinstance(known, str | os.PathLike) and is_gallery_file(known):
        known = Gallery.open(known)
    if not isinstance(known, Gallery):
        reading: dict[str, Any] = {"writer_pattern": writer_pattern, "use_layout": use_layout}
        return Gallery.from_pages(known, model=model, workers=workers, **reading, **method)
    check_method((model or known.model).backend, method, str(known.path or "The gallery"))
    return known if model is None else known.with_model(model, workers)
