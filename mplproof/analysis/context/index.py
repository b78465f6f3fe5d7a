"""Look up the premises that a link needs. The work for one link does not grow with the document."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from itertools import islice
from typing import NamedTuple

from mplproof.analysis.context.canonical import canonicalize, get_comparison_key
from mplproof.analysis.context.features import HeadKey, get_atoms, get_features, get_head_key
from mplproof.analysis.context.instances import (
    Instance,
    MatchTarget,
    find_substitutions,
    instantiate_relation,
    make_instance,
)
from mplproof.analysis.context.matching import Substitution
from mplproof.analysis.context.premises import Pattern, Premise, compile_premise
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.typecheck import TypeCheckError
from mplproof.core.types import Type

MAX_INSTANCES = 8
MAX_INSTANCES_PER_PREMISE = 2
MAX_DEFINITION_DEPTH = 3
MAX_SCANNED_PER_KEY = 48  # the most recent patterns with one head key, visible or not
MAX_CANDIDATES_PER_KEY = 10
CITATION_BONUS = 10.0
SIDE_BONUS = 2.0
UNSHARED_FEATURE_PENALTY = 0.4


class _Candidate[Source](NamedTuple):
    score: float
    pattern: Pattern[Source]
    substitution: Substitution
    relation: Expr


class FormulaIndex[Source]:
    """Premises in document order, indexed by the head keys of their atoms and by their labels."""

    def __init__(self) -> None:
        self._by_head: defaultdict[HeadKey, list[Pattern[Source]]] = defaultdict(list)
        self._definitions: defaultdict[HeadKey, list[Pattern[Source]]] = defaultdict(list)
        self._by_label: defaultdict[str, list[Pattern[Source]]] = defaultdict(list)
        self._defined_indices: set[str] = set()
        self._pattern_count = 0

    def add(self, premise: Premise[Source]) -> None:
        """Index `premise`, unless it is ill-typed or not a relation."""
        try:
            pattern = compile_premise(premise, self._pattern_count, self._defined_indices)
        except TypeCheckError:
            return
        if pattern is None:
            return
        self._pattern_count += 1
        for label in premise.labels:
            self._by_label[label].append(pattern)
        relation = canonicalize(pattern.relation)
        if pattern.is_definition:
            left, right = relation.args
            self._definitions[get_head_key(left)].append(pattern)
            if isinstance(left, Variable) and right.operator in (Operator.ARGMAX, Operator.ARGMIN):
                self._defined_indices.add(left.name)
            return
        for key in dict.fromkeys(get_head_key(atom, pattern.parameters) for atom in get_atoms(relation)):
            self._by_head[key].append(pattern)

    def find_instances(
        self,
        link: Expr,
        types: Mapping[str, Type],
        cited_labels: Iterable[str] = (),
        is_visible: Callable[[Source], bool] = lambda _: True,
        values: Mapping[str, Substitution] | None = None,
    ) -> list[Instance[Source]]:
        """Return up to `MAX_INSTANCES` instances for the relation `link`: definitions, then the best others.

        A premise with one of `cited_labels` ranks first, and need not satisfy `is_visible`. `values` gives,
        for a label, values of parameters that the search would not find: those instances come first.
        """
        target = MatchTarget(link, types)
        requested = [
            *_instantiate_with_values(pattern, substitution, target)
            for label, substitution in (values or {}).items()
            for pattern in self._by_label.get(label, ())
        ]
        cited = [*self._by_label.get(label, ()) for label in cited_labels]
        definitions = self._select_definitions(link, target, cited, is_visible)
        patterns = [pattern for pattern in cited if not pattern.is_definition]
        for key in target.atoms:
            patterns += _get_recent_patterns(self._by_head.get(key, ()), is_visible)
        features = get_features(link).union(*[get_features(each.relation) for each in definitions])
        candidates = [
            *_rank_candidates(pattern, target, features, pattern in cited)
            for pattern in dict.fromkeys(patterns)
        ]
        candidates.sort(key=lambda candidate: (-candidate.score, -candidate.pattern.position))
        instances: dict[Expr, Instance[Source]] = {}
        for _, pattern, substitution, relation in candidates:
            if len(instances) >= max(MAX_INSTANCES - len(definitions), MAX_INSTANCES // 2):
                break
            if instance := make_instance(pattern, substitution, relation, target):
                target.types |= instance.types
                instances.setdefault(get_comparison_key(instance.formula), instance)
        return [*requested, *definitions, *instances.values()]

    def _select_definitions(
        self,
        link: Expr,
        target: MatchTarget,
        cited: Sequence[Pattern[Source]],
        is_visible: Callable[[Source], bool],
    ) -> list[Instance[Source]]:
        """Return one definition for each atom of `link` that has one, transitively, and extend `target`."""
        selected: dict[Expr, Instance[Source]] = {}
        features = set(get_features(link))
        for _ in range(MAX_DEFINITION_DEPTH):
            patterns = [pattern for pattern in cited if pattern.is_definition]
            for key in target.atoms:
                patterns += _get_recent_patterns(self._definitions.get(key, ()), is_visible)
            added = []
            for pattern, substitution, relation in _match_definitions(
                dict.fromkeys(patterns), target, features
            ):
                left = get_comparison_key(relation.args[0])
                if left in selected or len(selected) >= MAX_INSTANCES:
                    continue
                if instance := make_instance(pattern, substitution, relation, target):
                    selected[left] = instance
                    target.types |= instance.types
                    added.append(instance)
            if not added:
                break
            for instance in added:
                target.add_formula(instance.relation, instance.types)
                features |= get_features(instance.relation)
        return list(selected.values())


def _get_recent_patterns[Source](
    patterns: Sequence[Pattern[Source]], is_visible: Callable[[Source], bool]
) -> Iterator[Pattern[Source]]:
    scanned = islice(reversed(patterns), MAX_SCANNED_PER_KEY)
    return islice((each for each in scanned if is_visible(each.premise.source)), MAX_CANDIDATES_PER_KEY)


def _instantiate_with_values[Source](
    pattern: Pattern[Source], values: Substitution, target: MatchTarget
) -> list[Instance[Source]]:
    """Return the instance of `pattern` at `values`, and extend `target`. Other parameters stay free."""
    substitution = {name: values.get(name, Variable(name)) for name in pattern.parameters}
    substitution |= {name: values[name] for name in pattern.indices & values.keys()}
    relation = instantiate_relation(pattern, substitution)
    instance = None if relation is None else make_instance(pattern, substitution, relation, target)
    if instance is None:
        return []
    target.add_formula(instance.relation, instance.types)
    return [instance]


def _match_definitions[Source](
    patterns: Iterable[Pattern[Source]], target: MatchTarget, features: Set[Expr]
) -> Iterator[tuple[Pattern[Source], Substitution, Expr]]:
    """Yield the instances of `patterns` that define an atom of `target`.

    A recurrence is unrolled only to a term among `features`, or else `x_t` would lead to `x_{t-1}`.
    """
    for pattern in patterns:
        for substitution in find_substitutions(pattern, target):
            relation = instantiate_relation(pattern, substitution)
            if relation is None:
                continue
            left, right = canonicalize(relation).args
            head_key = get_head_key(left)
            recursive_atoms = [atom for atom in get_atoms(right) if get_head_key(atom) == head_key]
            if left in recursive_atoms or left not in target.atoms.get(head_key, ()):
                continue
            if not recursive_atoms or any(get_comparison_key(atom) in features for atom in recursive_atoms):
                yield pattern, substitution, relation


def _rank_candidates[Source](
    pattern: Pattern[Source], target: MatchTarget, features: Set[Expr], is_cited: bool
) -> list[_Candidate[Source]]:
    """Return the best instances of `pattern`: those that share the most with what the link changes."""
    residual_sides = {get_comparison_key(side) for residual in target.residuals for side in residual}
    changed_features = frozenset().union(*map(get_features, target.residuals[-1]))
    candidates = []
    for substitution in find_substitutions(pattern, target):
        relation = instantiate_relation(pattern, substitution)
        if relation is None:
            continue
        own_features = get_features(relation)
        sides = relation.args
        has_known_side = any(get_features(side) and get_features(side) <= features for side in sides)
        shared_count = len(own_features & features)
        if not shared_count or not (is_cited or has_known_side or 2 * shared_count > len(own_features)):
            continue
        score = shared_count + len(own_features & changed_features) + CITATION_BONUS * is_cited
        score += SIDE_BONUS * len(residual_sides.intersection(map(get_comparison_key, sides)))
        score -= UNSHARED_FEATURE_PENALTY * len(own_features - features)
        candidates.append(_Candidate(score, pattern, substitution, relation))
    return sorted(candidates, key=lambda candidate: -candidate.score)[:MAX_INSTANCES_PER_PREMISE]
