"""Decides between `proved` and `follows`, once the links that a proof used have their own verdicts."""

from collections.abc import Callable
from dataclasses import replace

from mplproof.core.results import Result


def resolve_premises(result: Result, is_proved: Callable[[str], bool]) -> Result:
    """Return `result` with `is_proved` set on its assumptions, as `proved` if all are established.

    Triage reports `follows` for every proof that uses a step or a cited result. `is_proved` takes the id of
    such a link and returns whether its final verdict is `proved`. The dependencies have no cycle.
    """
    if result.verdict != "follows":
        return result
    assumptions = tuple(
        assumption._replace(is_proved=all(map(is_proved, assumption.link_ids)))
        if assumption.link_ids
        else assumption
        for assumption in result.claim.assumed
    )
    is_established = all(assumption.is_established for assumption in assumptions)
    claim = result.claim._replace(assumed=assumptions)
    return replace(result, claim=claim, verdict="proved" if is_established else "follows")
