"""Values, limits and signs on a cell, each with exactly the obligations that it rests on."""

import pytest
from flint import ctx
from kernel_goals import compute_subgoals, format_goal, parse_cell, parse_formula, parse_goal

from mplproof.kernel.algebra import limits
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.exact_zeros import is_exactly_zero
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import ONE, ZERO, RationalFunction, make_constant
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.rules.sign_rules import compute_end_limit, normalize_argument
from mplproof.syntax.printers.plain import format_plain

# A cell, a formula in which n is an integer, and its value followed by the obligations.
VALUES = [
    ("0 < x < 3", "x/x", ["1"]),
    ("0 < x < 3", "(x - 1)/(x - 1)", ["1", "x - 1 > 0"]),
    ("0 < x < 3", "1/(x - x)", ["undefined"]),
    ("0 < x < 3", "0*ln(0)", ["undefined"]),
    ("0 < x < 3", "ln(x - 1)", ["ln(x - 1)", "x - 1 > 0"]),
    ("0 < x < 3", "ln(1 - x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "ln((x - 1)^2)", ["2*ln(x - 1)", "x - 1 > 0"]),
    ("0 < x < 3", "sqrt(1 - x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "sqrt(x - 1)", ["sqrt(x - 1)", "x - 1 > 0"]),
    ("0 < x < 3", "abs(x - 1)", ["x - 1", "x - 1 >= 0"]),
    ("0 < x < 3", "max(x, 1)", ["x", "x - 1 >= 0"]),
    ("0 < x < 3", "min(x, 1)", ["1", "x - 1 >= 0"]),
    ("0 < x < 3", "floor(x)", ["1", "x - 1 >= 0", "2 - x > 0"]),
    ("0 < x < 3", "ceil(x)", ["2", "2 - x >= 0", "x - 1 > 0"]),
    ("0 < x < 3", "floor(10^40*x)", ["refused"]),
    ("0 < x < 3", "tan(x)", ["sin(x)/cos(x)", "cos(x) > 0"]),
    ("0 < x < 3", "tan(pi/2)", ["undefined"]),
    ("0 < x < 3", "asin(x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "asin(-1)", ["-pi/2"]),
    ("0 < x < 3", "acosh(x)", ["ln(sqrt(x + 1)*sqrt(x - 1) + x)", "x - 1 > 0"]),
    ("0 < x < 3", "atanh(x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "0^(x - x)", ["1"]),
    ("0 < x < 3", "0^(1 - x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "0^(x - 1)", ["0", "x - 1 > 0"]),
    ("0 < x < 3", "(x - 1)^(-2)", ["1/(x^2 + 1 - 2*x)", "x - 1 > 0"]),
    ("0 < x < 3", "(1 - x)^x", ["refused"]),
    ("0 < x < 3", "(-x)^(1/2)", ["undefined"]),
    ("0 < x < 3", "(-x)^x", ["refused"]),
    ("0 < x < 3", "H(x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "H(0)", ["0"]),
    ("0 < x < 3", "H(2)", ["undefined"]),
    ("0 < x < 3", "KL(0, x)", ["undefined", "x - 1 > 0"]),
    ("0 < x < 3", "KL(0, -1)", ["undefined"]),
    ("0 < x < 3", "KL(1, 0) + x", ["inf"]),
    ("0 < x < 3", "KL(1, 0) - KL(0, 1)", ["undefined"]),
    ("0 < x < 3", "0*KL(1, 0)", ["undefined"]),
    ("0 < x < 3", "(x - 1)*KL(1, 0)", ["inf", "x - 1 > 0"]),
    ("0 < x < 3", "KL(1, 0)/(1 - x)", ["-inf", "x - 1 > 0"]),
    ("0 < x < 3", "x/KL(1, 0)", ["0"]),
    ("0 < x < 3", "KL(1, 0)/KL(1, 0)", ["refused"]),
    ("0 < x < 3", "floor(KL(1, 0))", ["refused"]),
    ("0 < x < 3", "ln(-KL(1, 0))", ["refused"]),
    ("0 < x < 3", "exp(-KL(1, 0))", ["0"]),
    ("0 < x < 3", "KL(1, 0)^0", ["refused"]),
    ("0 < x < 3", "KL(1, 0)^2", ["inf"]),
    ("0 < x < 3", "(-KL(1, 0))^2", ["refused"]),
    ("0 < x < 3", "1^KL(1, 0)", ["refused"]),
    ("0 < x < 3", "(-2)^KL(1, 0)", ["refused"]),
    ("0 < x < 3", "(1/2)^KL(1, 0)", ["0"]),
    ("0 < x < 3", "sum(1, k, 1, KL(1, 0))", ["refused"]),
    ("0 < x < 3", "gamma(0)", ["undefined"]),
    ("0 < x < 3", "gamma(1 - x)", ["(-exp(ln(gamma(2 - x))))/(x - 1)", "x - 1 > 0", "2 - x > 0"]),
    ("0 < x < 3", "gamma(x - 1)", ["exp(ln(gamma(x)))/(x - 1)", "x - 1 > 0"]),
    ("0 < x < 3", "gamma(-100.5)", ["refused"]),
    ("0 < x < 3", "binomial(-1, 2)", ["undefined"]),
    ("0 < x < 3", "binomial(x - 2, 2)", ["x^2/2 + 3 - 5*x/2", "x - 1 > 0"]),
    ("0 < x < 3", "binomial(-x/4, 2)", ["x^2/32 + x/8"]),
    ("0 < x < 3", "binomial(3, -1)", ["0"]),
    ("0 < x < 3", "binomial(3, -x)", ["refused"]),
    ("0 < x < 3", "binomial(3, -3/2)", ["refused"]),
    ("0 < x < 3", "binomial(1/2, 43/4)", ["refused"]),
    ("0 < x < 3", "sum(k, k, 1/2, 5/2)", ["refused"]),
    ("0 < x < 3", "sum(k, k, x, x + 1)", ["refused"]),
    ("0 < x < 3", "sum(1/0, k, 1, 0)", ["0"]),
    ("0 < x < 3", "prod(k, k, 3, 0)", ["1"]),
    ("0 < x < 3", "sum(sum(k, k, 1, 2), k, 1, 3)", ["9"]),
    ("0 < x < 3", "sum(sum(1, j, 1, 40), k, 1, 40)", ["refused"]),
    ("0 < x < 3", "diff(abs(x - 1), x)", ["1", "x - 1 > 0"]),
    ("0 < x < 3", "diff(max(x, 1), x)", ["1", "x - 1 > 0"]),
    ("0 < x < 3", "diff(floor(x), x)", ["refused"]),
    ("0 < x < 3", "diff(ln(x - 4), x)", ["refused"]),
    ("0 < x < 3", "diff(diff(x^3, x), x)", ["6*x"]),
    ("0 < x < 3", "diff(sum(x*x, x, 1, 2) + x, x)", ["1"]),
    ("0 < x < 3", "y", ["refused"]),
    ("0 < x < 3", "exp(x/2)^2 - exp(x)", ["0"]),
    ("0 < x < 3", "1/(sqrt(6) - sqrt(3 + 2*sqrt(2))*sqrt(18 - 12*sqrt(2)))", ["refused"]),
    ("n", "floor(n)", ["n"]),
    ("n", "floor(n/2)", ["-1", "n/2 + 1 >= 0", "-n/2 > 0"]),
    ("n", "floor(2^n)", ["exp(n*ln(2))", "n >= 0"]),
    ("n", "(-1)^n", ["cos(pi*n)"]),
    ("n", "(-1)^(2*n + 1)", ["-1"]),
    ("n", "(-1)^(n/2)", ["refused"]),
    ("n", "(-1)^floor(2*n)", ["1"]),
    ("n", "binomial(3, n)", ["0", "-n > 0"]),
    ("n", "sum(k, k, n, n + 1)", ["2*n + 1"]),
    ("n", "sum(k, k, 1, n)", ["0", "1 - n > 0"]),
    ("n", "sum(k, k, 1, -n)", ["refused"]),
    ("n", "sum(k, k, n, 0)", ["refused"]),
    ("n", "diff(floor(n), n)", ["refused"]),
    ("n", "diff((-1)^n, n)", ["refused"]),
    ("0 < n", "sum(k, k, 1, n)", ["0", "1 - n > 0"]),
    ("0 < y < 3; x", "diff(x*floor(y), x)", ["1", "y - 1 >= 0", "2 - y > 0"]),
    ("y; x", "diff(x*abs(y), x)", ["-y", "-y >= 0"]),
    ("y; x", "diff(x*gamma(1 + y^2), x)", ["exp(ln(gamma(y^2 + 1)))"]),
]
LIMITS = [
    ("a; 0 < x", "sin(x)*x^a", "high", ["0", "-a > 0"]),
    ("a; 0 < x", "x^a + sin(x)/x", "high", ["0", "-a > 0"]),
    ("a; 0 < x", "x^(-a^2) + sin(x)/ln(x + 2)", "high", ["0", "-a > 0"]),
    ("0 < x", "x^2/(exp(x) - 1 - x)", "low", ["2"]),
    ("a; 0 < x", "x^a", "low", ["inf", "-a > 0"]),
    ("a; 0 < x", "x^(-a)", "low", ["0", "-a > 0"]),
    ("a; 0 < x", "a/x", "low", ["-inf", "-a > 0"]),
    ("a; 0 < x", "a/x + 1/sqrt(x)", "low", ["-inf", "-a > 0"]),
    ("a; 0 < x", "a*x + 1", "high", ["-inf", "-a > 0"]),
    ("a; 0 < x", "1/(a*x + 1)", "high", ["0", "-a > 0"]),
    ("a; 0 < x", "1/(a^2 + x)", "low", ["1/a^2", "-a > 0"]),
    ("a; 0 < x", "exp(a*x)", "high", ["0", "-a > 0"]),
    ("a; 0 < x", "exp(a*x)*x", "high", ["0", "-a > 0"]),
    ("a; 0 < x", "x^a + x^2", "high", ["inf", "2 - a > 0"]),
    ("a; 0 < x", "x^a/(x^a + x)", "high", ["0", "1 - a > 0"]),
    ("a; 0 < x", "atan(a*x)", "high", ["-pi/2", "-a > 0"]),
    ("a; 0 < x", "erfc(a*x)", "high", ["2", "-a > 0"]),
    ("a; 0 < x", "erfc(x)*exp(x^2)*x", "high", ["1/sqrt(pi)"]),
    ("a; 0 < x", "sin(1/x)", "low", ["refused"]),
    ("a; 0 < x", "x*sin(1/x)", "low", ["0"]),
    ("a; 0 < x", "sin(x)*x", "high", ["refused"]),
    ("a; 0 < x", "exp(sin(x))", "high", ["refused"]),
    ("a; 0 < x", "(sin(x) - x)/x^3", "low", ["-1/6"]),
    ("a; 0 < x", "(1 + a^2/x)^x", "high", ["exp(a^2)"]),
    ("a; 0 < x", "x*ln(x)", "low", ["0"]),
    ("a; 0 < x", "x^(1/10^12)*ln(x)", "low", ["0"]),
    ("a; 0 < x", "ln(ln(x + 2))/ln(x + 2)", "high", ["0"]),
    ("a; 0 < x", "ln(1 + x^(pi/10^12))/x^(1/10^10)", "low", ["inf"]),
    ("a; 0 < x", "x*gamma(x)", "low", ["1"]),
    ("a; 0 < x", "gamma(x)*exp(x)/x^(x - 1/2)", "high", ["sqrt(pi)*sqrt(2)"]),
    ("a; 0 < x", "x*(ln(gamma(x)) - (x - 1/2)*ln(x) + x - ln(2*pi)/2)", "high", ["1/12"]),
    ("a; 0 < x", "gamma(x + a^2)", "low", ["exp(ln(gamma(a^2)))", "-a > 0"]),
    ("a; 0 < x", "sqrt(x + a^2)", "low", ["-a", "-a > 0"]),
    ("a; 0 < x", "sqrt(x)", "low", ["0"]),
    ("a; 0 < x", "(exp(x) - sum(x^k/factorial(k), k, 0, 20))/x^22", "low", ["refused"]),
    ("a; 0 < x", "x*(sqrt(6) - sqrt(3 + 2*sqrt(2))*sqrt(18 - 12*sqrt(2))) + 1", "high", ["refused"]),
    ("a; 0 < x", "exp(exp(x) - exp(x - exp(-x)))", "high", ["e"]),
    ("a; 0 < x", "x*a + x^(1 + a^2)", "high", ["inf", "-a > 0"]),
    ("a; 0 < x", "x*(exp(x^(-1 - a)) - 1)", "high", ["inf", "-a - 1 > 0"]),
    ("x < 0", "x^3", "low", ["-inf"]),
    ("x < 0", "erfc(x)", "low", ["2"]),
    ("x < 0", "atan(x)", "low", ["-pi/2"]),
    ("0 < x < 1", "ln(1 - x)/(x - 1)", "high", ["inf"]),
]
TRIVIAL_SIGNS = [
    "x || x^2 - x + 1 > 0",
    "0 < x || x^3 - x + 1 > 0",
    "x; y || x^2 + y^2 >= 0",
    "0 < x < 1; x < y < 1 || 1 - x*y > 0",
    "0 < x || exp(x) - 1 > 0",
    "1 < x || x + ln(x) > 0",
    "x || 1 + cos(x) >= 0",
    "0 < x < 3 || sin(x) > 0",
    "0 < x || pi*x - 3*x + 1 > 0",
]
FALSE_SOMEWHERE = [
    "x || (x - 5)^2 > 0",
    "x || x^2 - 11*x + 30 >= 0",
    "0 < x || x^2 - 11*x + 30 >= 0",
    "x || x^3 + 100 >= 0",
    "x; y || x^2 + y^2 > 0",
    "x; y || x^2 + x*y + 100 >= 0",
    "0 < x; 0 < y || 100 + x - y >= 0",
    "0 < x || 100 + x*ln(ln(2)) >= 0",
    "0 < x || 100 + 3*x - pi*x >= 0",
    "x || 1 + cos(x) > 0",
    "x || 1 - cos(x) > 0",
    "0 < x < 7 || 1 - cos(x) > 0",
    "-1 < x < 1 || 1 - cos(x) > 0",
    "0 < x < 3.2 || sin(x) >= 0",
    "x || 1 - exp(-x^2) > 0",
    "x || ln(1 + x^2) > 0",
    "x || atan(x^2) > 0",
    "x || 1 - erfc(x^2) > 0",
    "x || 1.5707963 - atan(x) >= 0",
    "0 < x || 100 + ln(x) >= 0",
    "1 < x || 1 + 8*ln(gamma(x)) + 1/x^99 - 0.05 >= 0",
    "-1 < x < 1 || -ln(1 - x^2 + x^4) > 0",
    "-1 < x < 1 || sin(x^2) > 0",
    "0 < x || cos(pi*x/(1 + x^2)) > 0",
    "-1 < x < 1 || 1 - cos(x^2) > 0",
    "-1 < x < 1; -1 < y < 0 || 1 - cos(x^2*y) > 0",
    "x || 0 > 0",
    "x || -1 - x^2 >= 0",
]
TOO_EXPENSIVE = ["x || x^42 - x + 1 > 0", "x || 10^1500*x^22 - x + 1 > 0"]


@pytest.fixture(autouse=True)
def _set_precision():
    with ctx.workprec(PRECISION_BITS):
        yield


def describe_result(cell_text, computation):
    collector = ObligationCollector(parse_cell(cell_text), [])
    try:
        value = computation(collector)
        value_text = (
            format_plain(build_expression(value)) if isinstance(value, RationalFunction) else str(value)
        )
    except UndefinedOnCellError:
        value_text = "undefined"
    except KernelError:
        return ["refused"]
    return [value_text, *[format_goal(obligation).split("|| ")[1] for obligation in collector.obligations]]


@pytest.mark.parametrize(("cell_text", "text", "expected"), VALUES, ids=[row[1] for row in VALUES])
def test_value(cell_text, text, expected):
    assert (
        describe_result(
            cell_text,
            lambda collector: Normalizer(collector, {}, frozenset("n")).normalize(parse_formula(text)),
        )
        == expected
    )


@pytest.mark.parametrize(("cell_text", "text", "end", "expected"), LIMITS, ids=[row[1] for row in LIMITS])
def test_limit(cell_text, text, end, expected):
    function = normalize_argument(parse_formula(text), ObligationCollector(parse_cell(cell_text), []))
    assert (
        describe_result(
            cell_text, lambda collector: compute_end_limit(function, "x", end == "low", collector)
        )
        == expected
    )


@pytest.mark.parametrize("text", TRIVIAL_SIGNS + FALSE_SOMEWHERE + TOO_EXPENSIVE)
def test_only_a_true_sign_is_trivial(text):
    cell, function, strict = parse_goal(text)
    assert cell.is_trivially_positive(function, strict) == (text in TRIVIAL_SIGNS)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("sqrt(2)^2 - 2", True),
        ("ln(1000003*1000033*6) - ln(1000003*1000033) - ln(2) - ln(3)", True),
        ("ln(1000003*1000033*6) - ln(6)", False),
        ("(e^2*exp(1/24) + exp(2/13)) - exp(2/13) - exp(49/24)", True),
        ("10^(-900)", False),
        ("1/0 - 1/0", False),
        ("abs(exp(10^(-900)) - 1 - 10^(-899)) - (exp(10^(-900)) - 1 - 10^(-899))", False),
    ],
)
def test_exact_zero(text, expected):
    assert is_exactly_zero(parse_formula(text)) == expected


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("prod(factorial(2999) + k, k, 1, 1000)", "too long"),
        ("sum(sum(atan(20*j + k), k, 1, 20), j, 1, 20)", "over 256"),
        ("sum(x^k, k, 0, 100)*sum(y^k, k, 0, 100)", "terms"),
        ("x^400*x^400", "degree over"),
        ("prod(x + y + z + 1, k, 1, 10)^2*prod(x + y + z + 2, k, 1, 20)", "too large"),
        ("tan(" * 14 + "x" + ")" * 14, "nested"),
    ],
)
def test_a_formula_past_a_limit_is_rejected(text, reason):
    with pytest.raises(KernelError, match=reason):
        normalize_argument(parse_formula(text), ObligationCollector(parse_cell("0 < x; y; z"), []))


def test_a_quotient_by_zero_a_huge_power_and_a_long_series_are_rejected(monkeypatch):
    with pytest.raises(KernelError, match="zero"):
        ONE / ZERO
    with pytest.raises(KernelError, match="power"):
        make_constant(9) ** 10**5
    monkeypatch.setattr(limits, "MAX_PRODUCTS", 5)
    with pytest.raises(KernelError, match="too long"):
        compute_subgoals("0 < x || (x - sin(x))/x^3 > 0", "monotone", "x", "1", True, True)
