"""A series equals an infinity only if each of its terms is defined."""

import pytest

from mplproof.elaboration.reader import read_statement
from mplproof.kernel.calculus.certification import certify


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sum(1/k, k, 1, inf) = inf", "Holds"),
        ("sum(1/(k - 10), k, 11, inf) = inf", "Holds"),
        ("sum(1/(k - 10), k, 1, inf) = inf", "Undefined"),
        ("sum(1/(k - 10^6), k, 1, inf) = inf", "Undecided"),
    ],
)
def test_divergence_to_infinity_requires_defined_terms(text, expected):
    assert type(certify(read_statement(text)[0], {})).__name__ == expected
