"""Run a saved result again, and name whatever has changed."""

import json
import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from fragwi.backends.presets import settings_of, stored_backend
from fragwi.casework.comparison import compare
from fragwi.casework.differences import input_changes, located, result_changes, version_changes
from fragwi.casework.identification import identify_case
from fragwi.casework.results import Comparison, Identification
from fragwi.errors import ReadError, SettingsError
from fragwi.parallel import ALL_CORES, Workers

_OPTIONS = {"region": str | list | None, "writer_pattern": str | None, "use_layout": bool}
_COMMANDS: dict[str, tuple[Callable[..., Any], set[str], dict[str, Any]]] = {
    "identify": (
        identify_case,
        {"questioned", "known"},
        _OPTIONS | {"top": int, "calibrate": bool},
    ),
    "compare": (compare, {"first", "second"}, _OPTIONS),
}


@dataclass(frozen=True)
class Reproduction:
    """A result made again.

    Attributes
    ----------
    differences
        A sentence for each input, model or figure that is not as it was saved.
    notes
        A sentence for each library or revision that is another. These alone are no difference.
    folder
        Where relative paths were looked for.
    """

    result: Identification | Comparison
    differences: tuple[str, ...]
    notes: tuple[str, ...]
    folder: Path

    @property
    def same(self) -> bool:
        return not self.differences


def reproduce(path: str | os.PathLike[str], *, workers: Workers = ALL_CORES) -> Reproduction:
    """Run the JSON result of ``identify`` or ``compare`` again, with the settings that it records.

    Relative paths are taken from the current folder if they are all there, and otherwise from the
    folder where the result was made.

    Raises
    ------
    ReadError
        If the file is no such result, or a page that it needs cannot be read.
    """
    saved = _load(Path(path))
    try:
        provenance = saved["provenance"]
        if (request := provenance["request"]) is None:
            raise ReadError(f"{path} was made from pages in memory, which cannot be read again.")
        run, folder, arguments = _call_of(request)
        backend = stored_backend(provenance["preset"], provenance["settings"])
    except SettingsError as error:
        raise ReadError(f"The settings in {path} cannot be used. {error}") from error
    except (KeyError, TypeError, AttributeError) as error:
        raise _no_result(path) from error
    result = run(**arguments, workers=workers, preset=backend.name, **settings_of(backend))
    fresh = json.loads(json.dumps(result.to_dict()))
    try:
        # A case that was named by absolute paths has not moved, wherever this is run.
        base = request["folder"] if all(map(os.path.isabs, _listed(request["paths"]))) else folder
        old, new = located(saved, request["folder"]), located(fresh, Path.cwd(), base)
        differences = (
            *input_changes(old["provenance"], new["provenance"]),
            *result_changes(old, new),
        )
        notes = tuple(version_changes(provenance["versions"], fresh["provenance"]["versions"]))
    except (KeyError, TypeError, AttributeError) as error:
        raise _no_result(path) from error
    if (was := provenance.get("revision", 1)) != backend.revision:  # 0.1.0 recorded none
        change = f"The method's revision was {was} and is {backend.revision}"
        if differences:
            cause = f"{change}: pages are cleaned or encoded differently, which moves the figures."
            differences = (cause, *differences)
        else:
            notes += (f"{change}.",)
    return Reproduction(result, differences, notes, folder)


def _load(path: Path) -> Any:
    try:
        # From bytes, json also reads the UTF-16 that a Windows shell redirects output into.
        return json.loads(path.read_bytes())
    except OSError as error:
        raise ReadError(f"{path} cannot be read: {error.strerror}.") from error
    except (ValueError, RecursionError) as error:
        raise _no_result(path) from error


def _no_result(path: object) -> ReadError:
    return ReadError(f"{path} is not the JSON result of fragwi identify or fragwi compare.")


def _call_of(request: Mapping[str, Any]) -> tuple[Callable[..., Any], Path, dict[str, Any]]:
    """The function, the folder and the arguments. The file may be anyone's, so it is checked."""
    run, needed, kinds = _COMMANDS[request["command"]]
    paths, options = request["paths"], request["options"]
    if not needed <= paths.keys() <= needed | {"reference"}:
        raise KeyError("paths")
    if not all(isinstance(value, kinds[name]) for name, value in options.items()):
        raise TypeError("options")
    made_in = Path(request["folder"])
    here = all(Path(path).exists() for path in _listed(paths)) or not made_in.is_dir()
    if not here:
        paths = {
            name: [made_in / p for p in given] if isinstance(given, list) else made_in / given
            for name, given in paths.items()
        }
    return run, Path.cwd() if here else made_in, paths | options


def _listed(paths: Mapping[str, str | list[str]]) -> list[str]:
    return [p for given in paths.values() for p in (given if isinstance(given, list) else [given])]
