import math
from itertools import combinations, count, product

import numpy as np
import pytest

from mplproof.mpl import Refusal, buckets, figure, hashing, program, seeds, table_search
from mplproof.mpl.tables import SampleSize, Table


def generate_samples(size):
    strings = ["".join(bits) for bits in product("01", repeat=size.b)]
    for xs in combinations(strings, size.m):
        for ones in combinations(xs, size.k):
            yield {x: int(x in ones) for x in xs}


def make_numbered_table(number, size):
    """The table with this index in the lexicographic order."""
    n, rows = 2**size.b, 2**size.seed_length
    cells = f"{number:0{n * rows}b}"
    return Table(rows, tuple(int(cells[x::n][::-1], 2) for x in range(n)))


@pytest.mark.parametrize(
    "size",
    [SampleSize(2, 1, 1), SampleSize(1, 1, 2), SampleSize(2, 1, 2), SampleSize(2, 0, 2), SampleSize(3, 1, 2)],
    ids=str,
)
def test_gen_hash_is_the_table_that_literal_enumeration_finds(size):
    first = next(t for number in count() if (t := make_numbered_table(number, size)).fits_every_sample(size))
    assert program.generate_hash(size) == first


@pytest.mark.parametrize("order", program.ORDERS)
@pytest.mark.parametrize(
    "size", [SampleSize(1, 0, 1), SampleSize(3, 3, 2), SampleSize(4, 2, 2), SampleSize(3, 2, 3)], ids=str
)
def test_every_sample_is_decoded_from_its_bits(size, order):
    for sample in generate_samples(size):
        encoded = program.encode(sample, order)
        decoded = program.decode(encoded.bits)
        assert {x: decoded.label(x) for x in sample} == sample
        assert len(encoded.bits) <= encoded.bound


def test_no_program_begins_with_another():
    bits = program.run_example().bits
    for invalid_bits in [bits[:cut] for cut in range(len(bits))] + [bits + "0"]:
        with pytest.raises(Refusal):
            program.decode(invalid_bits)


def test_enumeration_detects_each_missing_sample():
    size = SampleSize(4, 2, 2)
    table = table_search.TableSearch(size).find_any_table(6)
    assert table.fits_every_sample(size)
    for seed in range(6):
        for x in range(4):
            columns = tuple(column ^ (i == x) << seed for i, column in enumerate(table.columns))
            assert not Table(6, columns).fits_every_sample(size)


def test_a_wrong_table_from_z3_is_rejected(monkeypatch):
    monkeypatch.setattr(table_search.TableSearch, "_solve", lambda *_: [3, 5])
    with pytest.raises(RuntimeError, match="misses a sample"):
        seeds.least(2, 1, 2)


@pytest.mark.parametrize("b", [1, 2, 3])
def test_least_seed_length_of_pairs_follows_sperner(b):
    min_seed_count = next(n for n in count(1) if math.comb(n, n // 2) >= 2**b)
    assert seeds.least(2, 1, b).least == math.ceil(math.log2(min_seed_count))


def test_the_papers_length_is_above_the_union_bound_and_that_above_the_least():
    for row in seeds.tabulate_lengths():
        assert (
            row.least <= row.union_bound <= SampleSize(*row[:3]).seed_length == math.floor(row.paper + 1e-9)
        )


def test_figure_1_has_its_curves_in_order():
    first, *middle, last = figure.curves()
    assert (first, last) == ((0, 0, 0), (0.5, 0.5, 0.5))
    assert all(point.alpha < point.sampling < point.agnostic < 0.5 for point in middle)


@pytest.mark.parametrize("alpha", [0.0001, 0.1, 0.5, 0.9])
def test_buckets_fit_the_sample_and_err_like_sampling(alpha):
    run = buckets.measure(alpha, 10_000)
    assert run.training_errors == 0
    assert run.test_error == pytest.approx(run.sampling_error, abs=0.01)
    assert 0.9 * run.entropy_bits < run.bits < 1.6 * run.entropy_bits + 200  # for the header, and variance


@pytest.mark.parametrize("labels", [[True], [False], [True] * 9, [False] * 9, [True, False]])
def test_buckets_of_tiny_and_constant_samples(labels):
    xs = hashing.generate_words(7, len(labels))
    assert buckets.decode(buckets.encode(xs, np.array(labels))).predict_labels(xs).tolist() == labels


def test_the_command_decodes_what_it_encodes(cli):
    bits = cli("mpl", "encode", "--order", "drawn", "0110:1", "1000:0", "1111:0", "0110:1").out.strip()
    assert cli("mpl", "decode", bits, "0110", "1000", "1111").out == "0110:1 1000:0 1111:0\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("encode 01:1 01:0", "both labels"),
        ("encode 01:1 011:0", "'011' is not a string of 2 bits"),
        ("encode 0x:1", "not a string of 2 bits"),
        ("encode 01", "its label"),
        ("encode 0000:1 0101:0", "`drawn` reaches further"),
        (f"encode --order drawn {'0' * 16}:1 {'1' * 16}:0", "beyond reach"),
        ("decode 01x", "characters 0 and 1"),
        (f"decode 1{'0' * 40}1{'0' * 40}1{'0' * 99}", "m from 1 to 64"),
        ("seeds 5 1 2", "no such sample"),
        ("seeds 2 1 9", "beyond Z3"),
        ("simulate 1.5", "between 0 and 1"),
        ("simulate nan", "between 0 and 1"),
    ],
)
def test_the_command_refuses_with_the_cause(cli, arguments, cause):
    status, out, err = cli("mpl", *arguments.split())
    assert (status, out) == (2, "")
    assert cause in err
