"""The only code that makes a `proved`, `vacuous`, `refuted` or `undefined` outcome.

Provers and refuters propose evidence. Each function here has the kernel check it against the statement.
"""

from mplproof.core.evidence import Outcome, Point, Step, make_contradiction
from mplproof.core.expressions import make_relation
from mplproof.core.statements import Statement, is_scalar
from mplproof.kernel.calculus.fragment import is_calculus_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.evaluation.points import Fails, Holds, PointResult, Undefined, certify_point
from mplproof.kernel.replay import replay_proof
from mplproof.syntax.printers.plain import format_plain
lazy from mplproof import smt
lazy from mplproof.kernel.calculus import certification as calculus_certification
lazy from mplproof.kernel.calculus.instances import split_closed_forms
lazy from mplproof.kernel.instantiation.certification import certify_model


class InvalidProofError(Exception):
    """A proof that the kernel or Z3 rejects. The message gives the reason."""


def check_proof(statement: Statement, proof: Step) -> Outcome:
    """Return the `proved` outcome that `proof` gives `statement`, or raise `InvalidProofError`."""
    try:
        theorem = replay_proof(statement, proof)
    except KernelError as error:
        raise InvalidProofError(f"the kernel refuses its proof: {error}") from error
    for goal in theorem.smt_goals:
        check_smt_goal(goal)
    smt_dependencies = [f"Z3: {format_plain(goal)}" for goal in theorem.smt_goals]
    return Outcome("proved", proof, (*theorem.rests_on, *smt_dependencies))


def check_smt_goal(goal: Statement) -> None:
    """Raise `InvalidProofError` unless Z3 proves `goal`."""
    if not smt.is_valid(goal):
        raise InvalidProofError(f"Z3 does not prove a step left to it: {format_plain(goal)}")


def verify_proof(statement: Statement, proof: Step | None) -> Outcome | None:
    """Return a `proved` outcome if `proof` proves `statement`, and otherwise None."""
    if proof is None:
        return None
    try:
        return check_proof(statement, proof)
    except InvalidProofError:
        return None


def verify_vacuity(statement: Statement, proof: Step | None) -> Outcome | None:
    """Return a `vacuous` outcome if `proof` derives `0 < 0` from the hypotheses of `statement`."""
    outcome = verify_proof(make_contradiction(statement), proof)
    return outcome and outcome._replace(verdict="vacuous")


def verify_counterexample(statement: Statement, point: Point, proof: Step | None = None) -> Outcome | None:
    """Return a `refuted` or `undefined` outcome if `point` certainly shows one, and otherwise None.

    `proof` gives closed forms for the sides of the claim at `point`: see `kernel.calculus.instances`.
    """
    if proof is not None:
        return _verify_with_closed_forms(statement, point, proof)
    result = _evaluate_statement(statement, point)
    if not isinstance(result, Fails | Undefined):
        return None
    outcome = Outcome("refuted", point=point, link=result.link, values=result.values)
    if isinstance(result, Fails):
        return outcome
    return outcome._replace(verdict="undefined", culprit=result.culprit, reason=result.reason)


def _verify_with_closed_forms(statement: Statement, point: Point, proof: Step) -> Outcome | None:
    try:
        simplified, obligations = split_closed_forms(statement, point, proof)
        theorems = [check_proof(*obligation) for obligation in obligations]
    except KernelError, InvalidProofError:
        return None
    outcome = verify_counterexample(simplified, point)
    if outcome is None or outcome.verdict != "refuted":
        return None
    rests_on = dict.fromkeys(dependency for theorem in theorems for dependency in theorem.rests_on)
    return outcome._replace(proof=proof, rests_on=tuple(rests_on))


def satisfies_hypotheses(statement: Statement, point: Point) -> bool:
    """Return whether `point` certainly satisfies the declarations and hypotheses of `statement`."""
    domain_statement = statement._replace(claim=make_relation(0, "=", 0))
    return isinstance(_evaluate_statement(domain_statement, point), Holds)


def _evaluate_statement(statement: Statement, point: Point) -> PointResult:
    if is_calculus_statement(statement):
        return calculus_certification.certify(statement, point)
    certify = certify_point if is_scalar(statement) else certify_model
    return certify(statement, point)
