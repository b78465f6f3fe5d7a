"""Hints, and the use of proved facts, in the search for a typed proof."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import islice

from mplproof.core.evidence import Hint, Lemma, Step
from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.statements import LogBase
from mplproof.core.typecheck import get_shape
from mplproof.core.types import RandomType, SequenceType, Type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import make_root_goal
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import TypedGoal, convert_to_natural_units
from mplproof.prover.typed.atoms import ARITHMETIC_OPERATORS, iterate_closed_subterms
from mplproof.prover.typed.induction import prove_by_induction
from mplproof.prover.typed.matching import match_pattern
from mplproof.prover.typed.search import Continuation, Level, TypedSearch, tactic

MAX_ASSIGNMENTS = 4


def follow_hints(search: TypedSearch, goal: TypedGoal, hints: Sequence[Hint], base: LogBase) -> Step | None:
    """Return a proof that follows `hints` in turn. A hint that leads nowhere is skipped."""
    if not hints:
        return search.prove(goal)
    hint, then = hints[0], partial(follow_hints, search, hints=hints[1:], base=base)
    formula = None if hint.formula is None else convert_to_natural_units(hint.formula, base)
    proof = None
    if hint.kind == "have" and formula is not None and _is_applicable(goal, "lemma", formula):
        return search.with_lemmas(goal, split_links(formula), then)
    if hint.kind == "split" and formula is not None and _is_applicable(goal, "split_cases", formula):
        for case in apply_typed_rule(goal, "split_cases", (formula,))[-2:]:
            if isinstance(case, TypedGoal):
                search.ensure_proof(case, then)
        proof = search.apply(goal, "split_cases", formula)
    elif hint.kind == "induct" and hint.name is not None and hint.name in goal.context.environment:
        proof = prove_by_induction(search, goal, hint.name)
    elif hint.kind == "use":
        values = {name: convert_to_natural_units(value, base) for name, value in hint.values}
        facts = [fact for fact in search.facts if fact.name == hint.name]
        proof = next(filter(None, (_use_fact(search, goal, fact, values, then) for fact in facts)), None)
    return proof or then(goal)


def _is_applicable(goal: TypedGoal, rule: str, formula: Expr) -> bool:
    try:
        apply_typed_rule(goal, rule, (formula,))
    except KernelError:
        return False
    return True


def _bind_dimensions(declared: Type, actual: Type, bindings: dict[str, Expr]) -> None:
    """Add the values of the dimensions of `declared` that make it `actual` to `bindings`."""
    if isinstance(declared, RandomType):
        _bind_dimensions(declared.element, actual, bindings)
    elif isinstance(declared, SequenceType) and isinstance(actual, SequenceType):
        _bind_dimensions(declared.element, actual.element, bindings)
    for dimension, size in zip(get_shape(declared) or (), get_shape(actual) or (), strict=False):
        if isinstance(dimension, Variable):
            bindings.setdefault(dimension.name, size)


def _iterate_assignments(
    goal: TypedGoal, fact: Lemma, values: Mapping[str, Expr], uses_names: bool
) -> Iterator[tuple[Expr, ...]]:
    """Yield values for the variables of `fact`: `values`, matches, and the goal's own if `uses_names`."""
    types = dict(fact.statement.variables)
    conclusion = convert_to_natural_units(fact.statement.claim, fact.statement.base)
    patterns = [
        each
        for each in iterate_closed_subterms(conclusion)
        if each.args and (each in conclusion.args or each.operator not in ARITHMETIC_OPERATORS)
    ]
    candidates = [dict(values)] if values else []
    for pattern in patterns:
        for target in iterate_closed_subterms(goal.claim):
            if match_pattern(pattern, target, frozenset(types), bindings := dict(values)):
                candidates.append(bindings)
    for bindings in (*sorted(candidates, key=len, reverse=True), *([{}] if uses_names else [])):
        try:
            for name, value in list(bindings.items()):
                _bind_dimensions(types[name], goal.context.infer_type(value), bindings)
        except KernelError, KeyError:
            continue
        if all(name in bindings or (uses_names and name in goal.context.environment) for name in types):
            yield tuple([bindings.get(name, Variable(name)) for name in types])


def _use_fact(
    search: TypedSearch, goal: TypedGoal, fact: Lemma, values: Mapping[str, Expr] | None, then: Continuation
) -> Step | None:
    """Return a proof by `then` with an instance of `fact`. `values` is None unless a hint names the fact."""
    search.store_proof(make_root_goal(fact.statement), fact.proof)
    assignments = dict.fromkeys(_iterate_assignments(goal, fact, values or {}, values is not None))
    for assignment in islice(assignments, MAX_ASSIGNMENTS):
        if proof := search.apply(goal, "use_fact", fact.name, fact.statement, assignment, then=then):
            return proof
    return None


@tactic(95, Level.FULL)
def use_matching_fact(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Use a proved fact whose conclusion has a subterm of the claim."""
    if search.path:
        return None
    with search.push_choices(use_matching_fact):
        proofs = (
            _use_fact(search, goal, fact, None, lambda each: search.prove(each, Level.STRUCTURAL))
            for fact in search.facts
        )
        return next(filter(None, proofs), None)
