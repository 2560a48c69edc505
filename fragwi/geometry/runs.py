"""Masks in run-length form. Ink is a few percent of a page, so these loops skip the paper."""

import numpy as np

from fragwi.parallel.compiled import compiled

# A de Bruijn sequence: times a power of two, its top six bits differ for each exponent.
_SEQUENCE = np.uint64(0x03F79D71B4CB0A89)
_EXPONENTS = np.argsort((_SEQUENCE << np.arange(64, dtype=np.uint64)) >> np.uint64(58))


def find_runs(mask: np.ndarray) -> np.ndarray:
    """[3, n] the row, first column and end column of each run of non-zero pixels."""
    words = _packed(mask)
    flat = words.reshape(-1)
    # Keep the bits that differ from the one before: a run's start, and then its end.
    before = flat << np.uint64(1)
    before[1:] |= flat[:-1] >> np.uint64(63)
    flat ^= before
    x, y = _set_bits(words)
    return np.stack([y[::2], x[::2], x[1::2]])


def find_pixels(mask: np.ndarray) -> np.ndarray:
    """[2, n] the x and y of the non-zero pixels, row by row: `np.nonzero` by `find_runs`' loop."""
    return _set_bits(_packed(mask))


def column_runs(mask: np.ndarray, runs: np.ndarray) -> np.ndarray:
    """The runs of ``mask.T``, for the marks that these `runs` of `mask` make up."""
    heads = np.empty((3, int((runs[2] - runs[1]).sum())), np.int32)
    count = _find_heads(mask, runs, heads)
    keys = heads[0, :count].astype(np.min_scalar_type(mask.shape[1]))  # short keys sort by radix
    return heads.take(np.argsort(keys, kind="stable"), axis=1)


def run_pixels(
    rows: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of all pixels of some runs."""
    return np.repeat(rows, ends - starts), ranges(starts, ends)


def fill_runs(mask: np.ndarray, runs: np.ndarray, value: int) -> None:
    firsts = runs[0].astype(np.intp) * mask.shape[1]
    mask.put(ranges(firsts + runs[1], firsts + runs[2]), value)


def ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The numbers from each start up to its end, one range after the other."""
    lengths = ends - starts
    return np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)


def _packed(mask: np.ndarray) -> np.ndarray:
    """Each row as words of 64 pixels, ending in at least one bit of paper."""
    height, width = mask.shape
    words = np.zeros((height, width // 64 + 1), "<u8")
    words.view(np.uint8)[:, : (width + 7) // 8] = np.packbits(mask, axis=1, bitorder="little")
    return words


def _set_bits(words: np.ndarray) -> np.ndarray:
    places = np.empty((2, np.bitwise_count(words).sum()), np.int32)
    _list_bits(words, places)
    return places


@compiled
def _list_bits(words: np.ndarray, places: np.ndarray) -> None:
    count = np.uintp(0)
    for row in range(len(words)):
        for column in range(words.shape[1]):
            word = words[row, column]
            while word:
                lowest = word & -word
                places[0, count] = 64 * column + _EXPONENTS[lowest * _SEQUENCE >> np.uint64(58)]
                places[1, count] = row
                count += np.uintp(1)
                word ^= lowest


@compiled
def _find_heads(mask: np.ndarray, runs: np.ndarray, heads: np.ndarray) -> int:
    count = 0
    for run in range(runs.shape[1]):
        row = runs[0, run]
        for column in range(runs[1, run], runs[2, run]):
            if row == 0 or not mask[row - 1, column]:
                end = row + 1
                while end < len(mask) and mask[end, column]:
                    end += 1
                heads[0, count], heads[1, count], heads[2, count] = column, row, end
                count += 1
    return count
