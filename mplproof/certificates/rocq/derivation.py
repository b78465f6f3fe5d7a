"""The traversal of a certificate: each step is replayed by the kernel, and then translated."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.context import (
    Context,
    LemmaStore,
    Parameter,
    SignFact,
    format_abstraction,
    format_application,
    format_sign,
)
from mplproof.certificates.rocq.evaluation import Evaluator
from mplproof.certificates.rocq.formulas import format_formula, name_hypothesis, name_real
from mplproof.certificates.rocq.library_facts import find_library_fact
from mplproof.certificates.rocq.terms import Equation, list_bounds, make_term
from mplproof.certificates.rocq.witnesses import cast_witness
from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr
from mplproof.kernel.algebra.cells import SignGoal
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.replay import apply_rule
lazy from mplproof.certificates.rocq.relation_rules import RELATION_RULES
lazy from mplproof.certificates.rocq.sign_rules import SIGN_RULES


class Derivation[G: (RelationGoal, SignGoal)]:
    """One `step` on `goal`. Its sign subgoals are exported at once, and the others when a rule needs them."""

    def __init__(self, store: LemmaStore, goal: G, step: Step) -> None:
        self.store, self.context = store, Context(store, goal.cell)
        self.goal: G = goal
        self.relation_steps: dict[RelationGoal, Step] = {}
        self.relation_subgoals: list[RelationGoal] = []  # in the kernel's order, with repetitions
        for subgoal, substep in zip(apply_rule(goal, step.rule, step.args), step.then, strict=True):
            if isinstance(subgoal, SignGoal):
                export_sign_goal(store, subgoal, substep)
            else:
                self.relation_steps[subgoal] = substep
                self.relation_subgoals.append(subgoal)

    def _get_step(self, subgoal: RelationGoal) -> Step:
        if subgoal not in self.relation_steps:
            raise ExportError("Rocq needs a side condition that the certificate does not prove")
        return self.relation_steps[subgoal]

    def prove_subgoal(self, subgoal: RelationGoal) -> str:
        """Return a proof of the claim of `subgoal`, valid where its parameters are in scope."""
        return prove_relation_goal(self.store, subgoal, self._get_step(subgoal))

    def add_subgoal_lemma(self, subgoal: RelationGoal) -> str:
        return add_goal_lemma(self.store, subgoal, self._get_step(subgoal))

    def apply_subgoal_lemma(self, subgoal: RelationGoal) -> str:
        """Return what `prove_subgoal` does, through a lemma that equal subgoals share."""
        if subgoal.claim in subgoal.given:
            return self.store.get_hypothesis_name(subgoal.claim)
        identifiers = [identifier for identifier, _ in list_goal_parameters(self.store, subgoal)]
        return format_application(self.add_subgoal_lemma(subgoal), *identifiers)

    def make_hypothesis(self, link: Expr) -> Parameter:
        return self.store.get_hypothesis_name(link), format_formula(link)

    def assume_links(self, links: list[Expr], proof: str) -> str:
        """Return `proof` as a function of proofs of `links`."""
        return format_abstraction(_rename_repeats([self.make_hypothesis(link) for link in links]), proof)

    def bind_link(self, link: Expr, link_proof: str, proof: str) -> str:
        """Return `proof` with `link_proof` for the hypothesis `link`."""
        name, proposition = self.make_hypothesis(link)
        return f"(let {name} : {proposition} := {link_proof} in\n  {proof})"


def _rename_repeats(parameters: list[Parameter]) -> list[Parameter]:
    """Make each repetition of a parameter anonymous, since a lemma's parameters must differ."""
    return [
        ("_", parameter[1]) if parameter in parameters[:index] else parameter
        for index, parameter in enumerate(parameters)
    ]


def list_goal_parameters(store: LemmaStore, goal: RelationGoal) -> list[Parameter]:
    """Return the variables of `goal`, then its integrality, bounds, fixed values and hypotheses."""
    return [
        *[(name_real(name), "R") for name, _ in goal.variables],
        *[
            (name_hypothesis("int", name), f"is_integer {name_real(name)}")
            for name, _ in goal.variables
            if name in goal.integers
        ],
        *[(bound.hypothesis, bound.proposition) for bound in list_bounds(goal.cell)],
        *[
            (name_hypothesis("pin", name), f"{name_real(name)} = {make_term(value)}")
            for name, value in goal.fixed_values
        ],
        *[(store.get_hypothesis_name(link), format_formula(link)) for link in goal.given],
    ]


def make_evaluator(store: LemmaStore, goal: RelationGoal) -> Evaluator:
    bindings = {
        name: Equation(make_term(value), f"(val_pinned {name_hypothesis('pin', name)})")
        for name, value in goal.fixed_values
    }
    return Evaluator(Context(store, goal.cell), bindings, goal.integers)


def add_goal_lemma(store: LemmaStore, goal: RelationGoal, step: Step) -> str:
    """Return the name of a lemma that states `goal`, with the parameters of `list_goal_parameters`."""
    parameters = _rename_repeats(list_goal_parameters(store, goal))

    def build_script() -> str:
        if fact := find_library_fact(goal):
            return f"exact {format_application(fact, *[identifier for identifier, _ in parameters])}."
        return f"exact {prove_relation_goal(store, goal, step)}."

    return store.add_lemma(parameters, format_formula(goal.claim), build_script)


def prove_relation_goal(store: LemmaStore, goal: RelationGoal, step: Step) -> str:
    if step.rule not in RELATION_RULES:
        raise ExportError(f"the rule `{step.rule}` has no translation to Rocq")
    return RELATION_RULES[step.rule](Derivation(store, goal, step), *step.args)


def export_sign_goal(store: LemmaStore, goal: SignGoal, step: Step) -> None:
    """Add `goal` to the sign facts of `store`. An error is raised only when a proof needs the fact."""
    if any(fact.goal == goal for fact in store.sign_facts.get(goal.function, ())):
        return
    lemma: str | ExportError
    try:
        if step.rule not in SIGN_RULES:
            raise ExportError(f"the rule `{step.rule}` has no translation to Rocq")
        context, term = Context(store, goal.cell), make_term(goal.function)
        witness = SIGN_RULES[step.rule](Derivation(store, goal, step), *step.args)
        script = f"exact {cast_witness(context, witness, term, goal.strict)}."
        lemma = store.add_lemma(context.list_parameters(), format_sign(term, goal.strict), lambda: script)
    except ExportError as error:
        lemma = error
    store.sign_facts.setdefault(goal.function, []).append(SignFact(goal, lemma))
    store.failed_searches.clear()
