"""Decode the commonest PNG of a scan, grey or two-level, with libdeflate.

libpng and Pillow inflate row by row with zlib. On forms they take 3 to 9 ms, and this 1 to 2:
that saves about a tenth of the time of `identify`.
"""

import struct

import imagecodecs
import numpy as np

from fragwi.parallel.compiled import compiled

_SIGNATURE = 8  # bytes
_NONE, _SUB, _UP, _AVERAGE, _PAETH = range(5)


def plain_grey_png(data: bytes) -> np.ndarray | None:
    """uint8 [height, width] of a file with sound checksums, or None for any other kind of PNG."""
    width, height, bits, colour, _, _, interlaced = struct.unpack_from(">IIBBBBB", data, 16)
    if colour or interlaced or bits not in (1, 8):
        return None
    rows = np.empty((height, 1 + (width * bits + 7) // 8), np.uint8)
    try:
        inflated = imagecodecs.deflate_decode(_image_data(data), out=rows.reshape(-1).data)
    except imagecodecs.DeflateError:  # a full decoder may forgive it, or name the cause
        return None
    if len(inflated) < rows.size or rows[:, 0].max() > _PAETH:
        return None
    values = np.empty((height, rows.shape[1] - 1), np.uint8)
    _unfilter(rows, values)
    if bits == 8:
        return values
    values = np.unpackbits(values, axis=1, count=width)
    return np.negative(values, out=values)  # 1 becomes 255


def _image_data(data: bytes) -> bytes:
    parts, start = [], _SIGNATURE
    while start + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IDAT":
            parts.append(memoryview(data)[start + 8 : start + 8 + length])
        elif parts:
            break
        start += length + 12
    return b"".join(parts)


@compiled
def _unfilter(rows: np.ndarray, values: np.ndarray) -> None:
    """Each row names a way to guess its bytes from their neighbours, and holds the errors."""
    above = np.zeros(values.shape[1], np.uint8)
    for row in range(len(rows)):
        way, errors, own, left, corner = rows[row, 0], rows[row, 1:], values[row], 0, 0
        if way == _SUB:
            for at in range(len(own)):
                left += errors[at]
                own[at] = left
        elif way in (_NONE, _UP):
            for at in range(len(own)):
                own[at] = errors[at] + above[at] * (way == _UP)
        else:
            for at in range(len(own)):
                up = above[at] + 0  # as a wide, signed number
                if way == _AVERAGE:
                    guess = (left + up) >> 1
                else:
                    to_left, to_up = abs(up - corner), abs(left - corner)
                    to_corner = abs(left + up - 2 * corner)
                    guess = up if to_up <= to_corner else corner
                    guess = left if to_left <= min(to_up, to_corner) else guess
                own[at] = left = (errors[at] + guess) & 255
                corner = up
        above = own
