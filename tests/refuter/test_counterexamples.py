"""One scalar claim for each kind of set on which a counterexample is hard to find."""

import pytest

from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.evaluation.points import Fails, Holds, Undefined, certify_point
from mplproof.numeric.sampling import Domain, make_domain_statement
from mplproof.refuter.counterexample import find_counterexample
from mplproof.syntax.printers.plain import format_plain


def parse_statement(text):
    (statement,) = read_statement(text, Context(base="e"))
    return statement


RARE_FAILURES = {
    "a narrow interval": "for 0 <= x <= 1: 1 - 2/(1 + 10^30*(x - 0.987654321)^2) > 0",
    "a shallow minimum": "for x > 0: x^x >= 0.69221",
    "an ill-conditioned minimum": "for x in R, y in R: 100*(y - x^2)^2 + (17 - x)^2 >= 0.001",
    "one corner of many": f"for {', '.join(f'0 < x{i} < 1' for i in range(20))}: "
    + " + ".join(f"x{i} - x{i + 1}" for i in range(0, 20, 2))
    + " < 9.9",
    "a tiny argument": "for x in R: exp(x) >= 1 + (1 + 10^(-15))*x",
    "an exponentially small argument": "for 0 < x < 1: 1 + 10^(-20)*ln(x) > 0",
    "a huge argument": "for x >= 16: ln(ln(ln(x))) < 2",
    "two extremes at once": "for 0 < x < 1, x < y < 1, x*y < z < y: z > x^2 + 10^(-30)",
    "an extreme at a critical value": "for x > 0, 0 < a < 1: (a - 0.41)^2*x^2 - x + 10^30 > 0",
    "near equality": "for 0 < p < 1, 0 < q < 1: KL(p, q) >= (2 + 10^(-9))*(p - q)^2",
    "an irrational zero": "for 1 <= x <= 2: (x^2 - 3)^2 > 0",
    "a large integer": "for n in Z, n >= 1: factorial(n) <= 1000^n",
    "a long sum": "for n in N: sum(1/k, k, 1, n) <= 7",
    "a rare integer point": "for a, b, c in Z, a >= 1, b >= 1, c >= 1: a^2 + b^2 != c^2",
    "on a curve": "for x^2 + y^2 = 1: x + y <= 1.414",
    "a later period": "for x > 0, sin(x) > 0.9999999: x < 2",
    "an infinite value": "for 0 < p < 1, 0 <= q < 1: exp(-KL(p, q)) > 0",
    "false where it is defined": "for x in R: ln(x) < 50",
}


@pytest.mark.parametrize("name", RARE_FAILURES)
def test_a_false_point_is_found(name):
    statement = parse_statement(RARE_FAILURES[name])
    point, _ = find_counterexample(statement)
    assert isinstance(certify_point(statement, point), Fails)


@pytest.mark.parametrize(
    ("text", "value", "result_type"),
    [
        ("for 0 < x < 1: x*(1 - x) <= 1/5", "1/2", Fails),
        ("for 0.2 < x < 0.3: x^2 > x", "1/4", Fails),
        ("for x > 0: (x - 0.3712)^2 > 0", "232/625", Fails),
        ("for x in Z, x >= 0: x^2 <= 2^x", "3", Fails),
        ("for 0 < x < 1: 1/(8*x - 3)^2 > 0", "3/8", Undefined),
        ("for 1 <= x <= 2: 1/(x^2 - 2)^2 > 0", "sqrt(2)", Undefined),
        ("for 1 < x < 4: 1/(x^3 - x - 6)^2 > 0", "2", Undefined),
        ("for 0 <= x <= 1: tan(pi*x)^2 >= 0", "1/2", Undefined),
    ],
)
def test_the_point_is_the_simplest(text, value, result_type):
    point, result = find_counterexample(parse_statement(text))
    assert (format_plain(point["x"]), type(result)) == (value, result_type)


@pytest.mark.parametrize("text", ["for x >= 100: tanh(x) < 1", "for 0 < x < 10^(-9): 1 - cos(x) > 0"])
def test_rounding_in_floats_refutes_nothing(text):
    assert find_counterexample(parse_statement(text), effort=0.2) is None


@pytest.mark.parametrize(
    "hypotheses",
    [
        "0 < a < b < c < d < f < x < 1",
        "a > 0, b > 0, x > 0, a + b + x = 1",
        "a in Z, x in Z, x = floor(a/2), a > 1000",
        "a in Z, b in Z, x in Z, 0 <= a <= b, 0 <= x <= 9 - b",
        "a^2 + x^2 = 2",
        "x > 0, a = x, x >= x",
        "1000000 < x < 1000000.000001",
        "abs(x - 50) < 1/10, x != 50",
    ],
)
def test_samples_meet_the_hypotheses(hypotheses):
    statement = parse_statement(f"for {hypotheses}: x = x")
    domain = Domain(statement)
    points = [domain.to_point(sample) for sample, _ in domain.generate_samples(30, "generic")]
    assert len(points) >= 15
    assert all(isinstance(certify_point(make_domain_statement(statement), point), Holds) for point in points)
    assert list(domain.generate_samples(200)) == list(Domain(statement).generate_samples(200))
