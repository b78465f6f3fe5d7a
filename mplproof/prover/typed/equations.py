"""Substitution of the equations among the hypotheses: definitions, update rules and their instances."""

from collections.abc import Iterator
from functools import partial
from itertools import product

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.types import INTEGER
from mplproof.kernel.typed.definedness import match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.polynomials import expand, make_comparison_key
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.replacement import replace_subterm
from mplproof.prover.typed.atoms import ARITHMETIC_OPERATORS, find_subterms
from mplproof.prover.typed.matching import Premise, list_premises
from mplproof.prover.typed.search import Level, TypedSearch, commit_to_proof, tactic

MAX_SUBSTITUTIONS = 10
MAX_USES_OF_SCHEMA = 3
_DEFINABLE_OPERATORS = (Operator.VARIABLE, Operator.ENTRY)


def _is_solved(side: Expr, other: Expr) -> bool:
    """Return whether an equation defines `side`: it is not arithmetic, and does not occur in `other`."""
    is_atomic = (
        side.operator not in (*ARITHMETIC_OPERATORS, Operator.ZEROS, Operator.IDENTITY)
        and side.free_variables
    )
    return bool(is_atomic) and replace_subterm(other, side, Number(0)) == other


def _list_unused_equations(search: TypedSearch, goal: TypedGoal) -> list[Premise]:
    return [
        premise
        for premise in list_premises(goal)
        if get_comparator(premise.proposition) == "="
        and match_definedness_claim(premise.proposition) is None
        and ("equation", make_comparison_key(premise.proposition)) not in search.path
        and ("schema", premise.source, MAX_USES_OF_SCHEMA - 1) not in search.path
    ]


def _iterate_substitutions(search: TypedSearch, goal: TypedGoal) -> Iterator[tuple[Premise, bool]]:
    """Yield equations with a direction: first those that change the claim, then a hypothesis."""
    equations, infer_type = _list_unused_equations(search, goal), goal.context.infer_type
    hypotheses = [each for each in goal.given if each.operator is Operator.RELATION]
    for targets, is_reversed, premise in product(([goal.claim], hypotheses), (False, True), equations):
        side, other = premise.proposition.args[:: -1 if is_reversed else 1]
        if not _is_solved(side, other) or (infer_type(side) is INTEGER and infer_type(other) is not INTEGER):
            continue
        if is_reversed and targets is hypotheses and _is_solved(other, side):
            continue
        if premise.source is not None and _is_unrelated_recurrence(goal, side, other):
            continue
        if any(replace_subterm(each, side, other) != each for each in targets if each != premise.proposition):
            yield premise, is_reversed


def _is_unrelated_recurrence(goal: TypedGoal, side: Expr, other: Expr) -> bool:
    """Return whether `side` = `other` is a recurrence, and no other term of its sequence is near enough."""
    if side.operator is not Operator.ENTRY:
        return False
    earlier = [each for each in find_subterms([other], Operator.ENTRY) if each.args[0] == side.args[0]]
    if not earlier or not (step := expand(earlier[0].args[1] - side.args[1]).get_constant()):
        return False
    hypotheses = [each for each in goal.given if each.operator is Operator.RELATION]
    entries = find_subterms([goal.claim, *hypotheses], Operator.ENTRY)
    offsets = [expand(each.args[1] - side.args[1]).get_constant() for each in entries]
    return not any(offset is not None and 0 < offset / step <= MAX_USES_OF_SCHEMA for offset in offsets)


@tactic(58, Level.STRUCTURAL)
def substitute_any_equation(search: TypedSearch, goal: TypedGoal) -> Step | None:
    return substitute_equation(search, goal, Level.FULL)


@tactic(40)
def substitute_equation(search: TypedSearch, goal: TypedGoal, max_level: Level = Level.DIRECT) -> Step | None:
    """Substitute the first applicable equation. The search of the result substitutes the next.

    That search is limited to `max_level`, unless the equation defines a variable or an entry.
    """
    if (
        sum(isinstance(choice, tuple) and choice[0] == "equation" for choice in search.path)
        >= MAX_SUBSTITUTIONS
    ):
        return None
    for premise, is_reversed in _iterate_substitutions(search, goal):
        equation = premise.proposition
        if goal.require(equation) and not search.ensure_proof(
            goal.with_claim(equation), partial(premise.prove, search)
        ):
            continue
        use_count = sum(
            ("schema", premise.source, count) in search.path for count in range(MAX_USES_OF_SCHEMA)
        )
        schema_uses = [] if premise.source is None else [("schema", premise.source, use_count)]
        is_definition = not is_reversed and equation.args[0].operator in _DEFINABLE_OPERATORS
        if is_definition and max_level is Level.FULL:
            return None
        choices = ("equation", make_comparison_key(equation)), *schema_uses
        with search.push_choices(*choices), search.limit_level(Level.FULL if is_definition else max_level):
            proof = search.apply(goal, "substitute", equation, is_reversed)
        return commit_to_proof(proof) if is_definition and premise.source is None else proof
    return None
