"""Save a Matplotlib figure without ever replacing someone else's picture."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from fragwi.storage.outputs import OutputKind

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Kept in a plot's metadata, which is how we know our own.
_MARK = "A plot by fragwi"
PLOT = OutputKind("a plot", (".png", ".svg", ".pdf"), _MARK.encode())


def save_figure(figure: "Figure", path: Path) -> None:
    PLOT.check(path)
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A file name in a script that the font lacks is drawn as boxes.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=120, metadata={"Title": _MARK})
    PLOT.write(path, content.getbuffer())
