"""Depth-first search over typed goals under a work budget, and the registry of its tactics."""

import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from enum import IntEnum
from typing import Any, NamedTuple

from mplproof.core.evidence import Lemma, Step
from mplproof.core.expressions import Binder, Expr, Number
from mplproof.core.operators import Operator
from mplproof.core.traversal import CaptureError, walk
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal, make_statement
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.prover import search as scalar_search
from mplproof.prover.typed.atoms import Rank, get_rank
from mplproof.prover.work import WORK
lazy from mplproof.numeric.evaluation import compute_margin
lazy from mplproof.numeric.model import Model
lazy from mplproof.numeric.models import generate_models

MAX_DEPTH = 24  # nested calls of `TypedSearch.prove`
MAX_SCALAR_VARIABLES = 5  # for a long scalar search
MAX_SAMPLING_WORK = 12_000
MODEL_COUNT, MARGIN_TOLERANCE = 8, 1e-5
GOAL_COST, RULE_COST, MODEL_COST, EVALUATION_COST, STEP_COST = 20, 15, 200, 3, 0.3  # in the units of `WORK`


class Level(IntEnum):
    """How much a search may try. A tactic runs at its own level and above."""

    DIRECT = 0  # normal forms and multiples of hypotheses
    STRUCTURAL = 1  # congruence, pointwise bounds, and short scalar proofs
    FULL = 2  # induction, auxiliary inequalities, and long scalar proofs


SCALAR_EFFORTS = {Level.DIRECT: 0.01, Level.STRUCTURAL: 0.045, Level.FULL: 0.25}


class BudgetExhaustedError(Exception):
    """The search has used all of its work or time."""


class DeadEndError(Exception):
    """A tactic has failed on an equivalent goal, so no later tactic is tried."""


def commit_to_proof(proof: Step | None) -> Step:
    """Return `proof`, the result of a step that loses no generality, or raise `DeadEndError`."""
    if proof is None:
        raise DeadEndError
    return proof


type Continuation = Callable[[TypedGoal], Step | None]
type TacticFunction = Callable[[TypedSearch, TypedGoal], Step | None]


class Tactic(NamedTuple):
    priority: int
    level: Level
    function: TacticFunction
    is_applicable: Callable[[TypedGoal], bool] | None


TACTICS: list[Tactic] = []


def tactic[F: TacticFunction](
    priority: int, level: Level = Level.DIRECT, commits_if: Callable[[TypedGoal], bool] | None = None
) -> Callable[[F], F]:
    """Register `function(search, goal)`, which returns a proof or None. Lower `priority` runs first.

    With `commits_if`, it runs only on the goals that satisfy the predicate, and no later tactic does.
    """

    def register(function: F) -> F:
        TACTICS.append(Tactic(priority, level, function, commits_if))
        TACTICS.sort(key=lambda each: each.priority)
        return function

    return register


def _compares_function_values(hypothesis: Expr) -> bool:
    """Return whether `hypothesis` relates several values of unknown functions at all real points."""
    if not isinstance(hypothesis, Binder) or hypothesis.operands[0].operator in (
        Operator.RANGE,
        Operator.INTEGERS,
    ):
        return False
    return (
        len({node for node in walk(hypothesis) if node.operator in (Operator.APPLY, Operator.GRADIENT)}) > 1
    )


class TypedSearch:
    """One search. `work_limit` is a value of `WORK.done`, and `deadline` of `time.monotonic()`."""

    def __init__(self, work_limit: float, deadline: float | None = None, facts: Sequence[Lemma] = ()) -> None:
        self.work_limit, self.deadline, self.facts = work_limit, deadline, facts
        self.level = Level.DIRECT
        self.path: frozenset[Hashable] = frozenset()  # the choices that must not be repeated below
        self._attempted: set[tuple[AnyGoal, Level, frozenset[Hashable]]] = set()
        self._models: dict[tuple[Hashable, tuple[Expr, ...]], list[Model]] = {}
        self._sampling_work = 0.0
        self._proofs: dict[AnyGoal, Step] = {}
        self._active: set[AnyGoal] = set()  # the goals whose proofs are being searched for

    def charge(self, work: float) -> None:
        """Add `work` to the count, and raise `BudgetExhaustedError` past the limit or the deadline."""
        WORK.done += work
        if WORK.done > self.work_limit or (self.deadline is not None and time.monotonic() > self.deadline):
            raise BudgetExhaustedError

    def prove(self, goal: AnyGoal, max_level: Level = Level.FULL) -> Step | None:
        """Return a proof of `goal` by the tactics up to `max_level` and the current level, or None."""
        level = min(self.level, max_level)
        is_opaque = isinstance(goal, TypedGoal) and get_rank(goal.claim) is Rank.OPAQUE
        key = goal, level, self.path if is_opaque else frozenset()
        if (
            goal in self._proofs
            or key in self._attempted
            or goal in self._active
            or len(self._active) >= MAX_DEPTH
        ):
            return self._proofs.get(goal)
        self.charge(GOAL_COST)
        self._active.add(goal)
        self._attempted.add(key)
        outer_level, self.level = self.level, level
        try:
            proof = self._run_tactics(goal) if isinstance(goal, TypedGoal) else self._prove_scalar(goal)
        finally:
            self.level = outer_level
            self._active.remove(goal)
        if proof is not None:
            self._proofs[goal] = proof
        return proof

    def ensure_proof(self, goal: TypedGoal, prove: Continuation) -> bool:
        """Return whether `goal` has a proof, by `prove` if none is known. It runs once a level."""
        key = goal, self.level, frozenset[Hashable](["record"])
        if goal not in self._proofs and key not in self._attempted:
            self._attempted.add(key)
            if proof := prove(goal):
                self._proofs[goal] = proof
        return goal in self._proofs

    def is_false(self, goal: TypedGoal, proposition: Expr) -> bool:
        """Return whether `proposition` fails in a sampled model of the hypotheses. `DIRECT` samples none."""
        if self.level is Level.DIRECT:
            return False
        for model in self.get_models(goal):
            initial_step_count = model.step_count
            margin = compute_margin(proposition, model)
            self.charge(EVALUATION_COST + (model.step_count - initial_step_count) * STEP_COST)
            if margin < -MARGIN_TOLERANCE:
                return True
        return False

    def get_models(self, goal: TypedGoal) -> list[Model]:
        """Return sampled models of the hypotheses, or none if they would be costly to satisfy."""
        key = goal.variables, goal.given
        if key not in self._models:
            is_costly = any(map(_compares_function_values, goal.given))
            self._models[key] = [] if is_costly else self._filter_models(goal) or self._generate_models(goal)
        return self._models[key]

    def _filter_models(self, goal: TypedGoal) -> list[Model]:
        """Return the models of an earlier goal that satisfy the hypotheses of `goal`, if most of them do."""
        for (variables, given), models in reversed(self._models.items()):
            if variables == goal.variables and given == goal.given[: len(given)]:
                added = goal.given[len(given) :]
                self.charge(EVALUATION_COST * len(models) * len(added))
                kept = [
                    model for model in models if all(compute_margin(each, model) > -1e-12 for each in added)
                ]
                return kept if 2 * len(kept) > len(models) else []
        return []

    def _generate_models(self, goal: TypedGoal) -> list[Model]:
        """Return new models, or none once sampling has used its share of the work."""
        if self._sampling_work >= MAX_SAMPLING_WORK:
            return []
        models = generate_models(goal.statement, MODEL_COUNT)
        work = MODEL_COST * (1 + MODEL_COUNT - len(models)) + STEP_COST * sum(
            model.step_count for model in models
        )
        self._sampling_work += work
        self.charge(work)
        return models

    def store_proof(self, goal: AnyGoal, proof: Step) -> None:
        self._proofs[goal] = proof

    @contextmanager
    def limit_level(self, level: Level) -> Iterator[None]:
        """Limit `level` for the duration of the block."""
        outer_level, self.level = self.level, min(self.level, level)
        try:
            yield
        finally:
            self.level = outer_level

    def can_prove(self, goal: TypedGoal, proposition: Expr, max_level: Level = Level.STRUCTURAL) -> bool:
        """Return whether `proposition` is evident, or has a proof, from the hypotheses of `goal`."""
        return all(self.prove(subgoal, max_level) for subgoal in goal.require(proposition))

    @contextmanager
    def push_choices(self, *choices: Hashable) -> Iterator[None]:
        """Add `choices` to `path` for the duration of the block."""
        outer_path, self.path = self.path, self.path.union(choices)
        try:
            yield
        finally:
            self.path = outer_path

    def _run_tactics(self, goal: TypedGoal) -> Step | None:
        for _, level, function, commits_if in TACTICS:
            if level > self.level or (commits_if and not commits_if(goal)):
                continue
            try:
                proof = function(self, goal)
            except KernelError, CaptureError:
                proof = None
            except DeadEndError:
                return None
            if proof is not None or commits_if:
                return proof
        return None

    def _prove_scalar(self, goal: AnyGoal) -> Step | None:
        remaining_effort = (self.work_limit - WORK.done) / scalar_search.BUDGET
        statement = make_statement(goal)
        level = (
            self.level
            if len(statement.variables) <= MAX_SCALAR_VARIABLES
            else min(self.level, Level.STRUCTURAL)
        )
        effort = min(SCALAR_EFFORTS[level], remaining_effort)
        return scalar_search.prove(statement, effort=effort, deadline=self.deadline).proof

    def apply(
        self, goal: TypedGoal, rule: str, *arguments: Any, then: Continuation | None = None
    ) -> Step | None:
        """Return a proof that starts with `rule`, or None. `then` proves the last subgoal, if it is given."""
        self.charge(RULE_COST)
        try:
            subgoals = apply_typed_rule(goal, rule, arguments)
        except KernelError:
            return None
        proofs = []
        for index, subgoal in enumerate(subgoals):
            is_continued = index == len(subgoals) - 1 and isinstance(subgoal, TypedGoal)
            if then is not None and is_continued and isinstance(subgoal, TypedGoal):
                proof = then(subgoal)
            else:
                proof = self.prove(subgoal)
            if proof is None:
                return None
            proofs.append(proof)
        return Step(rule, arguments, tuple(proofs))

    def apply_decomposition(
        self,
        goal: TypedGoal,
        *terms: Expr,
        multipliers: Sequence[Expr] = (),
        options: tuple[str, ...] = (),
        zero_count: int = 0,
    ) -> Step | None:
        """Apply the rule `decompose`. Without `multipliers`, each is 1."""
        return self.apply(
            goal, "decompose", options, tuple(multipliers) or (Number(1),) * len(terms), terms, zero_count
        )

    def continue_with_theorem(self, name: str, *arguments: Any) -> Continuation:
        """Return the function that applies `apply_theorem` to a goal."""
        return lambda goal: self.apply_theorem(goal, name, *arguments)

    def apply_theorem(self, goal: TypedGoal, name: str, *arguments: Any) -> Step | None:
        """Return a proof of a claim that is evident from an instance of the theorem `name`, or None."""
        return self.apply(goal, name, *arguments, then=lambda extended: self.apply(extended, "evident"))

    def with_lemmas(
        self, goal: TypedGoal, lemmas: Sequence[Expr], then: Continuation, max_level: Level = Level.FULL
    ) -> Step | None:
        """Return a proof by `then` of `goal` with those of `lemmas` that can be proved as hypotheses."""
        for index, lemma in enumerate(lemmas):
            if lemma not in goal.given and (lemma_proof := self.prove(goal.with_claim(lemma), max_level)):
                proof = self.with_lemmas(goal.with_hypotheses(lemma), lemmas[index + 1 :], then, max_level)
                return proof and Step("lemma", (lemma,), (lemma_proof, proof))
        return then(goal)
