"""The provers and refuters for typed statements. Each is imported when a statement first needs it."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from mplproof.core.evidence import Outcome, Point, Sampling, Step
from mplproof.core.statements import Statement
from mplproof.core.types import RANDOM
from mplproof.engine.request import Request
from mplproof.kernel.calculus.fragment import has_calculus, is_calculus_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, Undefined
from mplproof.verifier import satisfies_hypotheses, verify_counterexample
lazy from mplproof.kernel.instantiation.certification import certify_model
lazy from mplproof.prover.calculus.instances import prove_closed_forms
lazy from mplproof.prover.tactics import entropy
lazy from mplproof.prover.typed.entry import prove_typed
lazy from mplproof.refuter.calculus import TESTED_DIGITS, generate_points, search_counterexample
lazy from mplproof.refuter.calculus_sequences import generate_sequence_models

CLOSED_FORM_POINTS = 5  # the points that get closed forms where enclosures fail, at an effort of 1
CLOSED_FORM_EFFORT = 0.2
MIN_SEQUENCE_MODELS, SEQUENCE_MODELS_PER_EFFORT = 6, 42
MIN_TESTED_SEQUENCE_MODELS = 3
DOMAIN_POINT_ATTEMPTS = 8


def generate_proofs(statement: Statement, request: Request) -> Iterator[Step | None]:
    """Yield the result of each prover that applies to `statement`. The caller verifies them."""
    if any(declared == RANDOM for _, declared in statement.variables):
        yield entropy.prove(statement, request.deadline)
    yield prove_typed(statement, request.hints, request.facts, request.effort, request.deadline).proof


def refute_with_calculus(statement: Statement, request: Request) -> Outcome | None:
    """Return the calculus refuter's outcome, or None if `statement` is for the search over models."""
    if not is_calculus_statement(statement):
        return _refute_with_sequences(statement, request) if has_calculus(statement) else None
    result = search_counterexample(statement, request.effort, request.deadline)
    if result.counterexample is not None and (
        outcome := verify_counterexample(statement, result.counterexample)
    ):
        if outcome.verdict == "refuted":
            return outcome
        return outcome._replace(extent="region" if result.is_mostly_undefined else "boundary")
    for point in result.undecided_points[: 1 + int(CLOSED_FORM_POINTS * request.effort)]:
        proof = prove_closed_forms(statement, point, CLOSED_FORM_EFFORT, request.deadline)
        if proof is None:
            break
        if outcome := verify_counterexample(statement, point, proof):
            return outcome
    if result.sampling is None:
        return Outcome("unknown", reason=result.failure_reason, cut_short=request.is_expired())
    return Outcome("tested", sampling=result.sampling, cut_short=request.is_expired())


def _refute_with_sequences(statement: Statement, request: Request) -> Outcome | None:
    model_count = MIN_SEQUENCE_MODELS + int(SEQUENCE_MODELS_PER_EFFORT * request.effort)
    passed_count = 0
    for model in islice(generate_sequence_models(statement), model_count):
        if request.is_expired():
            break
        with suppress(KernelError):  # the kernel may be unable to show that a closed form is total
            result = certify_model(statement, model)
            passed_count += isinstance(result, Holds)
            if isinstance(result, Fails | Undefined) and (outcome := verify_counterexample(statement, model)):
                return outcome if outcome.verdict == "refuted" else outcome._replace(extent="region")
    if passed_count < MIN_TESTED_SEQUENCE_MODELS:
        return None
    return Outcome(
        "tested", sampling=Sampling(passed_count, TESTED_DIGITS, None), cut_short=request.is_expired()
    )


def find_calculus_domain_point(statement: Statement) -> Point | None:
    """Return a point that satisfies the hypotheses of a calculus statement, without evaluating its claim."""
    points = (
        islice(generate_points(statement), DOMAIN_POINT_ATTEMPTS) if is_calculus_statement(statement) else ()
    )
    return next((point for point in points if satisfies_hypotheses(statement, point)), None)
