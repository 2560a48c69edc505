"""Where training writes."""

from pathlib import Path

from fragwi.errors import SettingsError
from fragwi.storage.outputs import OutputKind

MARK = "A network by fragwi"
NETWORK = OutputKind("a network", (".onnx",), MARK.encode())


def checkpoint_of(output: Path) -> Path:
    return output.with_name(f"{output.name}.checkpoint")


def check_destination(output: Path) -> None:
    """Refuse an output that could not be written, or that training did not make."""
    if output.exists() and not checkpoint_of(output).exists():
        raise SettingsError(f"{output} already exists; choose another output.")
    NETWORK.check(output)
