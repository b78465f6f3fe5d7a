"""The search for a point where a scalar claim is false or undefined. Floats suggest; the kernel certifies."""

import itertools
import math
import time
from collections.abc import Iterable

from flint import arb, ctx

from mplproof.core.evidence import Point, Sampling
from mplproof.core.expressions import Expr
from mplproof.core.operators import RANGE_OPERATORS
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.kernel.evaluation.balls import MAX_TERM_COUNT
from mplproof.kernel.evaluation.points import (
    Fails,
    Holds,
    OutsideDomain,
    PointResult,
    Undecided,
    Undefined,
    certify_point,
)
from mplproof.kernel.operator_properties import ZERO
from mplproof.numeric.floats import TIE_TOLERANCE, FloatPoint, compile_expression
from mplproof.numeric.sampling import (
    Domain,
    Position,
    Sample,
    get_comparators,
    make_domain_statement,
    make_fixed_sample,
)
from mplproof.refuter import candidates
from mplproof.refuter.shrinking import shrink_point

DIGITS = 75
PRECISION_BITS = 256  # enough for DIGITS
MAX_EVALUATED_NODES = 300_000  # in ball arithmetic, at an effort of 1
MIN_SUBGOAL_EFFORT = 0.1  # a search on a subgoal has a fixed cost, which a lower effort does not cover
_NONSTRICT_COMPARATORS = ("<=", ">=", "=")


class CounterexampleSearch:
    """A search in stages. It records the certified points, and stops at the first where the claim fails."""

    def __init__(self, statement: Statement, effort: float = 1.0, deadline: float | None = None) -> None:
        self.statement, self.effort, self.deadline = statement, effort, deadline
        self.domain = Domain(statement)
        self.failing_sample: Sample | None = None
        self.cut_short = False
        self.failure_reason = "no point that meets the hypotheses was found"
        nodes = [*walk(chain) for chain in (statement.claim, *statement.given)]
        sums = [node for node in nodes if node.operator in RANGE_OPERATORS]
        self._node_count, self._has_sums = len(nodes), bool(sums)
        self._has_nested_sums = any(
            inner.operator in RANGE_OPERATORS for node in sums for inner in walk(node.args[0])
        )
        self._comparators = get_comparators(statement.claim)
        self._is_nonstrict = all(comparator in _NONSTRICT_COMPARATORS for comparator in self._comparators)
        self._undefined_samples: list[Sample] = []
        self._domain_point: Point | None = None
        self._results: dict[tuple[Expr, ...], PointResult] = {}
        self._searched_subgoals: set[Statement] = set()
        self._initial_samples: list[tuple[Sample, FloatPoint]] = []
        self._passed_count = 0
        self._least_difference: arb | None = None
        self._remaining_nodes = MAX_EVALUATED_NODES * effort
        self._remaining_retries = (200 if self.domain.determined else 40) * effort  # at a higher precision

    @property
    def has_finding(self) -> bool:
        return self.failing_sample is not None or bool(self._undefined_samples)

    @property
    def has_domain_point(self) -> bool:
        """Whether some point is known to meet the hypotheses."""
        return self._domain_point is not None or self.has_finding

    def _should_stop(self) -> bool:
        self.cut_short = self.cut_short or (self.deadline is not None and time.monotonic() > self.deadline)
        return self.failing_sample is not None or self.cut_short

    def check_initial_samples(self) -> None:
        """Evaluate up to 17 samples in floating point, and certify the likeliest counterexamples."""
        self._initial_samples = [
            *self.domain.generate_samples(14, "round"),
            *self.domain.generate_samples(3, "generic"),
        ]
        self._check_suspects(self._initial_samples, 3)

    def find_domain_point(self) -> Point | None:
        """Return a point that certainly meets the hypotheses, preferably a short one with no zero."""
        simplest = sorted(
            self._initial_samples, key=lambda pair: len(str(pair[1])) + 3 * (0 in pair[1].values())
        )
        domain_statement = make_domain_statement(self.statement)
        for sample, _ in itertools.islice(
            itertools.chain(simplest[:4], self.domain.generate_samples(400)), 12
        ):
            point = self.domain.to_point(sample)
            if point is not None and isinstance(
                certify_point(domain_statement, point, (64, PRECISION_BITS)), Holds
            ):
                return point
        return self._domain_point

    def search(self) -> None:
        """Try random points, local minima, and extreme values."""
        if self._should_stop():
            return
        domain, cost = self.domain, self._node_count * (15 if self._has_sums else 1)
        attempt_count = int(self.effort * min(1500, 200_000 / cost)) + 20
        samples = list(
            itertools.takewhile(
                lambda _: not self._should_stop(), domain.generate_samples(attempt_count, seed=1)
            )
        )
        if len(samples) < 30 and not self._should_stop():
            samples += itertools.islice(domain.generate_samples(5 * attempt_count, seed=2), 100)
        samples += candidates.list_integer_grid(domain, attempt_count, 40 if self._has_sums else 1000)
        self._check_suspects(samples, 40)
        self._check_samples(candidates.generate_local_minima(domain, samples, attempt_count))
        self._check_samples(sample for sample, _ in sorted(samples[:200], key=_measure_log_distance))
        base_samples = self._list_base_samples([sample for sample, _ in samples[:2]])
        starts = [sample for sample, _ in samples] or base_samples
        extremes = itertools.zip_longest(
            candidates.generate_axis_extremes(domain, base_samples),
            candidates.generate_joint_extremes(domain, starts, int(300 * self.effort)),
        )
        self._check_samples(sample for pair in extremes for sample in pair if sample is not None)

    def check_prover_hints(self, suspects: Iterable[Point], open_subgoal: Statement | None) -> None:
        """Try the points where the prover saw a subgoal fail, and a counterexample to `open_subgoal`."""
        if self._should_stop() or self._undefined_samples:
            return
        points = list(itertools.islice(suspects, 20))
        is_new = open_subgoal not in (self.statement, *self._searched_subgoals)
        if open_subgoal is not None and is_new and self.effort >= MIN_SUBGOAL_EFFORT:
            self._searched_subgoals.add(open_subgoal)
            if counterexample := find_counterexample(open_subgoal, self.effort / 5, self.deadline):
                points.append(counterexample[0])
        for point, base_sample in itertools.product(points, self._list_base_samples([])):
            sample = base_sample | make_fixed_sample(
                {name: point[name] for name in point if name in base_sample}
            )
            self._check_samples([sample])
            self._check_samples([sample | {name: base_sample[name] for name in self.domain.determined}])

    def _list_base_samples(self, fallback: list[Sample]) -> list[Sample]:
        """Return a few simple samples in which to change single variables."""
        samples = [*itertools.islice(self.domain.generate_samples(40, "round"), 2)]
        samples += itertools.islice(self.domain.generate_samples(40, "generic"), 1)
        return (
            [sample for sample, _ in samples]
            or fallback
            or [dict.fromkeys(self.domain.order, Position(ZERO))]
        )

    def get_counterexample(self, simplest: bool = True) -> tuple[Point, Fails | Undefined] | None:
        """Return a point where the claim is false, or else one where it is undefined."""
        if self.cut_short and not self._passed_count and self.failing_sample is None:
            for sample, _ in self._initial_samples:  # the least that a search does, whatever its deadline
                self._certify_sample(sample)
        first = (
            next(iter(self._undefined_samples), None) if self.failing_sample is None else self.failing_sample
        )
        if first is None or (point := self.domain.to_point(first)) is None:
            return None
        result = self._results[tuple(point.values())]
        assert isinstance(result, Fails | Undefined)
        if isinstance(result, Fails) and not simplest:
            return point, result
        return shrink_point(self.domain, first, point, result, self.deadline)

    def get_sampling(self) -> Sampling | None:
        """Return what the claim was tested on, or None if it held at no point."""
        if not self._passed_count:
            return None
        difference = self._least_difference
        if difference is None:
            return Sampling(self._passed_count, DIGITS, None)
        return Sampling(
            self._passed_count, DIGITS, "0" if difference == 0 else str(difference.str(3, radius=False))
        )

    def _certify_sample(self, sample: Sample) -> None:
        """Have the kernel evaluate the statement at `sample`, and record the result."""
        point = self.domain.to_point(sample)
        if point is None or (key := tuple(point.values())) in self._results:
            return
        cost = self._node_count * self._estimate_term_count(point) + 20
        if self._results and cost > max(self._remaining_nodes / 4, 10 * self._node_count + 5000):
            return
        self._remaining_nodes -= cost
        result = certify_point(self.statement, point, (PRECISION_BITS,), symbolic=False)
        if isinstance(result, Undecided) and self._should_retry(result):
            self._remaining_retries -= 1
            self._remaining_nodes -= 5 * cost
            result = (
                certify_point(self.statement, point, (PRECISION_BITS, 2048))
                if point
                else certify_point(self.statement, point)
            )
        self._results[key] = result
        if isinstance(result, Fails):
            self.failing_sample = sample
        elif isinstance(result, Undefined):
            self._undefined_samples.append(sample)
        elif isinstance(result, Undecided) and not result.sides:
            self.failure_reason = result.reason
        elif not isinstance(result, OutsideDomain):
            self._record_passing_point(point, result)

    def _estimate_term_count(self, point: Point) -> float:
        """Estimate the number of terms of the sums. Very long ones are free: the kernel rejects them."""
        sizes = [abs(compile_expression(point[name])({})) for name in self.domain.integers if self._has_sums]
        longest = max((size for size in sizes if size <= MAX_TERM_COUNT), default=0)
        return 1 + min(longest ** (2 if self._has_nested_sums else 1), MAX_TERM_COUNT)

    def _should_retry(self, result: Undecided) -> bool:
        """Ties are common in a nonstrict relation, so only the first few get a higher precision."""
        reserved_retries = 34 * self.effort if result.sides and self._is_nonstrict else 0
        return self._remaining_retries > reserved_retries or not self.domain.order

    def _record_passing_point(self, point: Point, result: Holds | Undecided) -> None:
        if self._domain_point is None:
            self._domain_point = point
        if any(isinstance(side, float) for side in result.sides):
            return
        with ctx.workprec(PRECISION_BITS):
            differences = [abs(arb(left - right)) for left, right in itertools.pairwise(result.sides)]
            scale = sum(abs(arb(side)) for side in result.sides) + 1
            for difference, comparator in zip(differences, self._comparators, strict=True):
                is_acceptable_tie = comparator in _NONSTRICT_COMPARATORS and difference < scale * 1e-50
                if difference.contains(0) and not is_acceptable_tie:
                    self.failure_reason = "no number of digits that was tried tells the two sides apart"
                    return
        self._passed_count += 1
        for difference in differences:
            midpoint = arb(0) if difference.contains(0) else difference.mid()
            if self._least_difference is None or midpoint < self._least_difference:
                self._least_difference = midpoint

    def _check_samples(self, samples: Iterable[Sample]) -> None:
        for sample in () if self._should_stop() else samples:
            self._certify_sample(sample)
            if self._should_stop() or self._remaining_nodes < 0:
                break

    def _check_suspects(self, samples: list[tuple[Sample, FloatPoint]], max_count: int) -> None:
        """Certify samples that appear to fail, to tie in a strict relation, or to be undefined."""
        margins = [
            (self.domain.compute_margin(values), sample)
            for sample, values in sorted(samples, key=_measure_log_distance)
        ]
        failing = [sample for margin, sample in margins if margin < -TIE_TOLERANCE]
        tied = [
            sample for margin, sample in margins if not self._is_nonstrict and abs(margin) <= TIE_TOLERANCE
        ]
        undefined = [sample for margin, sample in margins if math.isnan(margin)]
        later_failing = failing[max_count :: 1 + len(failing) // max_count]
        self._check_samples(failing[:max_count] + later_failing + tied[:max_count] + undefined[:max_count])


def _measure_log_distance(pair: tuple[Sample, FloatPoint]) -> float:
    """Return how far the values of a sample are from 1, in orders of magnitude."""
    return sum(abs(math.log(abs(value) or 1)) for value in pair[1].values())


def find_counterexample(
    statement: Statement, effort: float = 1.0, deadline: float | None = None
) -> tuple[Point, Fails | Undefined] | None:
    """Return a simple certified point where the claim is false, or else undefined. No proof is tried."""
    search = CounterexampleSearch(statement, effort, deadline)
    search.check_initial_samples()
    search.search()
    return search.get_counterexample()
