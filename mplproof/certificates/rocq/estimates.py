"""The translation of `estimate`, which replaces a term by a bound in a monotone position."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.cell_rules import RelationDerivation
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.fibres import format_boolean
from mplproof.certificates.rocq.formulas import format_formula, get_relation_name
from mplproof.certificates.rocq.side_conditions import SideConditions
from mplproof.core.expressions import Expr
from mplproof.core.operators import Operator
from mplproof.kernel.operator_properties import may_be_infinite
from mplproof.kernel.rules.sum_rules import get_monotonicity_conditions
from mplproof.kernel.typecheck import get_comparator

MONOTONE_FUNCTIONS = (
    Operator.NEG,
    Operator.ABS,
    Operator.EXP,
    Operator.LN,
    Operator.SQRT,
    Operator.FLOOR,
    Operator.CEIL,
)


def prove_not_infinite(conditions: SideConditions, expression: Expr) -> str:
    """Return a proof that `expression` is finite or undefined."""
    if may_be_infinite(expression):
        return f"(finite_not_infinite {conditions.prove_finite(expression)})"
    return f"(ltac:(prove_not_infinite) : not_infinite {format_formula(expression)})"


def translate_estimate(
    derivation: RelationDerivation,
    target_index: int,
    path: tuple[int, ...],
    are_increasing: tuple[bool, ...],
    strictly: bool,
) -> str:
    goal, subgoal, get_name = (
        derivation.goal,
        derivation.relation_subgoals[-1],
        derivation.store.get_hypothesis_name,
    )
    conditions, bounding_link = (
        SideConditions(derivation, goal._replace(given=goal.given[:-1])),
        goal.given[-1],
    )
    is_claim = target_index == -1
    target = goal.claim if is_claim else goal.given[target_index]
    nodes = [target]
    for index in path:
        nodes.append(nodes[-1].args[index])
    _, *ancestors, term = nodes
    is_term_on_left = bounding_link.args[0] == term
    replacement = bounding_link.args[is_term_on_left]
    is_upper_bound = get_comparator(bounding_link).startswith("<") == is_term_on_left
    order = get_name(bounding_link)
    if get_relation_name(bounding_link) == "lt" and not strictly:
        order = f"(vlt_weaken {order})"
    strictness = format_boolean(strictly)
    if ancestors:
        sides = (term, replacement) if is_upper_bound else (replacement, term)
        order = format_application(
            "ordered_intro", strictness, *[prove_not_infinite(conditions, side) for side in sides], order
        )
    else:
        order = f"(ordered_extended {strictness} {order})"
    for ancestor, index, increasing in reversed(list(zip(ancestors, path[1:], are_increasing, strict=True))):
        minimum = ancestor.args[index] if is_upper_bound else replacement
        links = get_monotonicity_conditions(ancestor, index, minimum, increasing, strictly)
        order = _apply_monotone(
            conditions,
            ancestor,
            index,
            increasing,
            strictness,
            order,
            list(map(conditions.prove_link, links)),
        )
        replacement = ancestor.with_args(*ancestor.args[:index], replacement, *ancestor.args[index + 1 :])
        is_upper_bound = is_upper_bound == increasing
    if ancestors:
        order = f"(ordered_finite {order})"
    new_link = subgoal.claim if is_claim else subgoal.given[target_index]
    premise, conclusion = (new_link, target) if is_claim else (target, new_link)
    side = "left" if is_upper_bound == is_claim else "right"
    flags = [format_boolean(get_relation_name(link) == "lt") for link in (premise, conclusion)]
    proof = derivation.prove_subgoal(subgoal)
    transitivity = f"replace_{side} {' '.join(flags)} {order} eq_refl"
    if is_claim:
        return f"({transitivity} ({proof} : {format_formula(new_link)}))"
    return derivation.bind_link(new_link, f"({transitivity} {get_name(target)})", proof)


def _apply_monotone(
    conditions: SideConditions,
    expression: Expr,
    index: int,
    increasing: bool,
    strictness: str,
    order: str,
    premises: list[str],
) -> str:
    """Return a proof that `expression` keeps or reverses the `order` of two values of argument `index`."""
    operator, args = expression.operator, expression.args
    others = args[:index] + args[index + 1 :]
    direction = "" if increasing else "_reversed"
    if operator in (Operator.ADD, Operator.MIN, Operator.MAX) or (operator is Operator.MUL and increasing):
        before = args[0] if index == 1 else expression.with_args(*args[:index]) if index else None
        if before is not None:
            sign = [_multiply_signs(conditions, expression, premises[:index], strictness)] if premises else []
            order = format_application(
                f"ordered_{operator}_right", order, prove_not_infinite(conditions, before), *sign
            )
        for offset, other in enumerate(args[index + 1 :], index):
            order = format_application(
                f"ordered_{operator}_left",
                order,
                prove_not_infinite(conditions, other),
                *premises[offset : offset + 1],
            )
        return order
    if operator in (Operator.MUL, Operator.DIV, Operator.POW) and len(others) == 1:
        lemma = f"ordered_{operator}_{'right' if index else 'left'}{direction}"
        return format_application(lemma, order, prove_not_infinite(conditions, others[0]), *premises)
    if operator in MONOTONE_FUNCTIONS:
        return format_application(f"ordered_{operator}", order, *premises)
    raise ExportError(f"the monotonicity of {operator} has no lemma in the Rocq library")


def _multiply_signs(conditions: SideConditions, product: Expr, signs: list[str], strictness: str) -> str:
    """Return the sign of the product of the first factors of `product`, which have the `signs`."""
    proof = signs[0]
    for index, sign in enumerate(signs[1:], 1):
        factors = (
            product.args[0] if index == 1 else product.with_args(*product.args[:index]),
            product.args[index],
        )
        proof = format_application(
            "related_product",
            strictness,
            proof,
            sign,
            *[prove_not_infinite(conditions, factor) for factor in factors],
        )
    return proof
