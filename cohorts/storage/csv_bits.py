"""Masks with one bit for each byte of a block, on which a pass costs a sixty-fourth as much."""

import numpy as np
from numpy.typing import NDArray

Bits = NDArray[np.uint64]
Positions = NDArray[np.intp]

_IN_CACHE = 2**19  # bytes compared at once, so that the comparison never goes out to memory


def bits_of(block: bytes, byte: int) -> Bits:
    """Where the block holds this byte. The last word is a spare one, and empty."""
    data = np.frombuffer(block, np.uint8)
    words = np.zeros(len(data) // 64 + 2, "<u8")
    for start in range(0, len(data), _IN_CACHE):
        packed = np.packbits(data[start : start + _IN_CACHE] == byte, bitorder="little")
        words.view(np.uint8)[start // 8 :][: len(packed)] = packed
    return words


def count(words: Bits) -> int:
    return int(np.bitwise_count(words).sum())


def positions(words: Bits) -> Positions:
    octets = words.view(np.uint8)
    occupied = np.flatnonzero(octets != 0)
    found = octets.take(occupied)
    if (found & (found - 1)).any():  # two in one octet, as with an empty line
        return np.flatnonzero(np.unpackbits(octets, bitorder="little"))
    return occupied * 8 + np.bitwise_count(found - 1)


def count_before(words: Bits, places: Positions) -> Positions:
    word = places >> 6
    through_word = np.cumsum(np.bitwise_count(words), dtype=np.int32).take(word)
    after = np.bitwise_count(words.take(word) >> (places & 63).view(np.uint64))
    return np.asarray(through_word - after)


def word_from(words: Bits, places: Positions) -> Bits:
    """The 64 bits that begin at each place. Past the last word, that word is read again."""
    word, shift = places >> 6, (places & 63).view(np.uint64)
    low, high = words.take(word, mode="clip"), words.take(word + 1, mode="clip")
    return np.asarray(low >> shift | high << 64 - shift)


def nth_from(words: Bits, starts: Positions, n: int) -> tuple[Positions, NDArray[np.bool_]]:
    """The n-th set bit from each start, and whether it lies in the 128 bits that are searched."""
    in_first = np.bitwise_count(word_from(words, starts)).astype(np.int16)
    in_second = in_first < n
    starts, wanted = starts + 64 * in_second, n - in_first * in_second
    bits = word_from(words, starts)
    for passed in range(1, wanted.max(initial=0)):
        bits &= bits - (wanted > passed)  # clears the lowest
    return starts + np.bitwise_count(~bits & (bits - 1)), bits != 0
