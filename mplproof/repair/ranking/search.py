"""The search for edited statements that hold at every sample, the likeliest first."""

import time
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.typecheck import TypeCheckError, check_statement
from mplproof.kernel.calculus.fragment import is_calculus_statement
from mplproof.repair.mutations.base import FITTED_KINDS, Candidate, Kind
from mplproof.repair.mutations.generator import CandidateGenerator
from mplproof.repair.mutations.hypotheses import RestrictionKey
from mplproof.repair.mutations.inventory import Inventory
from mplproof.repair.ranking.degeneracy import is_degenerate
from mplproof.repair.ranking.form import FormFeatures
from mplproof.repair.ranking.neighbours import NeighbourFeatures
from mplproof.repair.ranking.slack import SlackFeatures
from mplproof.repair.ranking.weights import Features, compute_score
from mplproof.repair.samples.base import Status
from mplproof.repair.samples.sample_set import SampleSet
from mplproof.repair.terms import is_equation

QUICK_SAMPLE_COUNT = 8  # at which every candidate is evaluated
MAX_SURVIVORS, MAX_TYPED_SURVIVORS = 70, 24  # of each round: candidates that hold at all samples
MAX_NEW_DOMAINS = 16  # of each round: sets of hypotheses for which samples are drawn
MAX_TYPED_INEQUALITY_COST = 7.5  # no feature makes up for a more expensive edit
QUICK_DOMAIN_SAMPLE_COUNT, DOMAIN_SAMPLE_COUNT = 6, 36
STAGE_TIME_FRACTION = 0.5  # of the remaining time, so that the later stages always get some
MAX_KERNEL_CHECKS = 80
MIN_TESTED_SAMPLES = 8
MAX_REARRANGEMENT_LAG = 1.5  # an inequality with a term moved across is offered only this close behind
MAX_ALTERNATIVE_LAG = 2.5
ALTERNATIVE_FORM = "alternative_form"
# Double typos are tried only if no single one has a lower score.
CONVINCING_SCORE, CONVINCING_IDENTITY_SCORE = -1.0, -5.0


class ScoredCandidate(NamedTuple):
    score: float
    candidate: Candidate
    features: Features

    def add_features(self, features: Features) -> ScoredCandidate:
        return ScoredCandidate(self.score + compute_score(features), self.candidate, self.features | features)


class RepairSearch:
    """Searches for edits of `statement`, which is false or undefined at `counterexample`.

    `neighbours` are nearby claims about the same variables, and `deadline` is a value of `time.monotonic()`.
    """

    def __init__(
        self,
        statement: Statement,
        counterexample: Point,
        neighbours: Sequence[Statement] = (),
        deadline: float | None = None,
    ) -> None:
        self.statement, self.deadline = statement, deadline
        neighbour_claims = [neighbour.claim for neighbour in neighbours]
        self.sample_set = SampleSet(statement, [counterexample])
        self.generator = CandidateGenerator(self.sample_set, Inventory(statement, neighbour_claims))
        self._form = FormFeatures(statement, self.generator.mutations, neighbour_claims)
        self._slack = SlackFeatures(self.sample_set)
        self._neighbours = NeighbourFeatures(statement, neighbours)
        self._is_identity = any(map(is_equation, self.sample_set.failing_links))
        self._counterexamples = [counterexample]
        self._domains: dict[tuple[Expr, ...], SampleSet | None] = {statement.given: self.sample_set}
        self._seen_meanings: set[Hashable] = set()  # what a single typo explains needs no double one
        self._rejected: set[Candidate] = set()

    def make_statement(self, candidate: Candidate) -> Statement:
        return self.statement._replace(claim=candidate.claim, given=candidate.given)

    def generate_results(self) -> Iterator[ScoredCandidate]:
        """Yield distinct candidates that the kernel refutes at no known point, the likeliest first."""
        queue, has_tried_doubles = self._rank(self.generator.generate_single_typos()), False
        accepted: list[ScoredCandidate] = []
        for _ in self._take_until_deadline(range(MAX_KERNEL_CHECKS)):
            if not (has_tried_doubles or accepted or (queue and self._is_convincing(queue[0]))):
                queue = _sort_by_score(queue + self._rank(self.generator.generate_double_typos()))
                has_tried_doubles = True
            while queue and any(self._is_subsumed(queue[0], earlier) for earlier in accepted):
                queue.pop(0)
            if not queue:
                return
            entry = queue.pop(0)
            if self._passes_kernel(entry.candidate):
                yield entry
                if entry.candidate not in self._rejected:
                    accepted.append(entry)

    def reject(self, candidate: Candidate, counterexample: Point | None) -> None:
        """Record that `candidate` was not offered. Its `counterexample` may rule out other candidates."""
        self._rejected.add(candidate)
        if counterexample is not None and counterexample.keys() == self._counterexamples[0].keys():
            self._counterexamples.append(counterexample)

    def are_equivalent(self, edited: Statement, other: Statement) -> bool:
        """Return whether `other` has the comparators, values and domain of the candidate `edited`."""
        if not set(other.variables) <= set(edited.variables) or edited.base != other.base:
            return False
        return all(
            domain.compute_fingerprint(edited)._replace(differences=())
            == domain.compute_fingerprint(other)._replace(differences=())
            for domain in (self.sample_set, self._domains[edited.given] or self.sample_set)
        )

    def is_tested_numerically(self, candidate: Candidate) -> bool:
        """Return whether `candidate` has a calculus term, and holds in floating point at enough samples."""
        domain = self._domains[candidate.given]
        if (
            domain is None
            or not is_calculus_statement(self.make_statement(candidate))
            or domain.is_asymptotic
        ):
            return False
        return (
            sum(sample.check(candidate.claim) is Status.HOLDS for sample in domain.samples)
            >= MIN_TESTED_SAMPLES
        )

    def _passes_kernel(self, candidate: Candidate) -> bool:
        statement, domain = self.make_statement(candidate), self._domains[candidate.given]
        try:
            check_statement(statement)
        except TypeCheckError:
            return False
        return domain is not None and domain.passes_kernel(statement, self._counterexamples)

    def _take_until_deadline[Item](self, items: Iterable[Item], time_fraction: float = 1.0) -> Iterator[Item]:
        """Yield `items` until `time_fraction` of the time that remains now has passed."""
        if self.deadline is None:
            return iter(items)
        stop_time = self.deadline - (1 - time_fraction) * max(0.0, self.deadline - time.monotonic())
        return takewhile(lambda _: time.monotonic() < stop_time, items)

    def _is_convincing(self, entry: ScoredCandidate) -> bool:
        if self._is_identity:
            return entry.score <= CONVINCING_IDENTITY_SCORE
        return entry.score <= CONVINCING_SCORE or not self.sample_set.is_scalar

    def _is_subsumed(self, entry: ScoredCandidate, earlier: ScoredCandidate) -> bool:
        """Return whether `entry` solves for the same unknown as `earlier`, or says the same or less."""
        late, early = entry.candidate, earlier.candidate
        last = late.mutations[-1]
        has_same_signatures = [each.signature for each in late.mutations] == [
            each.signature for each in early.mutations
        ]
        if last.kind in (Kind.SOLVED_CONSTANT, Kind.HYPOTHESIS) and has_same_signatures:
            return True
        has_same_paths = [each.path for each in late.mutations] == [each.path for each in early.mutations]
        replaces_number = early.kinds <= FITTED_KINDS | {Kind.NEARBY_CONSTANT, Kind.CONSTANT, Kind.SYMBOL}
        if has_same_paths and replaces_number and late.kinds <= FITTED_KINDS and late.claim.free_variables:
            return True
        new, old = (self.sample_set.compute_fingerprint(self.make_statement(each)) for each in (late, early))
        if [comparator[0] for comparator in new.comparators] != [
            comparator[0] for comparator in old.comparators
        ]:
            return False
        if ALTERNATIVE_FORM in entry.features and new.values == old.values:
            return False
        if late.given == early.given:
            is_rearranged = new.differences == old.differences and "=" not in new.comparators
            return new.values == old.values or (
                is_rearranged and entry.score > earlier.score + MAX_REARRANGEMENT_LAG
            )
        if any(is_equation(hypothesis) for hypothesis in late.given if hypothesis not in early.given):
            return False  # a new equation excludes all original samples, and is not comparable on them
        is_customary = isinstance(last.detail, RestrictionKey) and last.detail.is_customary
        is_comparable = self.sample_set.is_scalar or len(new.excluded) < len(self.sample_set.samples) * 0.8
        says_less = new.excluded == old.excluded if is_customary else new.excluded >= old.excluded
        return is_comparable and says_less and (new.comparators, new.values) == (old.comparators, old.values)

    def _rank(self, candidates: Iterable[Candidate]) -> list[ScoredCandidate]:
        """Return the `candidates` that hold at every sample. Each stage is more expensive, and gets fewer."""
        max_domain_count = len(self._domains) + MAX_NEW_DOMAINS

        def generate_survivors() -> Iterator[ScoredCandidate]:
            for entry in self._take_until_deadline(self._prefilter(candidates), STAGE_TIME_FRACTION):
                domain = self._get_domain(entry.candidate, max_domain_count)
                if domain and domain.accepts(entry.candidate.claim):
                    yield entry.add_features(self._slack.compute(entry.candidate, domain))

        survivors = islice(
            generate_survivors(), MAX_SURVIVORS if self.sample_set.is_scalar else MAX_TYPED_SURVIVORS
        )
        return _sort_by_score(
            entry.add_features(self._neighbours.compute(entry.candidate)) for entry in survivors
        )

    def _prefilter(self, candidates: Iterable[Candidate]) -> list[ScoredCandidate]:
        """Return the nondegenerate `candidates` that hold at a few samples, one for each new meaning."""
        by_meaning: dict[Hashable, list[ScoredCandidate]] = {}
        is_cost_limited = not (self.sample_set.is_scalar or self._is_identity)
        for candidate in self._take_until_deadline(candidates, STAGE_TIME_FRACTION):
            if is_cost_limited and candidate.cost > MAX_TYPED_INEQUALITY_COST:
                continue
            claim, has_same_domain = candidate.claim, candidate.given == self.statement.given
            if has_same_domain and not (
                self.sample_set.is_affordable(claim) and self.sample_set.accepts(claim, QUICK_SAMPLE_COUNT)
            ):
                continue
            if is_degenerate(candidate, self.generator.original, self.sample_set):
                continue
            meaning: Hashable = candidate.tree
            if has_same_domain:
                fingerprint = self.sample_set.compute_fingerprint(self.make_statement(candidate))
                meaning = fingerprint.comparators, fingerprint.values
            if meaning not in self._seen_meanings:
                entry = ScoredCandidate(candidate.cost, candidate, {}).add_features(
                    self._form.compute(candidate)
                )
                by_meaning.setdefault(meaning, []).append(entry)
        self._seen_meanings |= by_meaning.keys()
        return _sort_by_score([*self._select_forms(entries) for entries in by_meaning.values()])

    def _select_forms(self, entries: list[ScoredCandidate]) -> list[ScoredCandidate]:
        """Return the best of `entries`, which have one meaning, and for a typed identity a close second."""
        best, *others = sorted(entries, key=_get_preference_key)
        alternatives = [
            other.add_features({ALTERNATIVE_FORM: 1})
            for other in others
            if other.candidate.kinds != best.candidate.kinds
            and other.score < best.score + MAX_ALTERNATIVE_LAG
            and _count_symbols(other.candidate.claim) != _count_symbols(best.candidate.claim)
        ]
        return [best, *alternatives[: self._is_identity and not self.sample_set.is_scalar]]

    def _get_domain(self, candidate: Candidate, max_domain_count: int) -> SampleSet | None:
        """Return the samples for the hypotheses of `candidate`, or None if those are new and of no use."""
        given = candidate.given
        if given not in self._domains and len(self._domains) < max_domain_count:
            added = [hypothesis for hypothesis in given if hypothesis not in self.statement.given]
            if candidate.claim != self.statement.claim and any(
                sample.satisfies(added) and sample.check(candidate.claim) is Status.FAILS
                for sample in self.sample_set.samples
            ):
                return None
            self._domains[given] = self._draw_domain(self.make_statement(candidate))
        return self._domains.get(given)

    def _draw_domain(self, statement: Statement) -> SampleSet | None:
        quick_domain = SampleSet(statement, count=QUICK_DOMAIN_SAMPLE_COUNT)
        if quick_domain.failing or not quick_domain.passing:
            return None
        domain = SampleSet(statement, count=DOMAIN_SAMPLE_COUNT)
        return domain if domain.is_nondegenerate(self.sample_set) else None


def _count_symbols(expression: Expr) -> Counter[Hashable]:
    return Counter(node.operator if node.args else node for node in walk(expression))


def _sort_by_score(entries: Iterable[ScoredCandidate]) -> list[ScoredCandidate]:
    return sorted(entries, key=lambda entry: entry.score)


def _get_preference_key(entry: ScoredCandidate) -> tuple[float, list[int]]:
    """Prefer the cheaper form of one repair, and then the later one, as typos repeat earlier text."""
    return round(entry.score + entry.candidate.cost, 6), [
        -index for index in entry.candidate.mutations[0].path
    ]
