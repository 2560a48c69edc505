"""Networks over text lines, on ONNX Runtime: the ready recogniser and the ones trained here."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from fragwi.errors import ReadError
from fragwi.geometry.lines import Line
from fragwi.vlac.strips import cut_strip, network_input

MODEL_FILE = "inference.onnx"
ALPHABET_FILE = "inference.yml"
HASH_PREFIX = "sha256:"

# Attention is quadratic in the width, so a longer line is read in pieces.
_WIDEST_PIECE = 2400
_FREE_HEIGHT = 48
_FATAL_ONLY = 4


@dataclass(frozen=True, eq=False)
class Network:
    """Takes lines [n, channels, height, width] in [-1, 1], and gives [n, tokens, values].

    Attributes
    ----------
    identity
        ``sha256:`` and the hash of the ONNX file, and of the alphabet if that is a second file.
    width
        None if the network takes any.
    alphabet
        A recogniser's classes: the blank, the characters, the space. Empty for a feature network.
    """

    contents: bytes = field(repr=False)
    session: Any
    identity: str
    channels: int
    height: int
    width: int | None
    alphabet: tuple[str, ...]

    def __getstate__(self) -> dict[str, Any]:
        """A session cannot be sent to another process, so one is started there."""
        return vars(self) | {"session": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, session=_start_session(state["contents"]))

    def run(self, line: Line) -> tuple[np.ndarray, np.ndarray]:
        """[tokens, values], and the page's x at the [tokens + 1] edges of the tokens."""
        strip = cut_strip(line, self.height, self.width)
        count = 1 if self.width else -(-strip.pixels.shape[1] // _WIDEST_PIECE)
        outputs = [self.read(piece) for piece in np.array_split(strip.pixels, count, axis=1)]
        tokens = outputs[0] if count == 1 else np.concatenate(outputs)
        return tokens, strip.token_edges(len(tokens))

    def read(self, pixels: np.ndarray) -> np.ndarray:
        """[tokens, values] for one strip's pixels."""
        batch = np.repeat(network_input(pixels)[None, None], self.channels, axis=1)
        return self.session.run(None, {self.session.get_inputs()[0].name: batch})[0][0]


def open_network(path: Path) -> Network:
    """Load an ONNX file, or the `MODEL_FILE` in a folder.

    A recogniser's characters are in its metadata, one a line under ``character``, or else in an
    `ALPHABET_FILE` beside it.
    """
    file = path / MODEL_FILE if path.is_dir() else path
    try:
        contents = file.read_bytes()
    except OSError as error:
        raise ReadError(f"The network {file} cannot be read: {error.strerror}.") from error
    digest = hashlib.sha256(contents)
    # ONNX Runtime's errors share no base class but Exception.
    try:
        session = _start_session(contents)
        _, channels, height, width = (
            size if isinstance(size, int) else None for size in session.get_inputs()[0].shape
        )
    except ImportError:
        raise
    except Exception as error:
        raise ReadError(f"{file} is not an ONNX network that takes images.") from error

    listed = session.get_modelmeta().custom_metadata_map.get("character")
    if listed is None and file.name == MODEL_FILE and file.with_name(ALPHABET_FILE).exists():
        listed = _listed_characters(file.with_name(ALPHABET_FILE))
        digest.update(listed.encode())
    alphabet = ("", *listed.removesuffix("\n").split("\n"), " ") if listed else ()
    identity = HASH_PREFIX + digest.hexdigest()
    network = Network(
        contents, session, identity, channels or 3, height or _FREE_HEIGHT, width, alphabet
    )
    _check_output(network, file)
    return network


def _start_session(contents: bytes) -> Any:
    import onnxruntime

    # For Windows' own tracing, and for a program that loaded ONNX Runtime before our package.
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # Pages are spread over the cores already, and one thread rounds the same way on every run.
    options.intra_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    return onnxruntime.InferenceSession(contents, options, ["CPUExecutionProvider"])


def _listed_characters(file: Path) -> str:
    import yaml

    try:
        # The base loader makes only strings, lists and dicts: no objects, and "1" stays text.
        described = yaml.load(file.read_bytes(), yaml.BaseLoader)
        return "\n".join(described["PostProcess"]["character_dict"])
    except (yaml.YAMLError, KeyError, TypeError) as error:
        raise ReadError(f"{file} has no list PostProcess.character_dict.") from error


def _check_output(network: Network, file: Path) -> None:
    try:
        _, values = network.read(np.zeros((network.height, network.width or 64), np.uint8)).shape
    except Exception as error:
        raise ReadError(f"{file} does not turn a text line into a row of tokens.") from error
    if network.alphabet and values != len(network.alphabet):
        raise ReadError(
            f"{file} gives {values:,} classes, but its alphabet, with the blank and the space, "
            f"has {len(network.alphabet):,}."
        )
