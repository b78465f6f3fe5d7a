"""Proofs and refutations of one link of a relation on a cell, from the values of its sides."""

from mplproof.certificates.rocq.context import Witness
from mplproof.certificates.rocq.evaluation import Evaluator, Value
from mplproof.certificates.rocq.formulas import get_ordered_sides, get_relation_name
from mplproof.certificates.rocq.signs import prove_nonzero, prove_zero
from mplproof.certificates.rocq.terms import Equation
from mplproof.core.expressions import Expr

DECIDE_SPECIAL = "ltac:(decide_special)"


def _evaluate_sides(evaluator: Evaluator, link: Expr) -> tuple[Value, Value]:
    smaller, larger = get_ordered_sides(link)
    return evaluator.evaluate(smaller), evaluator.evaluate(larger)


def _format_value(value: Value) -> str:
    return f"(Fin {value.term})" if isinstance(value, Equation) else value.special


def prove_link(evaluator: Evaluator, link: Expr) -> str:
    relation, (left, right) = get_relation_name(link), _evaluate_sides(evaluator, link)
    if not (isinstance(left, Equation) and isinstance(right, Equation)):
        fact = f"({DECIDE_SPECIAL} : v{relation} {_format_value(left)} {_format_value(right)})"
        return f"(special_relation v{relation} {left.proof} {right.proof} {fact})"
    slack = right.term - left.term
    if relation in ("lt", "le"):
        sign = evaluator.prove_sign(slack, relation == "lt")
    else:
        sign = (prove_zero if relation == "eq" else prove_nonzero)(evaluator.context, slack)
    return f"(intro_{relation} {left.proof} {right.proof} {sign})"


def get_slack_witness(evaluator: Evaluator, link: Expr, link_proof: str) -> Witness:
    """Return what `link_proof` proves of the difference of the finite sides of `link`.

    For an equation or an inequation, the witness's proof is of `term = 0` or of `term <> 0`.
    """
    relation = get_relation_name(link)
    left, right = map(evaluator.evaluate_finite, get_ordered_sides(link))
    proof = f"(elim_{relation} {left.proof} {right.proof} {link_proof})"
    return Witness(right.term - left.term, proof, relation == "lt")


def refute_link(evaluator: Evaluator, link: Expr, link_proof: str) -> str:
    """Return a proof of `False` from `link_proof`. `link` must be false or undefined on the whole cell."""
    relation, (left, right) = get_relation_name(link), _evaluate_sides(evaluator, link)
    if not (isinstance(left, Equation) and isinstance(right, Equation)):
        fact = f"({DECIDE_SPECIAL} : v{relation} {_format_value(left)} {_format_value(right)} -> False)"
        implication = f"(fun a b => v{relation} a b -> False)"
        return f"(special_relation {implication} {left.proof} {right.proof} {fact} {link_proof})"
    slack, proof, is_strict = get_slack_witness(evaluator, link, link_proof)
    if relation == "eq":
        return f"({prove_nonzero(evaluator.context, slack)} {proof})"
    if relation == "ne":
        return f"({proof} {prove_zero(evaluator.context, slack)})"
    opposite = evaluator.prove_sign(left.term - right.term, not is_strict)
    return f"(opposite_signs {proof} {opposite})" if is_strict else f"(opposite_signs {opposite} {proof})"
