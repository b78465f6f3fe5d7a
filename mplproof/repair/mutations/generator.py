"""The candidates that are tried: statements with one typo undone, and statements with two."""

import heapq
import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations

from mplproof.core.expressions import Expr, Variable, split_links
from mplproof.core.operators import RANGE_OPERATORS
from mplproof.core.traversal import get_subexpression, walk
from mplproof.repair.mutations.base import (
    CLAIM_PATH,
    Candidate,
    Kind,
    Mutation,
    are_disjoint,
    make_statement_tree,
)
from mplproof.repair.mutations.constants import solve_constants
from mplproof.repair.mutations.enumeration import generate_mutations
from mplproof.repair.mutations.hypotheses import require_definedness, restrict_domain
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.mutations.synthesis import synthesize_formulas
from mplproof.repair.redundancy import count_redundancies
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import count_nodes, erase_names, is_equation

type MutationPair = tuple[Mutation, Mutation]

WORK_LIMIT = 200_000  # the number of mutations, times the number of nodes of the claim
EXPENSIVE_NODE_FACTOR = 3  # for a claim with sums or typed terms
MAX_PAIRS = 2000
MAX_PAIRED_MUTATIONS = 150
MAX_HYPOTHESIS_MUTATIONS = 60
MAX_LIKELY_COST = 4.0
SECOND_TYPO_COST = 1.5
HYPOTHESIS_EDIT_COST, TYPED_HYPOTHESIS_EDIT_COST = 4.0, 2.0  # unless it changes strictness or an equation
# The cost of repeating a mutation: in each expansion of one definition, in equal subexpressions, at every
# site where it applies, or at two of those.
EXPANSION_COST, COPIES_COST, EVERYWHERE_COST, TWICE_COST = -1.0, 1.0, 2.25, 3.0
HYPOTHESIS_KINDS = frozenset(
    {Kind.STRICTNESS, Kind.DIRECTION, Kind.NEARBY_CONSTANT, Kind.CONSTANT, Kind.VARIABLE, Kind.TERM_SIGN}
    | {Kind.MISSING_POWER, Kind.SPURIOUS_POWER, Kind.TRANSPOSE, Kind.INDEX, Kind.CONDITIONING}
)
REPEATABLE_KINDS = HYPOTHESIS_KINDS | {
    Kind.NEGATION,
    Kind.SPURIOUS_OPERAND,
    Kind.FUNCTION,
    Kind.INVERSE,
    Kind.NORM,
}


class CandidateGenerator:
    """Edits the statement of `sample_set`. `mutations` are the cheapest single ones of its claim."""

    def __init__(self, sample_set: SampleSet, inventory: Inventory) -> None:
        self.sample_set, self.inventory, self.claim = sample_set, inventory, sample_set.statement.claim
        self.original = Candidate(make_statement_tree(sample_set.statement))
        has_sums = any(node.operator in RANGE_OPERATORS for node in walk(self.claim))
        node_cost = EXPENSIVE_NODE_FACTOR if has_sums or not sample_set.is_scalar else 1
        self.budget = WORK_LIMIT // (count_nodes(self.claim) * node_cost)
        self.mutations = self._select_mutations(self.claim, self.budget)

    def _select_mutations(self, claim: Expr, max_count: int) -> list[Mutation]:
        """Return the cheapest mutations of `claim`, in the sides of its failing link if there is only one."""
        failing_links, side_indices = self.sample_set.failing_links, None
        if len(failing_links) == 1 and not count_redundancies(claim).degenerate:
            link_index = split_links(self.claim).index(failing_links[0])
            side_indices = (link_index, link_index + 1)
        return _select_cheapest(
            generate_mutations(claim, self.inventory, CLAIM_PATH, side_indices), max_count
        )

    def generate_single_typos(self) -> Iterator[Candidate]:
        """Yield the likeliest mutations first, so that a deadline or a work limit drops the least likely."""
        candidates = [
            *(self.original.mutate([mutation]) for mutation in self.mutations),
            *self._repeat_mutations(),
        ]
        candidates.sort(key=lambda candidate: candidate.cost)
        yield from (candidate for candidate in candidates if candidate.cost <= MAX_LIKELY_COST)
        for mutation in solve_constants(self.sample_set):
            yield self.original.mutate([mutation])
        for mutation in restrict_domain(self.original.tree, self.sample_set, self.inventory):
            yield self.original.mutate([mutation])
        for index, hypothesis in enumerate(self.original.given, 1):
            is_definition = self.sample_set.is_scalar and _get_defined_name(hypothesis)
            yield from self._edit_definition(index) if is_definition else self._edit_hypothesis(index)
        yield from (candidate for candidate in candidates if candidate.cost > MAX_LIKELY_COST)

    def _edit_hypothesis(self, index: int) -> Iterator[Candidate]:
        """Yield the edits of the hypothesis at `index` that exclude every failing sample."""
        hypothesis = self.original.tree.args[index]
        if hypothesis.free_variables <= self.inventory.dimension_names and hypothesis.location is None:
            return
        mutations = generate_mutations(hypothesis, self.inventory, (index,))
        plausible = (mutation for mutation in mutations if mutation.kind in HYPOTHESIS_KINDS)
        for mutation in _select_cheapest(plausible, MAX_HYPOTHESIS_MUTATIONS):
            is_likely = mutation.kind is Kind.STRICTNESS or is_equation(hypothesis)
            edit_cost = HYPOTHESIS_EDIT_COST if self.sample_set.is_scalar else TYPED_HYPOTHESIS_EDIT_COST
            candidate = self.original.mutate([mutation], 0 if is_likely else edit_cost)
            if self.sample_set.excludes_failures([candidate.tree.args[index]]):
                yield candidate

    def _edit_definition(self, index: int) -> Iterator[Candidate]:
        """Yield the edits of the hypothesis `v = ...` at `index` that make the claim hold where it failed."""
        mutations = generate_mutations(self.original.tree.args[index], self.inventory, (index,), (1,))
        samples = list(self.sample_set.failing)[:3]
        for mutation in _select_cheapest((each for each in mutations if each.path[1:]), self.budget // 4):
            candidate = self.original.mutate([mutation])
            definitions = [hypothesis for hypothesis in candidate.given if _get_defined_name(hypothesis)]
            if candidate.tree.args[index] in definitions and all(
                _apply_definitions(sample, definitions).check(self.claim) is Status.HOLDS
                for sample in samples
            ):
                yield candidate

    def _repeat_mutations(self) -> Iterator[Candidate]:
        """Yield the candidates that undo one typo at several sites."""
        groups: dict[tuple[float, Hashable], list[Mutation]] = defaultdict(list)
        for mutation in self.mutations[: self.budget // 2]:
            for key in self._list_repetition_keys(mutation):
                if all(are_disjoint(mutation.path, other.path) for other in groups[key]):
                    groups[key].append(mutation)
        repeated = [(cost, group) for (cost, _), group in groups.items() if len(group) > 1]
        for cost, group in repeated[: self.budget // 5]:
            is_everywhere = cost == EVERYWHERE_COST
            total_cost = group[0].cost + cost + is_everywhere * (len(group) - 2) / 2
            yield self.original.mutate(group)._replace(cost=total_cost)
            for pair in combinations(group, 2) if is_everywhere and len(group) in (3, 4) else ():
                yield self.original.mutate(pair)._replace(cost=group[0].cost + TWICE_COST)

    def _list_repetition_keys(self, mutation: Mutation) -> list[tuple[float, Hashable]]:
        """Return a key for each group of mutations that `mutation` repeats, with the cost of repeating it."""
        path, tree = mutation.path, self.original.tree
        node, parent = get_subexpression(tree, path), get_subexpression(tree, path[:-1])
        keys: list[tuple[float, Hashable]] = [(COPIES_COST, (parent, path[-1], mutation.replacement))]
        if mutation.kind in REPEATABLE_KINDS:
            keys += [
                (EVERYWHERE_COST, mutation.signature),
                (EVERYWHERE_COST, (mutation.signature, path[1:2])),
            ]
        if node.location is not None:
            source = node.location, mutation.kind, mutation.cost, erase_names(mutation.replacement)
            keys.append((EXPANSION_COST, source))
        return keys

    def generate_double_typos(self) -> Iterator[Candidate]:
        for mutation in synthesize_formulas(self.sample_set, self.inventory):
            yield self.original.mutate([mutation])
        yield from self._edit_and_require_definedness()
        for pair in self._find_compensating_pairs():
            yield self.original.mutate(pair, SECOND_TYPO_COST)
        for partial_repair in self._find_partial_repairs():
            yield from self._complete_repair(partial_repair)
        pairs = combinations(self.mutations[:MAX_PAIRED_MUTATIONS], 2)
        disjoint_pairs = (pair for pair in pairs if are_disjoint(pair[0].path, pair[1].path))
        for pair in _select_cheapest_pairs(disjoint_pairs, min(MAX_PAIRS, self.budget // 3)):
            yield self.original.mutate(pair, SECOND_TYPO_COST)

    def _list_affordable(self, max_count: int) -> Iterator[Mutation]:
        """Yield up to `max_count` of `mutations`, while evaluations stay within the budget of the samples."""
        for mutation in self.mutations[:max_count]:
            if self.sample_set.is_affordable(mutation.apply_to_claim(self.claim)):
                yield mutation

    def _find_compensating_pairs(self) -> list[MutationPair]:
        """Return pairs whose effects on an identity at one sample add up, or multiply, to its error."""
        samples, links = self.sample_set.select_failing(Status.FAILS), self.sample_set.failing_links
        if not samples or len(links) > 1 or not is_equation(links[0]):
            return []
        link_index = split_links(self.claim).index(links[0])

        def measure_errors(claim: Expr) -> tuple[float, float]:
            left, right = map(samples[0].evaluate, claim.args[link_index : link_index + 2])
            return left - right, math.log(abs(left / right) or math.nan) if right else math.nan

        initial_errors, pairs = measure_errors(self.claim), []
        by_effect: dict[tuple[int, str], list[Mutation]] = defaultdict(list)
        for mutation in self._list_affordable(self.budget):
            for scale, error in enumerate(measure_errors(mutation.apply_to_claim(self.claim))):
                effect = error - initial_errors[scale]
                if math.isfinite(error) and min(abs(error), abs(effect)) > 1e-9:
                    partners = by_effect[scale, f"{-error:.7e}"][:6]
                    pairs += [
                        (other, mutation) for other in partners if are_disjoint(other.path, mutation.path)
                    ]
                    by_effect[scale, f"{effect:.7e}"].append(mutation)
        return _select_cheapest_pairs(pairs, MAX_PAIRS // 4)

    def _find_partial_repairs(self) -> list[Candidate]:
        """Return two mutations that correct one failing link of several, or an identity at some samples."""
        samples = [sample for sample in self.sample_set.failing if sample.is_generic][:6]
        links = split_links(self.claim)
        failures = [
            (index, sample)
            for sample in samples
            for index, link in enumerate(links)
            if sample.check(link) is not Status.HOLDS
        ]
        failing_indices = {index for index, _ in failures}
        is_identity = self.sample_set.is_scalar and any(
            is_equation(links[index]) for index in failing_indices
        )
        if len(failing_indices) < 2 and not is_identity:
            return []
        scored = []
        for mutation in self._list_affordable(self.budget // 6):
            candidate = self.original.mutate([mutation])
            edited_links = split_links(candidate.claim)
            corrected_count = sum(
                sample.check(edited_links[index]) is Status.HOLDS for index, sample in failures
            )
            added_redundancy = sum(count_redundancies(candidate.claim)) - sum(count_redundancies(self.claim))
            if 0 < corrected_count < len(failures) and added_redundancy <= 0:
                score = mutation.cost + 2 * added_redundancy - 6 * corrected_count / len(failures)
                scored.append((score, candidate))
        return [candidate for _, candidate in heapq.nsmallest(2, scored, key=lambda entry: entry[0])]

    def _complete_repair(self, partial_repair: Candidate) -> Iterator[Candidate]:
        sample_set = SampleSet(self.sample_set.statement._replace(claim=partial_repair.claim), count=48)
        restrictions = restrict_domain(partial_repair.tree, sample_set, self.inventory)
        for mutation in (*self._select_mutations(partial_repair.claim, self.budget // 6), *restrictions):
            yield partial_repair.mutate([mutation], SECOND_TYPO_COST)

    def _edit_and_require_definedness(self) -> Iterator[Candidate]:
        """If the claim is undefined on a region, yield mutations with the conditions that each one needs."""
        if not self.sample_set.select_failing(Status.UNDEFINED, only_generic=True):
            return
        samples = self.sample_set.generic
        for mutation in self._list_affordable(self.budget // 10):
            candidate, passing_count = self.original.mutate([mutation]), 0
            for sample in samples:
                status = sample.check(candidate.claim)
                passing_count += status is Status.HOLDS
                if status is Status.FAILS:
                    break
            else:
                is_often_defined = 12 * passing_count > len(samples)
                if is_often_defined and (conditions := require_definedness(candidate.tree, self.sample_set)):
                    yield candidate.mutate([conditions])


def _get_defined_name(hypothesis: Expr) -> str | None:
    """Return `v` if `hypothesis` is `v = ...` with no `v` on the right."""
    if not is_equation(hypothesis):
        return None
    variable, value = hypothesis.args
    return (
        variable.name
        if isinstance(variable, Variable) and variable.name not in value.free_variables
        else None
    )


def _apply_definitions(sample: Sample, definitions: list[Expr]) -> Sample:
    for definition in definitions * min(len(definitions), 3):  # one may depend on a later one
        (name,) = definition.args[0].free_variables
        sample = sample.assign({name: sample.evaluate(definition.args[1])})
    return sample


def _select_cheapest(mutations: Iterable[Mutation], max_count: int) -> list[Mutation]:
    return heapq.nsmallest(max_count, mutations, key=lambda mutation: mutation.cost)


def _select_cheapest_pairs(pairs: Iterable[MutationPair], max_count: int) -> list[MutationPair]:
    return heapq.nsmallest(max_count, pairs, key=lambda pair: pair[0].cost + pair[1].cost)
