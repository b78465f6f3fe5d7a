"""Theorems about linear operators (sums, series, integrals, expectations), extrema and distributions."""

from mplproof.core.expressions import Binder, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name
from mplproof.core.typecheck import is_assignable
from mplproof.core.types import INTEGER
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import is_averaged
from mplproof.kernel.typed.polynomials import make_comparison_key, make_sum
from mplproof.kernel.typed.propositions import (
    get_domain,
    is_infinite_bound,
    list_membership_conditions,
    make_forall,
)
from mplproof.kernel.typed.rules.algebra import compare_with_zero
from mplproof.kernel.typed.rules.theorems import Instance, theorem

FINITE_LINEAR_OPERATORS = (Operator.SUM, Operator.SUM_OVER, Operator.EXPECTATION)
LINEAR_OPERATORS = (*FINITE_LINEAR_OPERATORS, Operator.SERIES, Operator.INTEGRAL)
UPPER_EXTREMA, LOWER_EXTREMA = (Operator.MAX_OVER, Operator.SUPREMUM), (Operator.MIN_OVER, Operator.INFIMUM)


def get_measure_key(term: Expr) -> tuple[Expr | Operator, ...]:
    """Return a key that is equal for two applications of the same linear operator."""
    operands = term.operands if isinstance(term, Binder) else term.args[1:]
    return term.operator, *map(make_comparison_key, operands)


def quantify_over(term: Expr, proposition: Expr) -> Expr:
    """Return that `proposition` holds wherever the linear operator or extremum `term` reads its body."""
    if not isinstance(term, Binder):
        return proposition
    domain = get_domain(term)
    if domain is None:
        low, high = term.operands
        interior = [make_relation(low, "<", term.variable)] if not is_infinite_bound(low) else []
        interior += [make_relation(term.variable, "<", high)] if not is_infinite_bound(high) else []
        proposition = make_call(Operator.IMPLIES, *interior, proposition) if interior else proposition
        domain = make_call(Operator.REALS)
    return make_forall(proposition, term.variable, domain)


def refresh_bound_variable(context: Context, term: Expr) -> Expr:
    """Return `term`, in which a bound variable has a name that is not in `context`."""
    if not isinstance(term, Binder):
        return term
    variable = Variable(make_fresh_name(term.variable.name, context.environment.keys()))
    return term.with_args(instantiate_body(term, variable), variable, *term.operands)


def replace_body(term: Expr, body: Expr) -> Expr:
    return term.with_args(body, *term.args[1:])


@theorem("pointwise", "text", "expressions", "expressions")
def compare_pointwise(
    context: Context, comparator: str, coefficients: tuple[Expr, ...], terms: tuple[Expr, ...]
) -> Instance:
    """A positive linear operator preserves the comparison with zero of a combination of bodies.

    Each of `terms` applies the same operator, and is finite. The `coefficients` are constant under it. A
    strict comparison needs an expectation, or a sum with a term. An integral must not run backwards.
    """
    if not terms or len(terms) != len(coefficients) or len(set(map(get_measure_key, terms))) != 1:
        raise KernelError("each term needs a coefficient, and all must apply one operator")
    first = refresh_bound_variable(context, terms[0])
    is_strict_allowed = first.operator in (Operator.EXPECTATION, Operator.SUM)
    if first.operator not in LINEAR_OPERATORS or comparator not in (
        "=",
        "<=",
        "preceq",
        *["<"] * is_strict_allowed,
    ):
        raise KernelError(f"{first.operator} does not preserve {comparator}")
    if not all(context.is_scalar(each) and context.is_deterministic(each) for each in coefficients):
        raise KernelError("a coefficient is not a constant number")
    bodies = [
        instantiate_body(term, first.variable)
        if isinstance(term, Binder) and isinstance(first, Binder)
        else term.args[0]
        for term in terms
    ]
    total = make_sum([coefficient * term for coefficient, term in zip(coefficients, terms, strict=True)])
    conclusion = compare_with_zero(context, comparator, total)
    body = make_sum([coefficient * each for coefficient, each in zip(coefficients, bodies, strict=True)])
    conditions = [quantify_over(first, conclusion.with_args(conclusion.args[0], body))]
    if first.operator is Operator.INTEGRAL or (first.operator is Operator.SUM and comparator == "<"):
        low, high = first.args[2:]
        is_unbounded = low == -make_call(Operator.INFINITY) or high.operator is Operator.INFINITY
        conditions += [] if is_unbounded else [make_relation(low, "<=", high)]
    return Instance(conditions, [conclusion])


@theorem("weighted_cauchy_schwarz", "expression")
def apply_weighted_cauchy_schwarz(context: Context, term: Expr) -> Instance:
    """For a finite linear operator L and w >= 0, L(w <u, v>)^2 <= L(w <u, u>) L(w <v, v>).

    L(w <u, v>) is a positive semidefinite bilinear form in u and v. `term` is that form, as written here.
    """
    body = term.args[0] if term.operator in FINITE_LINEAR_OPERATORS else term
    if (
        body is term
        or body.operator is not Operator.MUL
        or [each.operator for each in body.args[1:]] != [Operator.INNER]
    ):
        raise KernelError("the term must be a finite sum or an expectation of w * inner(u, v)")
    weight, product = body.args
    if not context.is_scalar(term):
        raise KernelError("the weight must be a number")
    first, second = (replace_body(term, weight * product.with_args(each, each)) for each in product.args)
    roots = make_call(Operator.SQRT, first) * make_call(Operator.SQRT, second)
    conclusions = [make_relation(term**2, "<=", first * second), make_relation(term, "<=", roots)]
    return Instance([quantify_over(term, make_relation(0, "<=", weight))], conclusions)


@theorem("single_term", "expression", "expression")
def bound_single_term(context: Context, term: Expr, value: Expr) -> Instance:
    """The body of `term` at a `value` in its domain is within its extremum, or its nonnegative sum."""
    domain = get_domain(term) if isinstance(term, Binder) else None
    if (
        not isinstance(term, Binder)
        or domain is None
        or not is_assignable(context.infer_type(value), context.infer_element_type(domain))
    ):
        raise KernelError("the value must have the type of the bound variable")
    if is_averaged(term.variable.name, term.body) and not context.is_deterministic(value):
        raise KernelError("the value is random, and the bound variable is averaged as a constant")
    conditions, instance = list_membership_conditions(value, domain), instantiate_body(term, value)
    if term.operator in (Operator.ARGMIN, Operator.ARGMAX):
        if is_averaged(term.variable.name, term.body) and not context.is_deterministic(term):
            raise KernelError("the optimizer is random, and the bound variable is averaged as a constant")
        comparator = "<=" if term.operator is Operator.ARGMIN else ">="
        return Instance(conditions, [make_relation(instantiate_body(term, term), comparator, instance)])
    if term.operator in (Operator.SUM, Operator.SUM_OVER, Operator.SERIES) and context.is_scalar(term):
        conditions.append(quantify_over(term, make_relation(0, "<=", term.body)))
    elif term.operator not in UPPER_EXTREMA + LOWER_EXTREMA:
        raise KernelError(f"{term.operator} does not bound its body")
    return Instance(
        conditions, [make_relation(instance, ">=" if term.operator in LOWER_EXTREMA else "<=", term)]
    )


@theorem("extremum_bound", "expression", "expression")
def bound_extremum(context: Context, term: Expr, bound: Expr) -> Instance:
    """A supremum is the least upper bound of its body, and an infimum the greatest lower bound."""
    if term.operator not in UPPER_EXTREMA + LOWER_EXTREMA:
        raise KernelError(f"{term.operator} is not an extremum")
    comparator, renamed = (
        "<=" if term.operator in UPPER_EXTREMA else ">=",
        refresh_bound_variable(context, term),
    )
    condition = quantify_over(renamed, make_relation(renamed.args[0], comparator, bound))
    return Instance([condition], [make_relation(term, comparator, bound)])


@theorem("divide_range", "expression", "expression")
def divide_range(context: Context, term: Expr, middle: Expr) -> Instance:
    """A sum or product is that of its terms up to an integer `middle` and of those after it."""
    if term.operator not in (Operator.SUM, Operator.PRODUCT) or context.infer_type(middle) is not INTEGER:
        raise KernelError("the term must be a sum or a product, and the middle an integer")
    body, index, low, high = term.args
    head, tail = term.with_args(body, index, low, middle), term.with_args(body, index, middle + 1, high)
    conditions = [make_relation(low, "<=", middle + 1), make_relation(middle, "<=", high)]
    return Instance(
        conditions, [make_relation(term, "=", head + tail if term.operator is Operator.SUM else head * tail)]
    )


@theorem("reverse_range", "expression")
def reverse_range(context: Context, term: Expr) -> Instance:
    """The map from k to low + high - k permutes the range of a sum or a product."""
    renamed = refresh_bound_variable(context, term)
    if not isinstance(renamed, Binder) or term.operator not in (Operator.SUM, Operator.PRODUCT):
        raise KernelError("the term must be a sum or a product")
    mirrored = instantiate_body(renamed, renamed.operands[0] + renamed.operands[1] - renamed.variable)
    return Instance([], [make_relation(term, "=", replace_body(renamed, mirrored))])
