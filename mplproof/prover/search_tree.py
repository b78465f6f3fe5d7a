"""Best-first search over goals and tactics. Each tactic gets work in inverse proportion to its cost."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from mplproof.core.evidence import Step
from mplproof.core.traversal import CaptureError
from mplproof.kernel.algebra.cells import SignGoal
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import Goal
from mplproof.kernel.replay import apply_rule
from mplproof.prover.work import WORK

INITIAL_WORK = 100  # added to the work of every application when priorities are compared
CONCURRENCY_PENALTY = 2  # the cost that each running application adds to the next, as a factor
SIDE_CONDITION = "a side condition"  # context: the goal is probably easy, so prefer simple tactics
ROOTS_AS_VARIABLES = "roots as variables"  # context: the equations define roots, so do not solve them
WITH_SIDE_CONDITIONS = ("use", "let", "tighten", "contrapose", "estimate", "split_range")
MAX_DEPTH = 120

type Call = tuple[str, tuple[Any, ...]]


class ProofSource(Protocol):
    @property
    def goal(self) -> Goal: ...

    @property
    def proof(self) -> Step | None: ...


class Tactic(NamedTuple):
    """Rule `calls`, each applied to the last subgoal of the previous one. With no calls it only
    yields control.
    """

    cost: float  # about 1 for a tactic that nearly always works
    calls: Sequence[Call] = ()
    context: Hashable = None  # for the subgoals of the last rule
    is_context_for_last_only: bool = True  # False if all of them get `context`
    is_equivalence: bool = False  # whether the goal is false if a subgoal is
    facts: Sequence[ProofSource] = ()  # subgoals whose proofs are known


class FalseGoalError(Exception):
    """Raised by a tactic generator when the goal fails at a sample."""


def make_tactic(cost: float, rule: str, *arguments: Any) -> Tactic:
    return Tactic(
        cost, [(rule, arguments)], is_equivalence=rule in ("factor", "split", "each_link", "tighten", "cases")
    )


class Task:
    """A goal with its tactic applications in progress, and the generator of untried `tactics`."""

    def __init__(self, goal: Goal, tactics: Iterator[Tactic]) -> None:
        self.goal, self.tactics = goal, tactics
        self.next_tactic: Tactic | None = Tactic(0)
        self.applications: list[Application] = []
        self.first_application: Application | None = None
        self.proof: Step | None = None
        self.is_false = False

    @property
    def cost(self) -> float:
        """The cost of `next_tactic`, which rises with the number of applications that it would
        compete with.
        """
        return (self.next_tactic.cost if self.next_tactic else 0) * (
            1 + CONCURRENCY_PENALTY * len(self.applications)
        )

    @property
    def is_exhausted(self) -> bool:
        return self.is_false or (self.proof is None and self.next_tactic is None and not self.applications)


class Application:
    """A tactic that the kernel accepted. `layers` has each rule call with the subgoals that it left."""

    def __init__(self, tactic: Tactic, layers: list[tuple[Call, list[ProofSource]]]) -> None:
        self.cost, self.is_equivalence, self.layers, self.work_spent = (
            tactic.cost,
            tactic.is_equivalence,
            layers,
            0.0,
        )
        self.open_tasks = [task for _, tasks in layers for task in tasks if isinstance(task, Task)]

    def build_proof(self) -> Step:
        subproofs: list[Step] = []
        for (rule, arguments), tasks in reversed(self.layers):
            subproofs = [Step(rule, arguments, (*[task.proof for task in tasks if task.proof], *subproofs))]
        return subproofs[0]


class SearchTree:
    def __init__(self, tactics: Callable[[Goal, Hashable], Iterator[Tactic]]) -> None:
        self.tactics = tactics
        self.tasks: dict[tuple[Goal, Hashable], Task] = {}

    def get_task(self, goal: Goal, context: Hashable = None) -> Task:
        context = None if isinstance(goal, SignGoal) else context
        if (goal, context) not in self.tasks:
            self.tasks[goal, context] = Task(goal, self.tactics(goal, context))
        return self.tasks[goal, context]

    def run(self, root: Task, budget: float) -> bool:
        """Search until `root` is decided or `budget` work units are spent. Return False if the
        deadline passed.
        """
        work_limit = WORK.done + budget
        while root.proof is None and not root.is_exhausted and WORK.done < work_limit:
            if WORK.deadline is not None and time.monotonic() > WORK.deadline:
                return False
            self._advance_task(root, [])
        return True

    def _advance_task(self, task: Task, path: list[Task]) -> None:
        best = min(
            task.applications,
            key=lambda application: application.cost * (application.work_spent + INITIAL_WORK),
            default=None,
        )
        if task.next_tactic and (
            best is None or task.cost * INITIAL_WORK < best.cost * (best.work_spent + INITIAL_WORK)
        ):
            self._start_next_tactic(task, task.next_tactic)
        elif best is not None:
            self._advance_application(task, best, [*path, task])

    def _start_next_tactic(self, task: Task, next_tactic: Tactic) -> None:
        """Apply `next_tactic`, or generate the following tactic if it has no calls."""
        WORK.done += 1
        try:
            if next_tactic.calls:
                task.next_tactic = Tactic(next_tactic.cost)
                application = Application(
                    next_tactic._replace(cost=task.cost), self._apply_calls(task.goal, next_tactic)
                )
                task.first_application = task.first_application or application
                task.applications.append(application)
                if not application.open_tasks:
                    task.proof = application.build_proof()
            else:
                task.next_tactic = None
                task.next_tactic = proposal = next(task.tactics, None)
                if proposal and proposal.calls and not proposal.cost:  # a complete proof
                    self._start_next_tactic(task, proposal)
        except FalseGoalError:
            task.is_false = True
        except KernelError, CaptureError:
            pass

    def _apply_calls(self, goal: Goal, tactic: Tactic) -> list[tuple[Call, list[ProofSource]]]:
        """Apply each call of `tactic`, and make a task of each subgoal that the next call does not
        consume.
        """
        facts = {fact.goal: fact for fact in tactic.facts}
        layers: list[tuple[Call, list[ProofSource]]] = []
        for count, call in enumerate(tactic.calls, 1):
            goals = apply_rule(goal, *call)
            WORK.done += 4 + len(goals)
            is_last = count == len(tactic.calls) or not goals
            side_context: Hashable = SIDE_CONDITION if call[0] in WITH_SIDE_CONDITIONS else None
            side_context = tactic.context if is_last and not tactic.is_context_for_last_only else side_context
            tasks = [facts.get(subgoal) or self.get_task(subgoal, side_context) for subgoal in goals[:-1]]
            if is_last:
                return [
                    *layers,
                    (
                        call,
                        tasks
                        + [
                            facts.get(subgoal) or self.get_task(subgoal, tactic.context)
                            for subgoal in goals[-1:]
                        ],
                    ),
                ]
            layers.append((call, tasks))
            goal = goals[-1]
        return layers

    def _advance_application(self, task: Task, application: Application, path: list[Task]) -> None:
        """Advance one subgoal. Each is started once, which exposes a false one; then they run in order."""
        open_tasks = application.open_tasks
        if (
            any(child.is_exhausted or _is_circular(child, path) for child in open_tasks)
            or len(path) > MAX_DEPTH
        ):
            task.applications.remove(application)
            task.is_false = application.is_equivalence and any(child.is_false for child in open_tasks)
            return
        child = next((child for child in open_tasks if child.next_tactic == Tactic(0)), open_tasks[0])
        work_before = WORK.done
        if child.proof is None:
            self._advance_task(child, path)
        application.work_spent += WORK.done - work_before
        if child.is_exhausted:
            self._advance_application(task, application, path)
        if child.proof is not None:
            open_tasks.remove(child)
            application.work_spent /= 2
            if not open_tasks:
                task.proof = application.build_proof()


def _is_circular(task: Task, path: list[Task]) -> bool:
    """Return whether `task` has the goal of one of its ancestors in `path`, or the strict form of it."""
    goal = task.goal
    return task in path or (
        isinstance(goal, SignGoal)
        and goal.strict
        and any(goal._replace(strict=False) == ancestor.goal for ancestor in path)
    )
