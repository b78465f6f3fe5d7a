"""The translation of the rules for sums and products."""

from functools import reduce

from mplproof.certificates.rocq.cell_rules import RelationDerivation
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.estimates import prove_not_infinite
from mplproof.certificates.rocq.formulas import (
    conjoin_proofs,
    format_formula,
    format_function,
    name_hypothesis,
    name_real,
)
from mplproof.certificates.rocq.logic_rules import format_motive
from mplproof.certificates.rocq.side_conditions import SideConditions
from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.kernel.rules.logic import add_index_variable
from mplproof.kernel.rules.sum_rules import get_term_at


def _format_body(aggregate: Binder) -> str:
    name = aggregate.variable.name
    return format_function(name, format_formula(aggregate.body, frozenset([name])))


def _enter_range(conditions: SideConditions, aggregate: Binder) -> tuple[SideConditions, Expr]:
    """Return the conditions under which a fresh index is in the range of `aggregate`, and that index."""
    goal, index = add_index_variable(conditions.goal, aggregate.variable.name, *aggregate.operands)
    return conditions._replace(goal=goal), index


def _generalize_over_range(conditions: SideConditions, proof: str) -> str:
    """Return `proof` as a function of the index that `_enter_range` added to `conditions`."""
    name, _ = conditions.goal.variables[-1]
    proof = conditions.derivation.assume_links(list(conditions.goal.given[-2:]), proof)
    return f"(fun {name_real(name)} {name_hypothesis('int', name)} => {proof})"


def prove_aggregate_finite(conditions: SideConditions, aggregate: Binder) -> str:
    inner, index = _enter_range(conditions, aggregate)
    terms = _generalize_over_range(inner, inner.prove_finite(get_term_at(aggregate, index)))
    limits = map(conditions.prove_integral, aggregate.operands)
    return format_application(f"finite_{aggregate.operator}", _format_body(aggregate), *limits, terms)


def translate_split_range(
    derivation: RelationDerivation, aggregate: Binder, first_end: Expr, second_start: Expr
) -> str:
    conditions, (low, high) = SideConditions(derivation, derivation.goal), aggregate.operands
    body, parts, part_equalities = _format_body(aggregate), [], []
    integrality = [conditions.prove_integral(limit) for limit in (low, first_end, high)]
    for start, end, proof in ((low, first_end, integrality[0]), (second_start, high, integrality[2])):
        is_single = start == end
        parts.append(
            get_term_at(aggregate, start)
            if is_single
            else aggregate.with_args(*aggregate.args[:2], start, end)
        )
        part_equalities.append(f"({aggregate.operator}_single {body} {proof})" if is_single else "eq_refl")
    links = [
        make_relation(second_start, "=", first_end + 1),
        make_relation(low, "<=", second_start),
        make_relation(first_end, "<=", high),
    ]
    equality = format_application(
        f"{aggregate.operator}_split",
        body,
        *integrality,
        *map(conditions.prove_link, links),
        *part_equalities,
    )
    combination = make_call(Operator.ADD if aggregate.operator is Operator.SUM else Operator.MUL, *parts)
    motive = format_motive(derivation.goal.claim, aggregate, combination)
    proof = derivation.prove_subgoal(derivation.relation_subgoals[-1])
    return f"(transport {motive} (eq_sym {equality}) {proof})"


def translate_termwise(
    derivation: RelationDerivation,
    target: Binder,
    comparator: str,
    potential: Binder,
    weights: tuple[Expr, ...],
    other_sums: tuple[Binder, ...],
    backwards: bool,
) -> str:
    conditions, (low, high) = SideConditions(derivation, derivation.goal), target.operands
    limits = [
        *map(conditions.prove_integral, (low, high)),
        conditions.prove_link(make_relation(low, "<=", high + 1)),
    ]
    summations = []
    for weight, other in zip(weights, other_sums, strict=True):
        summation = _reindex_sum(conditions, target, other, backwards)
        summations.append(
            summation
            if weight == Number(1)
            else f"(sums_scale {conditions.prove_finite(weight)} {summation})"
        )
    if potential.body != Number(0):
        start_is_finite = conditions.prove_finite(get_term_at(potential, low))
        summations.append(f"(sums_telescope {_format_body(potential)} range {start_is_finite})")
    total = reduce(lambda left, right: f"(sums_add {left} {right})", summations or ["(sums_zero range)"])
    term_goal, main_goal = derivation.relation_subgoals[-2:]
    inner = conditions._replace(goal=term_goal)
    facts = [
        *[prove_not_infinite(inner, side) for side in term_goal.claim.args],
        derivation.apply_subgoal_lemma(term_goal),
    ]
    lemma = {"<=": "termwise_le", ">=": "termwise_ge", "=": "termwise_eq"}[comparator]
    comparison = format_application(
        lemma, _format_body(target), "range", total, _generalize_over_range(inner, conjoin_proofs(facts))
    )
    comparison = f"(let range := {format_application('range_intro', *limits)} in {comparison})"
    return derivation.bind_link(main_goal.given[-1], comparison, derivation.prove_subgoal(main_goal))


def _reindex_sum(conditions: SideConditions, target: Binder, other: Binder, backwards: bool) -> str:
    """Return a proof that the terms of `other`, indexed by the range of `target`, add up to `other`."""
    (low, high), (other_low, other_high), body = target.operands, other.operands, _format_body(other)
    if other.operands == target.operands:
        same_length = "(range_same range)"
    else:
        equation = conditions.prove_link(make_relation(other_high - other_low, "=", high - low))
        same_length = format_application(
            "same_length_intro", *map(conditions.prove_integral, other.operands), equation
        )
    lemma = "sums_reverse" if backwards else "sums_self" if other_low == low else "sums_shift"
    return f"({lemma} {body} range {same_length})"
