"""Expands a proposition in a model to scalar relations whose conjunction is equivalent to it."""

from collections.abc import Iterator

from mplproof.core.expressions import (
    INFINITY,
    Binder,
    Expr,
    Relation,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.traversal import get_exposed_variables
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import SIGNS
from mplproof.kernel.instantiation.arrays import Array, get_entries, get_scalar, require_same_shape
from mplproof.kernel.instantiation.binders import enumerate_domain, keep_binder
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.linear_algebra import make_semidefinite_conditions
from mplproof.kernel.instantiation.randomness import is_outcome_dependent
from mplproof.kernel.instantiation.values import EMPTY_SCOPE, Scope, Table, TableKey
lazy from mplproof.kernel.instantiation.expansion import Expander

FALSE = make_relation(0, "=", 1)


def get_bare_tables(expander: Expander, proposition: Expr) -> list[Table]:
    """Return the sequences, functions and distributions that `proposition` names without an index."""
    values = [expander.variables.get(name) for name in sorted(get_exposed_variables(proposition))]
    return [value for value in values if isinstance(value, Table) and value.vector is None]


def enumerate_scopes(expander: Expander, proposition: Expr, scope: Scope = EMPTY_SCOPE) -> Iterator[Scope]:
    """Yield `scope` at each outcome on which `proposition` depends, and at each entry of its bare tables.

    The entries that a table does not list can copy a listed one, so they meet whatever all of those meet.
    """
    tables = get_bare_tables(expander, proposition)
    keys: list[TableKey | None] = list(dict.fromkeys([*table.entries for table in tables]))
    if tables and not keys:
        raise KernelError("a table has no entries")
    is_random = is_outcome_dependent(proposition, expander.random_names)
    for outcome in range(len(expander.probabilities) if is_random else 1):
        for key in keys or [None]:
            yield Scope(scope.bindings, outcome, key)


def expand_proposition(expander: Expander, proposition: Expr, scope: Scope) -> list[Expr]:
    """Return scalar relations that all hold exactly if `proposition` holds in `scope`."""
    args = proposition.args
    match proposition.operator:
        case Operator.RELATION:
            return [*_expand_link(expander, link, scope) for link in split_links(proposition)]
        case Operator.FORALL:
            assert isinstance(proposition, Binder)
            name, elements = proposition.variable.name, enumerate_domain(expander, args[2], scope)
            return [*expand_proposition(expander, args[0], scope.bind(name, each)) for each in elements]
        case Operator.IMPLIES:
            is_required = all(is_true(expander, condition, scope) for condition in args[:-1])
            return expand_proposition(expander, args[-1], scope) if is_required else []
        case Operator.OR:
            truth_values = [is_true(expander, option, scope) for option in args]  # each must be defined
            return [] if any(truth_values) else [FALSE]
        case Operator.MEMBER:
            return _expand_membership(expander, expander.expand_array(args[0], scope), args[1], scope)
    raise KernelError(f"`{proposition.operator}` is not a proposition")


def is_true(expander: Expander, proposition: Expr, scope: Scope) -> bool:
    return all(is_relation_true(expander, each) for each in expand_proposition(expander, proposition, scope))


def is_relation_true(expander: Expander, relation: Expr) -> bool:
    assert isinstance(relation, Relation)
    if relation.comparators[0] not in SIGNS:
        raise KernelError(f"cannot decide `{relation.comparators[0]}` in a condition")
    return expander.compare(*relation.args) in SIGNS[relation.comparators[0]]


def expand_cases(expander: Expander, node: Expr, scope: Scope) -> Array:
    if node.operator is not Operator.CASES:
        raise KernelError("a proposition has no numerical value")
    for condition, value in zip(node.args[::2], node.args[1::2], strict=False):
        if is_true(expander, condition, scope):
            return expander.expand_array(value, scope)
    if len(node.args) % 2 == 0:
        raise UndefinedError(node, "no case applies")
    return expander.expand_array(node.args[-1], scope)


def _expand_link(expander: Expander, link: Expr, scope: Scope) -> list[Expr]:
    assert isinstance(link, Relation)
    comparator = link.comparators[0]
    if comparator in ASYMPTOTIC_COMPARATORS:
        functions = [side for side in link.args if isinstance(side, Binder)]
        if len(functions) != 2:
            raise KernelError(f"`{comparator}` compares two explicit functions")
        return [link.with_args(*[get_scalar(keep_binder(expander, side, scope)) for side in functions])]
    left, right = [expander.expand_array(side, scope) for side in link.args]
    require_same_shape((left, right))
    if comparator in SEMIDEFINITE_COMPARATORS:
        larger, smaller = (left, right) if comparator.startswith("succ") else (right, left)
        return make_semidefinite_conditions(expander, larger, smaller, not comparator.endswith("eq"))
    if comparator == "!=" and len(get_entries(left)) > 1:
        return [FALSE] if expander.are_equal(left, right) else []
    return list(map(link.with_args, get_entries(left), get_entries(right), strict=True))


def _expand_membership(expander: Expander, element: Array, domain: Expr, scope: Scope) -> list[Expr]:
    if domain.operator is Operator.REALS:
        expander.require_total(element)
        return [] if all(map(expander.is_finite, get_entries(element))) else [FALSE]
    if isinstance(domain, Binder) and domain.operator is Operator.FILTER:
        conditions = _expand_membership(expander, element, domain.operands[0], scope)
        if not all(is_relation_true(expander, condition) for condition in conditions):
            return [FALSE]
        return expand_proposition(expander, domain.body, scope.bind(domain.variable.name, element))
    if domain.operator not in (Operator.INTEGERS, Operator.RANGE, Operator.INTERVAL):
        is_member = any(
            expander.are_equal(element, each) for each in enumerate_domain(expander, domain, scope)
        )
        return [] if is_member else [FALSE]
    scalar = get_scalar(element)
    conditions = _expand_membership(expander, element, make_call(Operator.REALS), scope)
    if domain.operator is not Operator.INTERVAL:
        conditions.append(make_relation(make_call(Operator.FLOOR, scalar), "=", scalar))
    for limit, comparator, unbounded in zip(domain.args, (">=", "<="), (-INFINITY, INFINITY), strict=False):
        if limit != unbounded:
            conditions.append(make_relation(scalar, comparator, expander.expand_scalar(limit, scope)))
    return conditions
