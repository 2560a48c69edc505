"""Save a Matplotlib figure without ever replacing someone else's picture."""

import io
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from fragwi.storage.outputs import OutputKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Kept in a plot's metadata, which is how we know our own.
_MARK = "A plot by fragwi"
PLOT = OutputKind("a plot", (".png", ".svg", ".pdf"), _MARK.encode())


def save_figure(figure: "Figure", path: Path) -> None:
    with _saving(path) as content:
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=120, metadata={"Title": _MARK})


def save_pages(figures: Iterable["Figure"], path: Path) -> None:
    """As one PDF file."""
    from matplotlib.backends.backend_pdf import PdfPages

    with _saving(path) as content, PdfPages(content, metadata={"Title": _MARK}) as document:
        for figure in figures:
            document.savefig(figure, dpi=120)


@contextmanager
def _saving(path: Path) -> Iterator[io.BytesIO]:
    PLOT.check(path)
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A file name in a script that the font lacks is drawn as boxes.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield content
    PLOT.write(path, content.getbuffer())
