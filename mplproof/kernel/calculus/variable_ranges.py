"""The asymptotic expansion of a sum, product or integral whose limits depend on the variable of a path.

Write D for the backward difference of a sum, or the derivative of an integral. The body f is written as
DF + d, one dominant term at a time, which reproduces the Euler-Maclaurin formula or integration by parts. If
d = O(Dr) for a scale r such that Dr has a constant sign, the sum or integral of f up to m is
F(m) + C + O(r(m)) by comparison, whether r tends to 0 or to infinity. The choice of F and r is a heuristic,
and the expansion of d is the check.
"""

from itertools import product

from flint import arb

from mplproof.core.expressions import INFINITY, Apply, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name, substitute
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction
from mplproof.kernel.algebra.scales import UNIT_SCALE, Scale, make_scale, multiply_scales
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.expander import Expander, make_integer_path, make_real_path
from mplproof.kernel.calculus.expansions import Expansion, InsufficientOrderError, make_error, make_term
from mplproof.kernel.calculus.fragment import get_infinity_sign
from mplproof.kernel.calculus.scale_bounds import MIN_THRESHOLD, build_scale_expression, invert_scale
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError

MAX_SEPARATED_TERMS = 8
# 1, k, k ln k and k ln k ln ln k: a summand times one of these usually has the order of its sum.
_SUMMATION_FACTORS = tuple(make_scale((depth, ONE) for depth in range(1, count + 1)) for count in range(4))


def expand_range(expander: Expander, term: Binder) -> Expansion:
    """Expand a sum, product, series or integral `term`.

    If its body has the variable of the path, it must be a sum of products that separate the two variables.
    """
    name, arithmetic = expander.path.name, expander.arithmetic
    if arithmetic.threshold is not None:
        raise KernelError(f"a nested {term.operator} has no explicit expansion")
    variable = Variable(make_fresh_name(term.variable.name, expander.oracle.names | {name}))
    body = instantiate_body(term, variable)
    try:
        if term.operator is Operator.PRODUCT:
            logarithms = Binder(Operator.SUM, make_call(Operator.LN, body), variable, term.operands)
            return arithmetic.apply_exponential(expander.expand(logarithms))
        parts = [
            arithmetic.multiply(
                expander.expand(factor),
                _RangeExpansion(expander, term.with_args(inner, variable, *term.operands)).expand(),
            )
            for factor, inner in _separate_variables(body, variable.name, expander)
        ]
        return arithmetic.add(*parts)
    except UndefinedOnCellError as error:  # the range may be empty, and a factor may be negative
        raise KernelError(f"this {term.operator} has no asymptotic expansion") from error


def _separate_variables(body: Expr, name: str, expander: Expander) -> list[tuple[Expr, Expr]]:
    """Return pairs of an expression without `name` and one without the variable of the path.

    Wherever all of them are defined, so is `body`, and it is the sum of their products.
    """
    if expander.path.name not in body.free_variables:
        return [(Number(1), body)]
    if name not in body.free_variables:
        return [(body, Number(1))]

    def separate_node(node: Expr) -> list[tuple[Expr, Expr]]:
        return _separate_variables(node, name, expander)

    pairs: list[tuple[Expr, Expr]] = []
    match body:
        case Apply(Operator.ADD, operands):
            pairs = [pair for operand in operands for pair in separate_node(operand)]
        case Apply(Operator.NEG, (operand,)):
            pairs = [(-outer, inner) for outer, inner in separate_node(operand)]
        case Apply(Operator.MUL, (first, *others)):
            rest = others[0] if len(others) == 1 else make_call(Operator.MUL, *others)
            pairs = [(a * c, b * d) for (a, b), (c, d) in product(separate_node(first), separate_node(rest))]
        case Apply(Operator.DIV, (dividend, divisor)) if len(divisors := separate_node(divisor)) == 1:
            pairs = [
                (outer / divisors[0][0], inner / divisors[0][1]) for outer, inner in separate_node(dividend)
            ]
        case Apply(Operator.POW, (base, exponent)) if name not in base.free_variables:
            pairs = separate_node(make_call(Operator.EXP, exponent * make_call(Operator.LN, base)))
        case Apply(Operator.POW, (base, Number(value) as exponent)) if (
            value.denominator == 1 and len(bases := separate_node(base)) == 1
        ):
            pairs = [(bases[0][0] ** exponent, bases[0][1] ** exponent)]
        case Apply(Operator.EXP, (exponent,)):
            terms = [outer * inner for outer, inner in separate_node(exponent)]
            outer_terms = [term for term in terms if name not in term.free_variables]
            inner_terms = [term for term in terms if name in term.free_variables]
            if all(expander.path.name not in term.free_variables for term in inner_terms):
                outer, inner = (
                    make_call(Operator.EXP, make_call(Operator.ADD, 0, 0, *each))
                    for each in (outer_terms, inner_terms)
                )
                pairs = [(outer, inner)]
    if not 0 < len(pairs) <= MAX_SEPARATED_TERMS:
        raise KernelError("the body of a sum or an integral depends on the variable of the limit")
    return pairs


class _RangeExpansion:
    """`main_part` is F and `remainder_scales` are the scales r, as in the module's docstring."""

    def __init__(self, outer: Expander, term: Binder) -> None:
        self.outer, self.arithmetic, self.oracle = outer, outer.arithmetic, outer.oracle
        self.is_integral = term.operator is Operator.INTEGRAL
        if not self.is_integral and not all(map(outer.is_integer, term.operands)):
            raise KernelError("a limit of a sum may not be an integer")
        self.low, self.high = (*term.operands, INFINITY)[:2]
        self.variable, self.body, name = term.variable, term.body, term.variable.name
        path = make_real_path(name, None, -1) if self.is_integral else make_integer_path(name)
        self.inner = Expander(self.arithmetic, path)
        self.main_part, self.remainder_scales = self._find_main_part()

    def expand(self) -> Expansion:
        arithmetic, outer = self.arithmetic, self.outer
        remainder_converges = all(arithmetic.require_trend(scale) < 0 for scale in self.remainder_scales)
        if self.high == INFINITY:
            if not remainder_converges or not arithmetic.bound(self.inner.expand(self.main_part)).is_zero():
                raise InsufficientOrderError
            upper_part = Expansion({}, {})
        else:
            upper_part = self._expand_at_limit(self.high)
        if outer.path.name in self.low.free_variables:
            if self.is_integral:
                return arithmetic.subtract(upper_part, self._expand_at_limit(self.low))
            if self.high != INFINITY and outer.require_sign(self.high - self.low + 1) < 0:
                return Expansion({}, {})
            return arithmetic.subtract(upper_part, self._expand_at_limit(self.low - 1))
        if get_infinity_sign(self.low) >= 0:
            self.oracle.normalize(self.low)
        self.oracle.range_conditions.append(self._make_tail(self.body, self.low))
        if not remainder_converges:  # a remainder that tends to infinity absorbs the constant
            return upper_part
        return arithmetic.add(upper_part, make_term(self.oracle.define_constant(self._build_constant())))

    def _evaluate_at(self, expression: Expr, value: Expr) -> Expr:
        return substitute(expression, {self.variable.name: value})

    def _apply_difference(self, expression: Expr) -> Expr:
        if self.is_integral:
            return differentiate_expression(expression, self.variable.name, "e")
        return expression - self._evaluate_at(expression, self.variable - 1)

    def _make_tail(self, body: Expr, start: Expr) -> Binder:
        if self.is_integral:
            return Binder(Operator.INTEGRAL, body, self.variable, (start, INFINITY))
        return Binder(Operator.SERIES, body, self.variable, (start,))

    def _expand_at_limit(self, limit: Expr) -> Expansion:
        """Expand F(m) + O(r(m)) at m = `limit`, which must tend to +infinity."""
        if not self.outer.tends_to_infinity(limit) or self.outer.require_sign(limit) < 0:
            raise KernelError("a limit of a sum or an integral does not tend to +infinity")
        parts = [self.outer.expand(self._evaluate_at(self.main_part, limit))]
        for scale in self.remainder_scales:
            remainder = self.outer.expand(build_scale_expression(scale, limit))
            parts.append(self.arithmetic.multiply(remainder, make_error(arb.nan())))
        return self.arithmetic.add(*parts)

    def _build_constant(self) -> Expr:
        """Return C, the limit of the sum or integral up to m minus F(m), with a convergent tail."""
        last = Number(MIN_THRESHOLD) if self.is_integral else make_call(Operator.MAX, self.low, MIN_THRESHOLD)
        head = make_call(
            Operator.INTEGRAL if self.is_integral else Operator.SUM, self.body, self.variable, self.low, last
        )
        residual = self.body - self._apply_difference(self.main_part)
        tail = self._make_tail(residual, last if self.is_integral else last + 1)
        return head + tail - self._evaluate_at(self.main_part, last)

    def _find_main_part(self) -> tuple[Expr, list[Scale]]:
        arithmetic, residual = self.arithmetic, self.inner.expand(self.body)
        main_part: Expr = Number(0)
        for _ in range(arithmetic.order - 1):
            if not residual.terms:
                break
            scale = arithmetic.find_dominant_scale(residual.terms)
            if not residual.terms[scale].free_variables <= self.oracle.names:
                break
            total_scale, ratio, difference = self._find_total_scale(scale)
            coefficient = residual.terms[scale] / ratio
            main_part += build_expression(coefficient) * build_scale_expression(total_scale, self.variable)
            residual = arithmetic.subtract(residual, arithmetic.multiply(difference, make_term(coefficient)))
        return main_part, [
            self._find_total_scale(scale)[0] for scale in arithmetic.convert_to_error(residual).errors
        ]

    def _find_total_scale(self, scale: Scale) -> tuple[Scale, RationalFunction, Expansion]:
        """Return r, c and the expansion of Dr, whose leading term is c times `scale`."""
        factors = list(_SUMMATION_FACTORS)
        if any(not isinstance(base, int) for base, _ in scale):  # the integral of exp(g) is near exp(g)/g'
            logarithm = make_call(Operator.LN, build_scale_expression(scale, self.variable))
            derivative = self.inner.expand(differentiate_expression(logarithm, self.variable.name, "e"))
            if derivative.terms:
                factors.append(invert_scale(self.arithmetic.find_dominant_scale(derivative.terms)))
        for factor in factors:
            total_scale = multiply_scales(scale, factor)
            difference = self.inner.expand(
                self._apply_difference(build_scale_expression(total_scale, self.variable))
            )
            if total_scale != UNIT_SCALE and scale in difference.terms:
                leading = self.arithmetic.split_leading_term(difference)
                if leading.scale == scale:
                    return total_scale, leading.coefficient, difference
        raise InsufficientOrderError
