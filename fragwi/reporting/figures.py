"""Save a Matplotlib figure without ever replacing someone else's picture."""

import io
import warnings
from pathlib import Path
from typing import TYPE_CHECKING

from fragwi.errors import SettingsError
from fragwi.storage.files import replace_file

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Kept in a plot's metadata, which is how we know our own.
_MARK = "A plot by fragwi"
_SUFFIXES = (".png", ".svg", ".pdf")


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in _SUFFIXES:
        raise SettingsError(
            f"The name of a plot ends in {', '.join(_SUFFIXES)}, not {path.name!r}."
        )
    if not path.parent.is_dir():
        raise SettingsError(f"The folder {path.parent} does not exist.")
    if path.exists() and _MARK.encode() not in path.read_bytes():
        raise SettingsError(f"{path} exists and is not a plot by fragwi, so it is not replaced.")


def save_figure(figure: "Figure", path: Path) -> None:
    check_plot_path(path)
    content = io.BytesIO()
    with warnings.catch_warnings():
        # A file name in a script that the font lacks is drawn as boxes.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(content, format=path.suffix[1:].lower(), dpi=120, metadata={"Title": _MARK})
    replace_file(path, content.getbuffer())
