"""Rigorous integration over a compact interval, by FLINT's `acb.integral`.

FLINT calls the integrand on complex balls, with a flag that demands analyticity on the ball. Each function
here returns a finite ball only on a region where it is the analytic continuation of the real function,
whose real points all lie in the real function's domain. So a finite result also shows that the integrand is
defined on the whole interval. Every intermediate ball is checked, since FLINT maps nan to a finite ball in
`sin` and in a zeroth power.
"""

import operator
from collections.abc import Callable
from functools import reduce

from flint import acb, arb

from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable, make_call, split_links
from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import SIGNS
from mplproof.kernel.operator_properties import expand_definition

MAX_EVALUATIONS = 12_000
MAX_DEPTH = 120

type BallFunction = Callable[[acb, bool], acb]  # of a ball, and whether analyticity on it is required
type ConstantEvaluator = Callable[[Expr], arb]


class _NotAnalyticError(Exception):
    """The ball may contain a singularity, or a real point outside the domain."""


def _is_in_right_half_plane(ball: acb) -> bool:
    return bool(ball.real > 0)


def _avoids_imaginary_cuts(ball: acb) -> bool:
    return bool(abs(ball.imag) < 1 or abs(ball.real) > 0)


def _is_in_unit_strip(ball: acb) -> bool:
    return bool(abs(ball.real) < 1)


# FLINT's method for each function, and the region that avoids its branch cuts. A pole gives an infinite ball.
_FUNCTIONS: dict[Operator, tuple[str, Callable[[acb], bool] | None]] = {
    **{
        name: (name.value, None)
        for name in map(
            Operator, ("exp", "sin", "cos", "tan", "sinh", "cosh", "tanh", "erf", "erfc", "gamma")
        )
    },
    **{name: (name.value, _is_in_unit_strip) for name in (Operator.ASIN, Operator.ACOS, Operator.ATANH)},
    **{name: (name.value, _avoids_imaginary_cuts) for name in (Operator.ATAN, Operator.ASINH)},
    Operator.LN: ("log", _is_in_right_half_plane),
    Operator.SQRT: ("sqrt", _is_in_right_half_plane),
    Operator.ACOSH: ("acosh", lambda ball: bool(ball.real > 1)),
}
_PIECEWISE_METHODS = {Operator.ABS: "real_abs", Operator.FLOOR: "real_floor", Operator.CEIL: "real_ceil"}
_BINARY_OPERATIONS = {Operator.ADD: operator.add, Operator.MUL: operator.mul, Operator.DIV: operator.truediv}
_UNFOLDED_OPERATORS = (Operator.LOG, Operator.BINARY_ENTROPY, Operator.FACTORIAL)


class Integrand:
    """`body` as a function of the variable `name`, which must be its only variable."""

    def __init__(self, body: Expr, name: str, evaluate_constant: ConstantEvaluator) -> None:
        self._name, self._evaluate_constant = name, evaluate_constant
        self._function = self._compile_node(body)

    def evaluate(self, ball: acb, is_analytic: bool) -> acb:
        try:
            return self._function(ball, is_analytic)
        except _NotAnalyticError:
            return acb(arb.nan(), arb.nan())

    def integrate(self, low: arb, high: arb, tolerance: arb) -> arb:
        """Return an enclosure of the integral from `low` to `high`, which may be infinite or nan."""
        result = acb.integral(
            self.evaluate,
            low,
            high,
            rel_tol=tolerance,
            abs_tol=tolerance,
            eval_limit=MAX_EVALUATIONS,
            depth_limit=MAX_DEPTH,
        )
        enclosure: arb = result.real if result.is_finite() else arb.nan()
        return enclosure

    def _compile_node(self, node: Expr) -> BallFunction:
        if self._name not in node.free_variables:
            constant = acb(self._evaluate_constant(node))
            return lambda ball, is_analytic: constant
        if isinstance(node, Variable):
            return lambda ball, is_analytic: ball
        if not isinstance(node, Apply):
            raise KernelError(f"an integrand with a nested {node.operator} cannot be enclosed")
        function = self._compile_application(node)

        def evaluate_checked(ball: acb, is_analytic: bool) -> acb:
            value = function(ball, is_analytic)
            if not value.is_finite():
                raise _NotAnalyticError
            return value

        return evaluate_checked

    def _compile_application(self, node: Apply) -> BallFunction:
        if node.operator in _UNFOLDED_OPERATORS:
            return self._compile_node(expand_definition(node, "e"))
        if node.operator is Operator.KL:  # each logarithm separately, to check the domain
            p, q = node.args
            logarithms = [make_call(Operator.LN, each) for each in (p, q, 1 - p, 1 - q)]
            return self._compile_node(
                p * (logarithms[0] - logarithms[1]) + (1 - p) * (logarithms[2] - logarithms[3])
            )
        if node.operator is Operator.POW:
            return self._compile_power(*node.args)
        if node.operator is Operator.INDICATOR:
            rest = make_call(Operator.INDICATOR, *node.args[1:]) if node.args[1:] else Number(1)
            return self._compile_cases((node.args[0], rest, Number(0)))
        if node.operator is Operator.CASES:
            return self._compile_cases(node.args)
        operands = [self._compile_node(operand) for operand in node.args]
        first = operands[0]
        match node.operator:
            case name if name in _BINARY_OPERATIONS:
                combine = _BINARY_OPERATIONS[name]
                return lambda ball, is_analytic: reduce(
                    combine, [each(ball, is_analytic) for each in operands]
                )
            case Operator.NEG:
                return lambda ball, is_analytic: -first(ball, is_analytic)
            case Operator.MIN | Operator.MAX:
                select = acb.real_min if node.operator is Operator.MIN else acb.real_max
                return lambda ball, is_analytic: reduce(
                    lambda best, other: select(best, other, analytic=is_analytic),
                    [each(ball, is_analytic) for each in operands],
                )
            case name if name in _PIECEWISE_METHODS:
                method = getattr(acb, _PIECEWISE_METHODS[name])
                return lambda ball, is_analytic: method(first(ball, is_analytic), analytic=is_analytic)
            case name if name in _FUNCTIONS:
                return _compose_function(first, *_FUNCTIONS[name])
        raise KernelError(f"an integrand with {node.operator} cannot be enclosed")

    def _compile_power(self, base: Expr, exponent: Expr) -> BallFunction:
        count = None if exponent.free_variables else self._evaluate_constant(exponent)
        if count is None or not count.is_integer():
            return self._compile_node(make_call(Operator.EXP, exponent * make_call(Operator.LN, base)))
        base_function, integer = self._compile_node(base), int(count.fmpq().p)
        return lambda ball, is_analytic: _raise_to_power(base_function(ball, is_analytic), integer)

    def _compile_cases(self, operands: tuple[Expr, ...]) -> BallFunction:
        if len(operands) == 1:
            return self._compile_node(operands[0])
        if not operands:
            raise KernelError("an integrand with cases needs a default case")
        condition = operands[0]
        if not isinstance(condition, Relation) or not set(condition.comparators) <= set(SCALAR_COMPARATORS):
            raise KernelError("expected a scalar relation as a condition")
        differences = [self._compile_node(link.args[0] - link.args[1]) for link in split_links(condition)]
        if_true, if_false = self._compile_node(operands[1]), self._compile_cases(operands[2:])

        def evaluate_cases(ball: acb, is_analytic: bool) -> acb:
            is_certain = True
            real_parts = [difference(ball, is_analytic).real for difference in differences]
            for real_part, comparator in zip(real_parts, condition.comparators, strict=True):
                sign = 1 if real_part > 0 else -1 if real_part < 0 else None
                if sign is not None and sign not in SIGNS[comparator]:
                    return if_false(ball, is_analytic)
                is_certain = is_certain and sign is not None
            if is_certain:
                return if_true(ball, is_analytic)
            if is_analytic:
                raise _NotAnalyticError
            return if_true(ball, is_analytic).union(if_false(ball, is_analytic))

        return evaluate_cases


def _compose_function(
    argument: BallFunction, name: str, is_in_region: Callable[[acb], bool] | None
) -> BallFunction:
    method = getattr(acb, name)

    def evaluate_function(ball: acb, is_analytic: bool) -> acb:
        value = argument(ball, is_analytic)
        if is_in_region is not None and not is_in_region(value):
            raise _NotAnalyticError
        result: acb = method(value)
        return result

    return evaluate_function


def _raise_to_power(base: acb, exponent: int) -> acb:
    """Multiply repeatedly, since FLINT's power of a ball that contains 0 may be nan."""
    if exponent < 0:
        return _raise_to_power(1 / base, -exponent)
    if exponent < 2:
        return base if exponent else acb(1)
    half = _raise_to_power(base, exponent // 2)
    return half * half * base if exponent % 2 else half * half
