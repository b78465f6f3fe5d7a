"""Application of a rule to a typed goal, with its arguments checked."""

from functools import lru_cache
from importlib import import_module
from typing import Any

from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError
from mplproof.core.types import BOOLEAN
from mplproof.kernel.algebra.cells import ObligationCollector
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal, RelationGoal, StatementGoal, make_statement, rule
from mplproof.kernel.typed.definedness import get_differentiated_functions
from mplproof.kernel.typed.goals import TYPED_RULES, TypedGoal, TypedRule, check_expression, make_typed_goal

# The modules of `mplproof.kernel` that register typed rules. They are imported in turn, as far as needed.
RULE_MODULES = (
    *("typed.rules.logic", "typed.rules.algebra", "typed.rules.bridge", "typed.rules.congruence"),
    *(
        "typed.rules.operators",
        "typed.rules.matrices",
        "typed.rules.convexity",
        "typed.rules.distributions",
        "calculus.rules",
    ),
)
_PLAIN_ARGUMENT_TYPES = {"text": str, "number": int, "flag": bool, "statement": Statement}


@rule("typed", (StatementGoal, RelationGoal))
def start_typed_proof(goal: StatementGoal | RelationGoal, collector: ObligationCollector) -> list[TypedGoal]:
    """A statement follows from its typed goal, which has the same claim and no more hypotheses."""
    return [make_typed_goal(make_statement(goal))]


def get_typed_rule(name: str) -> TypedRule:
    for module in RULE_MODULES:
        if name not in TYPED_RULES:
            import_module(f"mplproof.kernel.{module}")
    if name not in TYPED_RULES:
        raise KernelError(f"there is no rule {name!r} for typed goals")
    return TYPED_RULES[name]


def _check_argument(goal: TypedGoal, kind: str, argument: Any) -> None:
    if kind in ("expression", "proposition") and isinstance(argument, Expr):
        check_expression(goal.context, argument)
        if (names := get_differentiated_functions(argument)) and not names <= goal.differentiable_functions:
            raise KernelError(f"an argument differentiates one of {sorted(names)}, and the goal does not")
        if kind == "proposition" and goal.context.infer_type(argument) != BOOLEAN:
            raise KernelError("an argument is not a proposition")
    elif kind.endswith("s") and type(argument) is tuple:
        for item in argument:
            _check_argument(goal, kind.removesuffix("s"), item)
    elif type(argument) is not _PLAIN_ARGUMENT_TYPES.get(kind):
        raise KernelError(f"an argument is not of the kind {kind!r}")


def apply_typed_rule(goal: TypedGoal, name: str, arguments: tuple[Any, ...]) -> tuple[AnyGoal, ...]:
    """Return the subgoals that the rule `name` leaves, side conditions first. Together they imply `goal`."""
    argument_kinds = get_typed_rule(name).argument_kinds
    if len(arguments) != len(argument_kinds):
        raise KernelError(f"the rule {name!r} takes {len(argument_kinds)} arguments")
    try:
        for kind, argument in zip(argument_kinds, arguments, strict=True):
            _check_argument(goal, kind, argument)
        return _apply_checked(goal, name, arguments)
    except (CaptureError, RecursionError) as error:
        raise KernelError(str(error)) from error


@lru_cache(2048)
def _apply_checked(goal: TypedGoal, name: str, arguments: tuple[Any, ...]) -> tuple[AnyGoal, ...]:
    subgoals = tuple(TYPED_RULES[name].function(goal, *arguments))
    for subgoal in subgoals:
        if isinstance(subgoal, TypedGoal):
            if not subgoal.differentiable_functions <= goal.differentiable_functions:
                raise KernelError("a subgoal differentiates an unknown function that the goal does not")
            for proposition in (subgoal.claim, *set(subgoal.given).difference(goal.given)):
                _check_argument(subgoal, "proposition", proposition)
    return subgoals
