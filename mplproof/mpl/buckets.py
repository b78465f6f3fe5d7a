"""The construction at a realistic size: one short seed for each small bucket of the sample.

One seed for the whole sample would take 2^(m H) trials to find. The runs illustrate the construction. They
do not test MPL, which is uncomputable: the hash has the bias k/m by design, and that sets the test error.
"""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mplproof.mpl import Refusal, figure, hashing
from mplproof.mpl.bits import BitReader, encode_elias, encode_fixed
from mplproof.mpl.hashing import Words

type Labels = NDArray[np.bool_]

ALPHAS = (0.02, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
BUCKET_BITS = 15  # a bucket is halved while its seed would take more than 2 to this power of trials
MEAN_BITS = 10  # of a bucket before any halving
MAX_SAMPLE_SIZE = 1_000_000
TEST_POINTS = 400_000
TRIAL_BATCH_SIZE = 2**17
HALVED = -1  # in place of a seed's width


class Predictor(NamedTuple):
    """The keys are the 64-bit words. Bucket i holds those from `starts[i]` up to the next start."""

    m: int
    k: int
    starts: Words
    seeds: Words

    def predict_labels(self, xs: Words) -> Labels:
        keys = hashing.mix_words(xs)
        seeds = self.seeds[np.searchsorted(self.starts, keys, side="right") - 1]
        return hashing.flip_coins(hashing.hash_keys(seeds, keys), self.k, self.m)


def _make_initial_buckets(bucket_count: int) -> list[tuple[int, int]]:
    """Return `bucket_count` equal ranges of keys as a stack, with the lowest on top."""
    return [
        ((i << 64) // bucket_count, ((i + 1) << 64) // bucket_count) for i in reversed(range(bucket_count))
    ]


def _split_bucket(low: int, high: int) -> list[tuple[int, int]]:
    return [((low + high) // 2, high), (low, (low + high) // 2)]


def encode(xs: Words, ys: Labels) -> str:
    """Return a string of bits from which `decode` gives each of the distinct `xs` its label in `ys`."""
    order = np.argsort(keys := hashing.mix_words(xs))
    keys, ys = keys[order], ys[order]
    if not len(keys) or np.any(keys[1:] == keys[:-1]):
        raise Refusal("a sample needs at least one point, and its points must be distinct")
    m, k = len(keys), int(ys.sum())
    bucket_count = max(1, round(m * figure.compute_entropy(k / m) / MEAN_BITS))
    first_indices = list(
        _assign_buckets(keys.tolist(), np.cumsum(-np.log2(np.where(ys, k, m - k) / m)).tolist(), bucket_count)
    )
    seeds = iter(
        _search_seeds(
            keys, ys, np.array([first_index for first_index in first_indices if first_index != HALVED] + [m])
        ).tolist()
    )
    numbers = [0 if first_index == HALVED else next(seeds) + 1 for first_index in first_indices]
    # Each number is its width, coded by how common that is, and then its bits below the leading 1.
    widths = [width for width, _ in Counter(map(int.bit_length, numbers)).most_common()]
    codes = {width: "0" * (rank // 2) + "1" + str(rank % 2) for rank, width in enumerate(widths)}
    header = [
        encode_elias(m),
        encode_fixed(k, m.bit_length()),
        encode_elias(bucket_count),
        encode_elias(len(widths)),
        *(encode_elias(w + 1) for w in widths),
    ]
    return "".join(header + [codes[n.bit_length()] + f"{n:b}"[1:] for n in numbers])


def _assign_buckets(keys: list[int], costs: list[float], bucket_count: int) -> Iterator[int]:
    """Yield for each bucket the index of its first key, or `HALVED`. `costs` are cumulative, in bits."""
    stack, first_index, costs = _make_initial_buckets(bucket_count), 0, [0.0, *costs]
    while stack:
        low, high = stack.pop()
        end = bisect_left(keys, high, first_index)
        if end - first_index > 1 and costs[end] - costs[first_index] > BUCKET_BITS:
            stack += _split_bucket(low, high)
            yield HALVED
        else:
            yield first_index
            first_index = end


def _search_seeds(keys: Words, ys: Labels, bounds: NDArray[np.int64]) -> Words:
    """Return the least seed that fits each bucket. All buckets are searched at once, in batches."""
    m, k, sizes = len(keys), int(ys.sum()), np.diff(bounds)
    rare_first = np.lexsort((ys ^ (2 * k < m), np.repeat(np.arange(len(sizes)), sizes)))
    keys, ys = keys[rare_first], ys[rare_first]
    least_seeds = np.where(sizes > 0, np.iinfo(np.uint64).max, np.uint64(0))
    tried_count = 0
    while len(unsolved := np.flatnonzero(least_seeds == np.iinfo(np.uint64).max)):
        seed_batch = np.arange(
            tried_count, tried_count + math.ceil(TRIAL_BATCH_SIZE / len(unsolved)), dtype=np.uint64
        )
        buckets, seeds = np.repeat(unsolved, len(seed_batch)), np.tile(seed_batch, len(unsolved))
        key_indices = bounds[buckets]
        while len(key_indices):
            fits = np.flatnonzero(
                hashing.flip_coins(hashing.hash_keys(seeds, keys[key_indices]), k, m) == ys[key_indices]
            )
            buckets, seeds, key_indices = buckets[fits], seeds[fits], key_indices[fits] + 1
            if (is_complete := key_indices == bounds[buckets + 1]).any():
                np.minimum.at(least_seeds, buckets[is_complete], seeds[is_complete])
                buckets, seeds, key_indices = (
                    buckets[~is_complete],
                    seeds[~is_complete],
                    key_indices[~is_complete],
                )
        tried_count += len(seed_batch)
    return least_seeds


def decode(bits: str) -> Predictor:
    reader = BitReader(bits)
    m = reader.read_elias()
    k, bucket_count = reader.read_fixed(m.bit_length()), reader.read_elias()
    widths = [reader.read_elias() - 1 for _ in range(reader.read_elias())]
    if k > m or bucket_count > len(bits):
        raise Refusal("these bits are not an encoded sample")
    stack, starts, seeds = _make_initial_buckets(bucket_count), [], []
    while stack:
        low, high = stack.pop()
        rank = 2 * reader.read_zero_count() + reader.read_fixed(1)
        if rank >= len(widths) or widths[rank] > 64:
            raise Refusal("these bits are not an encoded sample")
        if widths[rank]:
            starts.append(low)
            seeds.append(reader.read_below_leading_one(widths[rank] - 1) - 1)
        else:
            stack += _split_bucket(low, high)
    reader.require_end()
    return Predictor(m, k, np.array(starts, dtype=np.uint64), np.array(seeds, dtype=np.uint64))


class Measurement(NamedTuple):
    alpha: float
    m: int
    training_errors: int
    test_error: float
    sampling_error: float  # 2 alpha (1 - alpha), the limit in Theorem 2.3
    bits: int  # the length of the encoded sample
    entropy_bits: float  # m H(alpha)


def measure(alpha: float, m: int = 100_000) -> Measurement:
    """Encode m labels that are pure noise, decode them, and test on fresh points with fresh noise."""
    if not (0 < alpha < 1 and 1 <= m <= MAX_SAMPLE_SIZE):
        raise Refusal(f"the noise must be strictly between 0 and 1, and m from 1 to {MAX_SAMPLE_SIZE:,}")
    xs = hashing.generate_words(1, m + TEST_POINTS)
    ys = hashing.flip_coins(hashing.generate_words(2, m + TEST_POINTS), *alpha.as_integer_ratio())
    bits = encode(xs[:m], ys[:m])
    is_misclassified = decode(bits).predict_labels(xs) != ys
    errors = (
        int(is_misclassified[:m].sum()),
        float(is_misclassified[m:].mean()),
        figure.compute_point(alpha).sampling,
    )
    return Measurement(alpha, m, *errors, len(bits), m * figure.compute_entropy(alpha))


def measure_noise_levels() -> tuple[Measurement, ...]:
    with ThreadPoolExecutor(2) as executor:  # NumPy works outside the interpreter's lock
        return tuple(executor.map(measure, ALPHAS))
