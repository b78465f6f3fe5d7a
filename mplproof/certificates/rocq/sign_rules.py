"""The translation of each rule for a `SignGoal`. Each function returns a witness for the goal's function."""

from collections.abc import Callable
from math import inf

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import Context, Witness, format_application, format_sign
from mplproof.certificates.rocq.derivation import Derivation
from mplproof.certificates.rocq.equalities import cast_equation
from mplproof.certificates.rocq.evaluation import Evaluator, make_leaf
from mplproof.certificates.rocq.fibres import (
    FibreContext,
    format_boolean,
    format_trichotomy,
    restate_bounds,
    substitute_pin,
)
from mplproof.certificates.rocq.formulas import name_hypothesis, name_real
from mplproof.certificates.rocq.functions import normalize_call
from mplproof.certificates.rocq.limits import LimitFinder
from mplproof.certificates.rocq.links import get_slack_witness, prove_link
from mplproof.certificates.rocq.signs import find_witness, get_witness, prove_sign
from mplproof.certificates.rocq.terms import Equation, Term, make_term
from mplproof.certificates.rocq.witnesses import add_witnesses, get_sign_prefix, multiply_witnesses
from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.goals import make_goal
from mplproof.kernel.rules.sign_rules import normalize_argument, restrict_to_face, split_cell

type SignDerivation = Derivation[SignGoal]


def _normalize_argument(context: Context, argument: Expr) -> Term:
    return make_term(normalize_argument(argument, ObligationCollector(context.cell, [])))


def translate_factor(derivation: SignDerivation) -> Witness:
    return find_witness(derivation.context, derivation.goal.function, derivation.goal.strict)


def translate_last(derivation: SignDerivation, name: str) -> Witness:
    context, goal = derivation.context, derivation.goal
    return find_witness(context.on_cell(goal.cell.move_variable_last(name)), goal.function, goal.strict)


def translate_add(derivation: SignDerivation, summand: Expr, is_summand_strict: bool) -> Witness:
    context, goal = derivation.context, derivation.goal
    form = _normalize_argument(context, summand).form
    remainder = find_witness(context, goal.function - form, goal.strict and not is_summand_strict)
    return add_witnesses(find_witness(context, form, is_summand_strict), remainder)


def translate_sides(derivation: SignDerivation, minuend: Expr, transformation: str) -> Witness:
    context, (_, function, strict) = derivation.context, derivation.goal
    left = _normalize_argument(context, minuend)
    right, prefix = make_term(left.form - function), get_sign_prefix(strict)
    if transformation == "square":
        premises = [
            prove_sign(context, left, False),
            prove_sign(context, left * left - right * right, strict),
        ]
    else:
        left_image, right_image = (normalize_call(context, transformation, side) for side in (left, right))
        sign = prove_sign(context, left_image.term - right_image.term, strict)
        premises = [prove_sign(context, side) for side in (left, right) if transformation == "ln"]
        premises.append(f"({prefix}_cast (eq_sub {left_image.proof} {right_image.proof}) {sign})")
    return Witness(left - right, format_application(f"{prefix}_sides_{transformation}", *premises), strict)


def _prove_end_limit(fibre: FibreContext, term: Term, from_low: bool, strict: bool) -> str:
    """Return proofs of the limit of `term` at one end of `fibre`, and of that limit's sign."""
    base = fibre.context.on_cell(fibre.context.cell.remove_variable(fibre.name))
    value, proof = LimitFinder(fibre, base, from_low).find_limit(term)
    if value == -inf:
        raise ExportError("a limit that must be nonnegative is minus infinity")
    return f"{proof} {'I' if isinstance(value, float) else prove_sign(base, value, strict)}"


def _conclude_on_fibre(
    fibre: FibreContext, proof: str, quotient: Term, divisor: Term, strict: bool
) -> Witness:
    """Return the sign of `quotient * divisor`, from a `proof` of that of `quotient` on the whole `fibre`."""
    witness = Witness(
        quotient, f"({proof} {fibre.format_arguments()} : {format_sign(quotient, strict)})", strict
    )
    return multiply_witnesses(witness, find_witness(fibre.context, divisor.form, True))


def translate_monotone(
    derivation: SignDerivation, name: str, divisor: Expr, increasing: bool, strictly: bool
) -> Witness:
    fibre, goal = FibreContext(derivation.context, name), derivation.goal
    divisor_term = _normalize_argument(fibre.context, divisor)
    quotient = make_term(goal.function / divisor_term.form)
    slope, is_limit_strict = make_term(differentiate(quotient.form, name)), goal.strict and not strictly
    proof = format_application(
        "@monotone_rule",
        *map(format_boolean, (strictly, is_limit_strict)),
        fibre.format_approach(increasing),
        *map(fibre.format_function, (quotient, slope)),
        "_",
        fibre.prove_derivative(quotient, slope),
        fibre.prove_sign(slope if increasing else -slope, strictly),
        _prove_end_limit(fibre, quotient, increasing, is_limit_strict),
    )
    return _conclude_on_fibre(fibre, proof, quotient, divisor_term, strictly or goal.strict)


def translate_hump(
    derivation: SignDerivation, name: str, divisor: Expr, derivative_divisor: Expr, strictly: bool
) -> Witness:
    fibre, goal = FibreContext(derivation.context, name), derivation.goal
    divisor_term, weight = (
        _normalize_argument(fibre.context, each) for each in (divisor, derivative_divisor)
    )
    quotient = make_term(goal.function / divisor_term.form)
    slope = make_term(differentiate(quotient.form, name) / weight.form)
    curvature, is_limit_strict = make_term(differentiate(slope.form, name)), goal.strict and not strictly
    proof = format_application(
        "@hump_rule",
        *map(format_boolean, (strictly, is_limit_strict)),
        fibre.format_ends(),
        *map(fibre.format_function, (quotient, weight, slope, curvature)),
        "_ _",
        fibre.prove_derivative(quotient, slope * weight),
        fibre.prove_sign(weight),
        fibre.prove_derivative(slope, curvature),
        fibre.prove_sign(-curvature, strictly),
        *[_prove_end_limit(fibre, quotient, from_low, is_limit_strict) for from_low in (True, False)],
    )
    return _conclude_on_fibre(fibre, proof, quotient, divisor_term, strictly or goal.strict)


def translate_split(derivation: SignDerivation, name: str, position: Expr) -> Witness:
    context, (cell, function, strict) = derivation.context, derivation.goal
    term, collector = make_term(function), ObligationCollector(cell, [])
    position_term = _normalize_argument(context.on_cell(cell.get_prefix(name)), position)
    lower, upper = map(context.on_cell, split_cell(cell, name, position_term.form, collector))
    face = context.on_cell(restrict_to_face(cell, name, position_term.form, collector).cell)
    face_value = substitute_pin(face, term, name, position_term)
    if strict:
        face_proof = f"(pos_cast {face_value.proof} {prove_sign(face, face_value.term)})"
    else:
        face_proof = _extend_to_face(FibreContext(lower, name), face, term, face_value)
    face_proof = f"({restate_bounds(context, face.cell, name, position_term)}{face_proof})"
    proofs = prove_sign(lower, term, strict), face_proof, prove_sign(upper, term, strict)
    return Witness(
        term, format_trichotomy(f"({format_sign(term, strict)})", name, position_term, proofs), strict
    )


def _extend_to_face(fibre: FibreContext, face: Context, term: Term, face_value: Equation) -> str:
    """Return a proof of `0 <= term` on `face`, the upper end of `fibre`, by continuity.

    The bounds of later variables are continuous too, so they hold near the face.
    """
    finder, name = LimitFinder(fibre, face, False), fibre.name
    moving_bounds = [
        (later.name, kind, make_term(end))
        for later in fibre.context.cell.fibres
        for kind, end in zip(("lo", "hi"), later[1:], strict=True)
        if end is not None and name in end.free_variables
    ]
    sign = prove_sign(fibre.context, term, False)
    hypotheses = [name_hypothesis(kind, later_name) for later_name, kind, _ in moving_bounds]
    propositions = [format_sign(term, False)]
    for later_name, kind, end in moving_bounds:
        sides = (end, name_real(later_name)) if kind == "lo" else (name_real(later_name), end)
        propositions.append(f"{sides[0]} < {sides[1]} -> {propositions[-1]}")
    body = fibre.generalize(f"fun {' '.join(reversed(hypotheses))} => {sign}" if hypotheses else sign)
    eventually = f"(@eventually_inside {finder.approach} {fibre.format_function(propositions.pop())} {body})"
    for (_, kind, end), hypothesis in zip(reversed(moving_bounds), reversed(hypotheses), strict=True):
        lemma = "@eventually_above" if kind == "lo" else "@eventually_below"
        predicate = fibre.format_function(propositions.pop())
        eventually = f"({lemma} _ {predicate} _ _ _ {finder.find_limit(end).proof} {hypothesis} {eventually})"
    value, limit = finder.find_limit(term)
    assert isinstance(value, Term)
    low, high = fibre.ends
    assert high is not None
    start = (
        "I"
        if low is None
        else f"(lt_cast_right {name_hypothesis('pin', name)} {name_hypothesis('lo', name)})"
    )
    ends = f"{'None' if low is None else f'(Some {make_term(low)})'} {make_term(high)}"
    equality = cast_equation(face, "eq", face_value, value).proof
    return f"(nonneg_cast {equality} (@split_face {ends} _ _ {start} {limit} {eventually}))"


def translate_bound(
    derivation: SignDerivation,
    _name: str,
    lemma: Statement,
    values: tuple[Expr, ...],
    weight: Expr,
    strictly: bool,
) -> Witness:
    context, goal, lemma_goal = derivation.context, derivation.goal, make_goal(lemma)
    terms = {
        name: _normalize_argument(context, value)
        for (name, _), value in zip(lemma.variables, values, strict=True)
    }
    evaluator = Evaluator(context, {name: make_leaf(term) for name, term in terms.items()}, frozenset())
    hypothesis_proofs = [prove_link(evaluator, hypothesis) for hypothesis in lemma_goal.given]
    instance = format_application(
        derivation.add_subgoal_lemma(lemma_goal), *terms.values(), *hypothesis_proofs
    )
    slack = get_slack_witness(evaluator, lemma_goal.claim, instance)
    product = multiply_witnesses(get_witness(context, _normalize_argument(context, weight), strictly), slack)
    remainder = find_witness(context, goal.function - product.term.form, goal.strict and not strictly)
    return add_witnesses(product, remainder)


def translate_restate(derivation: SignDerivation) -> Witness:
    (subgoal,) = derivation.relation_steps
    evaluator = Evaluator(derivation.context, {}, frozenset())
    arguments = [name_real(name) for name, _ in subgoal.variables]
    arguments += [prove_link(evaluator, bound) for bound in subgoal.given]
    return get_slack_witness(
        evaluator, subgoal.claim, format_application(derivation.add_subgoal_lemma(subgoal), *arguments)
    )


SIGN_RULES: dict[str, Callable[..., Witness]] = {
    "factor": translate_factor,
    "last": translate_last,
    "add": translate_add,
    "sides": translate_sides,
    "monotone": translate_monotone,
    "hump": translate_hump,
    "split": translate_split,
    "bound": translate_bound,
    "restate": translate_restate,
}
