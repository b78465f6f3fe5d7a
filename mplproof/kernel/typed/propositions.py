"""Syntactic operations on propositions, domains and binders."""

from collections.abc import Iterator
from functools import lru_cache

from mplproof.core.expressions import (
    INFINITY,
    Binder,
    Expr,
    Relation,
    Variable,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body

NEGATED_COMPARATORS = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}
_REVERSED_COMPARATORS = {">": "<", ">=": "<=", "succ": "prec", "succeq": "preceq"}
DERIVATIVE_BINDERS = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)


def get_comparator(proposition: Expr) -> str | None:
    """Return the comparator of a relation with one link, and None for any other `proposition`."""
    is_link = isinstance(proposition, Relation) and len(proposition.comparators) == 1
    return proposition.comparators[0] if isinstance(proposition, Relation) and is_link else None


def orient_link(link: Expr) -> tuple[Expr, str, Expr] | None:
    """Return the sides and comparator of a relation with one `link`, the smaller side first."""
    comparator = get_comparator(link)
    if comparator is None:
        return None
    left, right = link.args
    if comparator in _REVERSED_COMPARATORS:
        return right, _REVERSED_COMPARATORS[comparator], left
    return left, comparator, right


def is_infinite_bound(bound: Expr) -> bool:
    return bound in (INFINITY, -INFINITY)


def make_range(low: Expr | int, high: Expr | int) -> Expr:
    return make_call(Operator.RANGE, low, high)


def make_forall(proposition: Expr, variable: Variable, domain: Expr) -> Binder:
    return Binder(Operator.FORALL, proposition, variable, (domain,))


def get_domain(binder: Binder) -> Expr | None:
    """Return the set on which the value of `binder` depends on its body, or None for a local operator.

    Integrals, limits and derivatives are not determined by a domain in this sense.
    """
    match binder.operator:
        case Operator.SUM | Operator.PRODUCT:
            return make_range(*binder.operands)
        case Operator.SERIES:
            return make_range(binder.operands[0], INFINITY)
        case Operator.INTEGRAL | Operator.INTEGRAL_OVER | Operator.LIMIT:
            return None
    return None if binder.operator in DERIVATIVE_BINDERS else binder.operands[0]


def list_membership_conditions(value: Expr, domain: Expr) -> list[Expr]:
    """Return propositions that are equivalent to `value` in `domain`, for a `value` of the element type."""
    match domain.operator, domain.args:
        case Operator.REALS | Operator.INTEGERS, _:
            return []
        case Operator.RANGE | Operator.INTERVAL, (low, high):
            lower_bounds = [] if low == -INFINITY else [make_relation(low, "<=", value)]
            return lower_bounds + ([] if high == INFINITY else [make_relation(value, "<=", high)])
        case Operator.FILTER, (_, _, superset) if isinstance(domain, Binder):
            return [*list_membership_conditions(value, superset), instantiate_body(domain, value)]
    return [make_call(Operator.MEMBER, value, domain)]


@lru_cache(4096)
def split_conjuncts(proposition: Expr) -> tuple[Expr, ...]:
    """Return consequences of `proposition` with one link each, also under quantifiers and implications."""
    return tuple(_iterate_conjuncts(proposition))


def _iterate_conjuncts(proposition: Expr) -> Iterator[Expr]:
    match proposition.operator, proposition.args:
        case Operator.FORALL, (body, *rest):
            yield from (proposition.with_args(conjunct, *rest) for conjunct in split_conjuncts(body))
        case Operator.IMPLIES, (*conditions, conclusion):
            yield from (proposition.with_args(*conditions, each) for each in split_conjuncts(conclusion))
        case Operator.MEMBER, (value, domain) if domain.operator in (Operator.RANGE, Operator.INTERVAL):
            yield from list_membership_conditions(value, domain)
        case _:
            yield from split_links(proposition)
