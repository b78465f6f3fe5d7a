"""The translation of the structural rules: hypotheses, case splits, lemmas, new variables and induction."""

from mplproof.certificates.rocq import ExportError
from mplproof.certificates.rocq.cell_rules import RelationDerivation
from mplproof.certificates.rocq.context import format_application
from mplproof.certificates.rocq.formulas import (
    conjoin_proofs,
    format_formula,
    format_function,
    get_ordered_sides,
    get_relation_name,
    name_hypothesis,
    name_real,
    name_value,
    project_link,
)
from mplproof.certificates.rocq.side_conditions import SideConditions
from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import substitute
from mplproof.kernel.goals import RelationGoal, make_goal
from mplproof.kernel.typecheck import negate_relation, replace_subexpression

HOLE = "'"  # a variable name that no reader produces


def _get_conditions(derivation: RelationDerivation) -> SideConditions:
    return SideConditions(derivation, derivation.goal)


def _prove_last_subgoal(derivation: RelationDerivation) -> str:
    return derivation.prove_subgoal(derivation.relation_subgoals[-1])


def format_motive(relation: Expr, old: Expr, new: Expr) -> str:
    """Return `relation` as a function of the occurrences of `old` that the kernel replaces by `new`."""
    pattern = replace_subexpression(relation, old, Variable(HOLE))
    if substitute(pattern, {HOLE: new}) != replace_subexpression(relation, old, new):
        raise ExportError("the proof replaces a term under a sum whose index occurs in the replacement")
    return format_function(HOLE, format_formula(pattern, frozenset([HOLE])))


def _replace_in_goal(derivation: RelationDerivation, old: Expr, new: Expr, equality: str, proof: str) -> str:
    """Return a proof of the goal from a `proof` of it with `new` for `old`. `equality` is of `old = new`."""
    goal = derivation.goal
    proof = f"(transport {format_motive(goal.claim, old, new)} (eq_sym {equality}) {proof})"
    for link in goal.given:
        if (replaced := replace_subexpression(link, old, new)) != link:
            hypothesis = derivation.store.get_hypothesis_name(link)
            proof = derivation.bind_link(
                replaced, f"(transport {format_motive(link, old, new)} {equality} {hypothesis})", proof
            )
    return proof


def _bind_chain(derivation: RelationDerivation, chain: Expr, chain_proof: str, proof: str) -> str:
    """Return `proof` with a hypothesis for each link of `chain`, which `chain_proof` proves."""
    links = split_links(chain)
    if len(links) == 1:
        return derivation.bind_link(chain, chain_proof, proof)
    for index, link in enumerate(links):
        proof = derivation.bind_link(link, project_link("chain", index, len(links)), proof)
    return f"(let chain : {format_formula(chain)} := {chain_proof} in {proof})"


def translate_each_link(derivation: RelationDerivation) -> str:
    return conjoin_proofs(
        [derivation.apply_subgoal_lemma(subgoal) for subgoal in derivation.relation_subgoals]
    )


def translate_assumption(derivation: RelationDerivation) -> str:
    return derivation.store.get_hypothesis_name(derivation.goal.claim)


def translate_have(derivation: RelationDerivation, relation: Expr) -> str:
    relation_proof = _get_conditions(derivation).prove_link(relation)
    return _bind_chain(derivation, relation, relation_proof, _prove_last_subgoal(derivation))


def _split_on_link(derivation: RelationDerivation, link: Expr, proofs: tuple[str, str]) -> str:
    """Return a proof of the claim from `proofs` of it under `link` and under its negation."""
    finiteness = map(_get_conditions(derivation).prove_finite, get_ordered_sides(link))
    return format_application(
        "either",
        format_formula(derivation.goal.claim),
        format_application(f"cases_{get_relation_name(link)}", *finiteness),
        derivation.assume_links([link], proofs[0]),
        derivation.assume_links([negate_relation(link)], proofs[1]),
    )


def translate_cases(derivation: RelationDerivation, condition: Expr) -> str:
    if_true, if_false = map(derivation.prove_subgoal, derivation.relation_subgoals[-2:])
    return _split_on_link(derivation, condition, (if_true, if_false))


def translate_contrapose(derivation: RelationDerivation, index: int) -> str:
    claim, link, get_name = (
        derivation.goal.claim,
        derivation.goal.given[index],
        derivation.store.get_hypothesis_name,
    )
    contradiction = (
        f"(exclusive_{get_relation_name(link)} {get_name(link)} {_prove_last_subgoal(derivation)})"
    )
    return _split_on_link(derivation, claim, (get_name(claim), f"(False_ind _ {contradiction})"))


def translate_branch(derivation: RelationDerivation, term: Expr) -> str:
    if len(term.args) > 2:
        raise ExportError("the rule `branch` has no translation for over two arguments")
    branches = (term.args[0], -term.args[0]) if term.operator is Operator.ABS else term.args
    cases = []
    for branch, subgoal in zip(branches, derivation.relation_subgoals[-2:], strict=True):
        proof = derivation.bind_link(subgoal.given[-1], "(proj2 branch)", derivation.prove_subgoal(subgoal))
        cases.append(f"(fun branch => {_replace_in_goal(derivation, term, branch, '(proj1 branch)', proof)})")
    finiteness = map(_get_conditions(derivation).prove_finite, term.args)
    alternatives = format_application(f"branches_{term.operator}", *finiteness)
    return format_application("either", format_formula(derivation.goal.claim), alternatives, *cases)


def _format_implication(goal: RelationGoal, bound_names: frozenset[str]) -> str:
    return " -> ".join(format_formula(relation, bound_names) for relation in (*goal.given, goal.claim))


def translate_use(
    derivation: RelationDerivation, _name: str, lemma: Statement, values: tuple[Expr, ...]
) -> str:
    """Generalize the lemma from reals to finite values one variable at a time, and apply it to `values`."""
    lemma_goal, conditions = make_goal(lemma), _get_conditions(derivation)
    names = [name for name, _ in lemma.variables]
    substitution = dict(zip(names, values, strict=True))
    predicates = ["is_integral" if name in lemma_goal.integers else "is_finite" for name in names]
    arguments = [
        *map(name_real, names),
        *[name_hypothesis("int", name) for name in names if name in lemma_goal.integers],
    ]
    parameters = [(name_value(name), "value") for name in names]
    parameters += [
        (name_hypothesis("typed", name), f"{predicate} {name_value(name)}")
        for name, predicate in zip(names, predicates, strict=True)
    ]
    patterns = []
    for name in names:
        conversion = "integral_real" if name in lemma_goal.integers else "finite_real"
        witness = format_application(conversion, name_hypothesis("typed", name))
        patterns.append(f"destruct {witness} as ({name_real(name)} & -> & {name_hypothesis('int', name)}).")
    script = " ".join(
        [*patterns, f"exact {format_application(derivation.add_subgoal_lemma(lemma_goal), *arguments)}."]
    )
    general_lemma = derivation.store.add_lemma(
        parameters, _format_implication(lemma_goal, frozenset(names)), lambda: script
    )
    instance = format_application(
        general_lemma,
        *map(format_formula, values),
        *[
            (conditions.prove_integral if name in lemma_goal.integers else conditions.prove_finite)(value)
            for name, value in substitution.items()
        ],
        *[conditions.prove_link(substitute(hypothesis, substitution)) for hypothesis in lemma_goal.given],
    )
    return _bind_chain(
        derivation, substitute(lemma_goal.claim, substitution), instance, _prove_last_subgoal(derivation)
    )


def translate_let(derivation: RelationDerivation, term: Expr, name: str, is_integer: bool) -> str:
    conditions, definition = _get_conditions(derivation), make_relation(Variable(name), "=", term)
    equality = f"(eq_sym (veq_equal {derivation.store.get_hypothesis_name(definition)}))"
    proof = _replace_in_goal(derivation, term, Variable(name), equality, _prove_last_subgoal(derivation))
    binders = f"{name_real(name)} {name_hypothesis('int', name)}" if is_integer else name_real(name)
    return format_application(
        "name_integral" if is_integer else "name_finite",
        format_formula(derivation.goal.claim),
        conditions.prove_integral(term) if is_integer else conditions.prove_finite(term),
        f"(fun {binders} => {derivation.assume_links([definition], proof)})",
    )


def translate_tighten(derivation: RelationDerivation, index: int) -> str:
    link, subgoal = derivation.goal.given[index], derivation.relation_subgoals[-1]
    integrality = map(_get_conditions(derivation).prove_integral, get_ordered_sides(link))
    tightened = format_application(
        "tighten_integers", *integrality, derivation.store.get_hypothesis_name(link)
    )
    return derivation.bind_link(subgoal.given[index], tightened, derivation.prove_subgoal(subgoal))


def translate_induct(derivation: RelationDerivation, name: str, start: Expr, upwards: bool) -> str:
    goal, conditions, variable = derivation.goal, _get_conditions(derivation), Variable(name)
    links = [link for link in goal.given if name in link.free_variables]
    range_condition = make_relation(variable, ">=" if upwards else "<=", start)
    base_goal, *hypothesis_goals, step_goal = derivation.relation_subgoals[-len(links) - 2 :]
    base_case = derivation.assume_links(
        [substitute(link, {name: start}) for link in links], derivation.prove_subgoal(base_goal)
    )
    premise = format_application("induction", *[derivation.store.get_hypothesis_name(link) for link in links])
    step_proof = derivation.bind_link(goal.claim, premise, derivation.prove_subgoal(step_goal))
    for link, hypothesis_goal in zip(links, hypothesis_goals, strict=True):
        step_proof = derivation.bind_link(link, derivation.apply_subgoal_lemma(hypothesis_goal), step_proof)
    successor = variable + 1 if upwards else variable - 1
    step_proof = derivation.assume_links([substitute(link, {name: successor}) for link in links], step_proof)
    step_proof = derivation.assume_links([range_condition], f"fun induction => {step_proof}")
    return format_application(
        "induction_up" if upwards else "induction_down",
        format_function(name, _format_implication(goal._replace(given=tuple(links)), frozenset([name]))),
        conditions.prove_integral(start),
        conditions.prove_integral(variable),
        conditions.prove_link(range_condition),
        base_case,
        f"(fun {name_real(name)} {name_hypothesis('int', name)} => {step_proof})",
        *[derivation.store.get_hypothesis_name(link) for link in links],
    )


def translate_rewrite(derivation: RelationDerivation, old: Expr, new: Expr) -> str:
    equation_goal, subgoal = derivation.relation_subgoals
    equality = f"(veq_equal {derivation.apply_subgoal_lemma(equation_goal)})"
    if equation_goal.claim.args[0] == old:
        equality = f"(eq_sym {equality})"
    motive = format_motive(derivation.goal.claim, old, new)
    return f"(transport {motive} {equality} {derivation.prove_subgoal(subgoal)})"
