"""The axioms about sums of n terms, each with its source."""

from collections.abc import Callable

from mplproof.core.expressions import PI, Expr, Number, Relation, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.types import INTEGER, REAL, Type

k, n, x, y = map(Variable, "knxy")
ALTERNATING_SIGN = Number(-1) ** k
ABS_X, EXP_X = make_call(Operator.ABS, x), make_call(Operator.EXP, x)
MINUS_LN = -make_call(Operator.LN, 1 - x)
X_BELOW_ONE = make_relation(x, "<", 1)


def _quantify_claim(claim: Expr, *hypotheses: Expr) -> Statement:
    """State `claim` for all integers n >= 0 and real values of its other variables, under `hypotheses`."""
    real_variables: list[tuple[str, Type]] = [(name, REAL) for name in sorted(claim.free_variables - {"n"})]
    return Statement((("n", INTEGER), *real_variables), (make_relation(n, ">=", 0), *hypotheses), claim)


def _make_partial_sum(term: Expr) -> Expr:
    return make_call(Operator.SUM, term, k, 0, n - 1)


def _state_bounds(term: Expr, low: Expr, high: Expr, *hypotheses: Expr) -> Statement:
    """State that the sum of `term` over 0 <= k < n is from `low` to `high`."""
    return _quantify_claim(Relation((low, _make_partial_sum(term), high), ("<=", "<=")), *hypotheses)


def _state_between(term: Expr, first: Expr, second: Expr, *hypotheses: Expr) -> Statement:
    """State that the sum of `term` over 0 <= k < n is between `first` and `second`, in either order."""
    low, high = make_call(Operator.MIN, first, second), make_call(Operator.MAX, first, second)
    return _state_bounds(term, low, high, *hypotheses)


def _state_error_bound(function: Expr, term: Expr, error: Expr, *hypotheses: Expr) -> Statement:
    """State that the sum of `term` over 0 <= k < n differs from `function` by at most `error`."""
    return _state_bounds(term, function - error, function + error, *hypotheses)


def _make_exp_term(base: Expr, order: Expr) -> Expr:
    return base**order / make_call(Operator.FACTORIAL, order)


def _state_binomial_theorem() -> Statement:
    """DLMF 1.2.2."""
    term = make_call(Operator.MUL, make_call(Operator.BINOMIAL, n, k), x**k, y ** (n - k))
    return _quantify_claim(make_relation(make_call(Operator.SUM, term, k, 0, n), "=", (x + y) ** n))


def _state_exp_remainder() -> Statement:
    """Lagrange's remainder (DLMF 1.4.36) is x^n/n! times a value of exp between 0 and x."""
    next_term = _make_exp_term(x, n)
    return _state_between(_make_exp_term(x, k), EXP_X - next_term * 1, EXP_X - next_term * EXP_X)


def _state_exp_tail() -> Statement:
    """In the tail of the series (DLMF 4.2.19), each term is at most x/(n + 1) times the previous one."""
    tail_bound = _make_exp_term(x, n) * (n + 1) / (n + 1 - x)
    claim = make_relation(_make_partial_sum(_make_exp_term(x, k)), ">=", EXP_X - tail_bound)
    return _quantify_claim(claim, make_relation(x, ">=", 0), make_relation(x, "<", n + 1))


def _state_trigonometric_remainder(operator: Operator, parity: int) -> Statement:
    """Lagrange's remainder (DLMF 1.4.36): all derivatives of sin (`parity` 1) and cos (0) are in [-1, 1]."""
    term = ALTERNATING_SIGN * _make_exp_term(x, 2 * k + parity)
    return _state_error_bound(make_call(operator, x), term, _make_exp_term(ABS_X, 2 * n + parity))


def _state_ln_remainder() -> Statement:
    """The remainder of DLMF 4.6.1 is the integral of t^n/(1 - t) from 0 to x."""
    with_denominator_at_zero = MINUS_LN - x ** (n + 1) / (n + 1)
    with_denominator_at_x = MINUS_LN - x ** (n + 1) / ((n + 1) * (1 - x))
    return _state_between(
        x ** (k + 1) / (k + 1), with_denominator_at_zero, with_denominator_at_x, X_BELOW_ONE
    )


def _state_ln_remainder_magnitude() -> Statement:
    """In the integral of t^n/(1 - t) from 0 to x, the denominator is at least min(1, 1 - x)."""
    error = ABS_X ** (n + 1) / ((n + 1) * make_call(Operator.MIN, 1, 1 - x))
    return _state_error_bound(MINUS_LN, x ** (k + 1) / (k + 1), error, X_BELOW_ONE)


def _state_atan_remainder() -> Statement:
    """The remainder of DLMF 4.24.3 is the integral of (-t^2)^n/(1 + t^2) from 0 to x."""
    term = ALTERNATING_SIGN * x ** (2 * k + 1) / (2 * k + 1)
    return _state_error_bound(make_call(Operator.ATAN, x), term, ABS_X ** (2 * n + 1) / (2 * n + 1))


def _state_atanh_remainder() -> Statement:
    """The remainder of DLMF 4.38.5 is the integral of t^(2n)/(1 - t^2) from 0 to x."""
    term = x ** (2 * k + 1) / (2 * k + 1)
    error = ABS_X ** (2 * n + 1) / ((2 * n + 1) * (1 - x**2))
    return _state_error_bound(
        make_call(Operator.ATANH, x), term, error, make_relation(-1, "<", x), X_BELOW_ONE
    )


def _state_inverse_square_sum() -> Statement:
    """Euler's sum (DLMF 25.6.1). Its tail lies between the integrals of 1/t^2 from n + 1 and from n + 1/2."""
    return _state_bounds(1 / (k + 1) ** 2, PI**2 / 6 - 2 / (2 * n + 1), PI**2 / 6 - 1 / (n + 1))


SERIES_AXIOMS: dict[str, Callable[[], Statement]] = {
    "Taylor's theorem for exp": _state_exp_remainder,
    "the tail of the exponential series": _state_exp_tail,
    "Taylor's theorem for sin": lambda: _state_trigonometric_remainder(Operator.SIN, 1),
    "Taylor's theorem for cos": lambda: _state_trigonometric_remainder(Operator.COS, 0),
    "the size of Taylor's remainder for ln": _state_ln_remainder_magnitude,
    "Taylor's theorem for ln": _state_ln_remainder,
    "Taylor's theorem for atan": _state_atan_remainder,
    "Taylor's theorem for atanh": _state_atanh_remainder,
    "Euler's sum of inverse squares": _state_inverse_square_sum,
}
SUM_AXIOMS = {"the binomial theorem": _state_binomial_theorem, **SERIES_AXIOMS}
