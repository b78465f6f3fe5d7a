"""Schedules the provers and the refuters on a statement outside the scalar fragment."""

from mplproof.core.evidence import Outcome, make_contradiction
from mplproof.core.statements import Statement
from mplproof.engine.backends import find_calculus_domain_point, generate_proofs, refute_with_calculus
from mplproof.engine.request import SHORT_PROOF_EFFORT, Request
from mplproof.refuter.model_search import ModelSearch
from mplproof.verifier import verify_counterexample, verify_proof, verify_vacuity

QUICK_REFUTATION_EFFORT = 0.02  # the fraction of the effort for the refutation that precedes every proof
CALCULUS_FLOAT_EFFORT = 0.25  # the fraction for the float search that follows the calculus refuter


def decide_typed(statement: Statement, request: Request) -> Outcome:
    """Try in turn a quick refutation, a short proof, a long refutation and a long proof."""
    search = ModelSearch(statement, request.deadline)
    outcome = Outcome("unknown")
    for is_short in (True, False):
        effort = request.effort * (QUICK_REFUTATION_EFFORT if is_short else 1)
        limits = request.limit_time(0.7 if request.options.proving else 1)._replace(effort=effort)
        outcome = _refute(statement, search, limits, is_short)
        if outcome.verdict == "refuted" or (outcome.verdict == "undefined" and not is_short):
            return outcome
        if outcome.verdict == "undefined" or not request.options.proving:
            continue
        if proved := _find_proof(statement, request.limit_proof_search(is_short)):
            point = find_calculus_domain_point(statement)
            if point is None:
                point = search.find_domain_model(request.effort * SHORT_PROOF_EFFORT)
            vacuous = _prove_vacuous(statement, request) if point is None else None
            return vacuous or proved._replace(point=point)
    if outcome.verdict == "unknown" and request.options.proving:
        outcome = _prove_vacuous(statement, request) or outcome
    return outcome._replace(cut_short=outcome.cut_short or request.is_expired())


def _refute(statement: Statement, search: ModelSearch, request: Request, is_short: bool) -> Outcome:
    """Run the calculus refuter if it applies. The long refutation then searches in floats too."""
    outcome = refute_with_calculus(statement, request)
    if outcome is None:
        return _refute_with_models(statement, search, request)
    if is_short or outcome.verdict in ("refuted", "undefined") or not statement.variables:
        return outcome
    float_outcome = _refute_with_models(
        statement, search, request._replace(effort=request.effort * CALCULUS_FLOAT_EFFORT)
    )
    return (
        float_outcome
        if float_outcome.verdict == "refuted" or outcome.verdict == "unknown" != float_outcome.verdict
        else outcome
    )


def _refute_with_models(statement: Statement, search: ModelSearch, request: Request) -> Outcome:
    search.run(request.effort * request.model_search_fraction, request.deadline)
    point = search.get_counterexample(request.options.simplest)
    if point is not None and (outcome := verify_counterexample(statement, point)):
        if outcome.verdict == "refuted":
            return outcome
        return outcome._replace(extent="region" if search.is_mostly_undefined else "boundary")
    if sampling := search.get_sampling():
        return Outcome("tested", sampling=sampling, cut_short=request.is_expired())
    return Outcome("unknown", reason=search.failure_reason, cut_short=request.is_expired())


def _find_proof(statement: Statement, request: Request) -> Outcome | None:
    outcomes = (verify_proof(statement, proof) for proof in generate_proofs(statement, request))
    return next(filter(None, outcomes), None)


def _prove_vacuous(statement: Statement, request: Request) -> Outcome | None:
    if not statement.given:
        return None
    limits = request.limit_proof_search(is_short=True)._replace(hints=())
    proofs = generate_proofs(make_contradiction(statement), limits)
    return next(filter(None, (verify_vacuity(statement, proof) for proof in proofs)), None)
