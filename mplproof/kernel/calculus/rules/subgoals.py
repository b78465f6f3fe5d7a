"""The checks and subgoals that the calculus rules share.

Most rules replace a term of the claim by an expression. Their other subgoals show that wherever the
replacement has a value, the term has the same value. So the new claim implies the old one.
"""

from collections.abc import Iterable
from fractions import Fraction

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import instantiate_body
from mplproof.core.types import INTEGER, REAL, ScalarType
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.fragment import NEGATIVE_INFINITY, get_infinity_sign
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.definedness import is_finite_valued
from mplproof.kernel.typed.goals import TypedGoal, convert_to_natural_units
from mplproof.kernel.typed.replacement import replace_subterm


def check_numbers(goal: TypedGoal, *expressions: Expr) -> None:
    """Raise unless each of `expressions` is a number in nats that is not random and is never infinite."""
    context = goal.context
    for expression in expressions:
        if not (context.is_scalar(expression) and context.is_deterministic(expression)):
            raise KernelError("expected a number that is not random")
        if not is_finite_valued(expression) or convert_to_natural_units(expression, "e") != expression:
            raise KernelError("expected an expression that is never infinite and has only natural logarithms")


def check_term(goal: TypedGoal, term: Expr, *operators: Operator) -> Binder:
    """Return `term` if it is a binder of one of `operators` that passes `check_numbers`."""
    if not isinstance(term, Binder) or term.operator not in operators:
        raise KernelError(f"expected a {' or a '.join(operators)}")
    check_numbers(goal, term)
    return term


def apply_function(goal: TypedGoal, function: Expr, argument: Expr, is_elementary: bool = False) -> Expr:
    """Return the body of the lambda `function` at `argument`. The lambda's domain is ignored."""
    if not isinstance(function, Binder) or function.operator is not Operator.LAMBDA:
        raise KernelError("expected a lambda")
    if is_elementary and not is_scalar_expression(function.body):
        raise KernelError("expected a lambda whose body is a scalar expression")
    value = instantiate_body(function, argument)
    check_numbers(goal, value)
    return value


def replace_term(goal: TypedGoal, term: Expr, replacement: Expr) -> TypedGoal:
    claim = replace_subterm(goal.claim, term, replacement)
    if claim == goal.claim:
        raise KernelError("the term is not in the claim")
    return goal.with_claim(claim)


def require_increasing_bounds(goal: TypedGoal, integral: Binder) -> list[TypedGoal]:
    """Return subgoals under which the bounds of `integral` are defined, and the lower is below the upper."""
    low, high = integral.operands
    if get_infinity_sign(low) > 0 or get_infinity_sign(high) < 0:
        raise KernelError("the bounds of the integral are reversed")
    finite_bounds = [bound for bound in (low, high) if not get_infinity_sign(bound)]
    if len(finite_bounds) < 2:
        return goal.require_defined(*finite_bounds)
    return goal.require(make_relation(low, "<", high))


def require_integers(goal: TypedGoal, *limits: Expr) -> list[TypedGoal]:
    if any(goal.context.infer_type(limit) is not INTEGER for limit in limits):
        raise KernelError("a limit of a sum may not be an integer")
    return goal.require_defined(*limits)


def enter_range(goal: TypedGoal, term: Binder) -> tuple[TypedGoal, Variable]:
    """Return `goal` with a fresh variable in the open range of an integral, or in the range of a series."""
    if term.operator is not Operator.INTEGRAL:
        inner, index = goal.with_variable(term.variable.name, INTEGER)
        return inner.with_hypotheses(make_relation(term.operands[0], "<=", index)), index
    inner, variable = goal.with_variable(term.variable.name, REAL)
    low, high = term.operands
    lower = [] if get_infinity_sign(low) else [make_relation(low, "<", variable)]
    upper = [] if get_infinity_sign(high) else [make_relation(variable, "<", high)]
    return inner.with_hypotheses(*lower, *upper), variable


def make_end_limits(body: Expr, variable: Variable, integral: Binder) -> tuple[Binder, Binder]:
    """Return the limits of `body` as `variable` tends to each bound of `integral` from inside its range."""
    low, high = integral.operands
    return (
        Binder(Operator.LIMIT, body, variable, (make_call(Operator.INTERVAL, low, INFINITY), low)),
        Binder(Operator.LIMIT, body, variable, (make_call(Operator.INTERVAL, NEGATIVE_INFINITY, high), high)),
    )


def make_sequence_limit(body: Expr, index: Variable) -> Binder:
    return Binder(Operator.LIMIT, body, index, (make_call(Operator.INTEGERS), INFINITY))


def add_terms(terms: Iterable[Expr]) -> Expr:
    """Return the sum of `terms` without those that are the literal 0."""
    kept = [term for term in terms if term not in (Number(0), -Number(0))]
    return make_call(Operator.ADD, *kept) if len(kept) > 1 else kept[0] if kept else Number(0)


def multiply_by(coefficient: Expr, term: Expr) -> Expr:
    return term if coefficient == Number(1) else coefficient * term


def make_oracle(goal: TypedGoal, expression: Expr, sample: tuple[Expr, ...]) -> ParameterOracle:
    """Return an oracle for the free variables of `expression`, whose values are `sample` in sorted order."""
    types, names = dict(goal.variables), sorted(expression.free_variables)
    if not all(isinstance(types[name], ScalarType) for name in names):
        raise KernelError("a parameter is not a scalar")
    if convert_to_natural_units(expression, "e") != expression:
        raise KernelError("expected only natural logarithms")
    values = [Fraction(value.value) for value in sample if isinstance(value, Number)]
    if not len(values) == len(sample) == len(names):
        raise KernelError("the sample needs one number for each parameter")
    integers = frozenset(name for name in names if types[name] is INTEGER)
    return ParameterOracle(dict(zip(names, values, strict=True)), integers)


def require_oracle_conditions(goal: TypedGoal, oracle: ParameterOracle) -> list[TypedGoal]:
    """Return subgoals under which the calculations that used `oracle` are valid."""
    signs = [
        make_relation(build_expression(function), ">" if is_strict else ">=", 0)
        for function, is_strict in oracle.sign_conditions.items()
    ]
    subgoals = goal.require(*signs)
    for term in dict.fromkeys(oracle.range_conditions):
        inner, variable = enter_range(goal, term)
        if term.operator is Operator.SERIES:
            subgoals += inner.require_defined(instantiate_body(term, variable))
        else:
            subgoals += inner.require_defined(term.with_args(*term.args[:3], variable))
    return subgoals
