"""The stages of one claim, as calls to workers: its verdict, then second opinions, repairs and an outline."""

from collections.abc import Callable
from dataclasses import replace
from threading import Semaphore
from typing import Any, NamedTuple

from mplproof.core.claims import Claim
from mplproof.core.evidence import Outcome
from mplproof.core.results import FINDINGS, Opinion, Repair, Result, theorem
from mplproof.core.statements import Statement
from mplproof.runner import DEFAULT_TIMEOUT_SECONDS, INTERNAL_ERROR_CODE, WorkerError, jobs, unchecked_links
from mplproof.runner.cache import Cache
from mplproof.runner.jobs import DecidedReading, PickledLemmas
from mplproof.runner.pool import WorkerPool
from mplproof.runner.scheduler import LemmaSupplier
lazy from mplproof.triage.results import triage_unread_link

KILL_DELAY_SECONDS = 1.0  # between a search's deadline and the end of its worker
MIN_TIMEOUT_SECONDS = 20.0  # for second opinions, which first import their engines, and for an outline
RETRY_EFFORT = 0.3  # with lemmas that no hint names: the search tries them early, and they seldom help


class RunOptions(NamedTuple):
    timeout: float = DEFAULT_TIMEOUT_SECONDS
    jobs: int | None = None  # by default one for each core, up to `pipeline.MAX_DEFAULT_JOBS`
    opinions: bool = True
    outlines: bool = False
    repairs: bool = True
    cache: bool = True
    fresh_repairs: bool = False  # an edit that is written to a user's file never comes from the cache


class ClaimStages:
    """Runs each stage on `pool`, with at most `job_count` calls in progress. It is thread-safe."""

    def __init__(self, options: RunOptions, pool: WorkerPool, job_count: int, cache: Cache | None) -> None:
        self._options, self._pool, self._cache = options, pool, cache
        self._worker_slots = Semaphore(job_count)

    def _call[T](self, timeout: float, job: Callable[..., T], *arguments: Any) -> T:
        with self._worker_slots:
            return self._pool.call(timeout, job, *arguments)

    def decide_claim(self, claim: Claim, get_lemmas: LemmaSupplier) -> Result:
        """Return the verdict on `claim` and on its supplied corrections."""
        if claim.problem and claim.link and claim.link.diagnostics:
            result = triage_unread_link(claim)
        elif claim.problem:
            result = Result(
                claim,
                "error" if claim.role == "claim" else "skipped",
                message=claim.problem.message,
                code=claim.problem.code,
                bug=claim.problem.code == INTERNAL_ERROR_CODE,
            )
        elif claim.role != "claim":
            result = Result(claim, "skipped", next(iter(claim.readings), None), message=claim.note)
        elif any(hint.kind == "use" for hint in claim.hints):
            result = self._decide_with_named_lemmas(claim, get_lemmas())
        else:
            result = self._decide_with_retry(claim, get_lemmas)
        if not claim.corrections:
            return result
        corrections = tuple([self.decide_claim(correction, get_lemmas) for correction in claim.corrections])
        return replace(result, corrections=corrections)

    def _decide_with_named_lemmas(self, claim: Claim, lemmas: PickledLemmas) -> Result:
        result = self._decide_once(claim, lemmas, self._options.timeout)
        missing = {hint.name for hint in claim.hints if hint.kind == "use"} - {lemma.name for lemma in lemmas}
        notes = sorted(f"`use: {name}` was of no use: no proved claim above has that id" for name in missing)
        return replace(result, message="\n".join(filter(None, [result.message, *notes]))) if notes else result

    def _decide_with_retry(self, claim: Claim, get_lemmas: LemmaSupplier) -> Result:
        """Decide `claim` alone and then, if it is undecided, with the proved claims above it."""
        first = self._decide_once(claim, (), self._options.timeout)
        remaining_seconds = self._options.timeout - first.seconds
        if claim.is_in_paper or not _is_undecided(first) or remaining_seconds <= 0:
            return first
        if not (lemmas := get_lemmas()):
            return first
        second = self._decide_once(claim, lemmas, remaining_seconds, RETRY_EFFORT)
        if first.outcome and second.outcome and second.outcome.cut_short:
            first = replace(first, outcome=first.outcome._replace(cut_short=True))
        prefer_second = second.bug or (second.outcome is not None and not _is_undecided(second))
        return replace(second if prefer_second else first, seconds=first.seconds + second.seconds)

    def _decide_once(
        self, claim: Claim, lemmas: PickledLemmas, timeout: float, effort: float = 1.0
    ) -> Result:
        cache = self._cache
        if cache and claim.is_in_paper and (cached := unchecked_links.load_result(claim, cache)) is not None:
            return cached
        try:
            result = self._call(
                timeout + KILL_DELAY_SECONDS,
                jobs.decide_claim,
                _strip_claim(claim),
                lemmas,
                timeout,
                cache,
                effort,
            )
        except WorkerError as error:
            statement = next(iter(claim.readings), None)
            return Result(claim, "unknown", statement, None, str(error), error.seconds, bug=error.bug)
        return replace(
            result, claim=result.claim._replace(context=claim.context, corrections=claim.corrections)
        )

    def complete_result(self, result: Result, neighbours: tuple[Claim, ...]) -> Result:
        """Add second opinions, an outline and, informed by `neighbours`, repairs to `result`.

        A failure in these stages leaves the verdict unchanged. Only a second opinion can change it.
        """
        if self._options.opinions and (decided := _get_decided_reading(result)):
            result = self._add_opinions(result, *decided)
        if decided := _get_decided_reading(result):
            if self._options.outlines and theorem(*decided):
                result = self._add_outline(result, *decided)
            is_corrected = result.claim.erratum is not None and any(
                each.proved for each in result.corrections
            )
            if self._options.repairs and result.verdict in FINDINGS and neighbours and not is_corrected:
                result = self._add_repairs(result, decided, neighbours)
        elif (
            self._options.repairs
            and result.code == "near-consequence"
            and result.statement
            and result.outcome
        ):
            result = self._add_repairs(result, (result.statement, result.outcome), neighbours)
        if not result.corrections:
            return result
        corrections = tuple([self.complete_result(correction, ()) for correction in result.corrections])
        supplied_repairs = [
            Repair(
                each.statement, each.verdict, "supplied", each.claim.excerpt.text, "the supplied correction"
            )
            for each in corrections
            if each.statement
        ]
        return replace(result, corrections=corrections, repairs=(*result.repairs, *supplied_repairs))

    def _call_secondary_job[T](
        self, job: Callable[..., T], claim: Claim, statement: Statement, outcome: Outcome
    ) -> T:
        timeout = max(MIN_TIMEOUT_SECONDS, self._options.timeout)
        return self._call(timeout, job, _strip_claim(claim), statement, outcome, self._cache)

    def _add_opinions(self, result: Result, statement: Statement, outcome: Outcome) -> Result:
        try:
            opinions = self._call_secondary_job(jobs.collect_opinions, result.claim, statement, outcome)
            if outcome.verdict == "tested" and not result.claim.is_in_paper and not result.readings:
                for point in [opinion.point for opinion in opinions if opinion.point is not None]:
                    if refutation := self._call(
                        MIN_TIMEOUT_SECONDS, jobs.certify_counterexample, statement, point
                    ):
                        refuted = replace(result, verdict="refuted", outcome=refutation)
                        return self._add_opinions(refuted, statement, refutation)
        except WorkerError as error:
            work = f"No opinion was reached: {error}."
            opinions = tuple([Opinion(engine, "inconclusive", work) for engine in ("sympy", "mpmath", "z3")])
        if dissenters := [opinion.engine for opinion in opinions if opinion.stance == "disagrees"]:
            message = (
                f"the verdict `{result.verdict}` is contradicted by {' and '.join(dissenters)}\n"
                "this is a bug in mplproof: please report it, with the statement"
            )
            return replace(result, verdict="conflict", message=message, opinions=opinions)
        return replace(result, opinions=opinions)

    def _add_outline(self, result: Result, statement: Statement, outcome: Outcome) -> Result:
        try:
            outline = self._call_secondary_job(jobs.make_outline, result.claim, statement, outcome)
        except WorkerError as error:
            return replace(result, advice=f"the proof could not be put in words: {error}")
        return replace(result, outline=outline)

    def _add_repairs(self, result: Result, decided: DecidedReading, neighbours: tuple[Claim, ...]) -> Result:
        timeout, cache = self._options.timeout, None if self._options.fresh_repairs else self._cache
        try:
            repairs, advice = self._call(
                timeout + KILL_DELAY_SECONDS,
                jobs.find_repairs,
                result.claim,
                decided,
                neighbours,
                timeout,
                cache,
            )
        except WorkerError as error:
            repairs, advice = (), f"the search for a repair was stopped: {error}"
        return replace(result, repairs=repairs, advice=advice)


def _get_decided_reading(result: Result) -> DecidedReading | None:
    """Return the statement and the outcome that the verdict of `result` reports, if the engine gave it."""
    if (
        result.statement
        and result.outcome
        and result.verdict not in ("needs", "skipped", "suspect", "conflict")
    ):
        return result.statement, result.outcome
    return None


def _strip_claim(claim: Claim) -> Claim:
    """Remove the fields that only a repair needs, which are slow to pickle."""
    return claim._replace(context=None, corrections=())


def _is_undecided(result: Result) -> bool:
    outcomes = [outcome for _, outcome in result.readings] or filter(None, [result.outcome])
    return any(
        (outcome.elsewhere[1] if outcome.elsewhere else outcome).verdict in ("tested", "unknown")
        for outcome in outcomes
    )
