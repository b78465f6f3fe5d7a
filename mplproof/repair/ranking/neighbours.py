"""Features from the claims near a false one.

The intended edit keeps true neighbours true, corrects those with the same typo, and implies a later step.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from enum import IntEnum, auto
from functools import cached_property
from itertools import cycle, islice
from random import Random

from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import get_subexpression, replace_at_path, walk
from mplproof.repair.mutations.base import CLAIM_PATH, Candidate, Mutation
from mplproof.repair.mutations.enumeration import generate_mutations
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.ranking.weights import Features
from mplproof.repair.samples.base import Sample, Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import count_nodes, get_comparators, replace_subexpressions

NEIGHBOUR_SAMPLE_COUNT = 24
MAX_MUTATIONS = 6000
MAX_SITES_PER_TYPO = 12
TRIAL_COUNT, MIN_FAILING_TRIALS = 200, 5
_ALGEBRAIC_FUNCTIONS = (Operator.SQRT, Operator.ABS, Operator.MIN, Operator.MAX)


class Implication(IntEnum):
    NONE = auto()
    ONE_WAY = auto()
    EQUIVALENCE = auto()


class Neighbour:
    def __init__(self, statement: Statement) -> None:
        self.statement, self.claim = statement, statement.claim
        self.names = {name for name, _ in statement.variables}
        self.nodes = set(walk(self.claim))
        self.locations = {node.location for node in walk(self.claim)}
        self._shared_typos: dict[Hashable, bool] = {}

    @cached_property
    def sample_set(self) -> SampleSet:
        return SampleSet(self.statement, count=NEIGHBOUR_SAMPLE_COUNT)

    @cached_property
    def is_false(self) -> bool:
        return Status.FAILS in self.sample_set.failing.values()

    @cached_property
    def conclusions(self) -> list[Expr]:
        """The true scalar inequalities that it states: in a link, or between the ends of its chain."""
        links = split_links(self.claim) if is_scalar(self.statement) else []
        directions = {comparator[0] for comparator in get_comparators(self.claim)} - {"="}
        if len(links) > 1 and directions in ({"<"}, {">"}):
            links.append(make_relation(self.claim.args[0], f"{directions.pop()}=", self.claim.args[-1]))
        return [link for link in links if get_comparators(link)[0][0] in "<>" and self.accepts(link)]

    @cached_property
    def _mutations_by_signature(self) -> dict[Hashable, list[Mutation]]:
        groups: dict[Hashable, list[Mutation]] = defaultdict(list)
        for mutation in islice(generate_mutations(self.claim, Inventory(self.statement)), MAX_MUTATIONS):
            groups[mutation.signature].append(mutation)
        return groups

    def accepts(self, claim: Expr) -> bool:
        """Return whether `claim` fails at none of the neighbour's samples, and holds at most of them."""
        passing_count = 0
        for sample in self.sample_set.samples:
            status = sample.check(claim)
            if status is Status.FAILS:
                return False
            passing_count += status is Status.HOLDS
        return 2 * passing_count > len(self.sample_set.samples)

    def has_typo(self, signature: Hashable) -> bool:
        """Return whether a mutation with `signature` makes the neighbour true."""
        if signature not in self._shared_typos:
            mutations = self._mutations_by_signature[signature][:MAX_SITES_PER_TYPO]
            edited = (replace_at_path(self.claim, each.path, each.replacement) for each in mutations)
            self._shared_typos[signature] = any(map(self.accepts, edited))
        return self._shared_typos[signature]


class NeighbourFeatures:
    """`neighbours` give their shared variables the types that `statement` gives them."""

    def __init__(self, statement: Statement, neighbours: Sequence[Statement]) -> None:
        self.statement, self.is_scalar = statement, is_scalar(statement)
        self.neighbours = [Neighbour(neighbour) for neighbour in neighbours]
        self._trials: dict[tuple[Expr, tuple[Expr, ...]], list[tuple[Sample, bool]]] = {}

    def compute(self, candidate: Candidate) -> Features:
        old, new = self.statement.claim, candidate.claim
        if not self.neighbours or old.args == new.args:
            return {}
        edited_sides = {
            before: after
            for before, after in zip(old.args, new.args, strict=True)
            if before != after and count_nodes(before) > 2
        }
        features: Features = {}
        for neighbour in self.neighbours:
            for name, value in self._compare(candidate, edited_sides, neighbour).items():
                features[name] = max(features.get(name, 0), value)
        implications = [
            self._test_implication(new, neighbour, conclusion)
            for neighbour in self.neighbours
            for conclusion in (neighbour.conclusions if self.is_scalar else ())
        ]
        strongest = max(implications, default=Implication.NONE)
        return features | {
            "implies_neighbour": strongest >= Implication.ONE_WAY,
            "equivalent_neighbour": strongest is Implication.EQUIVALENCE,
        }

    def _compare(
        self, candidate: Candidate, edited_sides: dict[Expr, Expr], neighbour: Neighbour
    ) -> Features:
        shared_sides = {
            before: after
            for before, after in edited_sides.items()
            if before in neighbour.claim.args and after.free_variables <= neighbour.names
        }
        holds = bool(shared_sides) and neighbour.accepts(
            replace_subexpressions(neighbour.claim, shared_sides)
        )
        copy_positions = {_get_source_position(side) for side in neighbour.claim.args if side in shared_sides}
        leaves_copy = not holds and not copy_positions <= set(
            map(_get_source_position, self.statement.claim.args)
        )
        if neighbour.is_false:
            has_typo = all(neighbour.has_typo(mutation.signature) for mutation in candidate.mutations)
            return {"leaves_copy": leaves_copy, "corrects_neighbour": holds, "shared_typo": has_typo}
        return {
            "leaves_copy": leaves_copy or self._edits_definition_of(candidate, neighbour),
            "breaks_neighbour": bool(shared_sides) and not holds,
        }

    def _edits_definition_of(self, candidate: Candidate, neighbour: Neighbour) -> bool:
        claim, path = self.statement.claim, candidate.mutations[0].path
        location = get_subexpression(claim, path[1:]).location if path[:1] == CLAIM_PATH else None
        if location is None or claim.location is None:
            return False
        return location.excerpt != claim.location.excerpt and location in neighbour.locations

    def _test_implication(self, claim: Expr, neighbour: Neighbour, conclusion: Expr) -> Implication:
        """Return whether `conclusion` follows from `claim` by algebra, for any values of shared functions.

        Each such function is given other values. Wherever `conclusion` then fails, so must `claim`.
        """
        calls = tuple(
            node
            for node in dict.fromkeys(walk(claim))
            if node in neighbour.nodes
            and node.operator.category is Category.FUNCTION
            and node.operator not in _ALGEBRAIC_FUNCTIONS
            and node.free_variables
            and node.free_variables <= neighbour.names
        )
        if not calls or not claim.free_variables <= neighbour.names or "=" in get_comparators(claim):
            return Implication.NONE
        atoms: dict[Expr, Expr] = {call: Variable(f"?{index}") for index, call in enumerate(calls)}
        if (conclusion, calls) not in self._trials:
            self._trials[conclusion, calls] = list(self._generate_trials(conclusion, atoms, neighbour))
        trials, premise = self._trials[conclusion, calls], replace_subexpressions(claim, atoms)
        if sum(fails for _, fails in trials) < MIN_FAILING_TRIALS:
            return Implication.NONE
        implication = Implication.EQUIVALENCE
        for sample, conclusion_fails in trials:
            status = sample.check(premise)
            if conclusion_fails and status is Status.HOLDS:
                return Implication.NONE
            if conclusion_fails != (status is Status.FAILS):
                implication = Implication.ONE_WAY
        return implication

    def _generate_trials(
        self, conclusion: Expr, atoms: dict[Expr, Expr], neighbour: Neighbour
    ) -> Iterator[tuple[Sample, bool]]:
        """Yield samples of both domains with the keys of `atoms` rescaled, and whether `conclusion` fails."""
        random, abstracted = Random(0), replace_subexpressions(conclusion, atoms)
        hypotheses = [each for each in self.statement.given if each.free_variables <= neighbour.names]
        samples = [sample for sample in neighbour.sample_set.generic if sample.satisfies(hypotheses)]
        for sample in islice(cycle(samples), TRIAL_COUNT):
            values = {
                repr(atom): sample.evaluate(call) * 2 ** random.gauss(0, 2) for call, atom in atoms.items()
            }
            rescaled = sample.assign(values)
            yield rescaled, rescaled.check(abstracted) is Status.FAILS


def _get_source_position(node: Expr) -> Hashable:
    location = node.location
    return location and (location.excerpt.file, location.excerpt.locate(location.span[0]))
