"""Assigns stored subproofs to the subgoals that the kernel computes now.

The order of subgoals depends on FLINT's order of factors, and their number on which signs the kernel finds
trivial. Nothing here is trusted: the verifier replays the rearranged proof.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from mplproof.certificates.codec import encode_value
from mplproof.core.evidence import Step
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal, make_root_goal, make_statement
from mplproof.kernel.replay import MAX_STEPS, apply_rule_to_any_goal, iterate_steps
from mplproof.verifier import InvalidProofError, check_smt_goal

DIGEST_BYTES = 4  # a collision only changes the order in which subproofs are tried
MAX_RULE_APPLICATIONS = 5 * MAX_STEPS


def compute_goal_digest(goal: AnyGoal) -> str:
    """Return a short hash of the statement of `goal`, or "" if it has none."""
    try:
        content = json.dumps(encode_value(make_statement(goal)))
    except CaptureError:
        return ""
    return blake2b(content.encode(), digest_size=DIGEST_BYTES).hexdigest()


def compute_goal_digests(statement: Statement, proof: Step) -> list[str]:
    """Return the digest of the goal of each step of the valid `proof`, parents first."""
    return [compute_goal_digest(goal) for goal, _ in iterate_steps(statement, proof)]


def match_subproofs(statement: Statement, proof: Step, goal_digests: Sequence[str]) -> Step | None:
    """Return `proof` with its subproofs in the order of the current subgoals, or None if none fits one.

    Subproofs that no subgoal needs are dropped. `goal_digests` are those of `compute_goal_digests` when
    `proof` was stored. They are empty for version 1, so that each subproof is tried on each subgoal.
    """
    try:
        root_goal = make_root_goal(statement)
    except KernelError:
        return None
    return _SubproofMatcher().match_step(root_goal, _attach_digests(proof, iter(goal_digests)))


@dataclass(frozen=True, eq=False)
class _StoredStep:
    step: Step
    goal_digest: str | None
    subproofs: list[_StoredStep]


def _attach_digests(step: Step, goal_digests: Iterator[str]) -> _StoredStep:
    goal_digest = next(goal_digests, None)
    return _StoredStep(step, goal_digest, [_attach_digests(child, goal_digests) for child in step.then])


class _SubproofMatcher:
    """A depth-first search that tries each pair of a goal and a stored step at most once."""

    def __init__(self) -> None:
        self._results: dict[tuple[AnyGoal, _StoredStep], Step | None] = {}

    def match_step(self, goal: AnyGoal, stored: _StoredStep) -> Step | None:
        """Return a proof of `goal` that starts with the rule of `stored`, or None."""
        if (goal, stored) not in self._results and len(self._results) < MAX_RULE_APPLICATIONS:
            self._results[goal, stored] = self._build_step(goal, stored)
        return self._results.get((goal, stored))

    def _build_step(self, goal: AnyGoal, stored: _StoredStep) -> Step | None:
        try:
            subgoals = apply_rule_to_any_goal(goal, stored.step.rule, stored.step.args)
            if stored.step.rule == "smt":  # the kernel accepts it on any goal
                check_smt_goal(make_statement(goal))
        except KernelError, InvalidProofError:
            return None
        subproofs = []
        for index, subgoal in enumerate(subgoals):
            for candidate in _rank_candidates(subgoal, index, stored.subproofs):
                if subproof := self.match_step(subgoal, candidate):
                    subproofs.append(subproof)
                    break
            else:
                return None
        return stored.step._replace(then=tuple(subproofs))


def _rank_candidates(subgoal: AnyGoal, index: int, subproofs: list[_StoredStep]) -> list[_StoredStep]:
    """Order `subproofs`: those stored for `subgoal` first, and otherwise starting from `index`."""
    digest = compute_goal_digest(subgoal)
    rotated = subproofs[index:] + subproofs[:index]
    return sorted(rotated, key=lambda subproof: subproof.goal_digest != digest)
