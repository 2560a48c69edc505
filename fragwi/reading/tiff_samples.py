"""A TIFF's samples, in any layout, depth and colour model, become pixels."""

from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
from PIL import Image
from PIL.ExifTags import Base as Tag
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC, PLANARCONFIG, TiffPage

from fragwi.reading.pixels import Pixels, bands, eight_bits, pixels_of_bytes

COLOUR_MODELS: dict[int, str] = {
    PHOTOMETRIC.MINISWHITE: "L",
    PHOTOMETRIC.MINISBLACK: "L",
    PHOTOMETRIC.PALETTE: "P",
    PHOTOMETRIC.RGB: "RGB",
    PHOTOMETRIC.YCBCR: "RGB",  # the decoders convert it
    PHOTOMETRIC.SEPARATED: "CMYK",
    PHOTOMETRIC.CIELAB: "LAB",
}
"""Pillow's mode for each, which has a letter for each channel."""

# libtiff is three to five times as quick as tifffile on these, which scanners write most.
_QUICKER_IN_LIBTIFF = (
    *(COMPRESSION.CCITTRLE, COMPRESSION.CCITT_T4, COMPRESSION.CCITT_T6),
    *(COMPRESSION.LZW, COMPRESSION.PACKBITS),
)
# When it converts to RGB, libtiff also mirrors these axes for each orientation.
_MIRRORED = {2: (1,), 3: (0, 1), 4: (0,), 6: (1,), 7: (0, 1), 8: (0,)}


def decode_samples(image: TiffPage, path: Path, name: str) -> Pixels:
    """The pixels of an image as they are stored, before any turn."""
    mode = COLOUR_MODELS[image.photometric]
    if image.compression == COMPRESSION.OJPEG or (
        image.photometric == PHOTOMETRIC.YCBCR and image.compression != COMPRESSION.JPEG
    ):
        # Only libtiff knows old-style JPEG, and subsampled colour outside a JPEG.
        rgb = _libtiff(path, image, asrgb=True)[..., :3]
        mirrored = _MIRRORED.get(image.tags.valueof(Tag.Orientation), ())
        return pixels_of_bytes(np.flip(rgb, mirrored), name)

    samples = _samples(image, path, mode)
    values, extra = samples[..., : len(mode)], samples[..., len(mode) :]
    if mode == "P":
        table = np.asarray(image.colormap).T
        table = table >> 8 if table.max() > 255 else table  # some programs store 8 bits of the 16
        values = table.astype(np.uint8)[values[..., 0].view(f"u{values.itemsize}")]
    elif mode in ("CMYK", "LAB"):
        values = _converted(values, mode, name)
    else:
        values = _bytes(values, image.bitspersample, name)
    if image.photometric == PHOTOMETRIC.MINISWHITE:
        values = np.invert(values, out=values)

    kind = image.extrasamples[0] if image.extrasamples else EXTRASAMPLE.UNASSALPHA
    if extra.size and kind != EXTRASAMPLE.UNSPECIFIED:
        values = np.dstack([values, _bytes(extra[..., :1], image.bitspersample, name)])
    return pixels_of_bytes(values, name, premultiplied=kind == EXTRASAMPLE.ASSOCALPHA)


def _samples(image: TiffPage, path: Path, mode: str) -> np.ndarray:
    """[height, width, channels]"""
    plain = mode != "CMYK" and image.bitspersample in (1, 8, 16)
    if plain and image.compression in _QUICKER_IN_LIBTIFF:
        samples = _libtiff(path, image)
    else:
        samples = image.asarray(maxworkers=1)
    if image.planarconfig == PLANARCONFIG.SEPARATE:
        return np.moveaxis(samples.reshape(-1, image.imagelength, image.imagewidth), 0, 2)
    return samples.reshape(image.imagelength, image.imagewidth, -1)


def _libtiff(path: Path, image: TiffPage, *, asrgb: bool = False) -> np.ndarray:
    data: Any = np.memmap(path, mode="r")  # only this image's part of the file is read
    return imagecodecs.tiff_decode(data, image.index, asrgb=asrgb)


def _bytes(values: np.ndarray, bits: int, name: str) -> np.ndarray:
    if bits > 8 or values.dtype.kind == "i":
        return eight_bits(values, name)
    values = values.view(np.uint8)
    if bits == 1:
        return np.negative(values, out=values)  # 1 becomes 255
    return values if bits == 8 else np.linspace(0.5, 255.5, 2**bits).astype(np.uint8)[values]


def _converted(values: np.ndarray, mode: str, name: str) -> np.ndarray:
    """RGB of inks or of L*a*b*, whose values cannot be scaled by the bits in use."""
    if values.dtype.kind == "f":
        values = eight_bits(values, name)
    elif values.itemsize > 1:
        values = (values >> 8 * (values.itemsize - 1)).astype(np.uint8)
    rgb = np.empty((*values.shape[:2], 3), np.uint8)
    for rows in bands(*values.shape[:2]):
        band = Image.frombytes(mode, values[rows].shape[1::-1], values[rows].tobytes())
        rgb[rows] = np.asarray(band.convert("RGB"))
    return rgb
