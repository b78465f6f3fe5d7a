"""Instances of quantified hypotheses and implications, found by matching their subterms."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice, product
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import CaptureError, instantiate_body, substitute
from mplproof.core.typecheck import is_assignable
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.normalizer import get_normalizer
from mplproof.kernel.typed.polynomials import (
    Polynomial,
    Term,
    expand,
    is_polynomial,
    make_comparison_key,
    multiply_monomials,
)
from mplproof.kernel.typed.propositions import list_membership_conditions, split_conjuncts
from mplproof.kernel.typed.signs import Sign
from mplproof.prover.typed.atoms import (
    ARITHMETIC_OPERATORS,
    Rank,
    find_subterms,
    group_by_rank,
    iterate_closed_subterms,
)
from mplproof.prover.typed.search import Level, TypedSearch

MAX_INSTANCES_PER_HYPOTHESIS = 16
MAX_INSTANCES = 48
_LOOKUPS = (Operator.ENTRY, Operator.APPLY, Operator.GRADIENT)
_UNMATCHED_OPERATORS = (*ARITHMETIC_OPERATORS, Operator.RELATION, Operator.VARIABLE, Operator.JOINT)


class Premise(NamedTuple):
    """`proposition` is a hypothesis, or the instance of the hypothesis `source` at `values`."""

    proposition: Expr
    source: Expr | None = None
    values: tuple[Expr, ...] = ()

    def prove(self, search: TypedSearch, goal: TypedGoal) -> Step | None:
        """Return a proof of a claim that is evident from `proposition`."""
        if self.source is None:
            return search.apply(goal, "evident")
        with search.limit_level(Level.STRUCTURAL):
            return search.apply_theorem(goal, "instantiate", self.source, self.values)


def match_pattern(pattern: Expr, target: Expr, names: frozenset[str], bindings: dict[str, Expr]) -> bool:
    """Return whether `pattern` becomes `target` for some values of `names`, which extend `bindings`."""
    open_names = (pattern.free_variables & names) - bindings.keys()
    if not open_names:
        return make_comparison_key(substitute(pattern, bindings)) == make_comparison_key(target)
    if isinstance(pattern, Variable):
        bindings[pattern.name] = target
        return True
    if pattern.operator is not target.operator or len(pattern.args) != len(target.args):
        return False
    if isinstance(pattern, Binder) and isinstance(target, Binder):
        marker = Variable("#bound")
        pairs = [
            (instantiate_body(pattern, marker), instantiate_body(target, marker)),
            *zip(pattern.operands, target.operands, strict=True),
        ]
    else:
        pairs = list(zip(pattern.args, target.args, strict=True))
    for position, (operand, value) in enumerate(pairs):
        is_subscript = pattern.operator is Operator.ENTRY and position > 0
        if not (is_subscript and _match_subscript(operand, value, names, bindings)) and not match_pattern(
            operand, value, names, bindings
        ):
            return False
    return True


def _match_subscript(pattern: Expr, target: Expr, names: frozenset[str], bindings: dict[str, Expr]) -> bool:
    """Solve `pattern` = `target` for the one open variable of `pattern`, if that is it plus a constant."""
    open_names = (pattern.free_variables & names) - bindings.keys()
    if len(open_names) != 1 or not is_polynomial(pattern - target):
        return False
    (name,) = open_names
    offset = expand(pattern - Variable(name)).to_expression()
    if name not in offset.free_variables:
        bindings[name] = expand(target - substitute(offset, bindings)).to_expression()
    return name in bindings


class _Schema(NamedTuple):
    names: tuple[str, ...]
    patterns: tuple[Expr, ...]


@lru_cache(1024)
def _get_schema(hypothesis: Expr) -> _Schema:
    names = []
    while hypothesis.operator in (Operator.FORALL, Operator.IMPLIES):
        if isinstance(hypothesis, Binder):
            names.append(hypothesis.variable.name)
        hypothesis = hypothesis.args[0 if isinstance(hypothesis, Binder) else -1]
    patterns = [
        node
        for node in iterate_closed_subterms(hypothesis)
        if node.operator not in _UNMATCHED_OPERATORS and not node.free_variables.isdisjoint(names)
    ]
    lookups = [pattern for pattern in patterns if pattern.operator in _LOOKUPS]
    is_covered = all(any(name in lookup.free_variables for lookup in lookups) for name in names)
    return _Schema(tuple(names), tuple(dict.fromkeys(lookups if is_covered else patterns)))


def _instantiate(goal: TypedGoal, hypothesis: Expr, values: tuple[Expr, ...]) -> Expr | None:
    """Return the conclusion of `hypothesis` at `values`, or None if one is evidently outside its domain."""
    context, remaining = goal.context, list(values)
    while hypothesis.operator in (Operator.FORALL, Operator.IMPLIES):
        if not isinstance(hypothesis, Binder):
            hypothesis = hypothesis.args[-1]
            continue
        value, domain = remaining.pop(0), hypothesis.operands[0]
        if not is_assignable(context.infer_type(value), context.infer_element_type(domain)):
            return None
        bounds = [
            each for each in list_membership_conditions(value, domain) if each.operator is Operator.RELATION
        ]
        if domain.operator is Operator.RANGE and any(
            context.has_sign(each.args[1] - each.args[0], Sign.NEGATIVE) for each in bounds
        ):
            return None
        hypothesis = instantiate_body(hypothesis, value)
    return hypothesis


def _iterate_weights(goal: TypedGoal, applications: list[Expr]) -> Iterator[Expr]:
    """Yield the coefficients of the linear combinations that are arguments of `applications`."""
    normalizer = get_normalizer(goal.context)
    for argument in (each for application in applications for each in application.args[1:]):
        value = normalizer.normalize(argument)
        for atom in value.list_atoms() if goal.context.is_scalar(argument) else ():
            items = [
                (Term(multiply_monomials(term.monomial, ((atom, -1),))), each)
                for term, each in value.terms.items()
                if (atom, 1) in term.monomial
            ]
            yield Polynomial(items).to_expression()
        if not goal.context.is_scalar(argument) and len(groups := group_by_rank(value, max(Rank) + 1)) > 1:
            yield from (coefficient.to_expression() for coefficient in groups.values())


def _iterate_instances(
    goal: TypedGoal, hypothesis: Expr, targets: Mapping[Operator, list[Expr]]
) -> Iterator[Premise]:
    names, patterns = _get_schema(hypothesis)
    candidates: dict[str, dict[Expr, None]] = {name: {} for name in names}
    complete: list[tuple[Expr, ...]] = []
    for pattern in patterns:
        for target in targets.get(pattern.operator, ()):
            bindings: dict[str, Expr] = {}
            if match_pattern(pattern, target, frozenset(names), bindings):
                for name, value in bindings.items():
                    candidates[name][value] = None
                if len(bindings) == len(names):
                    complete.append(tuple([bindings[name] for name in names]))
    for values_of_name in candidates.values():
        if not values_of_name and complete == [] and any(candidates.values()):
            values_of_name.update(dict.fromkeys(_iterate_weights(goal, targets.get(Operator.APPLY, []))))
    combinations = islice(product(*[candidates[name] for name in names]), 4 * MAX_INSTANCES_PER_HYPOTHESIS)
    for values in dict.fromkeys([*complete, *combinations]):
        try:
            instance = _instantiate(goal, hypothesis, values)
        except KernelError, CaptureError:
            continue
        for conjunct in split_conjuncts(instance) if instance is not None else ():
            if len(conjunct.args) != 2 or expand(conjunct.args[0]) != expand(conjunct.args[1]):
                yield Premise(conjunct, hypothesis, values)


def _index_targets(expressions: Iterable[Expr]) -> dict[Operator, list[Expr]]:
    targets: dict[Operator, list[Expr]] = {}
    for node in dict.fromkeys(node for each in expressions for node in iterate_closed_subterms(each)):
        targets.setdefault(node.operator, []).append(node)
    return targets


@lru_cache(512)
def list_premises(goal: TypedGoal) -> tuple[Premise, ...]:
    """Return the hypotheses without quantifiers, and instances of the others.

    Those match the claim, or else match a hypothesis or such an instance and bring in no new entry or value.
    """
    facts = goal.context.facts
    schemas = [each for each in facts if each.operator in (Operator.FORALL, Operator.IMPLIES)]
    premises = {each: Premise(each) for each in facts if each not in schemas}
    expressions, limit = [goal.claim], len(premises) + MAX_INSTANCES
    for is_first_round in (True, False) if schemas else ():
        targets = _index_targets(expressions)
        known_entries = {make_comparison_key(node) for each in _LOOKUPS for node in targets.get(each, ())}
        for schema in schemas:
            for premise in islice(_iterate_instances(goal, schema, targets), MAX_INSTANCES_PER_HYPOTHESIS):
                entries = map(make_comparison_key, find_subterms([premise.proposition], *_LOOKUPS))
                if len(premises) < limit and (is_first_round or known_entries.issuperset(entries)):
                    premises.setdefault(premise.proposition, premise)
        expressions = [goal.claim, *premises]
    return tuple(premises.values())
