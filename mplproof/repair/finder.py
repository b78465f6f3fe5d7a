"""The repairs that are offered: the likeliest candidates, written into the source text and decided."""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

from mplproof.core.claims import Claim
from mplproof.core.evidence import DEFAULT_SEARCH_OPTIONS, Outcome, Point
from mplproof.core.operators import Operator
from mplproof.core.results import Repair
from mplproof.core.statements import Statement, is_scalar
from mplproof.engine.decision import decide
from mplproof.repair.mutations.base import Kind
from mplproof.repair.ranking.search import ALTERNATIVE_FORM, RepairSearch, ScoredCandidate
from mplproof.repair.source_edits.rewriting import RewrittenClaim, rewrite_claim
from mplproof.repair.terms import get_comparators, is_equation

MAX_REPAIRS = 3
MAX_DECISIONS = 12
MAX_NEIGHBOURS, MAX_TYPED_NEIGHBOURS = 16, 4
EFFORTS = (0.3, 0.05, 0.05)  # of the engine, for the first repair, the second and the third
TYPED_EFFORTS = (0.15, 0.04, 0.04)
PAPER_EFFORTS = (0.09, 0.02, 0.02)  # a paper's own links get no more, and it may have many errors
DECISION_OPTIONS = DEFAULT_SEARCH_OPTIONS._replace(simplest=False)
MAX_OFFERED_SCORE = 6.5
MAX_SCORE_LAG = 7.0  # behind the first repair
MAX_TYPO_SCORE = 2.5  # a repair with a higher score is not called a typo
MAX_IDENTITY_TYPO_SCORE = -1.0  # an identity with a higher score may be a coincidence
MIN_FAILING_SHARE = 0.9  # an equation that holds more often may be meant only where it holds
MIN_LEAD = 3.0  # over the second repair, for `--fix` to apply the first


class Offer(NamedTuple):
    entry: ScoredCandidate
    rewritten: RewrittenClaim
    outcome: Outcome

    @property
    def is_typo(self) -> bool:
        return self.entry.score <= MAX_TYPO_SCORE and Kind.HYPOTHESIS not in self.entry.candidate.kinds


def find_repairs(
    claim: Claim,
    statement: Statement,
    outcome: Outcome,
    neighbours: Sequence[Claim] = (),
    deadline: float | None = None,
) -> tuple[Repair, ...]:
    """Return up to three repairs of `statement`, a reading of `claim`, the likeliest first.

    `outcome` is refuted or undefined, `neighbours` are claims of the same file, and `deadline` is a value of
    `time.monotonic()`.
    """
    if claim.premises or outcome.point is None:
        return ()
    offers = list(_generate_offers(claim, statement, outcome.point, neighbours, deadline))
    is_applicable = bool(offers) and _is_applicable(claim, statement, offers, deadline)
    return tuple(
        Repair(
            offer.rewritten.readings[0],
            offer.outcome.verdict,
            "found",
            offer.rewritten.text,
            offer.rewritten.summary,
            offer.rewritten.edits,
            clear=is_applicable and index == 0,
            proof=offer.outcome.proof,
            typo=offer.is_typo,
        )
        for index, offer in enumerate(offers)
    )


def _generate_offers(
    claim: Claim, statement: Statement, point: Point, neighbours: Sequence[Claim], deadline: float | None
) -> Iterator[Offer]:
    search = RepairSearch(statement, point, _select_neighbours(claim, statement, neighbours), deadline)
    is_unannotated_link = claim.is_in_paper and not claim.is_annotated
    efforts = list(
        PAPER_EFFORTS if is_unannotated_link else EFFORTS if is_scalar(statement) else TYPED_EFFORTS
    )
    max_score = MAX_OFFERED_SCORE
    for entry in islice(search.generate_results(), MAX_DECISIONS):
        if entry.score > max_score:
            return
        edited = search.make_statement(entry.candidate)
        if _conflicts_with_context(claim, statement, edited):
            continue
        rewritten = rewrite_claim(claim, statement, edited, partial(search.are_equivalent, edited))
        outcome = decide(rewritten.readings[0], claim.hints, (), efforts[0], deadline, DECISION_OPTIONS)
        if (
            outcome.verdict == "unknown"
            and not outcome.cut_short
            and search.is_tested_numerically(entry.candidate)
        ):
            outcome = Outcome("tested")
        if outcome.verdict != "proved" and (outcome.verdict != "tested" or outcome.cut_short):
            search.reject(entry.candidate, outcome.point)
            continue
        yield Offer(entry, rewritten, outcome)
        max_score = min(max_score, entry.score + MAX_SCORE_LAG)
        efforts.pop(0)
        if not efforts:
            return


def _conflicts_with_context(claim: Claim, statement: Statement, edited: Statement) -> bool:
    """Return whether `edited` opposes the rest of its chain, or edits an implicit bound on rounding."""
    if {_get_new_direction(statement, edited), claim.chain_direction} == {"<", ">"}:
        return True
    is_rounding_bound = (  # a paper's `b = 1.718...`, read as a bound on a difference
        claim.is_in_paper
        and statement.claim.location is None
        and statement.claim.args[0].operator is Operator.ABS
    )
    return is_rounding_bound and _erase_digits(edited) != _erase_digits(statement)


def _get_new_direction(old: Statement, new: Statement) -> str:
    """Return the first character of the comparator of `new` if it differs from that of `old`, or ""."""
    old_direction, new_direction = (get_comparators(each.claim)[0][0] for each in (old, new))
    return "" if new_direction == old_direction else new_direction


def _erase_digits(rounding_bound: Statement) -> tuple[object, ...]:
    """Return all parts of `|value - digits| < tolerance` except the digits."""
    (left, tolerance), comparators = rounding_bound.claim.args, get_comparators(rounding_bound.claim)
    return rounding_bound.given, comparators, left.operator, [each.args[:1] for each in left.args], tolerance


def _select_neighbours(claim: Claim, statement: Statement, neighbours: Sequence[Claim]) -> list[Statement]:
    """Return readings of the `neighbours` that share variables with `statement`, the nearest first."""
    others = [
        other for other in neighbours if other.role == "claim" and not other.premises and other != claim
    ]
    others.sort(key=lambda other: (other.section != claim.section, abs(other.line - claim.line)))
    readings = [
        next((each for each in other.readings if each.base == statement.base), None) for other in others
    ]
    related = [reading for reading in readings if reading and _are_related(statement, reading)]
    return related[: MAX_NEIGHBOURS if is_scalar(statement) else MAX_TYPED_NEIGHBOURS]


def _are_related(statement: Statement, other: Statement) -> bool:
    if other.claim == statement.claim or other.claim.free_variables.isdisjoint(
        statement.claim.free_variables
    ):
        return False
    if is_scalar(statement):
        return is_scalar(other)
    types = dict(statement.variables)
    has_same_types = all(types.get(name, declared) == declared for name, declared in other.variables)
    return has_same_types and not is_scalar(other)


def _is_applicable(claim: Claim, statement: Statement, offers: list[Offer], deadline: float | None) -> bool:
    """Return whether the first offer is safe to apply: a typo, far ahead, and proved in every reading."""
    best = offers[0]
    other_scores = [offer.entry.score for offer in offers[1:] if ALTERNATIVE_FORM not in offer.entry.features]
    lead = other_scores[0] - best.entry.score if other_scores else MIN_LEAD
    if not (
        best.outcome.verdict == "proved" and best.rewritten.is_local and best.is_typo and lead >= MIN_LEAD
    ):
        return False
    new_direction = _get_new_direction(statement, best.rewritten.readings[0])
    if claim.chain_direction and new_direction not in ("", claim.chain_direction):
        return False  # the chain would prove something else
    outcomes = (
        decide(reading, effort=EFFORTS[0], deadline=deadline) for reading in best.rewritten.readings[1:]
    )
    return all(outcome.verdict == "proved" for outcome in outcomes) and (
        deadline is None or time.monotonic() < deadline
    )


def is_likely_typo(statement: Statement, outcome: Outcome, deadline: float | None = None) -> bool:
    """Return whether a likely edit makes the refuted `statement` an identity, which is seldom by chance."""
    if outcome.point is None:
        return False
    search = RepairSearch(statement, outcome.point, (), deadline)
    # Samples meet an equation between vectors mostly with zeros, at which any such claim holds.
    has_array_equation = not is_scalar(statement) and any(map(is_equation, statement.given))
    if search.sample_set.failing_share < MIN_FAILING_SHARE and not has_array_equation:
        return False
    for entry in islice(search.generate_results(), MAX_REPAIRS):
        if entry.candidate.given == statement.given and is_equation(entry.candidate.claim):
            return entry.score <= MAX_IDENTITY_TYPO_SCORE
    return False


def format_advice(repairs: Sequence[Repair]) -> str:
    """Return the message for a refuted claim with these `repairs`, or "" if the first is a likely typo."""
    found_repairs = [repair for repair in repairs if repair.origin == "found"]
    if found_repairs and found_repairs[0].typo:
        return ""
    cause = "no likely typo explains it" if found_repairs else "no small edit makes it true"
    return f"{cause}: this looks like a real error, not a typo"
