"""Proof search for a typed statement, and the hypotheses that a proof depends on."""

from collections.abc import Sequence
from importlib import import_module

from mplproof.core.evidence import Hint, Lemma, Step
from mplproof.core.statements import Statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.replay import replay_proof
from mplproof.kernel.typed.goals import make_typed_goal
from mplproof.prover.search import Attempt
from mplproof.prover.typed.hints import follow_hints
from mplproof.prover.typed.search import BudgetExhaustedError, Level, TypedSearch
from mplproof.prover.work import WORK

# Importing these modules registers their tactics.
for _module in (
    "arithmetic",
    "distributions",
    "equations",
    "induction",
    "logic",
    "matrices",
    "moments",
    "scalars",
    "semidefinite",
    "tangents",
    "telescoping",
):
    import_module(f"mplproof.prover.typed.{_module}")

TYPED_BUDGET = 60_000  # units of work at an effort of 1
MIN_BUDGET = 2_000
# The least effort at which each level is tried.
MIN_EFFORTS = {Level.DIRECT: 0.0, Level.STRUCTURAL: 0.02, Level.FULL: 0.2}


def prove_typed(
    statement: Statement,
    hints: Sequence[Hint] = (),
    facts: Sequence[Lemma] = (),
    effort: float = 1.0,
    deadline: float | None = None,
) -> Attempt:
    """Search for a proof of `statement`, until `deadline`.

    The work is in proportion to `effort`, and each of `hints` adds half as much again.
    """
    try:
        goal = make_typed_goal(statement)
    except KernelError:
        return Attempt(None)
    search = TypedSearch(
        WORK.done + max(TYPED_BUDGET * effort, MIN_BUDGET) * (1 + len(hints) / 2), deadline, facts
    )
    max_level = max(level for level, min_effort in MIN_EFFORTS.items() if effort >= min_effort)
    try:
        for level, min_effort in MIN_EFFORTS.items():
            search.level = level
            is_skipped = effort < min_effort or (bool(hints) and level < max_level)
            if not is_skipped and (proof := follow_hints(search, goal, hints, statement.base)):
                return Attempt(Step("typed", (), (proof,)))
    except BudgetExhaustedError:
        return Attempt(None, cut_short=WORK.done <= search.work_limit)
    return Attempt(None)


def find_used_hypotheses(statement: Statement, proof: Step) -> tuple[int, ...]:
    """Return the indices of a minimal subset of `statement.given` with which `proof` still replays.

    Of two hypotheses that can replace each other, the earlier stays.
    """

    def is_sufficient(indices: list[int]) -> bool:
        try:
            replay_proof(statement._replace(given=tuple(statement.given[index] for index in indices)), proof)
        except KernelError:
            return False
        return True

    used = list(range(len(statement.given)))
    blocks = [used]
    while blocks:
        block = blocks.pop()
        if is_sufficient(remaining := [index for index in used if index not in block]):
            used = remaining
        elif len(block) > 1:
            blocks += [block[: len(block) // 2], block[len(block) // 2 :]]
    return tuple(used)
