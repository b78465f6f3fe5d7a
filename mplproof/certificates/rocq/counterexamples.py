"""Proofs that a statement fails at a point, and that an expression has no value there."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import Context, LemmaStore, format_application, format_parameters
from mplproof.certificates.rocq.derivation import list_goal_parameters, make_evaluator
from mplproof.certificates.rocq.evaluation import Evaluator, Special, SpecialValue
from mplproof.certificates.rocq.formulas import format_formula, name_hypothesis, name_real, project_link
from mplproof.certificates.rocq.links import prove_link, refute_link
from mplproof.certificates.rocq.terms import Equation
from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, split_links
from mplproof.core.statements import LogBase
from mplproof.kernel.algebra.cells import make_cell
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import convert_to_nats


def _evaluate_point(store: LemmaStore, point: Point, base: LogBase) -> dict[str, Equation]:
    evaluator = Evaluator(Context(store, make_cell(())), {}, frozenset())
    return {name: evaluator.evaluate_canonical(convert_to_nats(value, base)) for name, value in point.items()}


def prove_negation(
    store: LemmaStore, goal: RelationGoal, point: Point, base: LogBase, link_index: int
) -> str:
    """Return a proof that `goal` is false: its hypotheses hold at `point`, and link `link_index` does not."""
    values = _evaluate_point(store, point, base)
    terms = {name: values[name].term for name, _ in goal.variables}
    fixed_goal = goal._replace(fixed_values=tuple((name, term.form) for name, term in terms.items()))
    evaluator, links = make_evaluator(store, fixed_goal), split_links(goal.claim)
    integer_names = [name for name in terms if name in goal.integers]
    instance = format_application(
        "claim",
        *map(name_real, terms),
        *[name_hypothesis("int", name) for name in integer_names],
        *[prove_link(evaluator, hypothesis) for hypothesis in goal.given],
    )
    contradiction = refute_link(evaluator, links[link_index], project_link(instance, link_index, len(links)))
    parameters = list_goal_parameters(store, fixed_goal._replace(given=()))
    general_parameters = format_parameters(list_goal_parameters(store, goal))
    claim = (
        f"forall {general_parameters}, {format_formula(goal.claim)}"
        if general_parameters
        else format_formula(goal.claim)
    )
    lemma = store.add_lemma([*parameters, ("claim", claim)], "False", lambda: f"exact {contradiction}.")
    integrality = [f"(ex_intro _ {terms[name]}%Z eq_refl)" for name in integer_names]
    return format_application(lemma, *terms.values(), *integrality, *["eq_refl"] * len(terms))


def prove_undefinedness(store: LemmaStore, expression: Expr, point: Point, base: LogBase) -> str:
    """Return a proof of the proposition that `statements.format_undefinedness` makes of the arguments."""
    bindings = {
        name: Equation(term, f"(eq_trans (veq_equal {name_hypothesis('pin', name)}) {proof})")
        for name, (term, proof) in _evaluate_point(store, point, base).items()
    }
    value = Evaluator(Context(store, make_cell(())), bindings, frozenset()).evaluate(
        convert_to_nats(expression, base)
    )
    if not isinstance(value, SpecialValue) or value.special is not Special.UNDEFINED:
        raise ExportError("the expression was not shown to be undefined")
    binders = [*map(name_real, point), *[name_hypothesis("pin", name) for name in point]]
    return f"(fun {' '.join(binders)} => {value.proof})" if binders else value.proof
