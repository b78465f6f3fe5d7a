"""Sums that telescope against a potential, which the terms outside the sum suggest."""

from collections.abc import Iterator
from functools import partial

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import ALIGN_RANGES, Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import ONE, Polynomial, expand, make_sum
from mplproof.kernel.typed.rules.algebra import compare_with_zero
from mplproof.kernel.typed.rules.operators import refresh_bound_variable, replace_body
from mplproof.prover.typed.arithmetic import get_difference
from mplproof.prover.typed.combinations import Row, Summand
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.pointwise import apply_pointwise, get_body, get_unit_density, list_linear_parts
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic


def _replace_subscript(node: Expr, subscript: Expr, replacement: Expr) -> Expr:
    """Return `node` with `replacement` for `subscript`, wherever that indexes an entry outside a sum."""
    if node.operator is Operator.SUM:
        return node
    operands = [_replace_subscript(operand, subscript, replacement) for operand in node.args]
    if node.operator is Operator.ENTRY and expand(node.args[1]) == expand(subscript):
        operands[1] = replacement
    return node.with_args(*operands)


def _iterate_telescoping_sums(normalizer: Normalizer, difference: Expr) -> Iterator[Expr]:
    """Yield sums that differ from `difference` by a boundary term of a potential, and by constants."""
    context, shape = normalizer.context, normalizer.context.infer_shape(difference)
    for coefficients, terms, rest in list_linear_parts(normalizer, normalizer.normalize(difference)):
        template = refresh_bound_variable(context, terms[0])
        if not isinstance(template, Binder) or template.operator is not Operator.SUM:
            continue
        index, (low, high) = template.variable, template.operands
        body = make_sum(
            [each * get_body(term, template) for each, term in zip(coefficients, terms, strict=True)]
        )
        summands = [normalizer.format(Polynomial([item]), shape) for item in rest.list_terms()]
        for subscript, own, other in (
            (low, index, index + 1),
            (low - 1, index - 1, index),
            (high + 1, index + 1, index),
            (high, index, index - 1),
        ):
            boundary = [
                each for each in summands if _replace_subscript(each, subscript, Variable("#")) != each
            ]
            if not boundary:
                continue
            step = _replace_subscript(make_sum(boundary), subscript, own) - _replace_subscript(
                make_sum(boundary), subscript, other
            )
            growing = [each for each in summands if each not in boundary and _has_limit_factor(each, high)]
            density = get_unit_density(context, template)
            yield replace_body(
                template, body + step + make_sum(growing) * density if growing and density else body + step
            )


def _has_limit_factor(summand: Expr, limit: Expr) -> bool:
    """Return whether `summand` has a variable of `limit` as a factor."""
    return any(atom in expand(limit).list_atoms() for atom in expand(summand).list_atoms())


@tactic(47, Level.STRUCTURAL)
def telescope_sum(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "=", "<=")
    if telescope_sum in search.path or not any(isinstance(each, Binder) for each in goal.given):
        return None
    normalizer = get_normalizer(goal.context, (ALIGN_RANGES,))
    target = normalizer.normalize(difference)
    for term in _iterate_telescoping_sums(get_normalizer(goal.context), difference):
        subgoal = goal.with_claim(compare_with_zero(goal.context, comparator, term))
        with search.push_choices(telescope_sum):
            if not search.ensure_proof(
                subgoal, partial(apply_pointwise, search, comparator, (Number(1),), (term,))
            ):
                continue
        if not goal.context.is_scalar(term):
            return search.apply_decomposition(goal, term, options=normalizer.options)
        rows = RowCollector(
            search, goal, normalizer, target - normalizer.normalize(term)
        ).list_hypothesis_rows()
        if proof := Eliminator(search, goal, normalizer, rows).prove(
            target, comparator, (Summand(ONE, Row(term, comparator)),)
        ):
            return proof
    return None
