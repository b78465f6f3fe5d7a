"""Enclosures of integrals and series that have no free variable. Logarithms are natural.

A range is split into a compact part, which is integrated or added in ball arithmetic, and tails, which are
bounded from explicit expansions. An integral may be improper at finitely many points, and converges only if
it does on each side of each of them.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from flint import acb, arb

from mplproof.core.expressions import INFINITY, Apply, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import instantiate_body, substitute, walk
from mplproof.kernel.algebra.rational_functions import RationalFunction
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.expander import Expander, Path, make_integer_path, make_real_path
from mplproof.kernel.calculus.expansions import ExpansionArithmetic, InsufficientOrderError
from mplproof.kernel.calculus.fragment import get_infinity_sign
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.quadrature import ConstantEvaluator, Integrand
from mplproof.kernel.calculus.singularities import find_critical_points
from mplproof.kernel.calculus.tails import enclose_tail
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError

INTEGRAL_THRESHOLDS = (2**4, 2**6, 2**10, 2**20, 2**40)
SERIES_THRESHOLDS = (2**4, 2**6, 2**8, 2**10, 2**13)
MAX_GAMMA_THRESHOLD = 2**8  # for a series whose terms are expensive
MAX_OSCILLATORY_THRESHOLD = 2**10  # the cost of the compact part grows with the number of oscillations
INTEGRATION_BY_PARTS_COUNT = 3  # for an oscillating tail: each lowers its order
MAX_BOUND_MAGNITUDE = 2**64
_GAMMA_OPERATORS = (Operator.GAMMA, Operator.FACTORIAL, Operator.BINOMIAL)
_SINUSOIDS = (Operator.SIN, Operator.COS)
_NONSMOOTH_OPERATORS = (Operator.ABS, Operator.MIN, Operator.MAX, Operator.FLOOR, Operator.CEIL)
# Sample values of the integration variable, for normal forms: only its critical points depend on them.
_SAMPLE_FRACTIONS = (Fraction(37, 101), Fraction(88, 101))


class Accuracy(NamedTuple):
    """The absolute error to aim for, as a power of 2, and the order of the expansions."""

    tolerance_bits: int
    order: int

    @property
    def tolerance(self) -> arb:
        return arb(2) ** -self.tolerance_bits


class DivergenceError(KernelError):
    """An integral or a series diverges: to the infinity of `sign`, or in an unspecified way if that is 0."""

    def __init__(self, reason: str, sign: int = 0) -> None:
        super().__init__(reason)
        self.sign = sign


def _find_narrowest_tail(
    thresholds: Iterable[int],
    enclose: Callable[[int], arb],
    check_divergence: Callable[[], None],
    tolerance: arb,
) -> tuple[int, arb]:
    """Return the first threshold whose tail is within `tolerance`, or else the best one, with its tail."""
    best: tuple[int, arb] | None = None
    for attempt, threshold in enumerate(thresholds):
        try:
            tail = enclose(threshold)
        except InsufficientOrderError:
            if attempt == 0:
                check_divergence()
            continue
        if best is None or tail.rad() < best[1].rad():
            best = threshold, tail
        if tail.rad() < tolerance:
            break
    if best is None:
        raise KernelError("no bound on the tail was found")
    return best


def _get_divergence_sign(expression: Expr, path: Path, oracle: ParameterOracle) -> int:
    """Return the sign of the infinity to which the tail of `expression` diverges, or 0 if that is unknown."""
    try:
        return asymptotics.run_with_increasing_order(
            oracle, path, lambda expander: asymptotics.find_divergence_sign(expander, expression)
        )
    except InsufficientOrderError:
        return 0


def enclose_series(term: Binder, low: int, accuracy: Accuracy, evaluate: ConstantEvaluator) -> arb:
    """Enclose the series `term`, whose lower limit is `low`.

    Terms that may alternate are added in pairs. That preserves the sum, since they are shown to tend to 0.
    """
    oracle, index = ParameterOracle({}), term.variable
    period = 2 if _has_alternating_factor(term) else 1
    path, offset = make_integer_path(index.name), max(0, -(-low // period))
    summands = [instantiate_body(term, period * index + residue) for residue in range(period)]
    block = make_call(Operator.ADD, 0, *summands)

    def enclose(threshold: int) -> arb:
        arithmetic = ExpansionArithmetic(oracle, accuracy.order, threshold)
        expander = Expander(arithmetic, path)
        if any(
            arithmetic.require_trend(scale) >= 0
            for each in summands
            for scale in expander.expand(each).scales
        ):
            raise InsufficientOrderError
        return enclose_tail(expander.expand(block), threshold, oracle, is_sum=True)

    def has_defined_terms() -> bool:
        """Return True only if every term is defined: by an explicit expansion, or by evaluation before it."""
        for threshold in thresholds:
            with suppress(KernelError):
                Expander(ExpansionArithmetic(oracle, accuracy.order, threshold), path).expand(block)
                evaluate(make_call(Operator.SUM, term.body, index, low, period * threshold - 1))
                return True
        return False

    def check_divergence() -> None:
        if sign := _get_divergence_sign(block, path, oracle):
            raise DivergenceError("the series diverges", sign if period == 1 and has_defined_terms() else 0)
        if _has_nonzero_limit(term, oracle):
            raise DivergenceError("the series diverges: its terms do not tend to 0")

    evaluate(make_call(Operator.SUM, term.body, index, low, low + 3))  # an undefined term decides quickly
    has_gamma = any(node.operator in _GAMMA_OPERATORS for node in walk(term.body))
    max_threshold = MAX_GAMMA_THRESHOLD if has_gamma else SERIES_THRESHOLDS[-1]
    thresholds = [threshold + offset for threshold in SERIES_THRESHOLDS if threshold <= max_threshold]
    threshold, tail = _find_narrowest_tail(thresholds, enclose, check_divergence, accuracy.tolerance)
    return evaluate(make_call(Operator.SUM, term.body, index, low, period * threshold - 1)) + tail


def _has_alternating_factor(term: Binder) -> bool:
    """Return whether the body of `term` may have a sign that alternates. Either answer is sound."""
    for node in walk(term.body):
        if node.operator is Operator.POW and node.args[1].free_variables:
            with suppress(KernelError):
                if ParameterOracle({}).get_known_sign(ParameterOracle({}).normalize(node.args[0])) > 0:
                    continue
            if not node.args[0].free_variables:
                return True
        elif node.operator in (*_SINUSOIDS, Operator.BINOMIAL, Operator.FLOOR, Operator.CEIL):
            return node.operator is not Operator.BINOMIAL or not node.args[0].free_variables
    return False


def _has_nonzero_limit(term: Binder, oracle: ParameterOracle) -> bool:
    """Return True only if the terms of the series `term` do not tend to 0."""
    limit = Binder(Operator.LIMIT, term.body, term.variable, (Apply(Operator.INTEGERS), INFINITY))
    try:
        value = asymptotics.find_limit(limit, oracle)
    except asymptotics.NoLimitError:
        return True
    except KernelError:
        return False
    return isinstance(value, float) or oracle.get_known_sign(value) != 0


class _Point(NamedTuple):
    """A point of the extended real line. `exact` is None at an infinity."""

    exact: RationalFunction | None
    ball: arb


def enclose_integral(term: Binder, accuracy: Accuracy, evaluate: ConstantEvaluator) -> arb:
    """Enclose the oriented integral `term`.

    Raise `UndefinedOnCellError` if its integrand is undefined on an interval.
    """
    oracle = ParameterOracle({})
    low, high = (_make_bound(operand, oracle) for operand in term.operands)
    if low.exact == high.exact and (low.exact is not None or low.ball == high.ball):
        return arb(0)
    if not (low.ball < high.ball or low.ball > high.ball):
        raise KernelError("the bounds of the integral cannot be ordered")
    orientation = 1 if low.ball < high.ball else -1
    low, high = (low, high) if orientation > 0 else (high, low)
    points = _subdivide(term, low, high, oracle)
    integral = _ImproperIntegral(term, accuracy, evaluate, oracle)
    total, divergences = arb(0), list[DivergenceError]()
    for start, stop in pairwise(points):
        cuts = []
        for end, other, side in ((start, stop, 1), (stop, start, -1)):
            cut, tail = integral.enclose_end(end, other, side)
            cuts.append(cut)
            if isinstance(tail, DivergenceError):
                divergences.append(tail)
            else:
                total += tail
        is_enclosed = total.is_finite() and cuts[0] < cuts[1]
        total += (
            integral.integrand.integrate(cuts[0], cuts[1], accuracy.tolerance) if is_enclosed else arb.nan()
        )
    if divergences:
        signs = {divergence.sign for divergence in divergences}
        is_signed = len(signs) == 1 and total.is_finite()
        raise DivergenceError(str(divergences[0]), divergences[0].sign * orientation if is_signed else 0)
    if not total.is_finite():
        raise KernelError("the integral could not be enclosed")
    return total * orientation


def _round_up(ball: arb) -> int:
    """Return an integer that is at least the absolute value of `ball`."""
    if not abs(ball) < MAX_BOUND_MAGNITUDE:
        raise KernelError("the range of the integral is too wide or too narrow")
    return int(ball.abs_upper().fmpq().ceil())


def _make_bound(operand: Expr, oracle: ParameterOracle) -> _Point:
    if sign := get_infinity_sign(operand):
        return _Point(None, arb.pos_inf() if sign > 0 else arb.neg_inf())
    exact = oracle.normalize(operand)
    return _Point(exact, oracle.evaluate_at_sample(exact))


def _subdivide(term: Binder, low: _Point, high: _Point, oracle: ParameterOracle) -> list[_Point]:
    """Return `low`, the critical points of the integrand that certainly lie between, and `high`, in order."""
    name = term.variable.name
    start = float(low.ball) if low.exact is not None else min(float(high.ball), 4.0) - 8
    stop = float(high.ball) if high.exact is not None else max(start, -4.0) + 8
    candidates: dict[RationalFunction, arb] = {}
    for fraction in _SAMPLE_FRACTIONS:
        with suppress(OverflowError, ValueError):
            sample = Fraction(start) + fraction * Fraction(stop - start)
            for exact in find_critical_points(term.body, name, ParameterOracle({name: sample})):
                candidates[exact] = oracle.evaluate_at_sample(exact)
    points = [low]
    for exact, ball in sorted(candidates.items(), key=lambda candidate: float(candidate[1])):
        if points[-1].ball < ball < high.ball:
            points.append(_Point(exact, ball))
    return [*points, high]


class _ImproperIntegral:
    def __init__(
        self, term: Binder, accuracy: Accuracy, evaluate: ConstantEvaluator, oracle: ParameterOracle
    ) -> None:
        self.term, self.accuracy, self.evaluate, self.oracle = term, accuracy, evaluate, oracle
        self.integrand = Integrand(term.body, term.variable.name, evaluate)
        self.path = make_real_path(term.variable.name, None, -1)

    def enclose_end(self, end: _Point, other: _Point, side: int) -> tuple[arb, arb | DivergenceError]:
        """Return a cut between `end` and `other`, which is on `side` of it, and the integral up to the cut.

        The integral is nan if it cannot be enclosed. If it diverges, the cut is nan unless the integrand is
        shown to be defined between it and `end`.
        """
        if end.exact is not None and self.integrand.evaluate(acb(end.ball), False).is_finite():
            return end.ball, arb(0)
        variable = self.term.variable
        if end.exact is None:
            reach = 0 if other.exact is None else _round_up(other.ball)
            thresholds = [threshold + reach for threshold in INTEGRAL_THRESHOLDS]
            position: Expr = -side * variable
            jacobian: Expr = Number(1)
            if any(node.operator in _SINUSOIDS for node in walk(self.term.body)):
                thresholds = [each for each in thresholds if each - reach <= MAX_OSCILLATORY_THRESHOLD]
        else:
            multiplier = 1 if other.exact is None else _round_up(1 / (other.ball - end.ball))
            thresholds = [threshold * multiplier for threshold in INTEGRAL_THRESHOLDS]
            position, jacobian = build_expression(end.exact) + side / variable, 1 / variable**2
        transformed = instantiate_body(self.term, position) * jacobian

        def check_divergence() -> None:
            if sign := _get_divergence_sign(transformed, self.path, self.oracle):
                location = "infinity" if end.exact is None else f"{float(end.ball):g}"
                raise DivergenceError(f"the integral diverges at {location}", sign)

        tail: arb | DivergenceError
        try:
            threshold, tail = _find_narrowest_tail(
                thresholds,
                lambda each: self._enclose_tail(transformed, each),
                check_divergence,
                self.accuracy.tolerance,
            )
        except UndefinedOnCellError:
            raise
        except DivergenceError as divergence:
            threshold, tail = thresholds[1], divergence
            try:
                self._make_expander(threshold).expand(transformed)
            except KernelError:
                return arb.nan(), divergence
        except KernelError:
            return arb.nan(), arb.nan()
        return self.evaluate(substitute(position, {variable.name: Number(threshold)})), tail

    def _make_expander(self, threshold: int) -> Expander:
        return Expander(ExpansionArithmetic(self.oracle, self.accuracy.order, threshold), self.path)

    def _enclose_tail(self, integrand: Expr, threshold: int) -> arb:
        """Enclose the integral of `integrand` from `threshold` to infinity, by parts if it oscillates."""
        expander, variable = self._make_expander(threshold), self.term.variable
        arithmetic = expander.arithmetic
        expansion, boundary_value = expander.expand(integrand), arb(0)
        with suppress(KernelError):
            for _ in range(INTEGRATION_BY_PARTS_COUNT):
                boundary_term, integrand = _integrate_by_parts(integrand, variable, expander)
                if any(
                    arithmetic.require_trend(scale) >= 0 for scale in expander.expand(boundary_term).scales
                ):
                    break
                value = self.evaluate(substitute(boundary_term, {variable.name: Number(threshold)}))
                expansion, boundary_value = expander.expand(integrand), boundary_value - value
        return boundary_value + enclose_tail(expansion, threshold, self.oracle, is_sum=False)


def _integrate_by_parts(integrand: Expr, variable: Variable, expander: Expander) -> tuple[Expr, Expr]:
    """For `integrand` = g sin(u) or g cos(u) with u unbounded, return F and r with `integrand` = F' + r."""
    amplitude, sinusoid = _split_sinusoid(integrand)
    is_smooth = is_scalar_expression(integrand) and all(
        node.operator not in _NONSMOOTH_OPERATORS for node in walk(integrand)
    )
    if sinusoid is None or not is_smooth or not expander.tends_to_infinity(sinusoid.args[0]):
        raise KernelError("the integrand is not a smooth multiple of a sinusoid")
    angle = sinusoid.args[0]
    primitive = (
        -make_call(Operator.COS, angle)
        if sinusoid.operator is Operator.SIN
        else make_call(Operator.SIN, angle)
    )
    factor = amplitude / differentiate_expression(angle, variable.name, "e")
    return factor * primitive, -differentiate_expression(factor, variable.name, "e") * primitive


def _split_sinusoid(node: Expr) -> tuple[Expr, Expr | None]:
    """Return g and a sinusoid s with a variable such that `node` = g s, or `node` and None."""
    if node.operator in _SINUSOIDS and node.free_variables:
        return Number(1), node
    factor_count = {Operator.MUL: len(node.args), Operator.DIV: 1, Operator.NEG: 1}.get(node.operator, 0)
    for index in range(factor_count):
        amplitude, sinusoid = _split_sinusoid(node.args[index])
        if sinusoid is not None:
            return node.with_args(*node.args[:index], amplitude, *node.args[index + 1 :]), sinusoid
    return node, None
