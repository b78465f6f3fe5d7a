"""The normal form of a scalar expression on a cell, with an obligation for each sign that it depends on.

If the obligations hold, the expression is defined and equals its normal form at each point of the cell whose
integer variables are integers. `UndefinedOnCellError` means that it is defined at none of those points.
Logarithms are natural.
"""

from collections.abc import Callable, Mapping
from math import factorial, inf
from typing import assert_never

from flint import fmpq

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.statements import SCALAR_OPERATORS
from mplproof.core.traversal import make_fresh_name
from mplproof.kernel.algebra import functions
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.algebra.functions import PI, asin, cos_sin, divide, erfc, exp, ln, sqrt
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    RationalFunction,
    make_constant,
    make_variable,
    multiply_all,
    sum_all,
)
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.operator_properties import expand_definition, get_properties
from mplproof.kernel.typecheck import get_comparator, get_integer_conditions

type ExtendedForm = RationalFunction | float  # the only floats are +inf and -inf

MAX_UNROLLED_TERMS = 1000
MAX_EXACT_FACTORIAL = 3000
MAX_EXPANDED_BINOMIAL = 12  # the largest k for which binomial(n, k) becomes a polynomial in n


def _normalize_gamma(z: RationalFunction, collector: ObligationCollector) -> RationalFunction:
    integer = _get_integer_value(z)
    if integer is not None and integer <= 0:
        raise UndefinedOnCellError("a pole of gamma")
    if integer is not None and integer <= MAX_EXACT_FACTORIAL:
        return make_constant(factorial(integer - 1))
    if collector.require_strict_sign(z) > 0:
        return exp(functions.lgamma(0, z, collector))
    if collector.get_sample_sign(z + functions.MAX_EXPANDED_COEFFICIENT) < 0:
        raise KernelError("gamma of a large negative number")
    return _normalize_gamma(z + 1, collector) / z


def _normalize_relative_entropy(
    p: RationalFunction, q: RationalFunction, collector: ObligationCollector
) -> ExtendedForm:
    """Return p*ln(p/q) for p, q >= 0. It is 0 if p = 0, and otherwise +infinity if q = 0."""
    ln_p = None if p.is_zero else ln(p, collector)
    ln_q = None if q.is_zero else ln(q, collector)
    if ln_p is None:
        return ZERO
    return inf if ln_q is None else p * (ln_p - ln_q)


def _normalize_binary_entropy(p: RationalFunction, collector: ObligationCollector) -> RationalFunction:
    terms = [_normalize_relative_entropy(probability, ONE, collector) for probability in (p, ONE - p)]
    return -sum_all(map(_require_finite, terms))


# The normal form of each unary function at a finite `u`. Its domain is required through `collector`.
NORMAL_FORM_FUNCTIONS: dict[Operator, Callable[[RationalFunction, ObligationCollector], RationalFunction]] = {
    Operator.LN: ln,
    Operator.EXP: lambda u, collector: exp(u),
    Operator.SQRT: sqrt,
    Operator.ABS: lambda u, collector: u * collector.require_weak_sign(u),
    Operator.FLOOR: lambda u, collector: collector.require_floor(u),
    Operator.CEIL: lambda u, collector: -collector.require_floor(-u),
    Operator.ERF: lambda u, collector: ONE - erfc(u),
    Operator.ERFC: lambda u, collector: erfc(u),
    Operator.GAMMA: _normalize_gamma,
    Operator.BINARY_ENTROPY: _normalize_binary_entropy,
    Operator.COS: lambda u, collector: cos_sin(u)[0],
    Operator.SIN: lambda u, collector: cos_sin(u)[1],
    Operator.TAN: lambda u, collector: divide(cos_sin(u)[1], cos_sin(u)[0], collector),
    Operator.ASIN: asin,
    Operator.ACOS: lambda u, collector: PI / 2 - asin(u, collector),
    Operator.ATAN: lambda u, collector: functions.atan(u),
    Operator.SINH: lambda u, collector: (exp(u) - exp(-u)) / 2,
    Operator.COSH: lambda u, collector: (exp(u) + exp(-u)) / 2,
    Operator.TANH: lambda u, collector: (exp(u * 2) - 1) / (exp(u * 2) + 1),
    Operator.ASINH: lambda u, collector: ln(u + sqrt(u * u + 1, collector), collector),
    Operator.ACOSH: lambda u, collector: ln(u + sqrt(u - 1, collector) * sqrt(u + 1, collector), collector),
    Operator.ATANH: lambda u, collector: (ln(ONE + u, collector) - ln(ONE - u, collector)) / 2,
}


class Normalizer:
    """Normalizes expressions on the cell of `collector`.

    `values` are the normal forms of variables that are not in the cell, and `integers` names the variables
    that take only integer values.
    """

    def __init__(
        self, collector: ObligationCollector, values: Mapping[str, RationalFunction], integers: frozenset[str]
    ) -> None:
        self.collector, self.values, self.integers = collector, values, integers
        self.unrolled = [0]  # a counter of unrolled terms, shared with the normalizers of bodies of sums
        self._cache: dict[Expr, ExtendedForm] = {}

    def normalize(self, expression: Expr) -> ExtendedForm:
        if expression not in self._cache:
            self._cache[expression] = self._compute_normal_form(expression)
        return self._cache[expression]

    def normalize_finite(self, expression: Expr) -> RationalFunction:
        """Return the normal form of `expression`, or raise `KernelError` if it is infinite."""
        return _require_finite(self.normalize(expression))

    def normalize_slack(self, link: Expr) -> RationalFunction:
        """Return a form with the sign of right - left, or of left - right if `link` is `>` or `>=`."""
        left, right = map(self.normalize, link.args)
        if get_comparator(link) in (">", ">="):
            return _subtract_for_sign(left, right)
        return _subtract_for_sign(right, left)

    def is_integer(self, expression: Expr) -> bool:
        """Return whether the finite `expression` is an integer. This may add obligations on exponents."""
        exponents = get_integer_conditions(expression, self.integers)
        if exponents is None:
            return _get_integer_value(self.normalize_finite(expression)) is not None
        for exponent in exponents:
            self.collector.add_obligation(self.normalize_finite(exponent), strict=False)
        return True

    def _compute_normal_form(self, expression: Expr) -> ExtendedForm:
        if expression.operator not in SCALAR_OPERATORS or isinstance(expression, Relation):
            raise KernelError(f"{expression.operator} is not a scalar operator")
        match expression:
            case Apply():
                return self._normalize_application(expression)
            case Number():
                return make_constant(fmpq(expression.value.numerator, expression.value.denominator))
            case Variable():
                if expression.name in self.values:
                    return self.values[expression.name]
                return make_variable(self.collector.cell.get_fibre(expression.name).name)
            case Binder():
                return self._unroll_binder(expression)
            case _:
                assert_never(expression)

    def _normalize_application(self, application: Apply) -> ExtendedForm:
        operator, collector = application.operator, self.collector
        if operator is Operator.DIFF:
            return self._normalize_derivative(*application.args)
        args = [self.normalize(arg) for arg in application.args]
        match operator, args:
            case Operator.ADD, _:
                return _add_forms(args)
            case Operator.MUL, _:
                return self._multiply_forms(args)
            case Operator.NEG, [operand]:
                return -operand
            case Operator.DIV, [dividend, RationalFunction() as divisor]:
                return self._multiply_forms([dividend, divide(ONE, divisor, collector)])
            case Operator.DIV, [RationalFunction(), float()]:
                return ZERO
            case Operator.POW, [base, exponent]:
                if isinstance(base, float) or isinstance(exponent, float):
                    return self._normalize_infinite_power(base, exponent)
                return self._normalize_power(base, exponent, application.args[1])
            case Operator.MIN | Operator.MAX, [extreme, *others]:
                direction = 1 if operator is Operator.MAX else -1
                for other in others:
                    if collector.require_weak_sign(_subtract_for_sign(other, extreme)) == direction:
                        extreme = other
                return extreme
            case Operator.PI, _:
                return PI
            case Operator.E, _:
                return exp(ONE)
            case Operator.KL, [RationalFunction() as p, RationalFunction() as q]:
                pairs = (p, q), (ONE - p, ONE - q)
                return _add_forms([_normalize_relative_entropy(*pair, collector) for pair in pairs])
            case Operator.BINOMIAL, [RationalFunction() as n, RationalFunction() as k]:
                return self._normalize_binomial(n, k, application)
            case _, [float(infinity)] if (limit := get_properties(operator).limits[infinity > 0]) is not None:
                return self.normalize(limit) if isinstance(limit, Expr) else limit
            case _, [RationalFunction() as argument, *_] if float not in map(type, args):
                return self._normalize_function(application, argument)
        raise KernelError(f"{operator} is not defined at infinity")

    def _normalize_function(self, application: Apply, argument: RationalFunction) -> ExtendedForm:
        """Normalize a named function at finite arguments, the first of which is `argument`."""
        operator = application.operator
        if operator in (Operator.FLOOR, Operator.CEIL) and self.is_integer(application.args[0]):
            return argument
        if operator in NORMAL_FORM_FUNCTIONS:
            return NORMAL_FORM_FUNCTIONS[operator](argument, self.collector)
        if operator is Operator.POLYGAMMA and application.order is not None:
            return functions.lgamma(application.order + 1, argument, self.collector)
        if (definition := expand_definition(application, "e")) is not application:
            return self.normalize(definition)
        raise KernelError(f"{operator} has no normal form")

    def _multiply_forms(self, factors: list[ExtendedForm]) -> ExtendedForm:
        finite_product = multiply_all(factor for factor in factors if isinstance(factor, RationalFunction))
        infinities = [factor for factor in factors if isinstance(factor, float)]
        if not infinities:
            return finite_product
        if finite_product.is_zero:
            raise UndefinedOnCellError("0 times infinity")
        return self.collector.require_strict_sign(finite_product) * (-1.0) ** infinities.count(-inf) * inf

    def _normalize_infinite_power(self, base: ExtendedForm, exponent: ExtendedForm) -> ExtendedForm:
        match base, exponent:
            case float(infinity), RationalFunction(rational=fmpq() as rational) if (
                infinity > 0 and rational > 0
            ):
                return inf
            case RationalFunction() as constant, float(infinity) if not constant.free_variables:
                if self.collector.require_strict_sign(constant) > 0:
                    return inf if self.collector.require_strict_sign(constant - 1) * infinity > 0 else ZERO
        raise KernelError("this power is not defined at infinity")

    def _normalize_power(
        self, base: RationalFunction, exponent: RationalFunction, exponent_expression: Expr
    ) -> RationalFunction:
        collector = self.collector
        if exponent.is_zero:
            return ONE
        if base.is_zero:
            if collector.require_strict_sign(exponent) < 0:
                raise UndefinedOnCellError("division by zero")
            return ZERO
        integer = _get_integer_value(exponent)
        if integer is not None and functions.is_worth_expanding(base, abs(integer)):
            return base**integer if integer > 0 else divide(ONE, base, collector) ** -integer
        if collector.require_strict_sign(base) > 0:
            return functions.power(base, exponent, collector)
        if self.is_integer(exponent_expression):
            sign, _ = cos_sin(PI * self._drop_even_terms(exponent))  # (-1)^n = cos(pi*n)
            return sign * functions.power(-base, exponent, collector)
        error_type = KernelError if exponent.rational is None else UndefinedOnCellError
        raise error_type("a negative base needs an integer exponent")

    def _drop_even_terms(self, exponent: RationalFunction) -> RationalFunction:
        """Subtract from `exponent` its terms that are an even number times integer variables of the cell."""
        integer_generators = {make_variable(name).generator for name in self.integers - self.values.keys()}
        return exponent - sum_all(
            summand * coefficient
            for coefficient, summand in functions.split_summands(exponent)
            if (coefficient / 2).q == 1
            and summand.denominator_poly.is_one()
            and integer_generators.issuperset(summand.ring.generators)
        )

    def _normalize_binomial(
        self, n: RationalFunction, k: RationalFunction, binomial: Apply
    ) -> RationalFunction:
        """Return 0 if `k` or `n - k` is a negative integer, and otherwise the quotient of gammas."""
        collector = self.collector
        ln(n + 1, collector)  # requires n > -1
        n_expression, k_expression = binomial.args
        for lower_index, index_expression in ((k, k_expression), (n - k, n_expression - k_expression)):
            integer = _get_integer_value(lower_index)
            if integer is not None and 0 <= integer <= MAX_EXPANDED_BINOMIAL:
                return multiply_all(n - offset for offset in range(integer)) / factorial(integer)
            if collector.get_sample_sign(lower_index) < 0 and self.is_integer(index_expression):
                collector.add_obligation(-lower_index, strict=True)
                return ZERO
        if collector.require_strict_sign(k + 1) < 0 or collector.require_strict_sign(n - k + 1) < 0:
            raise KernelError("a binomial coefficient with a negative part that may not be an integer")
        numerator = _normalize_gamma(n + 1, collector)
        return numerator / (_normalize_gamma(k + 1, collector) * _normalize_gamma(n - k + 1, collector))

    def _unroll_binder(self, binder: Binder) -> ExtendedForm:
        """Normalize a sum or a product whose number of terms is constant."""
        low, high = map(self.normalize_finite, binder.operands)
        if not all(map(self.is_integer, binder.operands)):
            raise KernelError("a limit of a sum may not be an integer")
        term_count = _get_integer_value(high - low + 1)
        if term_count is None and self.collector.get_sample_sign(high - low) < 0:
            self.collector.add_obligation(low - high, strict=True)
            term_count = 0
        if term_count is None or self.unrolled[0] + term_count > MAX_UNROLLED_TERMS:
            raise KernelError(f"a sum of unknown length, or of over {MAX_UNROLLED_TERMS} terms")
        self.unrolled[0] += max(term_count, 0)
        name = binder.variable.name
        integers = self.integers | {name}
        terms = [
            self._bind_variable(name, low + offset, self.collector, integers).normalize(binder.body)
            for offset in range(term_count)
        ]
        return _add_forms(terms) if binder.operator is Operator.SUM else self._multiply_forms(terms)

    def _bind_variable(
        self, name: str, value: RationalFunction, collector: ObligationCollector, integers: frozenset[str]
    ) -> Normalizer:
        """Return a normalizer in which `name` has `value`, and which shares this one's term counter."""
        inner = Normalizer(collector, {**self.values, name: value}, integers)
        inner.unrolled = self.unrolled
        return inner

    def _normalize_derivative(self, body: Expr, variable: Expr) -> RationalFunction:
        """Normalize `body` at `variable + h` for small h, where it is analytic; differentiate at h = 0."""
        (name,) = variable.free_variables
        offset_name = make_fresh_name("h", self.collector.names)
        perturbed_value = self.normalize_finite(variable) + make_variable(offset_name)
        nearby_collector = _NeighbourhoodCollector(self.collector, offset_name)
        nearby = self._bind_variable(name, perturbed_value, nearby_collector, self.integers - {name})
        try:
            derivative = functions.differentiate(nearby.normalize_finite(body), offset_name)
            return functions.substitute(derivative, offset_name, ZERO, self.collector)
        except UndefinedOnCellError as error:
            raise KernelError(f"the derivative may not exist: {error}") from error


class _NeighbourhoodCollector(ObligationCollector):
    """Requires signs for all sufficiently small values of the variable `offset_name`.

    By continuity a strict sign at offset 0 persists. A weak sign does not, so it is strengthened.
    """

    def __init__(self, outer: ObligationCollector, offset_name: str) -> None:
        super().__init__(outer.cell, outer.obligations)
        self.outer, self.offset_name = outer, offset_name
        self.names = outer.names | {offset_name}

    def _substitute_zero(self, function: RationalFunction) -> RationalFunction:
        return functions.substitute(function, self.offset_name, ZERO, self.outer)

    def is_trivially_positive(self, function: RationalFunction, strict: bool) -> bool:
        is_constant = self.offset_name not in function.free_variables
        return is_constant and self.outer.is_trivially_positive(function, strict)

    def get_sample_sign(self, function: RationalFunction) -> int:
        return self.outer.get_sample_sign(self._substitute_zero(function))

    def add_obligation(self, function: RationalFunction, strict: bool) -> None:
        depends_on_offset = self.offset_name in function.free_variables
        self.outer.add_obligation(self._substitute_zero(function), strict or depends_on_offset)

    def require_strict_sign(self, function: RationalFunction) -> int:
        return self.outer.require_strict_sign(self._substitute_zero(function))

    def require_weak_sign(self, function: RationalFunction) -> int:
        if self.offset_name in function.free_variables:
            return self.require_strict_sign(function)
        return self.outer.require_weak_sign(function)


def _require_finite(form: ExtendedForm) -> RationalFunction:
    if isinstance(form, float):
        raise KernelError("an infinite value")
    return form


def _get_integer_value(form: RationalFunction) -> int | None:
    return int(form.rational.p) if form.rational is not None and form.rational.q == 1 else None


def _add_forms(terms: list[ExtendedForm]) -> ExtendedForm:
    infinities = {term for term in terms if isinstance(term, float)}
    if len(infinities) > 1:
        raise UndefinedOnCellError("infinity minus infinity")
    return infinities.pop() if infinities else sum_all(map(_require_finite, terms))


def _subtract_for_sign(left: ExtendedForm, right: ExtendedForm) -> RationalFunction:
    """Return a finite form with the sign of `left - right`. Each infinity equals itself."""
    difference = ZERO if left == right else _add_forms([left, -right])
    if isinstance(difference, RationalFunction):
        return difference
    return ONE if difference > 0 else -ONE
