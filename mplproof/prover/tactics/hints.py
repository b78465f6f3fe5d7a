"""Tactics from the user's hints, and from the user's proved facts, which are instantiated by matching."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import islice

from mplproof.core.evidence import Hint, Lemma
from mplproof.core.expressions import Binder, Expr, Number, Variable, split_links
from mplproof.core.operators import FUNCTIONS, RANGE_OPERATORS, Operator
from mplproof.core.statements import LogBase, is_scalar
from mplproof.core.traversal import CaptureError, substitute, walk
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import convert_to_nats, get_comparator
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import Tactic
from mplproof.prover.tactics.unknowns import generalize_terms
from mplproof.prover.work import WORK

type Binding = dict[str, Expr]
ALGEBRAIC = (Operator.ABS, Operator.MIN, Operator.MAX, Operator.SQRT)
MAX_INSTANCES = 4  # of one fact


def convert_lemmas(facts: Sequence[Lemma]) -> list[LibraryFact]:
    numeric = [fact for fact in facts if is_scalar(fact.statement)]
    return [LibraryFact(fact.name, fact.statement, partial(getattr, fact, "proof")) for fact in numeric]


def match_pattern(pattern: Expr, term: Expr, binding: Binding) -> Binding | None:
    """Extend `binding` so that `pattern` becomes structurally equal to `term`, or return None."""
    if isinstance(pattern, Variable):
        return binding | {pattern.name: term} if binding.get(pattern.name, term) == term else None
    if pattern.operator is not term.operator or len(pattern.args) != len(term.args):
        return None
    if (
        not isinstance(pattern, Binder) and pattern.with_args(*term.args) != term
    ):  # a value or an order differs
        return None
    results: Binding | None = binding
    for own, other in zip(pattern.args, term.args, strict=True):
        results = None if results is None else match_pattern(own, other, results)
    return results


def find_triggers(claim: Expr) -> list[Expr]:
    """Return the outermost nonarithmetic terms of `claim`, by which a fact is matched."""
    special = claim.operator in (*FUNCTIONS, *RANGE_OPERATORS) or (
        claim.operator is Operator.POW and claim.args[1].operator is not Operator.NUMBER
    )
    return [claim] if special and claim.free_variables else [*find_triggers(arg) for arg in claim.args]


def generate_instances(fact: LibraryFact, goal: RelationGoal, given: Binding) -> Iterator[tuple[Expr, ...]]:
    """Yield values for `fact`'s variables that extend `given`, by matching its sides or triggers in
    `goal`.
    """
    terms = list(
        dict.fromkeys(
            node for chain in (goal.claim, *goal.given) for node in walk(chain) if node.free_variables
        )
    )
    claim, names = fact.goal.claim, [x for x, _ in fact.statement.variables]
    WORK.done += len(terms) / 8

    def extend(patterns: list[Expr], binding: Binding) -> Iterator[Binding]:
        if not patterns:
            yield binding
            return
        results = [
            extended for term in terms if (extended := match_pattern(patterns[0], term, binding)) is not None
        ]
        for extended in results[:MAX_INSTANCES] or [binding]:
            yield from extend(patterns[1:], extended)

    sides = [side for side in claim.args if side.args and side.free_variables]
    for binding in (*islice(extend(patterns, given), 16) for patterns in (sides, find_triggers(claim))):
        values = tuple(binding.get(x, Variable(x)) for x in names)
        if (binding or not names) and all(value.free_variables <= goal.names for value in values):
            yield values


def generate_fact_tactics(goal: RelationGoal, facts: Sequence[LibraryFact], cost: float) -> Iterator[Tactic]:
    """Use each instance of `facts`, both as it is and with its functions generalised to variables."""
    for fact in facts:
        with suppress(CaptureError):
            for values in islice(dict.fromkeys(generate_instances(fact, goal, {})), MAX_INSTANCES):
                yield from _generate_uses(goal, fact, values, cost)


def _generate_uses(
    goal: RelationGoal, fact: LibraryFact, values: tuple[Expr, ...], cost: float
) -> Iterator[Tactic]:
    substitution = {x: value for (x, _), value in zip(fact.statement.variables, values, strict=True)}
    claim = substitute(fact.goal.claim, substitution)
    if split_links(claim)[-1] not in goal.given:
        own = {*walk(chain) for chain in (goal.claim, *goal.given)}
        shared = [t for t in dict.fromkeys(find_triggers(claim)) if t in own]
        for terms in dict.fromkeys(
            [tuple(t for t in shared if t.operator not in ALGEBRAIC), (), tuple(shared)]
        ):
            yield generalize_terms(goal, cost, [(fact, values)], terms)


def generate_hint_tactics(
    goal: RelationGoal, hints: tuple[Hint, ...], base: LogBase, facts: Sequence[LibraryFact]
) -> Iterator[Tactic]:
    """Yield the tactics that follow the first of `hints`. The others become the context of its subgoals."""
    hint, later_hints = hints[0], PendingHints(hints[1:])
    formula = hint.formula and convert_to_nats(hint.formula, base)
    if hint.kind == "have" and formula:
        yield Tactic(1, [("have", (formula,))], later_hints)
    elif hint.kind == "split" and formula:
        yield Tactic(1, [("cases", (formula,))], later_hints, is_context_for_last_only=False)
    elif hint.kind == "induct" and hint.name:
        for start in _list_lower_bounds(goal, Variable(hint.name)):
            yield Tactic(1, [("induct", (hint.name, start, True))], later_hints)
    for fact in facts if hint.kind == "use" else ():
        if fact.name == hint.name:
            given = {x: convert_to_nats(value, base) for x, value in hint.values}
            named = tuple(given.get(x, Variable(x)) for x, _ in fact.statement.variables)
            for values in islice(
                dict.fromkeys([*generate_instances(fact, goal, given), named]), MAX_INSTANCES
            ):
                for results in _generate_uses(goal, fact, values, 1):
                    if not later_hints or len(results.calls) == 1:  # later hints need the terms as they are
                        yield results._replace(context=later_hints)


class PendingHints(tuple[Hint, ...]):
    """Tactic context: the hints that are still to be followed."""


def _list_lower_bounds(goal: RelationGoal, n: Variable) -> list[Expr]:
    results = []
    for link in goal.given:
        small, large = link.args if get_comparator(link) in ("<", "<=") else reversed(link.args)
        if large == n and n.name not in small.free_variables and get_comparator(link) not in ("=", "!="):
            results.append(small if get_comparator(link) in ("<=", ">=") else small + 1)
    return results or [Number(0)]


def generalize_shared_terms(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Replace by variables the functions that the claim shares with a hypothesis: all, then each alone."""
    own = list(dict.fromkeys(find_triggers(goal.claim)))
    other = {*walk(link) for link in goal.given}
    shared = [term for term in own if term in other and term.operator not in ALGEBRAIC]
    for terms in dict.fromkeys([tuple(shared), *[(term,) for term in shared[:3]]]):
        if terms:
            yield generalize_terms(goal, cost, [], terms)
