"""Tell what a file is by its first bytes, as a suffix may be wrong or missing."""

import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from fragwi.errors import FragwiError, ReadError
from fragwi.reading.limits import MAX_COSTLY_PIXELS, MAX_PIXELS


@dataclass(frozen=True)
class Format:
    """A kind of file that holds pages. `plugin` is its Pillow class, as module:name."""

    name: str
    signature: bytes
    suffixes: str
    plugin: str = ""
    max_pixels: int = MAX_PIXELS


PNG = Format("PNG", rb"\x89PNG\r\n\x1a\n", ".png", "PIL.PngImagePlugin:PngImageFile")
TIFF = Format("TIFF", rb"II[*+]\0|MM\0[*+]", ".tif .tiff")
PDF = Format("PDF", rb"(?:\xef\xbb\xbf)?\s*%PDF-", ".pdf")
JPEG_2000 = Format(
    "JPEG 2000",
    rb"\0\0\0\x0cjP  \r\n\x87\n|\xff\x4f\xff\x51",
    ".jp2 .j2k .j2c .jpf .jpx",
    "PIL.Jpeg2KImagePlugin:Jpeg2KImageFile",
)
HEIC = Format(
    "HEIC",
    rb"....ftyp(?:he[iv][cxms]|m[is]f1)",
    ".heic .heif .hif",
    "pillow_heif:HeifImageFile",
    MAX_COSTLY_PIXELS,
)
# This class sees only the first frame of a phone's file, and not its depth map or preview.
JPEG = Format(
    "JPEG", rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo", "PIL.JpegImagePlugin:JpegImageFile"
)
_FORMATS = (
    PNG,
    JPEG,
    TIFF,
    PDF,
    JPEG_2000,
    Format("BMP", rb"BM.{13}\0\0\0", ".bmp", "PIL.BmpImagePlugin:BmpImageFile"),
    Format(
        "WebP", rb"RIFF....WEBP", ".webp", "PIL.WebPImagePlugin:WebPImageFile", MAX_COSTLY_PIXELS
    ),
    Format(
        "AVIF",
        rb"....ftyp.{0,20}avi[fs]",
        ".avif",
        "PIL.AvifImagePlugin:AvifImageFile",
        MAX_COSTLY_PIXELS,
    ),
    HEIC,
    Format("GIF", rb"GIF8[79]a", ".gif", "PIL.GifImagePlugin:GifImageFile", MAX_COSTLY_PIXELS),
    Format(
        "Netpbm",
        rb"P[1-6]\s+(?:#.*?\n\s*)*\d+\s+\d+\s",
        ".pbm .pgm .ppm .pnm",
        "PIL.PpmImagePlugin:PpmImageFile",
        MAX_COSTLY_PIXELS,
    ),
)
_SIGNATURES = [(re.compile(form.signature, re.DOTALL), form) for form in _FORMATS]

# Most raw files start like a TIFF, whose first image is only a preview.
_CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".pef", ".raf", ".rw2"}
_UNSUPPORTED = {*_CAMERA_RAW, ".djvu", ".jxl", ".pcx", ".psd", ".svg", ".tga", ".xcf"}
PAGE_SUFFIXES = {suffix for form in _FORMATS for suffix in form.suffixes.split()} | _UNSUPPORTED
"""A file with one of these is meant as a page, so failing to read it is never passed over."""


@contextmanager
def naming_failures(name: str, kind: str = "image") -> Iterator[None]:
    """Turn what the system or a decoder raises into a `ReadError` that names the file."""
    try:
        yield
    except FragwiError:
        raise
    except FileNotFoundError as error:
        raise ReadError(f"{name} does not exist.") from error
    except UnicodeEncodeError as error:
        raise ReadError(f"{name} cannot be opened in this locale: set PYTHONUTF8=1.") from error
    except MemoryError as error:
        raise ReadError(f"{name} does not fit in the memory that is free.") from error
    except Exception as error:  # decoders raise a dozen unrelated types on damaged data
        if isinstance(error, OSError) and error.strerror:
            raise ReadError(f"{name} cannot be read: {error.strerror.lower()}.") from error
        detail = " ".join(str(error).split()).rstrip(".")
        raise ReadError(f"{name} is a truncated or damaged {kind} ({detail}).") from error


def read_head(path: Path, name: str) -> bytes:
    """The first bytes of a file. Pipes and devices are refused, as opening one may block."""
    if "\0" in str(path):
        raise ReadError(f"{name!r} is not a possible file name.")
    with naming_failures(name):
        if not stat.S_ISREG(path.stat().st_mode):
            raise ReadError(f"{name} is not a regular file.")
        with path.open("rb", buffering=0) as file:
            return file.read(1024)


def format_of(path: Path, head: bytes) -> Format | None:
    suffix = path.suffix.lower()
    form = next((form for signature, form in _SIGNATURES if signature.match(head)), None)
    if form is TIFF and suffix in _CAMERA_RAW:
        return None
    if form is None and suffix == ".pdf" and b"%PDF-" in head:
        return PDF  # viewers allow other bytes before the signature
    return form


def not_a_page(path: Path, name: str, head: bytes) -> ReadError:
    """Say what a file is, given that it has none of the formats."""
    if not head:
        cause = "is empty (0 bytes)"
    elif head.startswith(b"SQLite format 3\0"):
        cause = "is a gallery or another database, and pages are expected here"
    elif head.startswith(b"version https://git-lfs"):
        cause = "is not an image but a Git LFS pointer: fetch it with 'git lfs pull'"
    elif head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        cause = (
            "is not an image but an archive or an office document: unpack an archive, "
            "save a document as PDF, or save a spreadsheet as 'CSV UTF-8'"
        )
    elif path.suffix.lower() in _UNSUPPORTED:
        cause = f"is in a format that cannot be read ({path.suffix}): save it as PNG or TIFF"
    elif head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<"):
        cause = "is not an image but HTML or XML"
    else:
        cause = "is not an image or a PDF"
    return ReadError(f"{name} {cause}.")
