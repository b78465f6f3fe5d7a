"""Schedules the prover and the refuter on a scalar statement."""

from mplproof.core.evidence import Outcome, make_contradiction
from mplproof.core.statements import Statement
from mplproof.engine.request import SHORT_PROOF_EFFORT, Request
from mplproof.prover import search as prover
from mplproof.refuter.counterexample import CounterexampleSearch
from mplproof.refuter.definedness import add_hypothesis, find_excluding_hypothesis, is_undefined_on_region
from mplproof.verifier import verify_counterexample, verify_proof, verify_vacuity

MAX_ADDED_HYPOTHESES = 8  # that exclude the points where a claim is undefined
VACUITY_EFFORT = 0.3  # the fraction of the effort for proving that no point meets the hypotheses


def decide_scalar(statement: Statement, request: Request, added_hypothesis_count: int = 0) -> Outcome:
    """Try in turn a quick refutation, a short proof, a long refutation and a long proof."""
    refuter = CounterexampleSearch(statement, request.effort, request.deadline)
    refuter.check_initial_samples()
    proof_search = prover.Search(statement, request.hints, request.facts)
    attempt = prover.Attempt(None)
    for is_short in (True, False):
        if not refuter.has_finding and request.options.proving:
            limits = request.limit_proof_search(is_short)
            attempt = proof_search.run(limits.effort, limits.deadline)
            if proved := verify_proof(statement, attempt.proof):
                point = refuter.find_domain_point()
                vacuous = _prove_vacuous(statement, request, SHORT_PROOF_EFFORT) if point is None else None
                return vacuous or proved._replace(point=point)
        if is_short:
            refuter.search()
            if not refuter.has_domain_point and (vacuous := _prove_vacuous(statement, request)):
                return vacuous
        refuter.check_prover_hints(attempt.suspects, attempt.stuck)
    cut_short = refuter.cut_short or attempt.cut_short
    counterexample = refuter.get_counterexample(request.options.simplest)
    if counterexample and (outcome := verify_counterexample(statement, counterexample[0])):
        if outcome.verdict == "refuted":
            return outcome
        outcome = _decide_where_defined(statement, outcome, request, added_hypothesis_count)
        return outcome._replace(cut_short=outcome.cut_short or refuter.cut_short)
    if sampling := refuter.get_sampling():
        return Outcome("tested", sampling=sampling, stuck=attempt.stuck, cut_short=cut_short)
    return Outcome("unknown", reason=refuter.failure_reason, stuck=attempt.stuck, cut_short=cut_short)


def _prove_vacuous(
    statement: Statement, request: Request, effort_fraction: float = VACUITY_EFFORT
) -> Outcome | None:
    if not statement.given:
        return None
    effort, deadline = request.effort * effort_fraction, request.limit_time(0.5).deadline
    attempt = prover.prove(make_contradiction(statement), effort=effort, deadline=deadline)
    return verify_vacuity(statement, attempt.proof)


def _decide_where_defined(
    statement: Statement, outcome: Outcome, request: Request, added_hypothesis_count: int
) -> Outcome:
    """Add to an `undefined` outcome its extent, and the outcome on the set where the claim is defined."""
    point, subexpression = outcome.point, outcome.culprit
    assert point is not None and subexpression is not None
    is_region = is_undefined_on_region(statement, point, subexpression)
    outcome = outcome._replace(extent="region" if is_region else "boundary")
    if added_hypothesis_count >= MAX_ADDED_HYPOTHESES:
        return outcome
    hypothesis = find_excluding_hypothesis(statement, point, subexpression)
    if hypothesis is None:
        return outcome
    restriction = add_hypothesis(statement, hypothesis)
    restricted = decide_scalar(restriction, request, added_hypothesis_count + 1)
    has_larger_extent = restricted.verdict == "undefined" and restricted.extent == "region" and not is_region
    if restricted.verdict == "refuted" or has_larger_extent:
        return restricted  # its point meets the hypotheses of `statement` too
    outcome = outcome._replace(cut_short=restricted.cut_short)
    if restricted.verdict == "vacuous" or (is_region and restricted.verdict == "unknown"):
        return outcome._replace(extent="region")
    elsewhere = restricted.elsewhere if restricted.verdict == "undefined" else (restriction, restricted)
    return outcome._replace(elsewhere=elsewhere)
