"""The tactic for goals with calculus terms: it follows plans, and splits the parameter region on request."""

from collections.abc import Iterator
from contextlib import suppress

from flint import ctx

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr, Number, Relation, Variable, make_relation
from mplproof.core.operators import RANGE_OPERATORS
from mplproof.core.statements import is_scalar_expression
from mplproof.kernel.algebra.rational_functions import RationalFunction
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.calculus.fragment import contains_calculus
from mplproof.kernel.calculus.oracle import UnknownSignError
from mplproof.kernel.calculus.singularities import find_zeros
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.kernel.typed.rules.bridge import is_scalar_relation
from mplproof.prover.calculus import bounds
from mplproof.prover.calculus.identities import plan_identity
from mplproof.prover.calculus.planning import find_term, generate_plans, generate_term_plans
from mplproof.prover.calculus.region import CaseSplitRequest, Plan, get_region
from mplproof.prover.typed.scalars import generalize_as_written
from mplproof.prover.typed.search import RULE_COST, Continuation, Level, TypedSearch

MAX_DEPTH = 24  # plans and case splits along one branch
PLAN_COST = 40  # in the units of `WORK`


def prove_calculus_goal(search: TypedSearch, goal: TypedGoal) -> Step | None:
    with ctx.workprec(PRECISION_BITS):
        return _Prover(search).prove(goal, MAX_DEPTH)


class _Prover:
    def __init__(self, search: TypedSearch) -> None:
        self.search = search

    def prove(self, goal: TypedGoal, depth: int) -> Step | None:
        search, claim = self.search, goal.claim
        is_link = isinstance(claim, Relation) and len(claim.comparators) == 1
        if not is_link:
            return search.prove(goal)
        if not contains_calculus(claim):
            return self._prove_remainder(goal, depth)
        if depth == 0:
            return None
        if not get_region(goal).points:
            return self._prove_empty(goal)
        try:
            has_plan = False
            for plan in generate_plans(goal):
                has_plan = True
                search.charge(PLAN_COST)
                if proof := self._follow_plan(goal, plan, depth):
                    return proof
            if not has_plan and depth < MAX_DEPTH:  # the remaining terms may cancel, or need other tactics
                return search.prove(goal)
            if search.level >= Level.STRUCTURAL:
                return bounds.prove_by_bound(search, goal)
        except (CaseSplitRequest, UnknownSignError) as request:
            return self._split_cases(goal, request.function, depth - 1)
        return None

    def _prove_empty(self, goal: TypedGoal) -> Step | None:
        hypotheses = tuple(
            each
            for each in goal.given
            if is_scalar_relation(goal.context, each) and not contains_calculus(each)
        )
        return self.search.apply(
            goal, "empty_domain", then=lambda each: self.search.apply(each, "generalize", hypotheses, True)
        )

    def _follow_plan(self, goal: TypedGoal, plan: Plan, depth: int) -> Step | None:
        if not plan:
            return self.prove(goal, depth - 1)
        (rule, arguments), *rest = plan
        return self._apply_rule(
            goal, rule, arguments, depth, lambda subgoal: self._follow_plan(subgoal, rest, depth)
        )

    def _prove_remainder(self, goal: TypedGoal, depth: int) -> Step | None:
        """Prove a subgoal with no calculus term. An equation between scalars needs only the scalar prover."""
        if plan := plan_identity(goal):
            return self._follow_plan(goal, plan, depth)
        if get_comparator(goal.claim) == "=" and (aggregate := find_term(goal.claim, RANGE_OPERATORS)):
            with suppress(CaseSplitRequest):
                plan = next(generate_term_plans(goal, aggregate), [])
                if plan and plan[0][0] == "closed_form" and (proof := self._follow_plan(goal, plan, depth)):
                    return proof
        if (
            get_comparator(goal.claim) == "="
            and is_scalar_expression(goal.claim)
            and all(map(is_scalar_expression, goal.given))
        ):
            return generalize_as_written(self.search, goal) or self.search.prove(goal)
        return self.search.prove(goal)

    def _apply_rule(
        self,
        goal: TypedGoal,
        rule: str,
        arguments: tuple[object, ...],
        depth: int,
        *continuations: Continuation,
    ) -> Step | None:
        """Return a proof that starts with `rule`, whose last subgoals `continuations` prove, or None."""
        self.search.charge(RULE_COST)
        try:
            subgoals = apply_typed_rule(goal, rule, arguments)
        except KernelError:
            return None
        proofs = []
        for index, subgoal in enumerate(subgoals):
            position = index - len(subgoals) + len(continuations)
            if not isinstance(subgoal, TypedGoal):
                proof = self.search.prove(subgoal)
            elif position >= 0:
                proof = continuations[position](subgoal)
            elif contains_calculus(subgoal.claim):
                proof = self.search.prove(subgoal)
            else:
                proof = self._prove_remainder(subgoal, depth)
            if proof is None:
                return None
            proofs.append(proof)
        return Step(rule, arguments, tuple(proofs))

    def _split_cases(self, goal: TypedGoal, function: RationalFunction, depth: int) -> Step | None:
        """Prove `goal` below, above and at a zero of `function`. At the zero, a variable is eliminated."""
        for left, right in _generate_boundaries(goal, function):
            below, above, equation = (
                make_relation(left, comparator, right) for comparator in ("<", ">", "=")
            )
            if {below, above, equation}.isdisjoint(goal.given):
                break
        else:
            return None

        def prove_at_boundary(case: TypedGoal) -> Step | None:
            if not get_region(case.with_hypotheses(equation)).points and (proof := self._prove_empty(case)):
                return proof
            return self._apply_rule(
                case, "substitute", (equation, False), depth, lambda each: self.prove(each, depth)
            )

        def split_on_test(case: TypedGoal, test: Expr, otherwise: Continuation) -> Step | None:
            return self._apply_rule(
                case, "split_cases", (test,), depth, lambda each: self.prove(each, depth), otherwise
            )

        return split_on_test(goal, below, lambda case: split_on_test(case, above, prove_at_boundary))


def _generate_boundaries(goal: TypedGoal, function: RationalFunction) -> Iterator[tuple[Expr, Expr]]:
    """Yield the sides of equations on whose solutions `function` is 0, solved for a variable if possible."""
    region = get_region(goal)
    names = sorted(function.free_variables & region.names, key=lambda name: (name in region.integers, name))
    solutions = [(name, zero) for name in names for zero in find_zeros(function, name, region.make_oracle())]
    for name, zero in sorted(solutions, key=lambda solution: len(solution[1].key)):
        yield Variable(name), build_expression(zero)
    if names and function.free_variables <= region.names:
        yield build_expression(function), Number(0)
