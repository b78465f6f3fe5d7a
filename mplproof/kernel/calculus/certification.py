"""Whether a statement with integrals, series, limits or asymptotic relations holds at one exact point."""

from collections.abc import Sequence
from contextlib import suppress
from math import inf

from flint import acb, arb, ctx

from mplproof.core.evidence import Point
from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call, split_links
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, RANGE_OPERATORS, Operator
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import CaptureError, instantiate_body, substitute, walk
from mplproof.core.types import INTEGER, ScalarType
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.approximations import convert_approximation
from mplproof.kernel.calculus.enclosures import (
    SERIES_THRESHOLDS,
    Accuracy,
    DivergenceError,
    enclose_integral,
    enclose_series,
)
from mplproof.kernel.calculus.expander import Expander, make_integer_path, make_real_path
from mplproof.kernel.calculus.expansions import ExpansionArithmetic, InsufficientOrderError
from mplproof.kernel.calculus.fragment import (
    CALCULUS_BINDERS,
    convert_interval_integral,
    differentiate_bounds,
    get_infinity_sign,
)
from mplproof.kernel.calculus.growth_text import format_growth
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.calculus.quadrature import Integrand
from mplproof.kernel.errors import (
    InsufficientPrecisionError,
    KernelError,
    UndefinedOnCellError,
    UndefinedValueError,
)
from mplproof.kernel.evaluation.ball_arithmetic import Value
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.evaluation.points import (
    SIGNS,
    Fails,
    Holds,
    OutsideDomain,
    PointResult,
    Undecided,
    Undefined,
    format_values,
)
from mplproof.kernel.typecheck import convert_to_nats

ACCURACIES = (Accuracy(16, 4), Accuracy(48, 7))  # each is tried only if the one before does not decide
MAX_UNROLLED_TERMS = 3000  # of the sums and products that contain a calculus term or a condition
MAX_ENCLOSED_TERMS = 64
_NEIGHBORHOOD = arb(0, 2.0**-60)


def certify(statement: Statement, point: Point, accuracies: Sequence[Accuracy] = ACCURACIES) -> PointResult:
    """Return what is certain about `statement`, whose variables are scalars, at `point`."""
    names = {name for name, declared in statement.variables if isinstance(declared, ScalarType)}
    if len(names) != len(statement.variables) or names != set(point):
        raise KernelError("a point gives a value to each variable of the statement, and each is a scalar")
    if any(value.free_variables or not is_scalar_expression(value) for value in point.values()):
        raise KernelError("each value of a point must be a scalar expression with no variable")
    if any(not proposition.free_variables <= names for proposition in (*statement.given, statement.claim)):
        raise KernelError("the statement has a variable that it does not declare")
    values = {name: convert_to_nats(value, statement.base) for name, value in point.items()}
    result: PointResult = Undecided("no accuracy was tried")
    for accuracy in accuracies:
        try:
            with ctx.workprec(PRECISION_BITS):
                result = _check_statement(statement, CalculusEvaluator(values, accuracy))
        except (KernelError, CaptureError) as error:
            return Undecided(str(error))
        if not isinstance(result, Undecided):
            break
    return result


def _check_statement(statement: Statement, evaluator: CalculusEvaluator) -> PointResult:
    undecided = Undecided("the enclosures are too wide to decide it")
    checked: Expr = statement.claim
    try:
        for name, declared in statement.variables:
            checked = Variable(name)
            is_finite = not isinstance(evaluator.evaluate(checked), float)
            if not is_finite or (declared == INTEGER and evaluator.evaluate_integer(checked) is None):
                return OutsideDomain(evaluator.point[name])
        for checked in statement.given:
            if not evaluator.is_true(convert_to_nats(checked, statement.base)):
                return OutsideDomain(checked)
    except UndefinedValueError:
        return OutsideDomain(checked)
    except InsufficientPrecisionError:
        return undecided
    undefined, is_decided = None, True
    for index, written_link in enumerate(split_links(statement.claim)):
        link = convert_to_nats(written_link, statement.base)
        try:
            if not evaluator.is_true(link):
                return Fails(index, evaluator.format_sides(link))
        except UndefinedValueError as error:
            culprit = _find_written_form(error.culprit, written_link, statement)
            undefined = undefined or Undefined(index, evaluator.format_sides(link), culprit, error.reason)
        except InsufficientPrecisionError:
            is_decided = False
    sides = tuple(
        evaluator.get_cached_value(convert_to_nats(side, statement.base)) for side in statement.claim.args
    )
    known_sides = () if any(side is None for side in sides) else sides
    return undefined or (Holds(known_sides) if is_decided else undecided._replace(sides=known_sides))


def _find_written_form(culprit: Expr, link: Expr, statement: Statement) -> Expr:
    """Return the part of `link` that `culprit` came from, or else its first calculus term or side."""
    nodes = list(walk(link))
    matches = [node for node in nodes if convert_to_nats(node, statement.base) == culprit]
    return (matches or [node for node in nodes if node.operator in CALCULUS_BINDERS] or link.args)[0]


class CalculusEvaluator:
    """Evaluates expressions in nats at `point`. Each calculus term becomes an exact value or an enclosure."""

    def __init__(self, point: Point, accuracy: Accuracy) -> None:
        self.point, self.accuracy = point, accuracy
        self._exact_evaluator = PointEvaluator(point, "e", symbolic=True)
        self._ball_evaluator = PointEvaluator(point, "e")  # its cache holds the value of each placeholder
        self._reduced: dict[Expr, Expr | UndefinedValueError] = {}
        self._infinite_terms: dict[Expr, float | None] = {}  # divergent terms, with their limit if known
        self._placeholder_count = self._unrolled_count = 0

    def _select_evaluator(self, *reduced: Expr) -> PointEvaluator:
        is_exact = all(each.free_variables <= self.point.keys() for each in reduced)
        evaluator = self._exact_evaluator if is_exact else self._ball_evaluator
        evaluator.term_counter[0] = 0
        return evaluator

    def evaluate(self, node: Expr) -> Value:
        reduced = self._reduce(node)
        return self._select_evaluator(reduced).evaluate(reduced)

    def evaluate_integer(self, node: Expr) -> int | None:
        reduced = self._reduce(node)
        return self._select_evaluator(reduced).evaluate_integer(reduced)

    def enclose(self, node: Expr) -> arb:
        value = self.evaluate(node)
        if isinstance(value, float):
            raise KernelError("an infinite value")
        return arb(value)

    def get_cached_value(self, side: Expr) -> Value | None:
        """Return the value of `side` if that needs no new enclosure."""
        with suppress(UndefinedValueError, InsufficientPrecisionError):
            if is_scalar_expression(side) or side in self._reduced:
                return self.evaluate(side)
        return self._infinite_terms.get(side) or (
            get_infinity_sign(side) * inf if get_infinity_sign(side) else None
        )

    def format_sides(self, link: Expr) -> tuple[str, ...]:
        if any(side.operator is Operator.LAMBDA for side in link.args):
            sides = [self._unroll_nested(substitute(side, self.point)) for side in link.args]
            return tuple(
                format_growth(side, self._make_oracle()) for side in sides if isinstance(side, Binder)
            )
        values = [self.get_cached_value(side) for side in link.args]
        missing = [
            "undefined" if isinstance(self._reduced.get(side), Exception) else "not computed"
            for side in link.args
        ]
        return format_values(
            [text if value is None else value for value, text in zip(values, missing, strict=True)]
        )

    def is_true(self, proposition: Expr) -> bool:
        if not isinstance(proposition, Relation):
            raise KernelError(f"{proposition.operator} cannot be decided together with a calculus term")
        if len(proposition.comparators) > 1:
            return all([self.is_true(link) for link in split_links(proposition)])  # noqa: C419 (each must be defined)
        (left, right), [comparator] = proposition.args, proposition.comparators
        if comparator == "approx":
            return self.is_true(convert_approximation(left, right))
        if comparator in ASYMPTOTIC_COMPARATORS:
            return self._decide_asymptotic_relation(left, comparator, right)
        if comparator not in SIGNS:
            raise KernelError(f"{comparator} does not compare numbers")
        if get_infinity_sign(left) or get_infinity_sign(right):
            first, second = (self._evaluate_extended(side, comparator) for side in (left, right))
            return (first > second) - (first < second) in SIGNS[comparator]
        first_reduced, second_reduced = self._reduce(left), self._reduce(right)
        sign = self._select_evaluator(first_reduced, second_reduced).compare(first_reduced, second_reduced)
        return sign in SIGNS[comparator]

    def _evaluate_extended(self, side: Expr, comparator: str) -> float:
        """Return +inf, -inf, or 0 for a finite value.

        A divergent term may equal an infinity. That it is strictly within one means that it converges.
        """
        if sign := get_infinity_sign(side):
            return sign * inf
        try:
            value = self.evaluate(side)
        except UndefinedValueError as error:
            if error.culprit not in self._infinite_terms or comparator in ("<", ">"):
                raise
            limit = self._infinite_terms.get(side)
            if limit is None or comparator != "=":
                raise KernelError("a term diverges, but not certainly to an infinity") from error
            return limit
        return value if isinstance(value, float) else 0.0

    def _reduce(self, node: Expr) -> Expr:
        """Return a scalar expression with the value of `node`, in the point's variables and placeholders."""
        if is_scalar_expression(node):
            return node
        if node not in self._reduced:
            try:
                self._reduced[node] = self._compute_reduction(node)
            except UndefinedValueError as error:
                self._reduced[node] = error
        reduced = self._reduced[node]
        if isinstance(reduced, UndefinedValueError):
            raise reduced
        return reduced

    def _compute_reduction(self, node: Expr) -> Expr:
        match node:
            case Binder(operator) if operator in CALCULUS_BINDERS:
                return self._reduce_calculus_term(node)
            case Binder(operator) if operator in RANGE_OPERATORS:
                return self._reduce(self._unroll(node))
            case Apply(Operator.INDICATOR, conditions):
                return Number(int(all(map(self.is_true, conditions))))
            case Apply(Operator.CASES, operands):
                for condition, value in zip(operands[::2], operands[1::2], strict=False):
                    if self.is_true(condition):
                        return self._reduce(value)
                if len(operands) % 2 == 0:
                    raise UndefinedValueError(node, "no case applies")
                return self._reduce(operands[-1])
            case Apply(Operator.DIFF, (Binder(Operator.INTEGRAL) as integral, Variable() as variable)):
                return self._reduce_integral_derivative(integral, variable)
            case Apply(operator, operands) if operands and operator is not Operator.DIFF:
                reduced = node.with_args(*map(self._reduce, operands))
                if is_scalar_expression(reduced):
                    return reduced
        raise KernelError(f"{node.operator} has no value together with a calculus term")

    def _evaluate_limits(self, term: Binder) -> list[int]:
        limits = [self.evaluate_integer(operand) for operand in term.operands]
        if None in limits:
            raise UndefinedValueError(term, "a limit is not an integer")
        return [limit for limit in limits if limit is not None]

    def _unroll(self, term: Binder) -> Expr:
        low, high = self._evaluate_limits(term)
        self._unrolled_count += max(0, high - low + 1)
        if self._unrolled_count > MAX_UNROLLED_TERMS:
            raise KernelError(f"more than {MAX_UNROLLED_TERMS:,} terms in sums and products")
        terms = [instantiate_body(term, Number(index)) for index in range(low, high + 1)]
        operator, identity = (Operator.ADD, 0) if term.operator is Operator.SUM else (Operator.MUL, 1)
        return make_call(operator, identity, identity, *terms)

    def _unroll_nested(self, node: Expr) -> Expr:
        """Write out each sum and product in `node` that has constant limits and a variable in its body."""
        if (
            isinstance(node, Binder)
            and node.operator in RANGE_OPERATORS
            and node.free_variables
            and not any(operand.free_variables for operand in node.operands)
        ):
            with suppress(UndefinedValueError):
                node = self._unroll(node)
        return node.with_args(*map(self._unroll_nested, node.args))

    def _reduce_integral_derivative(self, integral: Binder, variable: Variable) -> Expr:
        """Apply Leibniz's rule, if the integral converges and is analytic at each moving bound."""
        formula = differentiate_bounds(integral, variable)
        self._enclose_constant(integral)
        body = substitute(integral, self.point)
        assert isinstance(body, Binder)
        integrand = Integrand(body.body, body.variable.name, self._enclose_constant)
        for bound in integral.operands:
            is_moving = variable.name in bound.free_variables
            if (
                is_moving
                and not integrand.evaluate(
                    acb(self._enclose_constant(bound)) + acb(_NEIGHBORHOOD, _NEIGHBORHOOD), True
                ).is_finite()
            ):
                raise KernelError("the integrand may not be continuous at a bound")
        self._enclose_constant(formula)
        return self._reduce(formula)

    def _make_placeholder(self, enclosure: arb | float) -> Expr:
        self._placeholder_count += 1
        if self._placeholder_count > MAX_ENCLOSED_TERMS:
            raise KernelError(f"more than {MAX_ENCLOSED_TERMS} integrals and series at one point")
        placeholder = Variable(f"#term{self._placeholder_count}")
        self._ball_evaluator.cache[placeholder] = enclosure
        return placeholder

    def _reduce_calculus_term(self, written: Binder) -> Expr:
        term = self._unroll_nested(substitute(convert_interval_integral(written), self.point))
        if not isinstance(term, Binder) or term.operator is Operator.INTEGRAL_OVER:
            raise KernelError("the domain of the integral is not supported")
        try:
            if term.operator is Operator.LIMIT:
                return self._reduce_limit(term)
            if term.operator is Operator.INTEGRAL:
                return self._make_placeholder(enclose_integral(term, self.accuracy, self._enclose_constant))
            [low] = self._evaluate_limits(term)
            return self._make_placeholder(enclose_series(term, low, self.accuracy, self.enclose))
        except DivergenceError as error:
            self._infinite_terms[written] = error.sign * inf if error.sign else None
            raise UndefinedValueError(written, str(error)) from error
        except asymptotics.NoLimitError as error:
            raise UndefinedValueError(written, f"the limit does not exist: {error}") from error
        except (UndefinedOnCellError, UndefinedValueError) as error:
            reason = error.reason if isinstance(error, UndefinedValueError) else str(error)
            raise UndefinedValueError(
                written, f"{reason}, within the range of {written.variable.name}"
            ) from error

    def _enclose_constant(self, node: Expr) -> arb:
        """Enclose a part of a term that need not be defined for the term to be."""
        try:
            return self.enclose(node)
        except UndefinedValueError as error:
            raise KernelError(error.reason) from error

    def _make_oracle(self) -> ParameterOracle:
        return ParameterOracle({}, enclose_constant=self._enclose_constant)

    def _reduce_limit(self, term: Binder) -> Expr:
        oracle = self._make_oracle()
        try:
            value = asymptotics.find_limit(term, oracle)
        finally:
            self._check_ranges(oracle)
        if isinstance(value, float):
            return self._make_placeholder(value)
        if value.free_variables:
            return self._make_placeholder(oracle.evaluate_at_sample(value))
        return build_expression(value)

    def _decide_asymptotic_relation(self, left: Expr, comparator: str, right: Expr) -> bool:
        oracle = self._make_oracle()
        sides = [self._unroll_nested(substitute(side, self.point)) for side in (left, right)]
        try:
            result = asymptotics.decide_asymptotic_relation(sides[0], comparator, sides[1], oracle)
        except UndefinedOnCellError as error:
            raise UndefinedValueError(
                left, f"{error}, at arbitrarily large values of the variable"
            ) from error
        self._check_ranges(oracle)
        return result

    def _check_ranges(self, oracle: ParameterOracle) -> None:
        """Raise unless each term of the oracle's `range_conditions` has a value up to any finite limit.

        An explicit expansion shows that the body is defined and locally bounded from a threshold on.
        """
        for term in dict.fromkeys(oracle.range_conditions):
            self._check_range(term)

    def _check_range(self, term: Binder) -> None:
        is_series, name, low = term.operator is Operator.SERIES, term.variable.name, term.operands[0]
        offset = max(self._evaluate_limits(term)[0], 0) if is_series else 0
        path = make_integer_path(name) if is_series else make_real_path(name, None, -1)
        body = self._remove_partial_sums(term.body, term.variable) if is_series else term.body
        for threshold in (each + offset for each in SERIES_THRESHOLDS):
            with suppress(InsufficientOrderError):
                Expander(
                    ExpansionArithmetic(ParameterOracle({}), self.accuracy.order, threshold), path
                ).expand(body)
                break
        else:
            raise KernelError("the body of a sum or an integral may be undefined")
        operator = Operator.SUM if is_series else Operator.INTEGRAL
        self._enclose_constant(make_call(operator, body, term.variable, low, threshold))

    def _remove_partial_sums(self, node: Expr, index: Variable) -> Expr:
        """Return an expression with the domain of `node`, with 1 for each finite sum up to `index`."""
        match node:
            case Binder(Operator.SUM, body, variable, (low, high)) if high == index:
                series = Binder(Operator.SERIES, body, variable, (low,))
                if not series.free_variables:
                    self._check_range(series)
                    return Number(1)
            case Apply(Operator.ADD | Operator.MUL | Operator.NEG, operands):
                return node.with_args(*[self._remove_partial_sums(operand, index) for operand in operands])
            case Apply(Operator.DIV, (dividend, divisor)):
                return self._remove_partial_sums(dividend, index) / divisor
        return node
