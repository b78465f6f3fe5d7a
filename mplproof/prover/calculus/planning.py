"""The plans to try on a goal with a calculus term. A plan is a suggestion, which the kernel's rules check."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction

from mplproof.core.expressions import INFINITY, Binder, Expr, Number, Variable, make_relation
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, RANGE_OPERATORS, Operator
from mplproof.core.traversal import instantiate_body, substitute, walk
from mplproof.core.types import REAL
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.fragment import CALCULUS_BINDERS, contains_calculus
from mplproof.kernel.calculus.oracle import UnknownSignError
from mplproof.kernel.calculus.rules.comparison import find_tail_signs
from mplproof.kernel.calculus.rules.limits import enter_tail
from mplproof.kernel.calculus.rules.subgoals import enter_range
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.definedness import match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.replacement import replace_subterm
from mplproof.prover.calculus.integrals import IntegralPlanner, plan_orientation
from mplproof.prover.calculus.region import CaseSplitRequest, Plan, get_region, make_lambda
from mplproof.prover.calculus.series import SeriesPlanner

EVENTUAL_THRESHOLD = 3  # from which a body is rewritten under a limit
MAX_EVALUATION_STEPS = 12
# The intervals on which the integrand of a differentiated integral may be continuous.
_NEIGHBORHOODS = (
    (-INFINITY, INFINITY),
    (Number(0), INFINITY),
    (Number(1), INFINITY),
    (Number(-1), Number(1)),
    (Number(0), Number(1)),
)


@contextmanager
def suppress_kernel_error() -> Iterator[None]:
    """Suppress `KernelError`, unless it is about the sign of a parameter, which a case split may settle."""
    try:
        yield
    except UnknownSignError as error:
        if error.function.free_variables and not any(
            name.startswith("#") for name in error.function.free_variables
        ):
            raise CaseSplitRequest(error.function) from error
    except KernelError:
        pass


def find_term(
    expression: Expr, operators: tuple[Operator, ...], bound_names: frozenset[str] = frozenset()
) -> Binder | None:
    """Return the first outermost binder of `operators` in `expression` that has no bound variable free."""
    if isinstance(expression, Binder):
        if expression.operator in operators and expression.free_variables.isdisjoint(bound_names):
            return expression
        bound_names |= {expression.variable.name}
    return next(filter(None, (find_term(each, operators, bound_names) for each in expression.args)), None)


def generate_plans(goal: TypedGoal) -> Iterator[Plan]:
    """Yield plans for `goal`, whose claim is one link. Raise `CaseSplitRequest` if they depend on a sign."""
    claim, comparator = goal.claim, get_comparator(goal.claim)
    if comparator == "approx":
        yield [("approximation", ())]
        return
    for node in walk(claim):
        if node.operator is Operator.DIFF and node.args[0].operator is Operator.INTEGRAL:
            for neighborhood in _NEIGHBORHOODS:
                yield [("integral_derivative", (node, neighborhood))]
            return
    term = find_term(claim, CALCULUS_BINDERS)
    if term is not None:
        with suppress_kernel_error():
            yield from _generate_convergence_plans(goal, term)
        total = find_term(claim, (Operator.SUM,))
        if (
            total is not None
            and term.operator is Operator.SERIES
            and instantiate_body(total, term.variable) == term.body
        ):
            yield [("partial_sum", (total,))]
        if not claim.free_variables and comparator in ("<", ">", "!=", "<=", ">="):
            yield [("enclosure", ())]
        yield from generate_term_plans(goal, term)
    elif comparator in ASYMPTOTIC_COMPARATORS:
        with suppress_kernel_error():
            region = get_region(goal)
            sample, oracle = region.list_sample_values(claim), region.make_oracle()
            if asymptotics.decide_asymptotic_relation(claim.args[0], comparator, claim.args[1], oracle):
                region.check_conditions(oracle)
                yield [("growth_order", (sample,))]
        for side in claim.args:
            with suppress_kernel_error():
                yield from _generate_eventual_rewrites(goal, side)
    if not claim.free_variables and (comparator == "=" or term is None):
        yield [("enclosure", ())]


def _generate_convergence_plans(goal: TypedGoal, term: Binder) -> Iterator[Plan]:
    defined_term = match_definedness_claim(goal.claim)
    if defined_term is not None and defined_term != term and term.operator is not Operator.LIMIT:
        yield [("evident", ())]  # it leaves the definedness of each term
    is_about_convergence = defined_term == term or goal.claim.args == (term, INFINITY)
    if not is_about_convergence or term.operator not in (Operator.INTEGRAL, Operator.SERIES):
        return
    if term.operator is Operator.SERIES or not plan_orientation(goal, term):
        region = get_region(goal)
        sample, oracle = region.list_sample_values(term), region.make_oracle()
        find_tail_signs(term, oracle)
        region.check_conditions(oracle)
        yield [("convergence", (term, sample))]


def generate_term_plans(goal: TypedGoal, term: Binder) -> Iterator[Plan]:
    """Yield plans that replace `term` by a closed form, or by simpler terms."""
    region = get_region(goal)
    with suppress_kernel_error():
        match term.operator:
            case Operator.INTEGRAL_OVER:
                yield [("integral_interval", (term,))]
            case Operator.INTEGRAL if plan := plan_orientation(goal, term):
                yield plan
            case Operator.INTEGRAL | Operator.SERIES if contains_calculus(term.body):
                yield from _generate_inner_evaluations(goal, term)
            case Operator.INTEGRAL:
                yield from IntegralPlanner(goal, term).generate_plans()
            case Operator.SERIES:
                yield from SeriesPlanner(goal, term).generate_plans()
            case Operator.SUM if _is_tabulated_partial_sum(goal, term):
                yield [("partial_sum", (term,))]
            case Operator.SUM | Operator.PRODUCT if closed_form := SeriesPlanner(
                goal, term
            ).find_closed_form():
                yield [("closed_form", (term, closed_form))]
            case Operator.LIMIT:
                sample, oracle = region.list_sample_values(term), region.make_oracle()
                value = asymptotics.find_limit(term, oracle)
                region.check_conditions(oracle)
                if isinstance(value, float) or value.free_variables <= region.names:
                    yield [("limit_value", (term, sample))]
    if term.operator is Operator.LIMIT:
        with suppress_kernel_error():
            yield from _generate_riemann_plans(goal, term)
        with suppress_kernel_error():
            yield from _generate_eventual_rewrites(goal, term)


def _is_tabulated_partial_sum(goal: TypedGoal, total: Binder) -> bool:
    """Return whether the series of the finite sum `total` converges to a value that needs a table entry."""
    low, high = total.operands
    if not high.free_variables or not high.free_variables.isdisjoint(
        total.body.free_variables | low.free_variables
    ):
        return False
    with suppress(KernelError):
        plan = next(
            SeriesPlanner(goal, Binder(Operator.SERIES, total.body, total.variable, (low,))).generate_plans(),
            [],
        )
        return any(
            rule == "table_entry" and arguments[0] != "the geometric series" for rule, arguments in plan
        )
    return False


def evaluate_symbolically(goal: TypedGoal, expression: Expr, variable: Variable | None = None) -> Expr:
    """Return `expression` with the closed forms that the first plans give, unproved.

    `variable` is bound outside `goal`, so a case split on it is a `KernelError`.
    """
    current = goal.with_claim(make_relation(expression, "=", 0))
    try:
        for _ in range(MAX_EVALUATION_STEPS):
            term = find_term(current.claim, (*CALCULUS_BINDERS, *RANGE_OPERATORS))
            plan = None if term is None else next(generate_term_plans(current, term), None)
            if plan is None:
                break
            for rule, arguments in plan:
                result = apply_typed_rule(current, rule, arguments)[-1]
                assert isinstance(result, TypedGoal)
                current = result
    except CaseSplitRequest as request:
        if variable is None or variable.name in request.function.free_variables:
            raise KernelError("the closed form depends on the bound variable's range") from request
        raise
    if current.claim.args[0] == expression:
        raise KernelError("no closed form was found")
    return current.claim.args[0]


def _generate_eventual_rewrites(goal: TypedGoal, term: Expr) -> Iterator[Plan]:
    if isinstance(term, Binder) and any(isinstance(node, Binder) for node in walk(term.body)):
        inner, variable = enter_tail(goal, term, EVENTUAL_THRESHOLD)
        body = evaluate_symbolically(inner, instantiate_body(term, variable), variable)
        function = Binder(Operator.LAMBDA, body, variable, term.operands[:1])
        yield [("eventually_equal", (term, function, EVENTUAL_THRESHOLD))]


def _generate_riemann_plans(goal: TypedGoal, term: Binder) -> Iterator[Plan]:
    """Recognize the limit of a multiple of a sum as that of a Riemann sum."""
    tail, count = enter_tail(goal, term, 1)
    body = instantiate_body(term, count)
    total = find_term(body, (Operator.SUM,))
    if total is None:
        return
    index = tail.with_variable(total.variable.name, REAL)[1]
    summand = replace_subterm(body, total, instantiate_body(total, index))
    oracle = get_region(goal).make_sample_oracle({count.name: Fraction(101), index.name: Fraction(37, 101)})
    function = oracle.normalize(count * substitute(summand, {index.name: index * count}))
    if count.name not in function.free_variables:
        new_body = total.with_args(summand, index, *total.operands)
        rewrite = (term, Binder(Operator.LAMBDA, new_body, count, term.operands[:1]), 1)
        conversion = (
            term.with_args(new_body, count, *term.operands),
            make_lambda(build_expression(function), index),
        )
        yield [*([] if body == total else [("eventually_equal", rewrite)]), ("riemann_sum", conversion)]


def _generate_inner_evaluations(goal: TypedGoal, term: Binder) -> Iterator[Plan]:
    inner, variable = enter_range(goal, term)
    body = evaluate_symbolically(inner, instantiate_body(term, variable), variable)
    zero, one = Number(0), Number(1)
    if term.operator is Operator.INTEGRAL:
        arguments = (term, make_lambda(zero, variable), (zero, zero), (one,), (make_lambda(body, variable),))
        yield [("antiderivative", arguments)]
    else:
        rewritten = term.with_args(body, variable, *term.operands)
        yield [
            (
                "antidifference",
                (term, make_lambda(zero, variable, is_integer=True), zero, (one,), (rewritten,), 1),
            )
        ]
