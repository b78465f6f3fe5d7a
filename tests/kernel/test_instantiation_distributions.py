"""Values and results in a finite probability space, and in tables of entries."""

import pytest
from model_literals import make_list, make_table

from mplproof.core.expressions import Number
from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, OutsideDomain, Undecided, Undefined
from mplproof.kernel.instantiation.certification import certify_model


def parse_statement(text):
    (statement,) = read_statement(text, Context("2"))
    return statement


DISTRIBUTION = {"X": make_list(0, 1, 1), "Y": make_list(0, 0, 2), "Pr": make_list("1/2", "1/4", "1/4")}


@pytest.mark.parametrize(
    ("formula", "value"),
    [
        ("H(X)", "1"),
        ("H(X, Y)", "3/2"),
        ("H(Y | X)", "1/2"),
        ("I(X; Y | X)", "0"),
        ("E[X + Y]", "1"),
        ("E[E[Y | X]^2]", "1/2"),
        ("E[1/X | X > 0]", "1"),
        ("Var[Y]", "3/4"),
        ("Pr[X = 1, Y < 1]", "1/4"),
        ("Pr[Y = 2 | X = 1]", "1/2"),
        ("E[P(Y | X)]", "3/4"),
        ("E[H(X/2)]", "1/2"),
        ("TV(X; Y)", "1/2"),
        ("sum(Pr[Y = k]*k, k, 0, 2)", "1/2"),
    ],
)
def test_values_in_one_distribution(formula, value):
    assert certify_model(parse_statement(f"for X, Y random: {formula} = -5"), DISTRIBUTION) == Fails(
        0, (value, "-5")
    )


@pytest.mark.parametrize(
    ("text", "result_type"),
    [
        ("for X, Y random, X > 0: E[Y] < 0", OutsideDomain),
        ("for X, Y independent: E[Y] < 0", OutsideDomain),
        ("for X, Y random, X ~ Y: E[Y] < 0", OutsideDomain),
        ("for X, Y random, Y function of X: E[Y] < 0", OutsideDomain),
        ("for X, Y random, X ~ Ber(1/2): E[Y] < 0", Fails),
        ("for X, Y random: E[1/X] > 0", Undefined),
        ("for X, Y random: E[Y | X = 3] > 0", Undefined),
        ("for X, Y random: Y <= 2*X", Holds),
        ("for X, Y random: Y <= X", Fails),
    ],
)
def test_results_in_one_distribution(text, result_type):
    assert isinstance(certify_model(parse_statement(text), DISTRIBUTION), result_type)


@pytest.mark.parametrize(
    "change",
    [
        {"Pr": make_list("1/2", "1/4", "1/2")},
        {"Pr": make_list("1/2", "1/2", 0)},
        {"Pr": make_list("3/2", "-1/4", "-1/4")},
        {"X": make_list(0, 1)},
        {"X": Number(1)},
        {"Z": make_list(0, 1, 1)},
    ],
)
def test_a_malformed_distribution_is_rejected(change):
    with pytest.raises(KernelError):
        certify_model(parse_statement("for X, Y random: H(X) < H(Y)"), DISTRIBUTION | change)


def test_a_hypothesis_on_all_arguments_is_checked_at_each_entry_of_a_table():
    claim = parse_statement("for g function, g in {0, 1}: g(1) + g(2) <= 1")
    assert isinstance(certify_model(claim, {"g": make_table(([1], [], 1), ([2], [], 1))}), Fails)
    extra_entry = make_table(([1], [], 1), ([2], [], 1), ([3], [], 2))
    assert isinstance(certify_model(claim, {"g": extra_entry}), OutsideDomain)
    assert certify_model(claim, {"g": make_table(([1], [], 1))}) == Undecided("the table of g lacks an entry")
    assert certify_model(claim, {"g": make_table()}) == Undecided("a table has no entries")


def test_the_weights_of_a_distribution_are_validated():
    weighted_claim = parse_statement("for X, Y random, q distribution: E[q(X)] <= 1/4")
    for weights in ((1, 1), (2, -1)):
        with pytest.raises(KernelError):
            certify_model(
                weighted_claim, DISTRIBUTION | {"q": make_table(([0], [], weights[0]), ([1], [], weights[1]))}
            )
