"""The value of an untyped expression at a pseudo-random point.

A name without a definition is a smooth pseudo-random function of its indices and arguments. A matrix is 1 by
1, a random variable is constant, and a set has two elements. A conditional mass function is a quotient of
joint ones, so that the chain rule and Bayes' theorem hold.
"""

import cmath
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from random import Random
from typing import Self

from mplproof.analysis.lints.untyped.lookups import (
    PARTIAL_DERIVATIVE,
    Definition,
    Definitions,
    Signature,
    split_lookup,
)
from mplproof.analysis.lints.untyped.operations import AGGREGATES_BY_OPERATOR, FUNCTIONS_BY_OPERATOR, Value
from mplproof.core.expressions import Binder, Expr, Number, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.numeric.calculus import Estimate, Status, estimate_integral, estimate_limit, estimate_series

type Bindings = Mapping[str, Value]
type LookupKey = tuple[Signature, tuple[Value, ...]]

MAX_TERMS = 200
MAX_RECURRENCE_INDEX = 9
DIFFERENCE_STEP = 1e-4
FORMAL_SERIES_END = 5
DIVERGENT_LIMIT = 1e30  # stands for an infinite limit
_FORMAL_BOUNDS = {math.inf: 1.9, -math.inf: 0.23}
_GAUSS_RULE = ((0.5 - math.sqrt(1 / 12), 0.5), (0.5 + math.sqrt(1 / 12), 0.5))
_split_lookup_cached = lru_cache(4096)(split_lookup)


class BudgetError(Exception):
    """The evaluations for one link have visited too many nodes."""


@dataclass(slots=True)
class Budget:
    remaining_nodes: int


@dataclass(frozen=True, slots=True)
class Interpretation:
    """How names and operators are read, whatever the point.

    `integer_ranks` has the integer names: rank 1 for a size, rank 0 for an index below it.
    With `is_analytic`, integrals, series and limits are estimated; otherwise each is some linear functional.
    With `has_single_entries`, every size is 1 and a vector is its only entry.
    With `has_one_domain`, all sets have the same elements.
    Each of `random_names` has a value for each of three outcomes.
    """

    integer_ranks: Mapping[str, int] = field(default_factory=dict)
    definitions: Definitions = field(default_factory=dict)
    log_base: float = math.e
    imaginary_unit: str = ""
    is_analytic: bool = False
    has_single_entries: bool = False
    has_one_domain: bool = False
    random_names: frozenset[str] = frozenset()


@lru_cache(8192)
def _draw_uniforms(seed: int, name: object) -> tuple[float, ...]:
    generator = Random(f"{seed} {name}")
    return tuple([generator.random() for _ in range(8)])


def _to_integer(value: Value) -> int:
    rounded: int = round(value)
    if abs(value - rounded) > 1e-9:
        raise ValueError(f"{value} is not an integer")
    return rounded


def _get_converged_value(estimate: Estimate) -> float:
    if estimate.status is not Status.CONVERGED or estimate.error > 1e-7 * max(abs(estimate.value), 1e-3):
        raise ValueError("no reliable estimate")
    return estimate.value


class Sample:
    """One point of `interpretation`. Reals are below 1 if `seed` is even, and above 1 if it is odd.

    `offsets` are added to the values of the given lookups.
    """

    def __init__(
        self,
        interpretation: Interpretation,
        seed: int,
        budget: Budget,
        offsets: Mapping[LookupKey, float] | None = None,
        outcome: int = 0,
    ) -> None:
        self.interpretation, self.seed, self.budget = interpretation, seed, budget
        self.offsets, self.outcome = offsets or {}, outcome
        self._values: dict[object, Value] = {}
        self._active_lookups: set[LookupKey] = set()

    def evaluate(self, expression: Expr) -> Value | None:
        """Return the finite value of `expression`, or None if it has none. May raise `BudgetError`."""
        try:
            value = self._evaluate(expression, {})
        except ArithmeticError, ValueError, TypeError, RecursionError:
            return None
        return value if cmath.isfinite(value) else None

    def shift_lookup(self, lookup: Expr, offset: float, bindings: Bindings | None = None) -> Self:
        """Return the point at which the name, entry or call `lookup` is greater by `offset`."""
        key = self._get_lookup_key(lookup, bindings or {})
        offsets = {**self.offsets, key: self.offsets.get(key, 0.0) + offset}
        return type(self)(self.interpretation, self.seed, self.budget, offsets, self.outcome)

    def _evaluate(self, expression: Expr, bindings: Bindings) -> Value:
        self.budget.remaining_nodes -= 1
        if isinstance(expression, Number):
            return expression.value.numerator / expression.value.denominator
        key: object = expression
        if bindings:
            if isinstance(expression, Variable) and expression.name in bindings:
                return bindings[expression.name]
            names = expression.free_variables
            key = (expression, *[item for item in bindings.items() if item[0] in names])
        value = self._values.get(key)
        if value is None:
            if self.budget.remaining_nodes < 0:
                raise BudgetError
            value = self._values[key] = self._compute(expression, bindings)
        return value

    def _evaluate_all(self, expressions: Iterable[Expr], bindings: Bindings) -> list[Value]:
        return [self._evaluate(expression, bindings) for expression in expressions]

    def _compute(self, expression: Expr, bindings: Bindings) -> Value:
        operator, args = expression.operator, expression.args
        if function := FUNCTIONS_BY_OPERATOR.get(operator):
            return function(*self._evaluate_all(args, bindings))
        if isinstance(expression, Binder):
            return self._compute_binder(expression, bindings)
        match operator:
            case Operator.VARIABLE | Operator.ENTRY | Operator.APPLY:
                return self._look_up(self._get_lookup_key(expression, bindings))
            case Operator.LOG:
                return math.log(self._evaluate(args[0], bindings), self.interpretation.log_base)
            case Operator.EXPECTATION | Operator.VARIANCE | Operator.COVARIANCE if (
                self.interpretation.random_names
            ):
                return self._compute_moment(expression, bindings)
            case Operator.ENTROPY | Operator.INFORMATION:
                return self._compute_information(expression, bindings)
            case Operator.EXPECTATION:
                return self._evaluate(args[0], bindings)
            case Operator.WEIGHT:
                return self._compute_conditional_mass(expression, bindings)
            case _ if operator is PARTIAL_DERIVATIVE:
                return self._differentiate(args[0], args[1], bindings)
        name = expression.comparators if isinstance(expression, Relation) else operator
        return self._apply_generic(name, self._evaluate_all(args, bindings))

    def _apply_generic(self, name: object, arguments: Sequence[Value]) -> float:
        uniforms = _draw_uniforms(self.seed, name)
        phase = 6.0 * uniforms[0]
        for position, argument in enumerate(arguments):
            real_argument = argument.real + 0.7 * argument.imag if math.isfinite(argument.real) else 9.0
            phase += (0.6 + uniforms[position % 7 + 1]) * real_argument + 0.3 * math.sin(phase)
        wave = math.sin(phase) if arguments else 2 * uniforms[0] - 1
        return 2.1 + 0.9 * wave if self.seed % 2 else 0.5 + 0.35 * wave

    def _get_lookup_key(self, expression: Expr, bindings: Bindings) -> LookupKey:
        lookup = _split_lookup_cached(expression)
        if lookup is None:
            raise ValueError(f"{expression!r} is not a lookup")
        signature = lookup.signature
        operands = self._evaluate_all(lookup.operands, bindings) if lookup.operands else []
        if signature.name in bindings:  # an entry of a bound vector, or a call of a bound function
            return Signature("#bound", *signature[1:]), (*operands, bindings[signature.name])
        if self.interpretation.has_single_entries and operands and set(operands) == {1.0}:
            return Signature(signature.name, 0, 0), ()
        return signature, tuple(operands)

    def _look_up(self, key: LookupKey) -> Value:
        signature, operands = key
        interpretation = self.interpretation
        definition = interpretation.definitions.get(signature)
        bindings = _bind_parameters(definition, key) if definition else None
        if definition and bindings is not None and key not in self._active_lookups:
            self._active_lookups.add(key)
            try:
                value = self._evaluate(definition.right, bindings)
            finally:
                self._active_lookups.remove(key)
        elif not operands and signature.name == interpretation.imaginary_unit:
            value = 1j
        elif not operands and signature.name in interpretation.integer_ranks:
            value = self._draw_integer(signature.name)
        elif signature.name in interpretation.random_names:
            value = self._apply_generic((signature, self.outcome), operands)
        else:
            value = self._apply_generic(signature, operands)
        return value + self.offsets.get(key, 0.0) if self.offsets else value

    def _draw_integer(self, name: str) -> float:
        if self.interpretation.has_single_entries:
            return 1.0
        ranks = self.interpretation.integer_ranks
        position = sorted(other for other in ranks if ranks[other] == ranks[name]).index(name)
        variation = (position * (1 + self.seed // 3) + self.seed) % 3
        return float(variation + (4 if ranks[name] else 1))

    def _compute_moment(self, moment: Expr, bindings: Bindings) -> Value:
        samples = [
            Sample(self.interpretation, self.seed, self.budget, self.offsets, outcome) for outcome in range(3)
        ]
        first, second = (
            [sample._evaluate(arg, bindings) for sample in samples]
            for arg in (moment.args[0], moment.args[-2])
        )
        if moment.operator is Operator.EXPECTATION:
            return sum(first) / 3
        return math.sumprod(first, second) / 3 - sum(first) * sum(second) / 9

    def _apply_to_joint(
        self, name: object, indices: Sequence[Value], joints: Sequence[Expr], bindings: Bindings
    ) -> float | None:
        """Return a generic symmetric function of the members of `joints`, or None if they have none."""
        members = self._evaluate_all([*joint.args for joint in joints], bindings)
        codes = [self._apply_generic("member", [member]) for member in members]
        return self._apply_generic(name, [*indices, 3 * sum(codes)]) if codes else None

    def _compute_conditional_mass(self, mass: Expr, bindings: Bindings) -> Value:
        name, indices = self._get_lookup_key(mass.args[0], bindings)
        joint, marginal = (
            self._apply_to_joint(name, indices, mass.args[start:], bindings) or 1.0 for start in (1, 2)
        )
        return joint / marginal

    def _compute_information(self, quantity: Expr, bindings: Bindings) -> Value:
        """Return an entropy or a mutual information as a sum of generic joint entropies."""

        def compute_entropy(*joints: Expr) -> float:
            return self._apply_to_joint(Operator.ENTROPY, (), joints, bindings) or 0.0

        first, *others = quantity.args
        conditional = compute_entropy(first, *others) - compute_entropy(*others)
        if quantity.operator is Operator.ENTROPY:
            return conditional
        return compute_entropy(first, others[1]) - compute_entropy(others[1]) - conditional

    def _differentiate(self, body: Expr, target: Expr, bindings: Bindings) -> Value:
        """Return a central difference, or a generic value if `body` depends on `target` only implicitly."""
        steps = (DIFFERENCE_STEP, -DIFFERENCE_STEP)
        if isinstance(target, Variable) and target.name in bindings:
            center = bindings[target.name]
            above, below = (self._evaluate(body, {**bindings, target.name: center + step}) for step in steps)
        else:
            above, below = (
                self.shift_lookup(target, step, bindings)._evaluate(body, bindings) for step in steps
            )
        if above == below:
            return self._apply_generic(PARTIAL_DERIVATIVE, [above, self._evaluate(target, bindings)])
        return (above - below) / (2 * DIFFERENCE_STEP)

    def _compute_binder(self, binder: Binder, bindings: Bindings) -> Value:
        def evaluate_body(value: Value) -> Value:
            return self._evaluate(binder.body, {**bindings, binder.variable.name: value})

        operator, is_analytic = binder.operator, self.interpretation.is_analytic
        operands = self._evaluate_all(binder.operands, bindings)
        match operator, operands:
            case Operator.GRADIENT, [point]:
                return self._differentiate(
                    binder.body, binder.variable, {**bindings, binder.variable.name: point}
                )
            case Operator.SUM, [low, math.inf] if is_analytic:
                if any(node.operator is Operator.ENTRY for node in walk(binder.body)):
                    return _sum_geometric_tail(evaluate_body, low)
                return _get_converged_value(estimate_series(evaluate_body, low))
            case Operator.SUM, [low, high] if high < low - 1:  # so that splitting a range is an identity
                return -sum(map(evaluate_body, _list_indices(high + 1, low - 1)))
            case Operator.SUM | Operator.PRODUCT, [low, high]:
                return AGGREGATES_BY_OPERATOR[operator](map(evaluate_body, _list_indices(low, high)))
            case Operator.INTEGRAL, [low, high] if is_analytic:
                return _get_converged_value(estimate_integral(evaluate_body, low, high))
            case Operator.INTEGRAL, [low, high]:
                low, high = (_FORMAL_BOUNDS[each] if math.isinf(each) else each for each in operands)
                width = high - low
                return sum(width * weight * evaluate_body(low + width * node) for node, weight in _GAUSS_RULE)
            case Operator.LIMIT, [target] if is_analytic:
                estimate = estimate_limit(evaluate_body, target, side=1)
                is_infinite = estimate.status is Status.DIVERGENT and math.isinf(estimate.value)
                nearby = math.copysign(60.0, target) if math.isinf(target) else target + 1e-4
                is_infinite = is_infinite and abs(evaluate_body(nearby)) > 20
                return (
                    math.copysign(DIVERGENT_LIMIT, estimate.value)
                    if is_infinite
                    else _get_converged_value(estimate)
                )
            case Operator.LIMIT, [target]:
                return evaluate_body(7.0 if math.isinf(target) else target + 0.37)
        if self.interpretation.has_single_entries:
            return evaluate_body(1.0)
        operands = [] if self.interpretation.has_one_domain else operands
        values = [evaluate_body(self._apply_generic(element, operands)) for element in range(2)]
        if aggregate := AGGREGATES_BY_OPERATOR.get(operator):
            return aggregate(values)
        return self._apply_generic(operator, values)


def _sum_geometric_tail(term: Callable[[float], Value], low: float) -> Value:
    """Return the sum of a series with pseudo-random terms, which cannot be extrapolated."""
    first = total = term(low)
    for count in range(1, MAX_TERMS):
        total += (last := term(low + count))
        if abs(last) <= 1e-10 * abs(total):
            return total
        if count >= 10 and abs(last) > abs(first) * 0.8**count:
            break
    raise ValueError("the terms do not decay geometrically")


def _list_indices(low: float, high: float) -> list[float]:
    first = -1 if low == -math.inf else _to_integer(low)
    last = max(first + 1, FORMAL_SERIES_END) if high == math.inf else _to_integer(high)
    if last - first > MAX_TERMS:
        raise ValueError(f"more than {MAX_TERMS} terms")
    return [float(index) for index in range(first, last + 1)]


def _bind_parameters(definition: Definition, key: LookupKey) -> dict[str, Value] | None:
    """Return the parameter values with which `definition` defines `key`, or None if it does not.

    A recurrence applies only to indices from 0 to `MAX_RECURRENCE_INDEX`, which ends its recursion.
    """
    signature, operands = key
    is_recurrence = signature.name in definition.right.free_variables
    bindings = {}
    for (name, offset), operand in zip(definition.parameters, operands, strict=True):
        if name is None:
            if operand != offset:
                return None
        elif is_recurrence and not 0 <= operand - offset <= MAX_RECURRENCE_INDEX:
            return None
        else:
            bindings[name] = operand - offset
    return bindings
