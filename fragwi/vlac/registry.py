"""Find the network that the user asks for, and find it again by its hash.

Settings, galleries and results know a network by its hash alone. A hash is looked for only among
networks that the user has chosen, so a stored file can neither start a download nor pick what runs.
"""

import os
import re
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path
from threading import RLock
from typing import Literal

from fragwi.errors import GalleryError, MissingExtraError, SettingsError
from fragwi.vlac.hub import READY_RECOGNIZER, download, downloaded
from fragwi.vlac.networks import HASH_PREFIX, Network, open_network

Role = Literal["recognizer", "features"]

_HASH = re.compile(HASH_PREFIX + "[0-9a-f]{64}")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*(?<!\.onnx)", re.ASCII)

_chosen: dict[str, Network] = {}
_lock = RLock()


def require_extra() -> None:
    if not all(map(find_spec, ("onnxruntime", "huggingface_hub", "yaml", "skimage"))):
        raise MissingExtraError.of("vlac", "The preset 'vlac'")


def is_hash(value: object) -> bool:
    return isinstance(value, str) and bool(_HASH.fullmatch(value))


def from_environment(role: Role) -> str | None:
    return os.environ.get(f"FRAGWI_{role.upper()}") or None


def choose(source: str | os.PathLike[str], role: Role) -> str:
    """Load a file, a folder or a recogniser on the model hub, and return its hash."""
    if not isinstance(source, str | os.PathLike) or not str(source):
        raise SettingsError(f"{role} must be a name or a path, not {source!r}.")
    if is_hash(source):
        return str(source)
    path = Path(source).expanduser()
    if role == "recognizer" and isinstance(source, str) and _is_hub_name(source):
        path = download(source)
    network = open_network(path)
    if role == "recognizer" and not network.alphabet:
        raise SettingsError(f"{source} has no alphabet, so it is not a recogniser.")
    if role == "features" and network.alphabet:
        raise SettingsError(f"{source} is a recogniser, not a feature network.")
    return keep(network)


def keep(network: Network) -> str:
    """Let `find` find this network from now on, by the hash that is returned."""
    with _lock:
        _chosen.setdefault(network.identity, network)
    return network.identity


def find(identity: str, role: Role) -> Network:
    """The network with this hash. Nothing is downloaded."""
    with _lock:
        if identity in _chosen or any(choose(s, role) == identity for s in _at_hand(role)):
            return _chosen[identity]
    hint = f" The ready one is {READY_RECOGNIZER}." if role == "recognizer" else ""
    raise GalleryError(
        f"The model was made with the {role} network {identity[:19]}, and works with no other; "
        f"give that one with --{role} or FRAGWI_{role.upper()}.{hint}"
    )


def _is_hub_name(source: str) -> bool:
    """A mistyped path in a folder that exists is not taken for a name, and sent to the hub."""
    return bool(_HUB_NAME.fullmatch(source)) and not Path(source).parent.exists()


def _at_hand(role: Role) -> Iterator[str | Path]:
    if source := from_environment(role):
        yield source
    if role == "recognizer" and (folder := downloaded(READY_RECOGNIZER)):
        yield folder
