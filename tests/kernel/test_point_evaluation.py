"""What a formula means at an exact point."""

from fractions import Fraction

import pytest
from flint import ctx

from mplproof.core.expressions import Number
from mplproof.elaboration.reader import Context, read_formula, read_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, OutsideDomain, Undecided, Undefined, certify_point
from mplproof.syntax.printers.plain import format_plain


def certify_text(text, base="e", **values):
    (statement,) = read_statement(text, Context(base=base))
    return certify_point(
        statement, {name: read_formula(str(value), Context())[0] for name, value in values.items()}
    )


INFINITE = "KL(1/2, 0)"


@pytest.mark.parametrize(
    "text",
    [
        "0.1 + 0.2 = 0.3",
        "0^0 = 1",
        "0^(1/2) = 0",
        "(-2)^3 = -8",
        "(-1)^(sqrt(2)^2) = 1",
        "(8/27)^(2/3) = 4/9",
        "log2(1/8) = -3",
        "floor(ln(8)/ln(2)) = 3",
        "ceil(-1/2) = 0",
        "sqrt(sqrt(2)^2 - 2) = 0",
        "acos(1) = 0",
        "H(0) + H(1) + KL(0, 0) + KL(1, 1) = 0",
        "KL(0, 1/2) = ln(2)",
        "binomial(3, 5) + binomial(3, -1) + binomial(1/2, 3/2) = 0",
        "binomial(1/2, 2) = -1/8",
        "gamma(5) = factorial(4)",
        "gamma(-3/2) > 0",
        "sum(1/0, k, 1, 0) = 0",
        "prod(k, k, 1, 5) = 120",
        "sum(sum(k, k, 1, 2), k, 1, 3) = 9",
        "sum(diff(k^2, k), k, 1, 3) = 12",
        "max(pi, 3, e) = pi",
        "cos(10^(-50)) < 1",
        "exp(-10^40) > 0",
        "9^(9^9) > factorial(10^6)",
        f"{INFINITE} + 1 = {INFINITE}",
        f"-{INFINITE} < -10^30",
        f"-2*{INFINITE} = {INFINITE}/(-3)",
        f"1/{INFINITE} + exp(-{INFINITE}) + (1/2)^{INFINITE} + 2^(-{INFINITE}) + erfc({INFINITE}) = 0",
        f"sqrt({INFINITE}) = ln({INFINITE})^2",
        f"min({INFINITE}, 1) = tanh({INFINITE})",
        f"atan(-{INFINITE}) = -pi/2",
        f"abs(-{INFINITE}) >= max({INFINITE}, 1)",
        f"prod({INFINITE}, k, 1, 2) = sum({INFINITE}, k, 1, 2)",
    ],
)
def test_true_claims_hold(text):
    assert isinstance(certify_text(text), Holds)


@pytest.mark.parametrize(
    ("formula", "subexpression"),
    [
        *[
            (text, text)
            for text in ("1/0", "ln(0)", "sqrt(-1)", "H(2)", "KL(2, 3)", "atanh(1)", "acosh(1/2)")
        ],
        *[(text, text) for text in ("0^(-1)", "(-8)^(1/3)", "gamma(0)", "factorial(-1)", "binomial(-1, 2)")],
        *[(text, text) for text in ("tan(pi/2)", "sum(k, k, 1, 3/2)", "asin(1 + 10^(-400))")],
        *[
            (text, text)
            for text in (
                f"0*{INFINITE}",
                f"{INFINITE} - {INFINITE}",
                f"{INFINITE}/{INFINITE}",
                f"floor({INFINITE})",
                f"1^{INFINITE}",
            )
        ],
        *[
            (text, text)
            for text in (f"sin({INFINITE})", f"{INFINITE}^0", f"(-{INFINITE})^2", f"ln(-{INFINITE})")
        ],
        ("0*ln(0) + 1", "ln(0)"),
        ("1 + 1/(sqrt(2)^2 - 2)", "1/(sqrt(2)^2 - 2)"),
        ("sum(1/k, k, -1, 1)", "1/k"),
    ],
)
def test_undefined_names_the_smallest_part(formula, subexpression):
    result = certify_text(f"{formula} <= 1")
    assert isinstance(result, Undefined)
    assert format_plain(result.culprit) == format_plain(read_formula(subexpression, Context())[0])


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("1/3 > 1/2", ("1/3", "1/2")),
        ("ln(2) < 0", ("0.693147", "0")),
        ("exp(10^(-8)) <= 1", ("1.00000001000", "1")),
        (f"{INFINITE} < {INFINITE}", ("infinity", "infinity")),
        ("sqrt(2)^2 != 2", ("2.00000", "2")),
    ],
)
def test_fails_shows_sides_that_a_reader_can_compare(text, values):
    assert certify_text(text) == Fails(0, values)


def test_the_log_base_applies_to_exact_ties():
    assert isinstance(certify_text("log(9) = 2*ln(3)/ln(2)", "2"), Holds)
    assert isinstance(certify_text("H(1/2) = 1", "2"), Holds)
    assert isinstance(certify_text("log(9) = 2*ln(3)", "2"), Fails)


def test_a_false_link_takes_precedence_over_an_undefined_one():
    assert certify_text("1/0 < 2 < 1") == Fails(1, ("2", "1"))


@pytest.mark.parametrize(
    ("body", "x", "result_type"),
    [
        ("abs(x)", 0, Undefined),
        ("abs(x) + x", -1, Holds),
        ("abs(x)^2", 0, Holds),
        ("x*abs(x)", 0, Holds),
        ("max(x, 2*x)", 0, Undefined),
        ("floor(x)", 1, Undefined),
        ("floor(x)", "1/2", Holds),
        ("floor(-abs(x))", 0, Undefined),
        ("sqrt(x)", 0, Undefined),
        ("x^(3/2)", 0, Undefined),
        ("H(x)", 1, Undefined),
        ("H(x)", "1/2", Holds),
        ("KL(0, x) - x", 0, Undefined),
        ("KL(0, x) - 2*x", "1/2", Holds),
        ("x^0", 0, Holds),
        ("diff(x^3, x)", 0, Holds),
        ("sum(k, k, 1, x)", 2, Undefined),
        ("sum(x, k, 1, floor(x))", 2, Undecided),
        ("sum(x, x, 1, 2)", 5, Holds),
        ("sqrt(abs(x))^4", 0, Undecided),
        ("abs(x^2)", 0, Undecided),
    ],
)
def test_a_derivative_is_two_sided(body, x, result_type):
    assert type(certify_text(f"for x in R: diff({body}, x) = 0", x=x)) is result_type


@pytest.mark.parametrize(
    ("text", "x"),
    [
        ("for x > 0: x = 7", 0),
        ("for ln(x) < 1: x = 7", 0),
        ("for x in Z: x = 7", "1/2"),
        ("for x in R: x = 7", INFINITE),
    ],
)
def test_a_point_that_fails_a_hypothesis_is_outside_the_domain(text, x):
    assert isinstance(certify_text(text, x=x), OutsideDomain)


def test_an_undecided_hypothesis_makes_the_result_undecided():
    assert isinstance(certify_text("for x < 1: x = 7", x="1 - exp(-10^40)"), Undecided)


def test_a_long_sum_is_rejected_with_the_term_limit():
    assert "10,000 terms" in certify_text("sum(k, k, 1, 10^9) < 1").reason


def test_a_point_must_match_the_variables():
    (statement,) = read_statement("for x > 0: x < 1")
    for point in ({}, {"x": Number(1), "y": Number(1)}, {"x": read_formula("x", Context())[0]}):
        with pytest.raises(KernelError):
            certify_point(statement, point)
    assert isinstance(certify_point(statement, {"x": Number(Fraction(1, 2))}), Holds)


def test_the_working_precision_is_restored():
    initial_precision = ctx.prec
    certify_text("cos(10^(-500)) < 1")
    certify_text("sum(k, k, 1, 10^9) < 1")
    assert ctx.prec == initial_precision
