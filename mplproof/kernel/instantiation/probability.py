"""Expectations and information measures on a finite probability space."""

from collections import defaultdict
from collections.abc import Sequence
from fractions import Fraction

from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation import arrays
from mplproof.kernel.instantiation.arrays import ONE, ZERO, Array, make_scalar
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.propositions import is_true
from mplproof.kernel.instantiation.values import Scope, Table, Value
lazy from mplproof.kernel.instantiation.expansion import Expander


def expand_probability(expander: Expander, node: Expr, scope: Scope) -> Value:
    args = node.args
    match node.operator:
        case Operator.EXPECTATION:
            outcomes = _get_matching_outcomes(expander, args[1], scope)
            for event in args[2:]:
                outcomes = [w for w in outcomes if expander.expand_integer(event, scope.at_outcome(w))]
            if not outcomes:
                raise UndefinedError(node, "the condition has probability 0")
            values = [expander.expand_array(args[0], scope.at_outcome(w)) for w in outcomes]
            return _compute_mean(expander, values, outcomes)
        case Operator.VARIANCE | Operator.COVARIANCE:
            outcomes = _get_matching_outcomes(expander, args[-1], scope)
            first, second = [_subtract_mean(expander, arg, scope, outcomes) for arg in (args[0], args[-2])]
            products = list(map(arrays.multiply_matrices, first, map(arrays.transpose, second), strict=True))
            return _compute_mean(expander, products, outcomes)
        case Operator.INDICATOR:
            truth_values = [is_true(expander, arg, scope) for arg in args]  # each must be defined
            return make_scalar(ONE if all(truth_values) else ZERO)
        case Operator.MASS:
            joint, given = [_compute_masses(expander, scope, *joints) for joints in (args, args[1:])]
            return make_scalar(Number(joint[scope.outcome] / given[scope.outcome]))
        case Operator.WEIGHT:
            distribution = expander.expand(args[0], scope)
            if not isinstance(distribution, Table):
                raise KernelError("expected a distribution")
            key = expander.expand_key(args[1].args, scope), expander.expand_key(args[2].args, scope)
            return expander.look_up(distribution, key)
        case Operator.ENTROPY | Operator.INFORMATION:
            return make_scalar(_compute_information(expander, args[0], args[-2], args[-1], scope))
        case Operator.TOTAL_VARIATION:
            differences: dict[tuple[Expr, ...], Fraction] = defaultdict(Fraction)
            for outcome, probability in enumerate(expander.probabilities):
                differences[expander.expand_label(args[0].args, scope.at_outcome(outcome))] += probability
                differences[expander.expand_label(args[1].args, scope.at_outcome(outcome))] -= probability
            return make_scalar(Number(sum(map(abs, differences.values()), Fraction(0)) / 2))
        case Operator.RELATIVE_ENTROPY:
            return make_scalar(_compute_relative_entropy(expander, node, scope))
    raise NotImplementedError(node.operator)


def _get_keys(expander: Expander, scope: Scope, *joints: Expr) -> list[tuple[Expr, ...]]:
    """Return the values of the variables of `joints` at each outcome."""
    variables = [*joint.args for joint in joints]
    outcome_count = len(expander.probabilities)
    expander.count_steps(outcome_count // 10)
    return [expander.expand_label(variables, scope.at_outcome(outcome)) for outcome in range(outcome_count)]


def _get_matching_outcomes(expander: Expander, joint: Expr, scope: Scope) -> list[int]:
    """Return the outcomes at which `joint` has the value that it has at the outcome of `scope`."""
    keys = _get_keys(expander, scope, joint)
    return [outcome for outcome, key in enumerate(keys) if key == keys[scope.outcome]]


def _compute_masses(expander: Expander, scope: Scope, *joints: Expr) -> list[Fraction]:
    """Return for each outcome the probability of the values that `joints` take there."""
    keys = _get_keys(expander, scope, *joints)
    totals: dict[tuple[Expr, ...], Fraction] = defaultdict(Fraction)
    for key, probability in zip(keys, expander.probabilities, strict=True):
        totals[key] += probability
    return [totals[key] for key in keys]


def _compute_mean(expander: Expander, values: Sequence[Array], outcomes: Sequence[int]) -> Array:
    probabilities = [expander.probabilities[outcome] for outcome in outcomes]
    total = sum(probabilities)
    weights = [Number(probability / total) for probability in probabilities]
    return arrays.map_entries(arrays.add, *map(arrays.scale, weights, values, strict=True))


def _subtract_mean(expander: Expander, node: Expr, scope: Scope, outcomes: Sequence[int]) -> list[Array]:
    values = [expander.expand_array(node, scope.at_outcome(outcome)) for outcome in outcomes]
    mean = _compute_mean(expander, values, outcomes)
    return [arrays.map_entries(arrays.subtract, value, mean) for value in values]


def _compute_information(expander: Expander, first: Expr, second: Expr, given: Expr, scope: Scope) -> Expr:
    """I(A; B | C) is the mean of log(P(A, B, C) P(C) / (P(A, C) P(B, C))), and H(A | C) is I(A; A | C)."""
    groups = ((first, second, given), (given,), (first, given), (second, given))
    masses = [_compute_masses(expander, scope, *joints) for joints in groups]
    weights: dict[Fraction, Fraction] = defaultdict(Fraction)
    for probability, p_abc, p_c, p_ac, p_bc in zip(expander.probabilities, *masses, strict=True):
        weights[p_abc * p_c / (p_ac * p_bc)] += probability
    terms = [
        Number(weight) * make_call(Operator.LOG, ratio) for ratio, weight in weights.items() if ratio != 1
    ]
    return arrays.add(*terms)


def _compute_relative_entropy(expander: Expander, node: Expr, scope: Scope) -> Expr:
    """a log(a/b) for a, b >= 0 is 0 if a = 0, and else infinite if b = 0, as KL(1, 0) is."""
    a, b = [expander.expand_scalar(arg, scope) for arg in node.args]
    signs = expander.compare(a), expander.compare(b)
    if -1 in signs:
        raise UndefinedError(node, "relent has no value at a negative argument")
    if 0 in signs:
        return make_call(Operator.KL, signs[0], 0)
    return a * make_call(Operator.LOG, a / b)
