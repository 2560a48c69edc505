"""Make backends by name, and identify their models."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import asdict, field, fields
from typing import Any, cast

import numpy as np

from fragwi.backends.memoising import Remembering
from fragwi.backends.protocol import Backend, Model, State
from fragwi.errors import SettingsError
from fragwi.plugins import load_plugin

DEFAULT_PRESET = "robust"


def make_backend(preset: str | None = None, **settings: Any) -> Backend:
    """The backend of a preset. Settings that are None keep the preset's value."""
    preset = preset or DEFAULT_PRESET
    kind = load_plugin("backends", preset)
    given = {
        name: tuple(value) if isinstance(value, list) else value
        for name, value in settings.items()
        if value is not None
    }
    if unknown := sorted(given.keys() - {each.name for each in fields(kind)}):
        raise SettingsError(f"The preset {preset!r} has no setting {unknown[0]!r}.")
    return kind(**given)


def added_setting(default: Any, *, formerly: Any) -> Any:
    """A backend's field that older files lack. `formerly` is the value that means what they did."""
    return field(default=default, metadata={"formerly": formerly})


def changed_default(default: Any, *, was: Any) -> Any:
    """A backend's field whose default `was` another when the settings were first added to."""
    return field(default=default, metadata={"was": was})


def renewed(backend: Backend) -> Backend:
    """An older file's backend with today's defaults for all that its maker did not choose."""
    settings, former = settings_of(backend), _former_values(backend)
    if not former.items() <= settings.items():
        return backend
    former |= {f.name: f.metadata["was"] for f in fields(cast(Any, backend)) if "was" in f.metadata}
    chosen = dict(pair for pair in settings.items() if pair not in former.items())
    return make_backend(backend.name, **chosen)


def stored_backend(preset: str, settings: Mapping[str, Any]) -> Backend:
    """`make_backend` for settings from a file, which may be old or a stranger's.

    An absent setting never takes today's default, which the stored vectors may not have had.
    """
    kind = load_plugin("backends", preset)
    kind.check_stored(settings)
    given = _former_values(kind) | {name: v for name, v in settings.items() if v is not None}
    if absent := [each.name for each in fields(kind) if each.name not in {*given, *settings}]:
        raise SettingsError(f"The stored settings do not say what {absent[0]!r} was.")
    return make_backend(preset, **given)


def _former_values(backend: Any) -> dict[str, Any]:
    added = (each for each in fields(backend) if "formerly" in each.metadata)
    return json.loads(json.dumps({each.name: each.metadata["formerly"] for each in added}))


def settings_of(backend: Backend) -> dict[str, Any]:
    """JSON values from which ``make_backend(backend.name, **settings)`` makes it again."""
    return json.loads(json.dumps(asdict(cast(Any, backend))))


def model_hash(model: Model, state: State | None = None) -> str:
    """SHA-256 over the preset, its settings and every fitted array, or those of a stored `state`.

    An added setting at its former value is left out, so that a stored model keeps its hash.
    """
    if state is None and isinstance(model, Remembering):
        return model.remembered(model_hash, lambda: model_hash(model, model.state))
    former = _former_values(model.backend).items()
    settings = dict(pair for pair in settings_of(model.backend).items() if pair not in former)
    digest = hashlib.sha256(json.dumps([model.backend.name, settings], sort_keys=True).encode())
    for name, array in sorted((model.state if state is None else state).items()):
        digest.update(f"{name} {array.dtype} {array.shape}".encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()


def check_method(backend: Backend, method: Mapping[str, Any], owner: str) -> None:
    """Refuse a `method` (a preset and settings, None where not given) that `backend` is not."""
    given = {name: value for name, value in method.items() if value is not None}
    stored = settings_of(backend)
    asked = {"preset": given.pop("preset", backend.name)}
    if given and asked["preset"] == backend.name:
        asked |= settings_of(make_backend(backend.name, **stored | given))
    stored["preset"] = backend.name
    for name, value in asked.items():
        if value != stored[name]:
            raise SettingsError(
                f"{owner} was made with {name} {stored[name]!r}, not {value!r}; "
                "leave that option out."
            )
