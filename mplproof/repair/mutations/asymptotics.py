"""Typos in an order of growth: a missing logarithm, root or power of the asymptotic variable."""

from collections.abc import Iterator

from mplproof.core.expressions import Expr, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.repair.mutations.base import Kind, Replacement
from mplproof.repair.mutations.sites import Site
from mplproof.repair.terms import ONE, insert_factor


def mutate_growth(site: Site, claim: Expr) -> Iterator[Replacement]:
    """Take the root of the variable of the asymptotic `claim`, or scale a side by a slowly growing factor."""
    variable, node = site.bound_variables[0], site.node
    if node == variable:
        yield Replacement(Kind.MISSING_POWER, make_call(Operator.SQRT, variable), 0, variable)
    if node == make_call(Operator.SQRT, variable):
        yield Replacement(Kind.SPURIOUS_POWER, variable, 0, variable)
    if site.parent is not Operator.LAMBDA:
        return
    logarithm = next((each.operator for each in walk(claim) if each.operator is Operator.LOG), Operator.LN)
    if site.path[-2] == 1:  # the bound
        slow_factor = make_call(logarithm, variable)
        for order in (
            ONE,
            slow_factor,
            make_call(Operator.SQRT, variable),
            variable,
            variable * slow_factor,
            variable**2,
        ):
            yield Replacement(Kind.COPIED, order, -2, order)
            yield Replacement(Kind.COPIED, ONE / order, -2, order)
    for operator, extra_cost in ((logarithm, -0.5), (Operator.SQRT, 0.0)):
        factor = make_call(operator, variable)
        if node.operator is Operator.DIV:
            numerator, denominator = node.args
            product = (factor if numerator == ONE else insert_factor(numerator, factor)) / denominator
            quotient = numerator / insert_factor(denominator, factor)
        else:
            product = factor if node == ONE else insert_factor(node, factor, operator is Operator.SQRT)
            quotient = node / factor
        yield Replacement(Kind.MISSING_FACTOR, product, extra_cost, factor)
        yield Replacement(Kind.MISSING_DIVISOR, quotient, extra_cost, factor)
