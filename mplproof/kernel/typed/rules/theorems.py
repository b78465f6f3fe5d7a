"""Rules that add an instance of a general theorem to the hypotheses."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from mplproof.core.expressions import Expr
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal, check_expression, typed_rule


class Instance(NamedTuple):
    """`conclusions` are true if `conditions` are, wherever they and the rule's arguments are finite."""

    conditions: Sequence[Expr]
    conclusions: Sequence[Expr]


THEOREMS: dict[str, Callable[..., Instance]] = {}


def theorem[F: Callable[..., Instance]](name: str, *argument_kinds: str) -> Callable[[F], F]:
    """Register `function(context, *arguments)` as the rule `name`, whose last subgoal has the conclusions."""

    def register(function: F) -> F:
        @typed_rule(name, *argument_kinds)
        def add_instance(goal: TypedGoal, *arguments: Any) -> list[TypedGoal]:
            conditions, conclusions = function(goal.context, *arguments)
            for proposition in (*conditions, *conclusions):
                check_expression(goal.context, proposition)
            terms = [each for argument in arguments for each in _list_expressions(argument)]
            subgoals = [*goal.require_defined(*terms), *goal.require(*conditions)]
            for conclusion in conclusions:
                subgoals += goal.require_defined(conclusion)
                goal = goal.with_hypotheses(conclusion)
            return [*dict.fromkeys(subgoals), goal]

        THEOREMS[name] = function
        return function

    return register


def _list_expressions(argument: object) -> list[Expr]:
    return [
        each for each in (argument if isinstance(argument, tuple) else (argument,)) if isinstance(each, Expr)
    ]


def instantiate_theorem(context: Context, name: str, *arguments: Any) -> Instance:
    return THEOREMS[name](context, *arguments)
