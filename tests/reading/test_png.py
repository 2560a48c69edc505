import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from fragwi.errors import ReadError
from fragwi.reading.png import plain_grey_png


def png(width, height, bits, stream):
    """With its image data in two chunks."""
    header = struct.pack(">IIBBBBB", width, height, bits, 0, 0, 0, 0)
    chunks = b"IHDR" + header, b"IDAT" + stream[:9], b"IDAT" + stream[9:], b"IEND"
    return b"\x89PNG\r\n\x1a\n" + b"".join(
        (len(chunk) - 4).to_bytes(4) + chunk + zlib.crc32(chunk).to_bytes(4) for chunk in chunks
    )


@pytest.mark.parametrize("bits", [1, 8])
@pytest.mark.parametrize("seed", range(10))
def test_every_row_filter_is_undone_as_by_pillow(bits, seed):
    random = np.random.default_rng(seed)
    width, height = random.integers(1, 60, 2)
    rows = random.integers(0, (256, 3)[seed % 2], (height, 1 + (width * bits + 7) // 8), np.uint8)
    rows[:, 0] = random.integers(0, 5, height)
    data = png(width, height, bits, zlib.compress(rows))
    assert np.array_equal(plain_grey_png(data), Image.open(io.BytesIO(data)).convert("L"))


@pytest.mark.parametrize("rows", [bytes(21 * 19), bytes([5] * 21 * 20)], ids=["short", "filter"])
def test_unsound_rows_are_refused(tmp_path, read, rows):
    (tmp_path / "a.png").write_bytes(png(20, 20, 8, zlib.compress(rows)))
    with pytest.raises(ReadError, match="truncated or damaged"):
        read(tmp_path / "a.png")


def test_surplus_rows_are_ignored(tmp_path, read):
    (tmp_path / "a.png").write_bytes(png(20, 20, 8, zlib.compress(bytes([0] + [7] * 20) * 22)))
    assert np.array_equal(read(tmp_path / "a.png").pixels, np.full((20, 20), 7))
