"""The translation of the rules that decompose a relation goal into cells, or close it on one cell."""

from mplproof.certificates.rocq.context import Witness, format_application
from mplproof.certificates.rocq.derivation import Derivation, make_evaluator
from mplproof.certificates.rocq.equalities import cast_equation
from mplproof.certificates.rocq.evaluation import Evaluator
from mplproof.certificates.rocq.fibres import format_trichotomy, restate_bounds, substitute_pin
from mplproof.certificates.rocq.formulas import (
    conjoin_proofs,
    format_formula,
    format_function,
    get_ordered_sides,
    get_relation_name,
    name_hypothesis,
)
from mplproof.certificates.rocq.integers import prove_integral_on_cell
from mplproof.certificates.rocq.links import get_slack_witness, prove_link, refute_link
from mplproof.certificates.rocq.signs import find_witness, get_witness
from mplproof.certificates.rocq.terms import ONE, Term, make_term
from mplproof.certificates.rocq.witnesses import add_witnesses, cast_witness, multiply_witnesses
from mplproof.core.expressions import Expr, split_links
from mplproof.core.traversal import substitute
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.goals import RelationGoal

type RelationDerivation = Derivation[RelationGoal]


def translate_weakening(derivation: RelationDerivation, _argument: object) -> str:
    """Translate a rule whose only subgoal has the same claim, and needs no new hypothesis."""
    return derivation.prove_subgoal(derivation.relation_subgoals[0])


def translate_cut(derivation: RelationDerivation, name: str, _position: Expr) -> str:
    lower, face, upper = derivation.relation_subgoals
    face_context, face_values = derivation.context.on_cell(face.cell), dict(face.fixed_values)
    position = make_term(face_values[name])
    bindings = restate_bounds(derivation.context, face.cell, name, position)
    for fixed_name, value in derivation.goal.fixed_values:
        if name in value.free_variables:
            substituted = substitute_pin(face_context, make_term(value), name, position)
            _, equality = cast_equation(face_context, "eq", substituted, make_term(face_values[fixed_name]))
            pin = name_hypothesis("pin", fixed_name)
            bindings += f"let {pin} := eq_cast {pin} {equality} in "
    proofs = (
        derivation.prove_subgoal(lower),
        bindings + derivation.prove_subgoal(face),
        derivation.prove_subgoal(upper),
    )
    return format_trichotomy("_", name, position, proofs)


def translate_exclude(derivation: RelationDerivation, index: int) -> str:
    store, goal = derivation.store, derivation.goal
    link = goal.given[index]
    return f"(False_ind _ {refute_link(make_evaluator(store, goal), link, store.get_hypothesis_name(link))})"


def translate_conclude(derivation: RelationDerivation) -> str:
    evaluator = make_evaluator(derivation.store, derivation.goal)
    return conjoin_proofs([prove_link(evaluator, link) for link in split_links(derivation.goal.claim)])


def translate_combine(
    derivation: RelationDerivation, indices: tuple[int, ...], weights: tuple[Expr, ...]
) -> str:
    store, context, goal = derivation.store, derivation.context, derivation.goal
    evaluator, relation = make_evaluator(store, goal), get_relation_name(goal.claim)
    left, right = map(evaluator.evaluate_finite, get_ordered_sides(goal.claim))

    def weigh_hypothesis(link: Expr, weight: Term) -> Witness:
        slack = get_slack_witness(evaluator, link, store.get_hypothesis_name(link))
        if get_relation_name(link) == "eq":
            return Witness(weight * slack.term, f"(nonneg_null {weight} {slack.proof})", False)
        return multiply_witnesses(
            get_witness(context, weight, context.is_trivially_positive(weight.form, True)), slack
        )

    def prove_slack_sign(slack: Term, is_negated: bool) -> str:
        weight_terms = [
            evaluator.evaluate_finite(-weight if is_negated else weight).term for weight in weights
        ]
        products = [
            weigh_hypothesis(goal.given[index], weight)
            for index, weight in zip(indices, weight_terms, strict=True)
        ]
        remainder = slack.form
        for product in products:
            remainder -= product.term.form
        is_remainder_strict = relation == "lt" and not any(product.strict for product in products)
        total = add_witnesses(*products, find_witness(context, remainder, is_remainder_strict))
        return cast_witness(context, total, slack, relation == "lt")

    slack = right.term - left.term
    sign = prove_slack_sign(slack, False)
    if relation == "eq":
        sign = f"(zero_by_signs {sign} {prove_slack_sign(-slack, True)})"
    return f"(intro_{relation} {left.proof} {right.proof} {sign})"


def translate_no_integer(derivation: RelationDerivation, term: Expr, low: Expr) -> str:
    evaluator = make_evaluator(derivation.store, derivation.goal)
    term_value, low_value = evaluator.evaluate_finite(term), evaluator.evaluate_finite(low)
    difference = term_value.term - low_value.term
    contradiction = format_application(
        "no_integer_between",
        *[prove_integral_on_cell(evaluator, expression) for expression in (term, low)],
        term_value.proof,
        low_value.proof,
        *map(evaluator.prove_sign, (difference, ONE - difference)),
    )
    return f"(False_ind _ {contradiction})"


def translate_restate(derivation: RelationDerivation) -> str:
    goal, (subgoal,) = derivation.goal, derivation.relation_subgoals
    evaluator = make_evaluator(derivation.store, goal)
    bounds = subgoal.given[: len(subgoal.given) - len(goal.given)]
    proof = _restore_fixed_variables(evaluator, goal, goal.claim, derivation.prove_subgoal(subgoal), True)
    for link, restated in zip(goal.given, subgoal.given[len(bounds) :], strict=True):
        if restated != link:
            link_proof = _restore_fixed_variables(
                evaluator, goal, link, derivation.store.get_hypothesis_name(link), False
            )
            proof = derivation.bind_link(restated, link_proof, proof)
    for bound in bounds:
        proof = derivation.bind_link(bound, prove_link(evaluator, bound), proof)
    return proof


def _restore_fixed_variables(
    evaluator: Evaluator, goal: RelationGoal, relation: Expr, proof: str, is_forward: bool
) -> str:
    """Turn a `proof` of `relation` with values for the fixed variables into one of `relation` itself.

    Unless `is_forward`, convert in the other direction.
    """
    steps = []
    for name, form in goal.fixed_values:
        if name in relation.free_variables:
            value = build_expression(form)
            evaluated = cast_equation(
                evaluator.context, "val", evaluator.evaluate_finite(value), make_term(form)
            )
            equality = f"(eq_trans (val_pinned {name_hypothesis('pin', name)}) (eq_sym {evaluated.proof}))"
            motive = format_function(name, format_formula(relation, frozenset([name])))
            steps.append(f"transport {motive} {f'(eq_sym {equality})' if is_forward else equality}")
            relation = substitute(relation, {name: value})
    for step in reversed(steps) if is_forward else steps:
        proof = f"({step} {proof})"
    return proof
