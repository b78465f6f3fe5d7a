"""Typos in probability: a conditioning, a random variable of an entropy, or a missing expectation."""

from collections.abc import Iterator

from mplproof.core.expressions import Expr, Variable, make_call
from mplproof.core.operators import Category, Operator
from mplproof.core.traversal import get_exposed_variables
from mplproof.core.types import RandomType
from mplproof.repair.mutations.base import Kind, Replacement
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.sites import Site
from mplproof.repair.terms import TWO, replace_item

NO_CONDITION = make_call(Operator.JOINT)


def mutate_probability(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    node, random_variables = site.node, inventory.select_variables(RandomType)
    if node.operator.category is Category.PROBABILITY:
        yield from _mutate_joints(node, random_variables)
        yield from _mutate_moment(node)
    is_random = any(variable.name in get_exposed_variables(node) for variable in random_variables)
    if is_random and site.parent is not Operator.EXPECTATION and node.operator is not Operator.INDICATOR:
        yield Replacement(Kind.EXPECTATION, make_call(Operator.EXPECTATION, node, NO_CONDITION), 0, node)


def _mutate_joints(node: Expr, random_variables: list[Variable]) -> Iterator[Replacement]:
    """Add, remove or replace one variable in a list of `node`, or swap two lists."""
    indices = [index for index, arg in enumerate(node.args) if arg.operator is Operator.JOINT]
    listed = frozenset().union(*[node.args[index].free_variables for index in indices])
    unused = [variable for variable in random_variables if variable.name not in listed]

    def replace_joint(index: int, members: tuple[Expr, ...]) -> Expr:
        return make_call(node.operator, *replace_item(node.args, index, make_call(Operator.JOINT, *members)))

    for index in indices:
        members, is_condition = node.args[index].args, index == indices[-1]
        for variable in unused:
            extra_cost = 0 if is_condition else 1
            yield Replacement(
                Kind.CONDITIONING, replace_joint(index, (*members, variable)), extra_cost, variable
            )
        for position, member in enumerate(members):
            if is_condition or len(members) > 1:
                remaining = members[:position] + members[position + 1 :]
                yield Replacement(Kind.CONDITIONING, replace_joint(index, remaining), 0.3, (member, None))
            for variable in unused:
                replaced = replace_joint(index, replace_item(members, position, variable))
                yield Replacement(Kind.VARIABLE, replaced, 0, (member, variable))
    if len(indices) > 1 and (condition := node.args[indices[-1]]).args:
        for index in indices[:-1]:
            swapped = replace_item(replace_item(node.args, indices[-1], node.args[index]), index, condition)
            yield Replacement(Kind.CONDITIONING, make_call(node.operator, *swapped), 0, node)
    if node.operator is Operator.ENTROPY:  # `H(X, Y)` and `H(X | Y)`
        members, conditions = node.args[0].args, node.args[1].args
        if conditions:
            joints = make_call(Operator.JOINT, *members, *conditions), NO_CONDITION
        else:
            joints = make_call(Operator.JOINT, *members[:-1]), make_call(Operator.JOINT, members[-1])
        if joints[0].args:
            yield Replacement(Kind.CONDITIONING, make_call(Operator.ENTROPY, *joints), 0, node)


def _mutate_moment(node: Expr) -> Iterator[Replacement]:
    """Exchange an expectation, a variance and a second moment, or drop or swap an event's condition."""
    body = node.args[0]
    if node.operator is Operator.VARIANCE:
        yield Replacement(Kind.EXPECTATION, make_call(Operator.EXPECTATION, *node.args), 0, node)
        yield Replacement(Kind.EXPECTATION, make_call(Operator.EXPECTATION, body**2, node.args[1]), 0.5, node)
    if node.operator is Operator.COVARIANCE:
        product_moment = make_call(Operator.EXPECTATION, body * node.args[1], node.args[2])
        yield Replacement(Kind.EXPECTATION, product_moment, 0.5, node)
    if node.operator is not Operator.EXPECTATION:
        return
    joint, *events = node.args[1:]
    if events:
        yield Replacement(Kind.CONDITIONING, make_call(Operator.EXPECTATION, body, joint), 0.3, node)
        if body.operator is Operator.INDICATOR:
            yield Replacement(
                Kind.CONDITIONING, make_call(Operator.EXPECTATION, events[0], joint, body), 0, node
            )
    elif body.operator is not Operator.INDICATOR:
        is_square = body.operator is Operator.POW and body.args[1] == TWO
        variance = make_call(Operator.VARIANCE, body.args[0] if is_square else body, joint)
        yield Replacement(Kind.EXPECTATION, variance, 0.5 * is_square, node)
        yield Replacement(Kind.EXPECTATION, body, 1, node)
    if body.operator is Operator.MUL and len(body.args) == 2 and not events:
        yield Replacement(Kind.EXPECTATION, make_call(Operator.COVARIANCE, *body.args, joint), 0.5, node)
