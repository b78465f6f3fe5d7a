"""Results with verdicts of a test's choosing, so that the report is tested apart from the engine."""

from mplproof.analysis import lemma_claims
from mplproof.core.claims import IN_WORDS
from mplproof.core.evidence import Outcome
from mplproof.core.expressions import Number
from mplproof.core.results import Repair, Result
from mplproof.elaboration.reader import read_statement


def make_results(text, file="a.lemma", **verdicts):
    """Each claim is proved unless named. A pair gives a verdict, and a repair that was found."""
    return [
        _make_result(claim, verdicts.get(claim.id, "proved"))
        for claim in lemma_claims.read_claims(text, file)
    ]


def _make_result(claim, verdict):
    if claim.problem:
        return Result(claim, "error", message=claim.problem.message)
    if claim.role in IN_WORDS:
        return Result(claim, "skipped")
    verdict, *repair_texts = [verdict] if isinstance(verdict, str) else verdict
    statement = claim.readings[0]
    point = {name: Number(1) for name, _ in statement.variables}
    outcome = Outcome(verdict, point=point, link=0, values=("1", "2"))
    repairs = [
        Repair(read_statement(text)[0], "proved", "found", text, "turn `+` into `-`") for text in repair_texts
    ]
    repairs += [Repair(each.readings[0], "proved", "supplied", "", "") for each in claim.corrections]
    return Result(claim, verdict, statement, outcome, repairs=tuple(repairs))
