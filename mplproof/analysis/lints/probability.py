"""Probabilities whose variables, values or conditions disagree with the rest of their formula."""

from collections.abc import Iterator

from mplproof.analysis.lints.splices import make_diagnostic, make_replacement, quote_source
from mplproof.analysis.lints.steps import ReadChain, Step
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk


def _list_masses(expression: Expr) -> list[Expr]:
    return [node for node in walk(expression) if node.operator is Operator.WEIGHT]


def find_mismatched_values(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report a value that belongs to another random variable, as in `p_{Y|X}(y|z)` or `P(X = y)`."""
    pairs = [*_list_variable_values(side) for side in chain.sides[chain.is_continuation :]]
    matched = {value.name: value for variable, value in pairs if variable.name.lower() == value.name}
    mismatched = [(variable, value) for variable, value in pairs if variable.name.lower() != value.name]
    if len(mismatched) != 1 or len(pairs) < 4:
        return
    variable, value = mismatched[0]
    if value.name in matched and (expected := matched.get(variable.name.lower())):
        message = (
            f"{quote_source(variable)} takes the value {quote_source(expected)} elsewhere in this formula"
        )
        yield make_replacement("mismatched-value", message, [value], expected)


def _list_variable_values(side: Expr) -> Iterator[tuple[Variable, Variable]]:
    """Yield each upper-case variable with the name of its value, from events and subscripts."""
    pairs: list[tuple[Expr, ...]] = []
    for node in walk(side):
        if isinstance(node, Relation) and node.comparators == ("=",):
            pairs.append(node.args)
        elif node.operator in (Operator.WEIGHT, Operator.APPLY) and node.args[0].operator is Operator.ENTRY:
            variables = _list_letters(node.args[0].args[1:])
            values = [*(arg.args if arg.operator is Operator.JOINT else (arg,)) for arg in node.args[1:]]
            pairs += zip(variables, values, strict=True) if len(variables) == len(values) else ()
    for variable, value in pairs:
        if isinstance(variable, Variable) and isinstance(value, Variable) and variable.name.isupper():
            yield variable, value


def _list_letters(indices: tuple[Expr, ...]) -> list[Expr]:
    return [*(each for each in walk(index) if isinstance(each, Variable) and each.text) for index in indices]


def find_lost_condition(step: Step) -> Iterator[Diagnostic]:
    """Report a probability that is factorized into ones which all have a condition that it lacks."""
    if step.comparator != "=":
        return
    for joint_side, factored_side in (step.link.args, step.link.args[::-1]):
        joints, factors = _list_masses(joint_side), _list_masses(factored_side)
        binders = [node for node in walk(factored_side) if isinstance(node, Binder)]
        if len(joints) != 1 or not factors or (len(factors) < 2 and not binders):
            continue
        if len(joints[0].args[1].args) < 2 or any(factor.args[0] != joints[0].args[0] for factor in factors):
            continue
        if any(binder.operator not in (Operator.SUM, Operator.PRODUCT) for binder in binders):
            continue
        for condition in factors[0].args[2].args:
            is_shared = all(condition in factor.args[2].args for factor in factors)
            is_free = isinstance(condition, Variable) and condition.name in factored_side.free_variables
            if is_shared and is_free and condition.free_variables.isdisjoint(joint_side.free_variables):
                joint = quote_source(joints[0])
                message = f"every factor is conditional on {quote_source(condition)}, and {joint} is not"
                yield make_diagnostic("lost-condition", message, step.location)
