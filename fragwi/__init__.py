"""Tell who wrote a scanned handwritten page."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fragwi.errors import FragwiError
from fragwi.version import __version__ as __version__

# Imported on first use, so that `fragwi --help` does not wait for NumPy.
_HOMES = {
    "FragmentEncoder": "fragwi.backends.transformer",
    "Gallery": "fragwi.gallery.gallery",
    "Workers": "fragwi.parallel",
    "compare": "fragwi.casework.comparison",
    "enroll": "fragwi.gallery.enrolment",
    "find_hands": "fragwi.casework.hands",
    "identify_case": "fragwi.casework.identification",
    "prepare_population": "fragwi.casework.population",
    "reproduce": "fragwi.casework.reproduction",
    "validate_population": "fragwi.casework.population",
}

if TYPE_CHECKING:
    from fragwi.backends.transformer import FragmentEncoder as FragmentEncoder
    from fragwi.casework.comparison import compare as compare
    from fragwi.casework.hands import find_hands as find_hands
    from fragwi.casework.identification import identify_case as identify_case
    from fragwi.casework.population import prepare_population as prepare_population
    from fragwi.casework.population import validate_population as validate_population
    from fragwi.casework.reproduction import reproduce as reproduce
    from fragwi.gallery.enrolment import enroll as enroll
    from fragwi.gallery.gallery import Gallery as Gallery
    from fragwi.parallel import Workers as Workers

__all__ = ["FragwiError", *_HOMES]


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'fragwi' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
