"""Features of how a candidate holds. A published bound is tight somewhere, and a chance repair is not."""

import math
from collections.abc import Iterator
from itertools import islice
from statistics import fmean

from mplproof.core.expressions import Expr, split_links
from mplproof.repair.mutations.base import FITTED_KINDS, Candidate, Kind
from mplproof.repair.mutations.constants import get_approximation_error
from mplproof.repair.ranking.weights import Features
from mplproof.repair.samples.base import RELATIVE_TOLERANCE, Sample, Status
from mplproof.repair.samples.sample_set import SampleSet, select_evenly
from mplproof.repair.terms import get_comparators, get_terms, is_equation

MIN_SLACK = 1e-4  # a smaller one counts as this
MAX_OUTSIDE_SAMPLES = 12
TYPED_RESTRICTION_FACTOR = 0.8  # models are seldom extremal, so the edits that compete appear less tight
TYPED_EXCLUSION_FACTOR = 0.3  # a hypothesis on every entry or outcome excludes most models


class SlackFeatures:
    """Compares candidates with the statement of `sample_set`."""

    def __init__(self, sample_set: SampleSet) -> None:
        self.sample_set, self.claim = sample_set, sample_set.statement.claim
        self.counterexamples = select_evenly(
            sample_set.select_failing(Status.FAILS), 50 if sample_set.is_scalar else 12
        )
        self.outside_samples = list(islice(self._generate_outside_samples(), MAX_OUTSIDE_SAMPLES))

    def _generate_outside_samples(self) -> Iterator[Sample]:
        """Yield samples with one scalar reflected or enlarged, so that a hypothesis fails."""
        for sample in self.sample_set.generic[:6] if self.sample_set.is_scalar else ():
            for name, value in sample.scalars.items():
                for moved in (sample.assign({name: -value}), sample.assign({name: 3 * value + 2})):
                    if not moved.satisfies(self.sample_set.statement.given):
                        yield moved

    def compute(self, candidate: Candidate, domain: SampleSet) -> Features:
        """Return the features of `candidate`, whose hypotheses the samples of `domain` satisfy."""
        if candidate.claim == self.claim:
            return self._measure_restriction(candidate)
        pairs = zip(split_links(self.claim), split_links(candidate.claim), strict=True)
        edited = [(old, new) for old, new in pairs if old != new]
        corrected = [(old, new) for old, new in edited if old in self.sample_set.failing_links] or edited
        if equations := [new for _, new in corrected if is_equation(new)]:
            return {"identity": _rate_identity(equations[0]) / (1 if is_equation(corrected[0][0]) else 2)}
        if candidate.kinds == {Kind.STRICTNESS} and not self.counterexamples:
            return {"restricted": 0.8, "failing_share": self.sample_set.failing_share}
        if self._is_still_approximation(candidate.claim):  # among many digits, some fit by chance
            return {"identity": 0.4 if candidate.kinds <= FITTED_KINDS else 0.55}
        return self._measure_inequalities(candidate, corrected, domain)

    def _measure_restriction(self, candidate: Candidate) -> Features:
        added = [each for each in candidate.given if each not in self.sample_set.statement.given]
        failing_share = self.sample_set.failing_share
        passing = self.sample_set.passing if failing_share < 1 else []  # or else it held only by accident
        excluded_share = fmean([not sample.satisfies(added) for sample in passing] or [0])
        return {
            "restricted": 1 if self.sample_set.is_scalar else TYPED_RESTRICTION_FACTOR,
            "failing_share": failing_share,
            "excluded_share": excluded_share
            if self.sample_set.is_scalar
            else excluded_share * TYPED_EXCLUSION_FACTOR,
            "identity": _rate_identity(self.claim) / 2,
        }

    def _is_still_approximation(self, claim: Expr) -> bool:
        """Return whether `claim` says, to the original tolerance, that two larger numbers are about equal."""
        error = get_approximation_error(claim)
        if error is None or get_approximation_error(self.claim) is None or not self.sample_set.samples:
            return False
        if get_comparators(claim) == ("approx",):
            return True
        tolerance, *values = map(self.sample_set.samples[0].evaluate, (claim.args[1], *get_terms(error)))
        return claim.args[1] == self.claim.args[1] and max(map(abs, values)) > 4 * tolerance

    def _measure_inequalities(
        self, candidate: Candidate, corrected: list[tuple[Expr, Expr]], domain: SampleSet
    ) -> Features:
        """`corrected` pairs each edited link of the original claim with its replacement."""
        claim, samples = candidate.claim, select_evenly(domain.samples, 70 if domain.is_scalar else 25)
        slacks = [
            [slack for sample in samples if not math.isnan(slack := sample.measure_slack(link))] or [1.0]
            for _, link in corrected
        ]
        if domain.is_asymptotic:
            return {"same_growth": 1 - min(slacks[0])}
        if self.claim.free_variables and self.counterexamples and min(map(max, slacks)) < RELATIVE_TOLERANCE:
            return {"no_slack": 1, "left_side": claim.args[0] != self.claim.args[0]}
        holds_by_signs = min(map(min, slacks)) > 1 - RELATIVE_TOLERANCE
        mean_slack = fmean(fmean(map(_log_slack, link_slacks)) for link_slacks in slacks)
        has_same_sides = claim.args == self.claim.args
        if not self.claim.free_variables:  # any comparison of numbers can be made tight
            return {"mean_slack": max(-2, mean_slack), "trivial": holds_by_signs + 1.5 * has_same_sides}
        overshoots = [*self._generate_overshoots(old, new) for old, new in corrected]
        outside = self.outside_samples
        return {
            "mean_slack": max(-4, mean_slack),
            "least_slack": fmean(_log_slack(min(link_slacks)) for link_slacks in slacks),
            "greatest_slack": fmean(max(-4, _log_slack(max(link_slacks))) for link_slacks in slacks),
            "overshoot": _log_slack(min(overshoots, default=1.0)),
            "fitted": not candidate.kinds.isdisjoint(FITTED_KINDS),
            "trivial": holds_by_signs,
            "unused_hypotheses": bool(outside) and all(each.check(claim) is Status.HOLDS for each in outside),
        }

    def _generate_overshoots(self, old: Expr, new: Expr) -> Iterator[float]:
        """Yield, for each counterexample to `old`, the slack of `new` as a fraction of the edit's effect."""
        old_difference, new_difference = (link.args[0] - link.args[1] for link in (old, new))
        for sample in self.counterexamples if old.args != new.args else ():
            deficit, surplus = sample.evaluate(old_difference), sample.evaluate(new_difference)
            if deficit and deficit * surplus <= 0 and math.isfinite(deficit - surplus):
                yield surplus / (surplus - deficit)


def _rate_identity(claim: Expr) -> float:
    """Return 1 for an equation in variables, and half as much for one between numbers."""
    if "=" not in get_comparators(claim):
        return 0
    return 1 if claim.free_variables else 0.5


def _log_slack(slack: float) -> float:
    return math.log(max(slack, MIN_SLACK))
