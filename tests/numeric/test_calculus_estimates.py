"""Float estimates of integrals, series, limits and growth rates."""

from math import comb, cos, e, exp, factorial, inf, lgamma, log, pi, sin, sqrt

import pytest

from mplproof.numeric.calculus import (
    Status,
    estimate_asymptotic_relation,
    estimate_integral,
    estimate_limit,
    estimate_series,
)


def assert_converges(estimate, expected):
    assert estimate.status is Status.CONVERGED
    assert abs(estimate.value - expected) <= 10 * estimate.error + 1e-12


@pytest.mark.parametrize(
    ("integrand", "low", "high", "expected"),
    [
        (lambda x: exp(-x * x), -inf, inf, sqrt(pi)),
        (lambda x: exp(-((x - 9) ** 2) * 8), -inf, inf, sqrt(pi / 8)),
        (lambda x: exp(x) * exp(-2 * x), 0, inf, 1),
        (lambda x: log(x) / (1 - x), 0, 1, -(pi**2) / 6),
        (lambda x: 1 / sqrt(1 - x * x), -1, 1, pi),
        (lambda x: min(1, 3 * exp(-x)), 0, inf, 1 + log(3)),
        (lambda x: x**-1.5, 1, inf, 2),
        (lambda x: x**-0.75, 0, 1, 4),
        (lambda x: (1 - cos(x)) / x**2, 0, 1, 0.486385376235),
        (sin, pi, 0, -2),
        (exp, -inf, 0, 1),
    ],
)
def test_convergent_integral(integrand, low, high, expected):
    assert_converges(estimate_integral(integrand, low, high), expected)


@pytest.mark.parametrize(
    ("integrand", "low", "high"),
    [
        (lambda x: 1 / x, 0, 1),
        (lambda x: 1 / x, 1, inf),
        (lambda x: 1 / x**2, -1, 2),
        (lambda x: 1 / x, -1, 1),
        (exp, 0, inf),
        (sqrt, -1, 1),
    ],
)
def test_divergent_integral(integrand, low, high):
    assert estimate_integral(integrand, low, high).status is Status.DIVERGENT


def test_oscillatory_integral_is_unreliable():
    assert estimate_integral(lambda x: sin(x) / x, 0, inf).status is Status.UNRELIABLE


@pytest.mark.parametrize(
    ("term", "low", "expected"),
    [
        (lambda k: 1 / k**2, 1, pi**2 / 6),
        (lambda k: k**-1.5, 1, 2.612375348685488),
        (lambda k: (-1) ** k / k, 1, -log(2)),
        (lambda k: k * 0.9**k, 0, 90),
        (lambda k: 5**k / factorial(int(k)), 0, exp(5)),
    ],
)
def test_convergent_series(term, low, expected):
    assert_converges(estimate_series(term, low), expected)


@pytest.mark.parametrize(
    "term", [lambda k: 1 / k, lambda k: (-1) ** k, lambda k: 2**k, lambda k: 1 / (k - 3)]
)
def test_divergent_series(term):
    assert estimate_series(term, 1).status is Status.DIVERGENT


@pytest.mark.parametrize(
    ("function", "target", "expected"),
    [
        (lambda n: (1 + 1 / n) ** n, inf, e),
        (lambda n: n * n * (1 - cos(1 / n)), inf, 0.5),
        (lambda n: exp(lgamma(n + 1) + n - (n + 0.5) * log(n)), inf, sqrt(2 * pi)),
        (lambda n: log(n) / n, inf, 0),
        (lambda x: sin(x) / x, 0, 1),
    ],
)
def test_finite_limit(function, target, expected):
    assert_converges(estimate_limit(function, target), expected)


@pytest.mark.parametrize(
    ("function", "target"), [(log, inf), (lambda n: (-1) ** n, inf), (lambda x: abs(x) / x, 0)]
)
def test_divergent_limit(function, target):
    assert estimate_limit(function, target).status is Status.DIVERGENT


@pytest.mark.parametrize(
    ("left", "comparator", "right", "expected"),
    [
        (lambda n: n * n + 3 * n, "Theta", lambda n: n * n, True),
        (lambda n: n * log(n), "O", lambda n: n, False),
        (log, "o", sqrt, True),
        (lambda n: comb(int(2 * n), int(n)), "Theta", lambda n: 4**n / n, False),
        (lambda n: n ** sin(n), "O", sqrt, None),
    ],
)
def test_asymptotic_relation(left, comparator, right, expected):
    assert estimate_asymptotic_relation(left, comparator, right) is expected
