"""The reduction of a typed goal to a scalar goal, and the case splits that precede it."""

from collections.abc import Iterable
from functools import partial

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.kernel.typed.definedness import match_definedness_claim, match_integrality_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import Polynomial
from mplproof.kernel.typed.propositions import get_comparator, orient_link
from mplproof.kernel.typed.rules.bridge import Generalizer, is_scalar_relation
from mplproof.prover.typed.arithmetic import get_difference, iterate_normal_forms
from mplproof.prover.typed.atoms import Rank, get_rank
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, commit_to_proof, tactic

MAX_SCALAR_HYPOTHESES = 16
MAX_REMAINDER_TERMS = 3


def select_connected(goal: TypedGoal, claim: Expr, candidates: Iterable[Expr]) -> list[Expr]:
    """Return the comparisons of numbers among `candidates` that shared unknowns connect to `claim`."""
    context = goal.context
    generalizer = Generalizer(context, keeps_sums=True)
    names = generalizer.generalize(claim).free_variables
    pending = {
        candidate: generalizer.generalize(candidate).free_variables
        for candidate in candidates
        if candidate.free_variables
        and not match_integrality_claim(candidate)
        and is_scalar_relation(context, candidate)
        and match_definedness_claim(candidate) is None
    }
    if get_rank(claim) is Rank.PARAMETER:
        pending = {each: variables for each, variables in pending.items() if get_rank(each) is Rank.PARAMETER}
    selected: list[Expr] = []
    while connected := [each for each, variables in pending.items() if variables & names or not variables]:
        names = names.union(*map(pending.pop, connected))
        selected += connected
    return selected[:MAX_SCALAR_HYPOTHESES]


def generalize_as_written(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Hand the claim to the scalar prover, with the premises about its subterms."""
    if not is_scalar_relation(goal.context, goal.claim):
        return None
    premises = {premise.proposition: premise for premise in list_premises(goal)}
    hypotheses = [
        each
        for each in select_connected(goal, goal.claim, premises)
        if not goal.require(each)
        or search.ensure_proof(goal.with_claim(each), partial(premises[each].prove, search))
    ]
    return search.apply(goal, "generalize", tuple(hypotheses), True)


def generalize_normal_form(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, rows: Iterable[Row]
) -> Step | None:
    """Hand the normal form of the claim to the scalar prover, with those of `rows` and of the premises."""
    difference, comparator = get_difference(goal, "=", "<=", "<")
    claim = make_relation(0, comparator, normalizer.simplify(difference))
    candidates: dict[Expr, Row | None] = {
        make_relation(0, row.comparator, normalizer.simplify(row.term)): row for row in rows
    }
    for fact in goal.context.facts:
        link = orient_link(fact)
        if link and (get_rank(fact) is Rank.PARAMETER or link[1] == "!="):
            candidates.setdefault(fact, None)

    def prove_row(row: Row, subgoal: TypedGoal) -> Step | None:
        if row.prove is not None and not search.ensure_proof(goal.with_claim(row.claim), row.prove):
            return None
        return search.apply_decomposition(subgoal, row.term, options=normalizer.options)

    hypotheses = tuple(
        each
        for each in select_connected(goal, claim, candidates)
        if (row := candidates[each]) is None
        or not goal.require(each)
        or search.ensure_proof(goal.with_claim(each), partial(prove_row, row))
    )
    proof = search.apply(goal.with_claim(claim), "generalize", hypotheses, False)
    if proof is None:
        return None
    search.store_proof(goal.with_claim(claim), proof)
    return (
        proof
        if claim == goal.claim
        else search.apply_decomposition(goal, claim.args[1], options=normalizer.options)
    )


@tactic(33, Level.STRUCTURAL)
def close_empty_case(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove that the cases taken on an integer-valued term leave it no value."""
    exclusions = [each for each in goal.given[-2:] if get_comparator(each) == "!="]
    if len(exclusions) < 2 or not any(
        isinstance(choice, tuple) and choice[0] == "case" for choice in search.path
    ):
        return None
    premises = [*exclusions, *goal.context.list_instances(exclusions[0])]
    hypotheses = tuple(select_connected(goal, exclusions[0], premises))
    return search.apply(
        goal, "empty_domain", then=lambda each: search.apply(each, "generalize", hypotheses, True)
    )


@tactic(38, Level.STRUCTURAL)
def reduce_small_goal(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Try the scalar prover early if the claim is a nonlinear function of one typed subterm."""
    difference, _ = get_difference(goal, "=", "<=", "<")
    normalizer, generalizer = get_normalizer(goal.context), Generalizer(goal.context, keeps_sums=False)
    if not goal.context.is_scalar(difference) or get_rank(difference) < Rank.OPAQUE:
        return None
    generalizer.generalize(normalizer.simplify(difference))
    return generalize_normal_form(search, goal, normalizer, ()) if len(generalizer.terms) == 1 else None


def close_by_scalars(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, remainder: Polynomial
) -> Row | None:
    """Return the row `0 <= remainder` if it has few typed subterms and the scalar prover proves it."""
    row, generalizer = Row(remainder.to_expression()), Generalizer(goal.context, keeps_sums=False)
    generalizer.generalize(row.term)
    if len(generalizer.terms) > MAX_REMAINDER_TERMS or search.is_false(goal, row.claim):
        return None
    is_proved = search.ensure_proof(
        goal.with_claim(row.claim), lambda each: generalize_normal_form(search, each, normalizer, ())
    )
    return row if is_proved else None


@tactic(39, Level.FULL)
def eliminate_to_scalars(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Subtract hypotheses until a small scalar goal is left, as in the step of an induction."""
    difference, comparator = get_difference(goal, "<=")
    for normalizer, target in (
        iterate_normal_forms(goal, difference) if goal.context.is_scalar(difference) else ()
    ):
        rows = RowCollector(search, goal, normalizer, target).list_hypothesis_rows()

        def close_remainder(
            remainder: Polynomial, normalizer: Normalizer = normalizer, target: Polynomial = target
        ) -> Row | None:
            return None if remainder == target else close_by_scalars(search, goal, normalizer, remainder)

        if rows and (
            proof := Eliminator(search, goal, normalizer, rows, close_remainder).prove(target, comparator)
        ):
            return proof
    return None


@tactic(80)
def reduce_to_scalars(search: TypedSearch, goal: TypedGoal) -> Step | None:
    if not is_scalar_relation(goal.context, goal.claim):
        return None
    if (
        get_rank(goal.claim) < Rank.OPAQUE
        or get_comparator(goal.claim) == "!="
        or match_definedness_claim(goal.claim)
    ):
        return generalize_as_written(search, goal)
    if search.level < Level.STRUCTURAL:
        return None
    for normalizer, target in iterate_normal_forms(goal, get_difference(goal, "=", "<=", "<")[0]):
        collector = RowCollector(search, goal, normalizer, target)
        rows = collector.list_hypothesis_rows(is_filtered=False)
        if proof := generalize_normal_form(search, goal, normalizer, rows):
            return proof
        theorem_rows = collector.list_theorem_rows(rows) if search.level is Level.FULL else []
        if theorem_rows and (proof := generalize_normal_form(search, goal, normalizer, rows + theorem_rows)):
            return proof
    return generalize_as_written(search, goal)


def _list_case_tests(atom: Expr) -> list[Expr]:
    """Return comparisons that decide which piece of a piecewise `atom` applies."""
    match atom.operator, atom.args:
        case Operator.INDICATOR, propositions:
            return [
                link
                for each in propositions
                if each.operator is Operator.RELATION
                for link in split_links(each)
            ]
        case Operator.ABS, (operand,):
            return [make_relation(0, "<=", operand)]
        case Operator.MAX | Operator.MIN, (first, second, *_):
            return [make_relation(first, "<=", second)]
    return []


@tactic(36, Level.STRUCTURAL)
def split_indicator(search: TypedSearch, goal: TypedGoal) -> Step | None:
    return split_piecewise(search, goal, (Operator.INDICATOR,))


@tactic(60, Level.STRUCTURAL)
def split_piecewise(
    search: TypedSearch,
    goal: TypedGoal,
    operators: tuple[Operator, ...] = (Operator.ABS, Operator.MAX, Operator.MIN),
) -> Step | None:
    """Take cases on an atom of the claim that applies one of `operators`."""
    difference, _ = get_difference(goal, "=", "<=", "<")
    atoms = get_normalizer(goal.context).normalize(difference).list_atoms()
    for atom in [each for each in atoms if each.operator in operators]:
        if atom.operator is not Operator.INDICATOR and get_rank(goal.claim) < Rank.OPAQUE:
            continue
        for test in _list_case_tests(atom):
            if ("case", test) in search.path or not goal.context.is_scalar(test.args[0]):
                continue
            with search.push_choices(("case", test)):
                if goal.context.is_deterministic(goal.claim):
                    return commit_to_proof(search.apply(goal, "split_cases", test))
            return commit_to_proof(search.apply(goal, "fix_outcome"))
    return None
