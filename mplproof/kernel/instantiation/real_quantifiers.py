"""Proves a hypothesis on all real arguments, such as convexity, for the closed forms of a model.

The bound variables become symbolic. Each resulting relation must be a polynomial identity, or say that
a product of squares, of linear factors of known sign, and of one semidefinite quadratic is nonnegative.
Conditions on the bound variables other than intervals are ignored, which only strengthens the hypothesis.
"""

from collections.abc import Mapping, Set
from fractions import Fraction

from flint import fmpq_mpoly

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import get_exposed_variables, walk
from mplproof.core.typecheck import make_array_type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.instantiation import arrays
from mplproof.kernel.instantiation.arrays import ONE, ZERO
from mplproof.kernel.instantiation.binders import INFINITIES, enumerate_domain
from mplproof.kernel.instantiation.expansion import Expander
from mplproof.kernel.instantiation.polynomials import make_quadratic_form, to_fraction, to_polynomial
from mplproof.kernel.instantiation.propositions import expand_proposition, is_relation_true
from mplproof.kernel.instantiation.values import Scope

type Interval = tuple[Fraction | None, Fraction | None]  # None is unbounded


def _strip_filters(domain: Expr) -> Expr:
    return _strip_filters(domain.args[2]) if domain.operator is Operator.FILTER else domain


def has_real_quantifier(proposition: Expr) -> bool:
    domains = [_strip_filters(node.args[2]) for node in walk(proposition) if node.operator is Operator.FORALL]
    return any(domain.operator in (Operator.REALS, Operator.INTERVAL) for domain in domains)


def restate_on_tables(proposition: Expr, table_names: Set[str]) -> Expr:
    """Return `forall x: P(f(x), g(x))` as `P(f, g)`, which is about every entry of the tables f and g.

    That implies `proposition`, whatever the domain of x. Any other `proposition` is returned unchanged.
    """
    body, bound_names = proposition, set()
    while isinstance(body, Binder) and body.operator is Operator.FORALL:
        bound_names.add(body.variable.name)
        body = body.body
    applications = {
        node for node in walk(body) if node.operator is Operator.APPLY and node.free_variables & bound_names
    }
    has_inner_binder = any(isinstance(node, Binder) for node in walk(body))
    if len({node.args[1:] for node in applications}) != 1 or has_inner_binder:
        return proposition

    def remove_arguments(node: Expr) -> Expr:
        head = node.args[0] if node in applications else None
        if isinstance(head, Variable) and head.name in table_names:
            return head
        return node.with_args(*map(remove_arguments, node.args))

    restated = remove_arguments(body)
    is_exposed = all(node.args[0].free_variables <= get_exposed_variables(restated) for node in applications)
    has_plain_arguments = all(
        isinstance(arg, Variable) and arg.name in bound_names
        for node in applications
        for arg in node.args[1:]
    )
    return (
        restated
        if is_exposed and has_plain_arguments and restated.free_variables.isdisjoint(bound_names)
        else proposition
    )


def require_for_all_reals(
    expander: Expander, proposition: Expr, scope: Scope, intervals: Mapping[str, Interval]
) -> None:
    """Raise `KernelError` unless `proposition` holds wherever the symbolic variables are in `intervals`."""
    if proposition.operator is Operator.IMPLIES:
        require_for_all_reals(expander, proposition.args[-1], scope, intervals)
        return
    if not isinstance(proposition, Binder) or proposition.operator is not Operator.FORALL:
        for relation in expand_proposition(expander, proposition, scope):
            if not _is_valid(expander, relation, intervals):
                raise KernelError("the model is not known to meet a hypothesis at every argument")
        return
    name, domain = proposition.variable.name, _strip_filters(proposition.operands[0])
    if domain.operator is Operator.REALS:
        elements = [expander.make_symbolic_array(name, make_array_type(*(*domain.args, ONE, ONE)[:2]))]
    elif domain.operator is Operator.INTERVAL:
        variable = expander.make_variable(name)
        low, high = [
            None if end in INFINITIES else expander.to_rational(expander.expand_scalar(end, scope))
            for end in domain.args
        ]
        elements, intervals = [arrays.make_scalar(variable)], {**intervals, variable.name: (low, high)}
    else:
        elements = list(enumerate_domain(expander, domain, scope))
    for element in elements:
        require_for_all_reals(expander, proposition.body, scope.bind(name, element), intervals)


def _is_valid(expander: Expander, relation: Expr, intervals: Mapping[str, Interval]) -> bool:
    assert isinstance(relation, Relation)
    if expander.is_closed(relation):
        return is_relation_true(expander, relation)
    comparator = relation.comparators[0]
    if comparator not in ("=", "<=", ">=", "<", ">"):
        return False
    smaller, larger = relation.args if comparator[0] == "<" else relation.args[::-1]
    names = sorted(relation.free_variables)
    is_squared = any(node.operator in (Operator.SQRT, Operator.ABS) for node in walk(relation))
    if is_squared:
        smaller, larger = _square_nonnegative(smaller), _square_nonnegative(larger)
    difference = to_polynomial(larger - smaller, names)
    if comparator == "=" or difference.is_zero():
        return difference.is_zero() and "=" in comparator
    if "=" in comparator and difference.total_degree() > 2:
        difference = _remove_signed_factors(difference, [intervals.get(name, (None, None)) for name in names])
    return _is_nonnegative_quadratic(difference, is_strict="=" not in comparator)


def _square_nonnegative(node: Expr) -> Expr:
    """Return the square of a product of nonnegative numbers, absolute values and Euclidean norms."""
    match node:
        case Number(value) if value >= 0:
            return Number(value**2)
        case Apply(Operator.ABS, (operand,)):
            return operand**2
        case Apply(Operator.SQRT, (radicand,)):
            terms = radicand.args if radicand.operator is Operator.ADD else (radicand,)
            if all(_is_square(term) for term in terms):
                return radicand
        case Apply(Operator.MUL, factors):
            return arrays.multiply(*map(_square_nonnegative, factors))
    raise KernelError("a hypothesis at every argument must compare polynomials or norms")


def _is_square(node: Expr) -> bool:
    if isinstance(node, Number):
        return bool(node.value >= 0)
    return node.operator is Operator.POW and node.args[1] == Number(2)


def _remove_signed_factors(polynomial: fmpq_mpoly, intervals: list[Interval]) -> fmpq_mpoly:
    """Divide `polynomial` by factors that are nonnegative where each variable is in its interval."""
    content, factors = polynomial.factor()
    remainder = polynomial.context().constant(content)
    for factor, multiplicity in factors:
        if multiplicity % 2:
            remainder *= _get_linear_sign(factor, intervals) or factor
    return remainder


def _get_linear_sign(factor: fmpq_mpoly, intervals: list[Interval]) -> int:
    """Return 1 if `factor` is linear and nonnegative on `intervals`, -1 if it is nonpositive, and else 0."""
    for sign in (1, -1) if factor.total_degree() == 1 else ():
        minima: list[Fraction | None] = []
        for exponents, coefficient in factor.to_dict().items():
            signed_coefficient = sign * to_fraction(coefficient)
            end = intervals[exponents.index(1)][signed_coefficient < 0] if any(exponents) else Fraction(1)
            minima.append(None if end is None else signed_coefficient * end)
        if None not in minima and sum(filter(None, minima)) >= 0:
            return sign
    return 0


def _is_nonnegative_quadratic(polynomial: fmpq_mpoly, is_strict: bool) -> bool:
    """A quadratic is (x, 1)^T M (x, 1), which is nonnegative (positive) if M is semidefinite (definite)."""
    if polynomial.total_degree() > 2:
        return False
    invariants, _ = arrays.compute_eigenvalue_invariants(make_quadratic_form(polynomial))
    return all(
        isinstance(each, Number) and each.value >= 0 and not (is_strict and each == ZERO)
        for each in invariants
    )
