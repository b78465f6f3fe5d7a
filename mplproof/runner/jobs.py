"""The stages of checking one claim. Each runs in a worker, and only there imports the engine."""

import pickle
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from mplproof.certificates.codec import encode_value
from mplproof.core.claims import Claim
from mplproof.core.evidence import DEFAULT_SEARCH_OPTIONS, Lemma, Line, Outcome, Point, SearchOptions
from mplproof.core.results import FINDINGS, Opinion, Repair, Result, theorem
from mplproof.core.statements import Statement
from mplproof.runner import unchecked_links
from mplproof.runner.cache import Cache
lazy from mplproof import crosscheck, repair
lazy from mplproof.engine.decision import confirm, decide
lazy from mplproof.explanation import explain
lazy from mplproof.kernel.errors import KernelError
lazy from mplproof.kernel.evaluation.points import Fails, Holds, OutsideDomain, Undefined, certify_point
lazy from mplproof.triage.verdicts import triage_link
lazy from mplproof.verifier import verify_counterexample, verify_proof

type DecidedReading = tuple[Statement, Outcome]
PAPER_OPINION_EFFORT = 0.05  # for a link that holds, since a paper has hundreds


class PickledLemma(NamedTuple):
    """A `Lemma` as bytes: most are never used, and as trees they take ten times the memory."""

    name: str
    data: bytes


type PickledLemmas = tuple[PickledLemma, ...]


def _make_cache_key(stage: str, claim: Claim, statement: Statement, *inputs: Any) -> object:
    """The claim's text is part of the key, since results keep the source text of names and numbers."""
    return stage, claim.excerpt.text, encode_value(statement), encode_value(inputs)


def _get_or_compute[T](cache: Cache | None, make_key: Callable[[], object], compute: Callable[[], T]) -> T:
    if cache is None:
        return compute()
    key = make_key()
    value: T | None = cache.get(key)
    if value is None:
        cache.put(key, value := compute())
    return value


@dataclass
class _CachedEngine:
    """Decides the statements of one `claim` before one `deadline`, and verifies each cached outcome."""

    claim: Claim
    lemmas: tuple[Lemma, ...]
    effort: float
    deadline: float
    cache: Cache | None
    was_cut_short: bool = field(default=False, init=False)

    def decide_statement(
        self,
        statement: Statement,
        effort: float | None = None,
        aim: SearchOptions = DEFAULT_SEARCH_OPTIONS,
        sharers: int = 1,
    ) -> Outcome:
        """Return the outcome of `statement`, using one of `sharers` equal parts of the remaining time."""
        effort = self.effort if effort is None else effort
        cache, hints = self.cache, self.claim.hints
        lemma_keys = [(lemma.name, lemma.statement) for lemma in self.lemmas]
        key = cache and _make_cache_key("verdict", self.claim, statement, hints, (effort, *aim), *lemma_keys)
        stored = cache.get(key) if cache else None
        if isinstance(stored, Outcome) and (confirmed := confirm(statement, stored)):
            return confirmed
        now = time.monotonic()
        outcome = decide(statement, hints, self.lemmas, effort, now + (self.deadline - now) / sharers, aim)
        self.was_cut_short |= outcome.cut_short
        if cache and not outcome.cut_short:
            cache.put(key, outcome)
        return outcome

    def is_likely_typo(self, statement: Statement, outcome: Outcome) -> bool:
        cache = self.cache
        key = cache and _make_cache_key("typo", self.claim, statement)
        if cache and isinstance(stored := cache.get(key), bool):
            return stored
        is_typo = repair.is_likely_typo(statement, outcome, self.deadline)
        if cache and time.monotonic() < self.deadline:
            cache.put(key, is_typo)
        return is_typo


def decide_claim(
    claim: Claim, lemmas: PickledLemmas, timeout: float, cache: Cache | None, effort: float = 1.0
) -> Result:
    """Return the verdict on `claim`. Its readings share `timeout`, and must have the same verdict."""
    start_time = time.monotonic()
    unpickled_lemmas = tuple([pickle.loads(lemma.data) for lemma in lemmas])
    engine = _CachedEngine(claim, unpickled_lemmas, effort, start_time + timeout, cache)
    if claim.is_in_paper:
        result = triage_link(claim, engine.decide_statement, engine.is_likely_typo)
        if cache and time.monotonic() < engine.deadline and not engine.was_cut_short:
            unchecked_links.store_result(claim, result, cache)
    else:
        decided_readings = [
            (reading, engine.decide_statement(reading, sharers=len(claim.readings) - index))
            for index, reading in enumerate(claim.readings)
        ]
        result = _merge_readings(claim, decided_readings)
    return replace(result, seconds=time.monotonic() - start_time)


def _merge_readings(claim: Claim, decided_readings: list[DecidedReading]) -> Result:
    statement, outcome = decided_readings[0]
    reason = ""
    if outcome.verdict == "unknown":
        reason = "it ran out of time before it could be tested" if outcome.cut_short else outcome.reason
    if len(decided_readings) == 1:
        return Result(claim, outcome.verdict, statement, outcome, reason)
    readings = tuple(decided_readings)
    if any(other.verdict != outcome.verdict for _, other in readings):
        message = _describe_ambiguity(claim)
        return Result(claim, "error", message=message, readings=readings, code="ambiguous-reading")
    message = f"{reason}\nit can be read in {len(readings)} ways, and each is {outcome.verdict}".lstrip()
    results = [Result(claim, outcome.verdict, *reading, message, readings=readings) for reading in readings]
    # The most severe reading is reported: one that is undefined on a region is more than a warning.
    return min(results, key=lambda result: result.standing == "warning")


def _describe_ambiguity(claim: Claim) -> str:
    remedies = []
    if len({reading.base for reading in claim.readings}) > 1:
        remedies.append("give the base of `log` (`log base 2` in a file, or --log-base)")
    if len({reading._replace(base="e") for reading in claim.readings}) > 1:
        remedies.append("write it as the reading that you mean")
    return f"it can be read in {len(claim.readings)} ways, with different verdicts\n{', and '.join(remedies)}"


def collect_opinions(
    claim: Claim, statement: Statement, outcome: Outcome, cache: Cache | None
) -> tuple[Opinion, ...]:
    """Return the second opinions on `outcome`, without any disagreement that the kernel disproves."""
    is_routine_link = claim.is_in_paper and not claim.is_annotated and outcome.verdict not in FINDINGS
    effort = PAPER_OPINION_EFFORT if is_routine_link else 1.0
    proved = theorem(statement, outcome)

    def make_key() -> object:
        point = tuple((outcome.point or {}).items())
        return _make_cache_key("opinions", claim, statement, effort, outcome.verdict, proved, point)

    def ask_engines() -> tuple[Opinion, ...]:
        calculations = explain.list_calculations(*proved) if proved else ()
        return crosscheck.opinions(statement, outcome, calculations, effort)

    opinions = _get_or_compute(cache, make_key, ask_engines)
    return tuple([_review_opinion(statement, outcome, opinion) for opinion in opinions])


def _review_opinion(statement: Statement, outcome: Outcome, opinion: Opinion) -> Opinion:
    """Make a disagreement inconclusive if ball arithmetic at its point supports `outcome`."""
    if opinion.stance != "disagrees" or opinion.point is None:
        return opinion
    supporting_findings: dict[str, tuple[type, ...]] = {
        "proved": (Holds, OutsideDomain),
        "vacuous": (OutsideDomain,),
        "refuted": (Fails,),
        "undefined": (Undefined,) if opinion.point == outcome.point else (Undefined, Holds, OutsideDomain),
    }
    if isinstance(certify_point(statement, opinion.point), supporting_findings.get(outcome.verdict, ())):
        work = f"{opinion.work} Ball arithmetic at that point shows this to be mistaken."
        return Opinion(opinion.engine, "inconclusive", work)
    return opinion


def certify_counterexample(statement: Statement, point: Point) -> Outcome | None:
    """Return the refutation of `statement` at `point`, which a second opinion suggested, if it is one."""
    try:
        outcome = verify_counterexample(statement, point)
    except KernelError:  # `point` is malformed
        return None
    return outcome if outcome and outcome.verdict == "refuted" else None


def make_outline(
    claim: Claim, statement: Statement, outcome: Outcome, cache: Cache | None
) -> tuple[Line, ...]:
    if (proved := theorem(statement, outcome)) is None:
        return ()
    return _get_or_compute(
        cache, lambda: _make_cache_key("outline", claim, *proved), lambda: explain.make_outline(*proved)
    )


def find_repairs(
    claim: Claim, decided: DecidedReading, neighbours: tuple[Claim, ...], timeout: float, cache: Cache | None
) -> tuple[tuple[Repair, ...], str]:
    """Return the repairs of the `decided` reading of `claim`, and a message for when there are none."""
    deadline = time.monotonic() + timeout
    statement, outcome = decided
    key = _make_repair_key(claim, statement, neighbours)
    stored: tuple[Repair, ...] | None = cache.get(key) if cache else None
    if stored is not None and all(map(_has_valid_proof, stored)):
        repairs = _shift_edits(stored, claim.line)
    else:
        repairs = repair.find_repairs(claim, statement, outcome, neighbours, deadline)
        if time.monotonic() >= deadline:
            return repairs, "" if repairs else "the search for a repair ran out of time"
        if cache:
            cache.put(key, _shift_edits(repairs, -claim.line))
    return repairs, repair.format_advice(repairs) if outcome.verdict == "refuted" else ""


def _make_repair_key(claim: Claim, statement: Statement, neighbours: tuple[Claim, ...]) -> object:
    """Lines are relative to the claim's own, so that text inserted above it causes no new search."""
    segments = [segment._replace(line=segment.line - claim.line) for segment in claim.excerpt.runs]
    neighbour_keys = [
        (
            other.line - claim.line,
            other.section == claim.section,
            other.premises,
            encode_value(other.readings),
        )
        for other in neighbours
        if other.role == "claim"
    ]
    statement_key = _make_cache_key("repairs", claim, statement, claim.hints)
    return statement_key, claim.excerpt.file, segments, claim.context, neighbour_keys


def _shift_edits(repairs: tuple[Repair, ...], line_offset: int) -> tuple[Repair, ...]:
    return tuple(
        each._replace(edits=tuple(edit._replace(line=edit.line + line_offset) for edit in each.edits))
        for each in repairs
    )


def _has_valid_proof(stored: Repair) -> bool:
    return stored.verdict != "proved" or verify_proof(stored.statement, stored.proof) is not None
