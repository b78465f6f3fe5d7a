"""The value of a scalar expression at an exact point: a rational if possible, otherwise an enclosing ball.

Arb guarantees that each ball contains the true value, and that a comparison is True only if it holds for all
points of its operands. So no comparison is negated here: an undecided one raises an error.
"""

import math
from collections.abc import Iterator, Mapping
from functools import reduce
from typing import assert_never

from flint import arb, fmpq, fmpz

from mplproof.core.expressions import PI, Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import SCALAR_OPERATORS, LogBase
from mplproof.kernel.algebra.exact_zeros import is_exactly_zero
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.ball_arithmetic import (
    BALL_FUNCTIONS,
    MAX_EXACT_BITS,
    Value,
    compute_positive_power,
    evaluate_polygamma,
    is_small_natural_number,
    normalize_value,
    reduce_values,
)
from mplproof.kernel.evaluation.local_forms import build_derivative_at_point, build_local_form
from mplproof.kernel.operator_properties import DOMAINS, ONE, ZERO, expand_definition, get_properties
from mplproof.kernel.typecheck import convert_to_nats

MAX_TERM_COUNT = 10_000  # over all sums and products at one point
_DOMAIN_BOUNDS = {
    bound: Number(bound) for low, high, _ in DOMAINS.values() for bound in (low, high) if bound is not None
}


class PointEvaluator:
    """Evaluates expressions at `point`, at FLINT's current precision, with `log` in `base`.

    Its methods raise `UndefinedValueError` if an expression is certainly undefined, and
    `InsufficientPrecisionError` if the result is uncertain. If `symbolic`, normal forms may show an equality.
    """

    def __init__(self, point: Mapping[str, Expr], base: LogBase, symbolic: bool = False) -> None:
        self.point, self.base, self.symbolic = point, base, symbolic
        self.cache: dict[Expr, Value] = {}
        self.term_counter = [0]  # a counter shared with the evaluators of the terms of sums

    def evaluate(self, expression: Expr) -> Value:
        value = self.cache.get(expression)
        if value is None:
            value = self.cache[expression] = normalize_value(self._compute_value(expression))
        return value

    def compare(self, left: Expr, right: Expr = ZERO) -> int:
        """Return the sign of `left - right`. Each infinity equals itself."""
        left_value, right_value = self.evaluate(left), self.evaluate(right)
        if type(left_value) is float or type(right_value) is float:
            left_value = left_value if type(left_value) is float else 0.0
            right_value = right_value if type(right_value) is float else 0.0
        if left_value > right_value:
            return 1
        if left_value < right_value:
            return -1
        if left_value == right_value or left == right:
            return 0
        if self.symbolic:
            left_form, right_form = (build_local_form(self, side, frozenset(), 0) for side in (left, right))
            if left_form == right_form or is_exactly_zero(convert_to_nats(left_form - right_form, self.base)):
                return 0
        raise InsufficientPrecisionError

    def evaluate_integer(self, expression: Expr) -> int | None:
        """Return the value of `expression` if it is an integer, and None if it is certainly not."""
        value = self.evaluate(expression)
        if type(value) is not arb:
            return int(value.p) if type(value) is fmpq and value.q == 1 else None
        if not value.contains_integer():
            return None
        if not (value.rad() < 0.25 and abs(value) < arb(2) ** MAX_EXACT_BITS):
            raise InsufficientPrecisionError
        midpoint_floor = int(value.mid().floor().fmpq().p)
        # A ball of this radius contains only one integer.
        candidate = midpoint_floor if value.contains(midpoint_floor) else midpoint_floor + 1
        return None if self.compare(expression, Number(candidate)) else candidate

    def find_boundary_arguments(self, application: Expr) -> list[tuple[Expr, Number]]:
        """Check the arguments against the operator's domain. Return each (argument, bound) that is equal."""
        if application.operator not in DOMAINS:
            return []
        low, high, is_closed = DOMAINS[application.operator]
        boundary_arguments = []
        for arg in application.args:
            for bound, inward_direction in ((low, 1), (high, -1)):
                if bound is None:
                    continue
                side = self.compare(arg, _DOMAIN_BOUNDS[bound]) * inward_direction
                if side < 0 or (side == 0 and not is_closed):
                    position = "at" if side == 0 else "below" if inward_direction > 0 else "above"
                    reason = f"{application.operator} has no value {position} {bound}"
                    raise UndefinedValueError(application, reason)
                if side == 0:
                    boundary_arguments.append((arg, _DOMAIN_BOUNDS[bound]))
        return boundary_arguments

    def iterate_term_evaluators(self, binder: Binder) -> Iterator[PointEvaluator]:
        """Yield an evaluator for each value of the index of the sum or product `binder`."""
        low, high = map(self.evaluate_integer, binder.operands)
        if low is None or high is None:
            raise UndefinedValueError(binder, "a limit is not an integer")
        self.term_counter[0] += max(0, high - low + 1)
        if self.term_counter[0] > MAX_TERM_COUNT:
            raise KernelError(f"more than {MAX_TERM_COUNT:,} terms in sums and products")
        for index in range(low, high + 1):
            point = {**self.point, binder.variable.name: Number(index)}
            term_evaluator = PointEvaluator(point, self.base, self.symbolic)
            term_evaluator.term_counter = self.term_counter
            yield term_evaluator

    def _compute_value(self, expression: Expr) -> Value:
        if expression.operator not in SCALAR_OPERATORS or isinstance(expression, Relation):
            raise KernelError(f"`{expression.operator}` has no value at a point of numbers")
        match expression:
            case Apply():
                return self._evaluate_application(expression)
            case Number():
                return fmpq(expression.value.numerator, expression.value.denominator)
            case Variable():
                return self.evaluate(self.point[expression.name])
            case Binder():
                evaluators = self.iterate_term_evaluators(expression)
                terms = [evaluator.evaluate(expression.body) for evaluator in evaluators]
                identity = fmpq(expression.operator is Operator.PRODUCT)
                return reduce_values(expression, [identity, *terms])
            case _:
                assert_never(expression)

    def _evaluate_application(self, application: Apply) -> Value:
        operator = application.operator
        if operator is Operator.DIFF:
            return self.evaluate(build_derivative_at_point(self, application))
        values = [self.evaluate(arg) for arg in application.args]
        has_infinity = float in map(type, values)
        match operator:
            case Operator.MUL if has_infinity:
                signs = [fmpq(self.compare(arg)) for arg in application.args]
                return reduce_values(application, [math.inf, *signs])
            case Operator.ADD | Operator.MUL:
                return reduce_values(application, values)
            case Operator.NEG:
                return -values[0]
            case Operator.DIV:
                return self._evaluate_quotient(application, *values)
            case Operator.POW if has_infinity:
                return self._evaluate_infinite_power(application, *values)
            case Operator.POW:
                return self._evaluate_power(application, *values)
            case Operator.ABS:
                return abs(values[0])
            case Operator.MIN | Operator.MAX if not has_infinity and arb in map(type, values):
                return reduce(arb.max if operator is Operator.MAX else arb.min, map(arb, values))
            case Operator.MIN | Operator.MAX:
                direction = 1 if operator is Operator.MAX else -1
                extreme = reduce(lambda a, b: b if self.compare(b, a) == direction else a, application.args)
                return self.evaluate(extreme)
            case Operator.PI:
                return arb.pi()
            case Operator.E:
                return arb.const_e()
        if not has_infinity:
            return self._evaluate_function(application, values[0])
        limit = get_properties(operator).limits[values[0] > 0]
        if limit is None:
            raise UndefinedValueError(application, f"{operator} has no value at infinity")
        return self.evaluate(limit) if isinstance(limit, Expr) else limit

    def _evaluate_quotient(self, quotient: Apply, dividend: Value, divisor: Value) -> Value:
        divisor_sign = self.compare(quotient.args[1])
        if divisor_sign == 0:
            raise UndefinedValueError(quotient, "division by zero")
        if type(divisor) is float:
            if type(dividend) is float:
                raise UndefinedValueError(quotient, "infinity over infinity")
            return fmpq(0)
        return dividend * divisor_sign if type(dividend) is float else dividend / divisor

    def _evaluate_infinite_power(self, power: Apply, base_value: Value, exponent_value: Value) -> Value:
        base, exponent = power.args
        if type(exponent_value) is not float and base_value > 0 and self.compare(exponent) > 0:
            return base_value
        if type(base_value) is not float and self.compare(base) > 0 and (side := self.compare(base, ONE)):
            return math.inf if side * exponent_value > 0 else fmpq(0)
        raise UndefinedValueError(power, "this power has no value at infinity")

    def _evaluate_power(self, power: Apply, base_value: Value, exponent_value: Value) -> Value:
        base, exponent = power.args
        has_natural_exponent = type(exponent_value) is fmpq and exponent_value.q == 1 and exponent_value >= 0
        if has_natural_exponent and type(base_value) is arb and base_value.contains(0):
            return arb(0, base_value.abs_upper() ** exponent_value) if exponent_value else fmpq(1)
        base_sign = self.compare(base)
        if base_sign > 0:
            return compute_positive_power(base_value, exponent_value)
        if base_sign == 0:
            if self.compare(exponent) < 0:
                raise UndefinedValueError(power, "zero to a negative power")
            return fmpq(self.compare(exponent) == 0)
        integer_exponent = self.evaluate_integer(exponent)
        if integer_exponent is None:
            raise UndefinedValueError(power, "a negative number to a power that is not an integer")
        magnitude = compute_positive_power(-base_value, fmpq(integer_exponent))
        return -magnitude if integer_exponent % 2 else magnitude

    def _evaluate_function(self, application: Apply, value: Value) -> Value:
        """Evaluate a named function at finite arguments, the first of which has `value`."""
        operator, argument = application.operator, application.args[0]
        boundary_arguments = self.find_boundary_arguments(application)
        if boundary_arguments:
            value = self.evaluate(boundary_arguments[0][1])  # exact, so that the ball stays in the domain
        match operator:
            case Operator.BINARY_ENTROPY | Operator.KL:
                return self._evaluate_information(application)
            case Operator.LOG2 if type(value) is fmpq and int(value.p * value.q).bit_count() == 1:
                return fmpq(value.p.bit_length() - value.q.bit_length())
            case Operator.SQRT:
                return value if boundary_arguments else compute_positive_power(value, fmpq(1, 2))
            case Operator.FLOOR | Operator.CEIL:
                is_narrow_ball = type(value) is arb and value.rad() < 0.25
                if is_narrow_ball and (integer := self.evaluate_integer(argument)) is not None:
                    return fmpq(integer)
                rounded = value.floor() if operator is Operator.FLOOR else value.ceil()
                return fmpq(rounded) if type(value) is fmpq else rounded
            case Operator.TAN if self.evaluate_integer(argument / PI - ONE / 2) is not None:
                raise UndefinedValueError(application, "a pole of tan")
            case Operator.GAMMA:
                return self._evaluate_gamma(application, argument)
            case Operator.FACTORIAL:
                return self._evaluate_gamma(application, argument + 1)
            case Operator.POLYGAMMA if application.order is not None:
                return evaluate_polygamma(application.order, arb(value))
            case Operator.BINOMIAL:
                return self._evaluate_binomial(application)
        if operator in BALL_FUNCTIONS:
            return BALL_FUNCTIONS[operator](arb(value))
        if (definition := expand_definition(application, self.base)) is not application:
            return self.evaluate(definition)
        raise KernelError(f"`{operator}` has no value at a point of numbers")

    def _evaluate_gamma(self, application: Apply, argument: Expr) -> Value:
        """Return gamma(`argument`). A pole is reported at `application`."""
        value = self.evaluate(argument)
        if not value > 0 and (integer := self.evaluate_integer(argument)) is not None and integer <= 0:
            raise UndefinedValueError(application, f"a pole of {application.operator}")
        if type(value) is fmpq and is_small_natural_number(value, value.height_bits()):
            return fmpq(fmpz.fac_ui(value.p - 1))
        return arb(value).gamma()

    def _evaluate_information(self, application: Apply) -> Value:
        """Evaluate H or KL term by term: p log(p/q) is 0 if p = 0, and otherwise +infinity if q = 0."""
        is_divergence = application.operator is Operator.KL
        first, second = application.args[0], application.args[-1]
        result = fmpq(0)
        for p, q in ((first, second), (1 - first, 1 - second)):
            if self.compare(p) == 0:
                continue
            if is_divergence and self.compare(q) == 0:
                return math.inf
            logarithm = make_call(Operator.LOG, p / q if is_divergence else 1 / p)
            result += self.evaluate(p) * self.evaluate(logarithm)
        return result

    def _evaluate_binomial(self, binomial: Apply) -> Value:
        n, k = binomial.args
        if self.compare(n, Number(-1)) <= 0:
            raise UndefinedValueError(binomial, "binomial(n, k) needs n > -1")
        for lower_index in (k, n - k):
            may_be_negative_integer = not self.evaluate(lower_index) > -1
            if may_be_negative_integer and (self.evaluate_integer(lower_index) or 0) < 0:
                return fmpq(0)
        n_value = self.evaluate(n)
        for factor_count in (self.evaluate(k), self.evaluate(n - k)):  # the gammas cancel to a product
            if type(n_value) is fmpq and is_small_natural_number(factor_count, n_value.height_bits()):
                if n_value.q == 1:
                    return fmpq(math.comb(int(n_value.p), int(factor_count.p)))
                return math.prod([(n_value - i) / (i + 1) for i in range(factor_count.p)], start=fmpq(1))
        return self.evaluate(expand_definition(binomial, self.base))
