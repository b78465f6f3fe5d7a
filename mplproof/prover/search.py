"""The entry to the scalar proof search. Its results are unverified until the kernel replays them."""

from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from flint import ctx

from mplproof.core.evidence import Hint, Lemma, Point, Step
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError
from mplproof.kernel.algebra.cells import SignGoal
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal, make_goal
from mplproof.kernel.typecheck import get_integer_conditions
from mplproof.prover.display import format_goal
from mplproof.prover.probe import find_negative_point
from mplproof.prover.search_tree import SearchTree, Tactic, Task
from mplproof.prover.tactics import hints as hint_tactics
from mplproof.prover.tactics import relation_tactics, sign_tactics
from mplproof.prover.work import WORK

BUDGET = 100_000  # units of work at an effort of 1


class Attempt(NamedTuple):
    proof: Step | None
    stuck: Statement | None = None
    suspects: tuple[Point, ...] = ()  # points, perhaps of some variables only, at which a subgoal was false
    cut_short: bool = False


class Search:
    """A resumable proof search for `statement`, with the user's `hints` and proved `facts`."""

    def __init__(
        self,
        statement: Statement,
        hints: Sequence[Hint] = (),
        facts: Sequence[Lemma] = (),
        use_library: bool = True,
    ) -> None:
        self.statement, self.context = statement, hint_tactics.PendingHints(hints) if hints else None
        self.settings = relation_tactics.SearchSettings(
            use_library, hint_tactics.convert_lemmas(facts), statement.base
        )
        self.tree = SearchTree(self._generate_tactics)

    def _generate_tactics(self, goal: Goal, context: Hashable) -> Iterator[Tactic]:
        if isinstance(goal, SignGoal):
            return sign_tactics.generate_tactics(goal, self.settings.use_library)
        return relation_tactics.generate_tactics(goal, context, self.settings)

    def run(self, effort: float = 1.0, deadline: float | None = None) -> Attempt:
        try:
            root = self.tree.get_task(make_goal(self.statement), self.context)
        except KernelError:
            return Attempt(None)
        outer_deadline, WORK.deadline = WORK.deadline, deadline
        try:
            with ctx.workprec(PRECISION_BITS):
                is_within_deadline = self.tree.run(root, BUDGET * effort)
                return Attempt(root.proof) if root.proof else _describe_failure(root, not is_within_deadline)
        finally:
            WORK.deadline = outer_deadline


def prove(
    statement: Statement,
    hints: Sequence[Hint] = (),
    facts: Sequence[Lemma] = (),
    effort: float = 1.0,
    deadline: float | None = None,
) -> Attempt:
    return Search(statement, hints, facts).run(effort, deadline)


def prove_from_axioms(statement: Statement) -> Step | None:
    """Prove a library fact without the library. The work is not charged to the calling search."""
    work_before = WORK.done
    proof = Search(statement, use_library=False).run().proof
    WORK.done = work_before
    return proof


def may_have_points(goal: Goal) -> bool:
    """Return False if `goal` confines an integer variable to a value or an interval with no integer."""
    if isinstance(goal, SignGoal):
        return True
    for name, value in goal.fixed_values:
        if name in goal.integers and value.rational is not None and value.rational.q != 1:
            return False
    for name, low, high in goal.cell.fibres:
        if name not in goal.integers or low is None or high is None:
            continue
        if not low.free_variables and not high.free_variables:
            low_value, high_value = (goal.cell.sample.evaluate(bound)[0] for bound in (low, high))
            if low_value.floor() + 1 >= high_value:
                return False
        elif (length := (high - low).rational) is not None:
            starts_at_integer = get_integer_conditions(build_expression(low), goal.integers) == []
            if starts_at_integer and length <= 1:
                return False
    return True


def _follow_first_tactics(task: Task) -> list[Task]:
    """Return the open tasks below `task` along first-choice tactics, down to the first sign goal.

    Tasks with no integer point are skipped, since they would not show why the proof failed.
    """
    path = [task]
    while not isinstance(task.goal, SignGoal):
        application = task.applications[0] if task.applications else task.first_application
        children = (
            [child for child in application.open_tasks if may_have_points(child.goal)] if application else []
        )
        if not children:
            break
        task = next((child for child in children if child.is_exhausted), children[0])
        if task in path:
            break
        path.append(task)
    return path


def _describe_failure(root: Task, cut_short: bool) -> Attempt:
    stuck_goal = _follow_first_tactics(root)[-1].goal
    suspect = (
        find_negative_point(stuck_goal.cell, stuck_goal.function)
        if isinstance(stuck_goal, SignGoal)
        else None
    )
    try:
        stuck = format_goal(stuck_goal)
    except CaptureError, KernelError:
        stuck = None
    return Attempt(None, stuck, () if suspect is None else (suspect,), cut_short)
