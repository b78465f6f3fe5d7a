"""Proof replay: apply the rule of each step, from the statement down to the leaves."""

from collections.abc import Iterator
from functools import lru_cache
from importlib import import_module
from typing import Any, NamedTuple

from flint import ctx

from mplproof.core.evidence import Step
from mplproof.core.expressions import Expr
from mplproof.core.statements import Statement
from mplproof.core.traversal import CaptureError
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal, get_nonzero_factors, make_cell
from mplproof.kernel.algebra.values import PRECISION_BITS
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import (
    RULES,
    AnyGoal,
    Goal,
    RelationGoal,
    Rule,
    StatementGoal,
    make_root_goal,
    make_statement,
)
from mplproof.kernel.typecheck import check_scalar_expression, check_scalar_relation
lazy from mplproof.kernel.typed.application import apply_typed_rule, get_typed_rule

MAX_STEPS = 20_000

# The rules that each module of `mplproof.kernel` registers. A module is imported when one is first used.
RULE_NAMES_BY_MODULE = {
    "rules.axioms": ("axiom",),
    "rules.cell_rules": ("order", "cut", "exclude", "conclude", "combine", "restate"),
    "rules.decision_procedures": ("smt", "boxes"),
    "rules.entropy": ("shannon",),
    "rules.logic": (
        *("each_link", "assumption", "forget", "have", "cases", "branch", "contrapose"),
        *("use", "let", "tighten", "induct"),
    ),
    "rules.sign_rules": ("factor", "split", "last", "add", "sides", "monotone", "hump", "shift", "bound"),
    "rules.sum_of_squares": ("sum_of_squares",),
    "rules.sum_rules": ("no_integer", "rewrite", "split_range", "termwise", "logarithms", "estimate"),
    "typed.application": ("typed",),
}
RULE_MODULES = {name: module for module, names in RULE_NAMES_BY_MODULE.items() for name in names}

# The type of each kind of rule argument. A plural kind, such as "names", is a tuple of the singular kind.
ARGUMENT_TYPES: dict[str, object] = {
    "name": str,
    "text": str,
    "number": int,
    "flag": bool,
    "statement": Statement,
    "formula": Expr,  # a scalar expression in the goal's variables
    "chain": Expr,  # a scalar relation in the goal's variables
    "expression": Expr,  # any expression: the rule must check its type and its variables
}


class Theorem(NamedTuple):
    """`statement` holds if each of `smt_goals` does. Only `replay_proof` constructs a theorem."""

    statement: Statement
    rests_on: tuple[str, ...]  # the axioms and the named facts that the proof uses
    smt_goals: tuple[Statement, ...]  # the goals that the proof delegates to Z3


def replay_proof(statement: Statement, proof: Step) -> Theorem:
    """Return the theorem that `proof` establishes. Raise `KernelError` if any step is invalid."""
    dependencies, smt_goals = [], []
    for goal, step in iterate_steps(statement, proof):
        is_typed = not isinstance(goal, RelationGoal | SignGoal | StatementGoal)
        dependency_kind = (get_typed_rule(step.rule) if is_typed else get_rule(step.rule)).dependency_kind
        if dependency_kind and step.args[0]:
            dependencies.append(f"{dependency_kind}: {step.args[0]}")
        if step.rule == "smt":
            smt_goals.append(make_statement(goal))
    return Theorem(statement, tuple(dict.fromkeys(dependencies)), tuple(dict.fromkeys(smt_goals)))


def iterate_steps(statement: Statement, proof: Step) -> Iterator[tuple[AnyGoal, Step]]:
    """Check each step of `proof` and yield it with its goal, parents first."""
    stack: list[tuple[AnyGoal, Step]] = [(make_root_goal(statement), proof)]
    for _ in range(MAX_STEPS):
        goal, step = stack.pop()
        subgoals = apply_rule_to_any_goal(goal, step.rule, step.args)
        if len(subgoals) != len(step.then):
            raise KernelError(f"{step.rule} leaves {len(subgoals)} subgoals, but has {len(step.then)} proofs")
        yield goal, step
        stack.extend(reversed(list(zip(subgoals, step.then, strict=True))))
        if not stack:
            return
    raise KernelError(f"the proof has over {MAX_STEPS} steps")


def get_rule(name: str) -> Rule:
    """Return the rule that certificates call `name`, importing its module if necessary."""
    if name not in RULE_MODULES:
        raise KernelError(f"there is no rule {name!r}")
    if name not in RULES:
        import_module(f"mplproof.kernel.{RULE_MODULES[name]}")
    return RULES[name]


def apply_rule(goal: Goal, name: str, arguments: tuple[Any, ...]) -> tuple[Goal, ...]:
    """Return the subgoals of a rule that maps the scalar `goal` to scalar goals."""
    subgoals = apply_rule_to_any_goal(goal, name, arguments)
    scalar_subgoals = tuple([subgoal for subgoal in subgoals if isinstance(subgoal, RelationGoal | SignGoal)])
    if len(scalar_subgoals) != len(subgoals):
        raise KernelError(f"{name} leaves a subgoal that is not scalar")
    return scalar_subgoals


def apply_rule_to_any_goal(goal: AnyGoal, name: str, arguments: tuple[Any, ...]) -> tuple[AnyGoal, ...]:
    """Return the obligations and then the other subgoals of the rule `name`. Together they imply `goal`."""
    if not isinstance(goal, RelationGoal | SignGoal | StatementGoal):
        return apply_typed_rule(goal, name, arguments)
    rule = get_rule(name)
    if not isinstance(goal, rule.goal_types):
        raise KernelError(f"the rule {name!r} does not accept a {type(goal).__name__}")
    try:
        if rule.argument_kinds is None:
            return _run_rule(goal, name, arguments)
        if len(arguments) != len(rule.argument_kinds):
            raise KernelError(f"the rule {name!r} takes {len(rule.argument_kinds)} arguments")
        for kind, argument in zip(rule.argument_kinds, arguments, strict=True):
            _check_argument(kind, argument, goal)
        return _run_rule_cached(goal, name, arguments)
    except (CaptureError, RecursionError) as error:
        raise KernelError(str(error)) from error


def _check_argument(kind: str, argument: Any, goal: AnyGoal) -> None:
    """Raise `KernelError` unless `argument` is of `kind`, as `ARGUMENT_TYPES` defines it for `goal`."""
    actual_type = Expr if isinstance(argument, Expr) else type(argument)
    if actual_type is not ARGUMENT_TYPES.get(kind, tuple):
        raise KernelError(f"an argument is not of the kind {kind!r}")
    if kind not in ARGUMENT_TYPES:
        for item in argument:
            _check_argument(kind.removesuffix("s"), item, goal)
    elif kind in ("formula", "chain"):
        check_shape = check_scalar_relation if kind == "chain" else check_scalar_expression
        check_shape(argument)
        if not argument.free_variables <= _get_variable_names(goal):
            raise KernelError("an argument has a variable that is not in the goal")


def _get_variable_names(goal: AnyGoal) -> frozenset[str]:
    if isinstance(goal, RelationGoal):
        return goal.names
    if isinstance(goal, SignGoal):
        return frozenset(goal.cell.names)
    return frozenset(name for name, _ in goal.statement.variables)


def _run_rule(goal: AnyGoal, name: str, arguments: tuple[Any, ...]) -> tuple[AnyGoal, ...]:
    cell = goal.cell if isinstance(goal, RelationGoal | SignGoal) else make_cell(())
    nonzero_polynomials = get_nonzero_factors(goal.function) if isinstance(goal, SignGoal) else frozenset()
    collector = ObligationCollector(cell, [], nonzero_polynomials)
    with ctx.workprec(PRECISION_BITS):
        subgoals = RULES[name].function(goal, collector, *arguments)
    return tuple(
        subgoal.drop_unused_variables() if isinstance(subgoal, SignGoal) else subgoal
        for subgoal in (*collector.obligations, *subgoals)
    )


_run_rule_cached = lru_cache(4096)(_run_rule)
