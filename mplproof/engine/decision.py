"""The one entry to the engine: from a statement to an outcome whose evidence the kernel has checked."""

from collections.abc import Sequence

from mplproof.core.evidence import DEFAULT_SEARCH_OPTIONS, Hint, Lemma, Outcome, SearchOptions
from mplproof.core.expressions import split_links
from mplproof.core.statements import Statement, is_scalar
from mplproof.engine.request import Request
from mplproof.engine.scalar import decide_scalar
from mplproof.kernel.errors import KernelError
from mplproof.verifier import satisfies_hypotheses, verify_counterexample, verify_proof, verify_vacuity
lazy from mplproof.engine.typed import decide_typed

CHAIN_TIME_FRACTION = 0.7  # for a chain as a whole; the rest is for its links


def decide(
    statement: Statement,
    hints: Sequence[Hint] = (),
    facts: Sequence[Lemma] = (),
    effort: float = 1.0,
    deadline: float | None = None,
    options: SearchOptions = DEFAULT_SEARCH_OPTIONS,
) -> Outcome:
    """Return the outcome for `statement`, and for each link if its claim is a chain.

    `effort` scales the bounds on search steps, and `deadline` is a value of `time.monotonic()`.
    """
    request = Request(tuple(hints), tuple(facts), effort, deadline, options)
    link_count = len(split_links(statement.claim))
    if link_count == 1:
        return _dispatch_by_type(statement, request)
    request = request._replace(model_search_fraction=1 / link_count)
    chain_outcome = _dispatch_by_type(statement, request.limit_time(CHAIN_TIME_FRACTION))
    return _add_link_outcomes(statement, chain_outcome, request)


def confirm(statement: Statement, outcome: Outcome) -> Outcome | None:
    """Return a stored `outcome` with all its evidence checked again, or None if a check fails."""
    try:
        return _recheck_outcome(statement, outcome)
    except KernelError:
        return None


def _dispatch_by_type(statement: Statement, request: Request) -> Outcome:
    return decide_scalar(statement, request) if is_scalar(statement) else decide_typed(statement, request)


def _add_link_outcomes(statement: Statement, outcome: Outcome, request: Request) -> Outcome:
    """Decide each link of the claim. A counterexample to a link also replaces the chain's `outcome`."""
    links = split_links(statement.claim)
    if outcome.verdict in ("proved", "vacuous"):
        return _copy_verdict_to_links(outcome, len(links))
    link_outcomes = [
        outcome._replace(link=0)
        if outcome.verdict == "refuted" and outcome.link == index
        else _dispatch_by_type(statement._replace(claim=link), request.limit_time(1 / (len(links) - index)))
        for index, link in enumerate(links)
    ]
    for link_outcome in link_outcomes:
        has_counterexample = link_outcome.verdict in ("refuted", "undefined")
        if outcome.verdict == "refuted" or not has_counterexample or link_outcome.point is None:
            continue
        chain_outcome = verify_counterexample(statement, link_outcome.point)
        if chain_outcome and chain_outcome.verdict == "refuted":
            outcome = chain_outcome
        elif chain_outcome and outcome.point is None:
            outcome = chain_outcome._replace(extent=link_outcome.extent)
    cut_short = outcome.cut_short or any(link_outcome.cut_short for link_outcome in link_outcomes)
    return outcome._replace(links=tuple(link_outcomes), cut_short=cut_short)


def _copy_verdict_to_links(outcome: Outcome, link_count: int) -> Outcome:
    """Give each link of a chain that has one proof the chain's verdict, with no proof of its own."""
    link_outcome = outcome._replace(proof=None, links=())
    return outcome._replace(links=(link_outcome,) * link_count if link_count > 1 else ())


def _recheck_outcome(statement: Statement, outcome: Outcome) -> Outcome:
    links = split_links(statement.claim)
    if outcome.verdict in ("proved", "vacuous"):
        verify = verify_proof if outcome.verdict == "proved" else verify_vacuity
        checked = verify(statement, outcome.proof)
        if checked is None or not (outcome.point is None or satisfies_hypotheses(statement, outcome.point)):
            raise KernelError("the stored proof or its example point is invalid")
        return _copy_verdict_to_links(checked._replace(point=outcome.point), len(links))
    if outcome.verdict in ("refuted", "undefined"):
        outcome = _recheck_counterexample(statement, outcome)
    elif outcome.verdict not in ("tested", "unknown"):
        raise KernelError(f"{outcome.verdict} is not a verdict of the engine")
    if len(outcome.links) not in (0, len(links)):
        raise KernelError(f"the outcome has {len(outcome.links)} links, and the claim has {len(links)}")
    link_outcomes = [
        _recheck_outcome(statement._replace(claim=link), link_outcome)
        for link, link_outcome in zip(links, outcome.links, strict=False)
    ]
    return outcome._replace(links=tuple(link_outcomes))


def _recheck_counterexample(statement: Statement, outcome: Outcome) -> Outcome:
    checked = (
        None if outcome.point is None else verify_counterexample(statement, outcome.point, outcome.proof)
    )
    if checked is None or checked.verdict != outcome.verdict:
        raise KernelError(f"the stored point does not show that the claim is {outcome.verdict}")
    checked = checked._replace(extent=outcome.extent, links=outcome.links)
    if outcome.elsewhere is None:
        return checked
    stored_restriction, restricted_outcome = outcome.elsewhere
    added_hypotheses = stored_restriction.given[len(statement.given) :]
    restriction = statement._replace(given=(*statement.given, *added_hypotheses))
    return checked._replace(elsewhere=(restriction, _recheck_outcome(restriction, restricted_outcome)))
