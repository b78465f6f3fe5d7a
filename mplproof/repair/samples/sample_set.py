"""The samples of one domain, partitioned by the truth of the claim. Thousands of edits are tried on them."""

from collections.abc import Hashable, Iterable, Sequence
from itertools import islice, pairwise
from typing import NamedTuple

from mplproof.core.evidence import Point
from mplproof.core.expressions import Binder, Expr, make_relation, split_links
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import walk
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, Undefined, certify_point
from mplproof.repair.samples.base import ABSOLUTE_TOLERANCE, Sample, Status
from mplproof.repair.samples.points import draw_points
from mplproof.repair.terms import get_comparators
lazy from mplproof.kernel.calculus import certification as calculus_certification
lazy from mplproof.kernel.calculus.fragment import is_calculus_statement
lazy from mplproof.kernel.instantiation.certification import certify_model
lazy from mplproof.repair.samples.models import draw_models

DEFAULT_SAMPLE_COUNT = 96
MAX_STEPS = 150_000  # of evaluation in all models together
PRECISION_BITS = (64, 256)
MAX_CERTIFIED_SAMPLES = 6  # of each group at which floats are inconclusive
MAX_CERTIFIED_MODELS = 2
MAX_KERNEL_CLAIMS = 40
MIN_DISTINCT_VALUES = 4  # of each scalar variable, in a domain that is not degenerate


class Fingerprint(NamedTuple):
    """What a statement says on the samples, whatever its notation."""

    comparators: tuple[str, ...]
    values: tuple[Hashable, ...]  # of its sides, at a few samples
    differences: tuple[Hashable, ...]  # between adjacent sides
    excluded: frozenset[int]  # the indices of the samples that its hypotheses exclude


class SampleSet:
    """`failing` maps each sample at which the claim is false or undefined to its status, generic ones first.

    `failing_links` are the links of the claim that do not hold at all samples.
    """

    def __init__(
        self, statement: Statement, known_points: Sequence[Point] = (), count: int = DEFAULT_SAMPLE_COUNT
    ) -> None:
        self.statement, self.is_scalar = statement, is_scalar(statement)
        self.is_asymptotic = get_comparators(statement.claim)[0] in ASYMPTOTIC_COMPARATORS
        draw = draw_points if self.is_scalar else draw_models
        samples, self.ill_conditioned = draw(statement, count, known_points)
        self.failing: dict[Sample, Status] = {}
        self.passing: list[Sample] = []
        self._misleading: set[Sample] = set()  # where floats miss what the kernel certifies
        for sample in samples:
            status = self._classify(sample)
            if status is None:
                self.ill_conditioned.append(sample)
            elif status is Status.HOLDS:
                self.passing.append(sample)
            else:
                self.failing[sample] = status
        self.samples = [*self.failing, *self.passing]
        self.generic = [sample for sample in self.samples if sample.is_generic]
        links = split_links(statement.claim)
        self.failing_links = [
            link for link in links if any(sample.check(link) is not Status.HOLDS for sample in self.failing)
        ] or links
        self._known_binders = {node for node in walk(statement.claim) if isinstance(node, Binder)}
        self._query_count = self._step_count = 0
        self._test_order = [sample for sample in self.samples if sample not in self._misleading]
        self._kernel_verdicts: dict[Expr, bool] = {}

    def _classify(self, sample: Sample) -> Status | None:
        """Return the status of the claim at `sample`, or None if floats and the kernel disagree."""
        status = sample.check(self.statement.claim)
        if self.is_asymptotic or any(node.operator is Operator.LIMIT for node in walk(self.statement.claim)):
            certified = _certify(self.statement, sample.to_point())
            certified = Status.FAILS if certified is Status.TIE else certified
            if certified not in (None, status):
                self._misleading.add(sample)
            return certified or (None if status is Status.UNDEFINED else status)
        if status in (Status.HOLDS, Status.FAILS):
            return status
        certified = _certify(self.statement, sample.to_point(), symbolic=True)
        if not self.is_scalar and status is Status.UNDEFINED and certified is Status.TIE:
            self._misleading.add(sample)
            return Status.FAILS
        return status if certified is status else None

    @property
    def failing_share(self) -> float:
        """The fraction of the generic samples at which the claim is false or undefined."""
        return sum(sample.is_generic for sample in self.failing) / max(1, len(self.generic))

    def is_affordable(self, claim: Expr) -> bool:
        """Return whether `claim` may be evaluated: past `MAX_STEPS`, it must need no new estimate."""
        if self.is_scalar:
            return True
        self._query_count += 1
        if self._query_count % 16 == 0:
            self._step_count = sum(sample.step_count for sample in self.samples)
        if self._step_count < MAX_STEPS:
            return True
        return self._step_count < 2 * MAX_STEPS and self._has_known_binders(claim)

    def select_failing(self, status: Status, only_generic: bool = False) -> list[Sample]:
        return [
            sample
            for sample, sample_status in self.failing.items()
            if sample_status is status and (sample.is_generic or not only_generic)
        ]

    def accepts(self, claim: Expr, max_samples: int | None = None) -> bool:
        """Return whether `claim` appears to hold. A sample that rejects it is tried earlier from then on."""
        if not self._test_order:
            return self._is_accepted_by_kernel(claim)
        samples, inconclusive_count = self._test_order[:max_samples], 0
        for index, sample in enumerate(samples):
            status = sample.check(claim)
            if status is Status.HOLDS:
                continue
            is_resolvable_tie = status is Status.TIE and claim.args == self.statement.claim.args
            is_unchanged = (
                status is self.failing.get(sample) and sample.is_bounded_by(12) and not is_resolvable_tie
            )
            is_undefined = status is Status.UNDEFINED and sample.is_generic and sample.is_bounded_by(4)
            if status is Status.FAILS or is_unchanged or (is_undefined and self.is_scalar):
                self._test_order.insert(0 if self.is_scalar else index // 4, self._test_order.pop(index))
                return False
            inconclusive_count += 1
            if 2 * inconclusive_count > len(samples):
                return False
        return True

    def _is_accepted_by_kernel(self, claim: Expr) -> bool:
        """Test `claim` where floats are of no use, if it leaves the terms that need an estimate unchanged."""
        if not self.samples:
            return True
        if claim not in self._kernel_verdicts:
            is_affordable = len(self._kernel_verdicts) < MAX_KERNEL_CLAIMS and self._has_known_binders(claim)
            if not is_affordable:
                return False
            status = _certify(self.statement._replace(claim=claim), self.samples[0].to_point())
            self._kernel_verdicts[claim] = status in (None, Status.HOLDS)
        return self._kernel_verdicts[claim]

    def _has_known_binders(self, claim: Expr) -> bool:
        return self._known_binders.issuperset(node for node in walk(claim) if isinstance(node, Binder))

    def passes_kernel(self, statement: Statement, known_points: Iterable[Point]) -> bool:
        """Return whether the kernel accepts `statement` at `known_points` and at inconclusive samples."""

        def is_accepted(point: Point | None, symbolic: bool = False) -> bool:
            return _certify(statement, point, symbolic) in (None, Status.HOLDS)

        def select_inconclusive(samples: list[Sample]) -> Iterable[Sample]:
            inconclusive = (each for each in samples if each.check(statement.claim) is not Status.HOLDS)
            return islice(inconclusive, MAX_CERTIFIED_SAMPLES if self.is_scalar else MAX_CERTIFIED_MODELS)

        unverified = (*self.generic[: self.is_scalar], *select_inconclusive(self.ill_conditioned))
        return (
            all(map(is_accepted, known_points))
            and all(is_accepted(each.to_point(), symbolic=True) for each in select_inconclusive(self.samples))
            and all(is_accepted(each.to_point()) for each in unverified)
        )

    def is_nondegenerate(self, original: SampleSet) -> bool:
        """Return whether the samples vary as in `original`, and no further inequality is tight at all."""
        if not self.passing:
            return False
        minimum = MIN_DISTINCT_VALUES if self.is_scalar else 2
        return all(
            self._count_values(name) >= min(minimum, original._count_values(name))
            for name in self.passing[0].scalars
        ) and (self._count_tight_hypotheses() <= original._count_tight_hypotheses())

    def _count_values(self, name: str) -> int:
        return len({sample.scalars[name] for sample in self.samples})

    def _count_tight_hypotheses(self) -> int:
        counted = (("<=",), (">=",), ("=",)) if self.is_scalar else (("<=",), (">=",))
        links = [*split_links(hypothesis) for hypothesis in self.statement.given]
        boundaries = [
            make_relation(link.args[0], "=", link.args[1])
            for link in links
            if get_comparators(link) in counted
        ]
        return sum(all(sample.satisfies([boundary]) for sample in self.samples) for boundary in boundaries)

    def excludes_failures(self, hypotheses: Sequence[Expr]) -> bool:
        return not any(sample.satisfies(hypotheses) for sample in self.failing)

    def compute_fingerprint(self, statement: Statement) -> Fingerprint:
        claim = statement.claim
        samples = select_evenly(self.generic or self.samples, 9 if self.is_scalar else 4)
        rows = [[sample.evaluate(side) for side in claim.args] for sample in samples]
        values = tuple(_round_value(value) for row in rows for value in row)
        differences = tuple(_round_value(right - left) for row in rows for left, right in pairwise(row))
        added = [hypothesis for hypothesis in statement.given if hypothesis not in self.statement.given]
        excluded = [
            index for index, sample in enumerate(self.samples) if added and not sample.satisfies(added)
        ]
        return Fingerprint(
            get_comparators(claim), values or (claim,), differences or (claim,), frozenset(excluded)
        )


def _certify(statement: Statement, point: Point | None, symbolic: bool = False) -> Status | None:
    """Return the kernel's status at `point`, with `TIE` for any failure, or None if it is undecided."""
    if point is None:
        return None
    try:
        if is_scalar(statement):
            result = certify_point(statement, point, PRECISION_BITS, symbolic)
        elif is_calculus_statement(statement):
            result = calculus_certification.certify(statement, point, calculus_certification.ACCURACIES[:1])
        else:
            result = certify_model(statement, point)
    except KernelError:
        return None
    statuses: dict[type, Status] = {Fails: Status.TIE, Undefined: Status.UNDEFINED, Holds: Status.HOLDS}
    return statuses.get(type(result))


def _round_value(value: float) -> str:
    return "0" if abs(value) < ABSOLUTE_TOLERANCE else f"{value:.7e}"


def select_evenly(samples: list[Sample], max_count: int) -> list[Sample]:
    """Return at most `max_count` of `samples` at equal intervals, and so both failing and passing ones."""
    return samples[:: 1 + len(samples) // max_count]
