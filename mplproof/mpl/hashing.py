"""Pseudo-random bits that are the same on every machine and in every version of NumPy."""

import numpy as np
from numpy.typing import NDArray

type Words = NDArray[np.uint64]


def mix_words(words: Words) -> Words:
    """Apply a bijection to 64-bit `words`, with the constants of SplitMix64 (Steele, Lea and Flood, 2014)."""
    words = words ^ (words >> np.uint64(30))
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def hash_keys(seeds: Words, keys: Words) -> Words:
    return mix_words(keys + (seeds + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15))


def generate_words(stream_id: int, count: int) -> Words:
    """Return the first `count` words of the stream `stream_id`. They are distinct."""
    return hash_keys(np.arange(count, dtype=np.uint64), mix_words(np.array([stream_id], dtype=np.uint64)))


def flip_coins(words: Words, numerator: int, denominator: int) -> NDArray[np.bool_]:
    """Return a bit for each of `words` that is 1 with probability `numerator / denominator`."""
    return words >> np.uint64(1) < np.uint64((numerator << 63) // denominator)
