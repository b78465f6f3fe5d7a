"""How hypotheses on random variables and sequences are read."""

import pytest

from mplproof.elaboration.reader import Context, read_statement
from mplproof.syntax.errors import ReadError
from mplproof.syntax.printers.plain import format_plain


def parse_statement(text):
    (statement,) = read_statement(text, Context("2"))
    return statement


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("for A, B, C independent: 0 < 1", ["I(A; B) = 0", "I(A, B; C) = 0"]),
        (r"for A \to B \to C \to D: 0 < 1", ["I(A; C | B) = 0", "I(A, B; D | C) = 0"]),
        ("for (A, B) ⊥ C | D, E: 0 < 1", ["I(A, B; C | D, E) = 0"]),
        ("for A, B iid: 0 < 1", ["I(A; B) = 0", "TV(A; B) = 0"]),
        ("for A in {0, 1}, A random: 0 < 1", ["0 <= A <= 1", "floor(A) = A"]),
        ("for x_i > 0, n in Z: sum(x_i, i, 1, n) > 0", ["x_i > 0"]),
    ],
)
def test_hypotheses_are_expanded(text, meaning):
    assert [format_plain(chain) for chain in parse_statement(text).given] == meaning


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("E[X] > 0", "nothing here is random"),
        ("for X, Y random: H(X + Y) > 0", "random formula"),
        (r"for X, Y random: \mathbb{E}_X[XY] > 0", "only some"),
        ("for X, Y, Z random: I(XY; Z) >= I(X; Z)", "one variable or several"),
        ("for A in R: I(A; B) > 0", "must be random"),
        ("for x > 0: sum(x_i, i, 1, 3) > 0", "both a number and a sequence"),
        ("for x sequence: x > 0", "needs an index"),
        ("for f function: f(1) = f(1, 2)", "another number of arguments"),
        ("for A -> B: H(A) > 0", "three or more"),
    ],
)
def test_misuse_is_an_error(text, cause):
    with pytest.raises(ReadError, match=cause):
        parse_statement(text)
