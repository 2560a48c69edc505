"""Download a recogniser from the model hub. The ready one is pinned, and checked by its hashes."""

import hashlib
from contextlib import suppress
from pathlib import Path

from fragwi.errors import ReadError
from fragwi.vlac.networks import ALPHABET_FILE, MODEL_FILE

READY_RECOGNIZER = "PaddlePaddle/PP-OCRv6_small_rec_onnx"
READY_COMMIT = "b8f84f0b80c529de40b4fbb3544b84fa7233a513"
READY_HASHES = {
    MODEL_FILE: "5435fd747c9e0efe15a96d0b378d5bd157e9492ed8fd80edf08f30d02fa24634",
    ALPHABET_FILE: "ab078671bb49f06228eadccd34f1bb501e157f7a047095ffb943ba81512c77d1",
}


def downloaded(name: str) -> Path | None:
    """The recogniser's folder, if it is here and sound. The hub is not asked."""
    with suppress(FileNotFoundError, ReadError):
        return _checked(name, _fetch(name, offline=True))
    return None


def download(name: str) -> Path:
    """The folder of a recogniser on the model hub. The hub is asked only the first time."""
    if folder := downloaded(name):
        return folder
    try:
        folder = _fetch(name, offline=False)
    # The hub's client raises its own errors, those of its HTTP library and OSError.
    except Exception as error:
        raise ReadError(
            f"{name} is no file or folder here, and could not be downloaded from the model hub "
            f"({_cause(error)}). Fetch {MODEL_FILE} and {ALPHABET_FILE} from "
            f"https://huggingface.co/{name}/tree/{_revision(name)} into a folder, and give that "
            "folder with --recognizer or FRAGWI_RECOGNIZER."
        ) from error
    return _checked(name, folder)


def _revision(name: str) -> str:
    return READY_COMMIT if name == READY_RECOGNIZER else "main"


def _fetch(name: str, *, offline: bool) -> Path:
    from huggingface_hub import constants, hf_hub_download

    # The user's program may have imported the client before our variable was set.
    constants.HF_HUB_DISABLE_TELEMETRY = True
    revision = _revision(name)
    for file in (ALPHABET_FILE, MODEL_FILE):
        path = hf_hub_download(
            name,
            file,
            revision=revision,
            local_files_only=offline,
            # The ready one is public, so the hub need not learn whose account fetches it.
            token=False if name == READY_RECOGNIZER else None,
        )
        # The folder is named after its commit, so both files are of one version.
        revision = Path(path).parent.name
    return Path(path).parent


def _checked(name: str, folder: Path) -> Path:
    """A file that is not the pinned one is deleted, or the client would never fetch it again."""
    for file, expected in READY_HASHES.items() if name == READY_RECOGNIZER else ():
        link = folder / file
        if (found := hashlib.sha256(link.read_bytes()).hexdigest()) != expected:
            link.resolve().unlink()
            link.unlink(missing_ok=True)
            raise ReadError(
                f"The downloaded {file} is not used: its SHA-256 is {found}, not {expected}. "
                "It was damaged or replaced on its way here."
            )
    return folder


def _cause(error: BaseException) -> str:
    for link in (error, error.__cause__):
        if (response := getattr(link, "response", None)) is not None:
            return f"it answered {response.status_code}"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    return "it could not be reached"
