"""Proof goals, their conversion from and to statements, and the registry of proof rules."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from mplproof.core.expressions import Expr, Variable, make_relation, split_links
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import substitute
from mplproof.core.types import INTEGER, REAL, Type
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, SignGoal, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import RationalFunction
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typecheck import check_scalar_relation, convert_to_nats
lazy from mplproof.kernel.typed.goals import TypedGoal


class RelationGoal(NamedTuple):
    """The goal that the scalar `claim` is defined and true wherever every relation in `given` is.

    It covers the points at which the variables of `cell` lie in `cell`, each variable in `fixed_values` has
    its listed value, and integer variables are integers. Logarithms are natural.
    """

    variables: tuple[tuple[str, Type], ...]
    given: tuple[Expr, ...]  # relations with one comparator each
    claim: Expr
    cell: Cell = make_cell(())
    fixed_values: tuple[tuple[str, RationalFunction], ...] = ()

    @property
    def names(self) -> frozenset[str]:
        return frozenset(name for name, _ in self.variables)

    @property
    def integers(self) -> frozenset[str]:
        return frozenset(name for name, declared_type in self.variables if declared_type == INTEGER)

    def make_normalizer(self, collector: ObligationCollector) -> Normalizer:
        """Return a normalizer for this goal's expressions, which records obligations in `collector`."""
        return Normalizer(collector, dict(self.fixed_values), self.integers)

    def with_claim(self, claim: Expr) -> RelationGoal:
        return self._replace(claim=claim)

    def with_hypotheses(self, *relations: Expr) -> RelationGoal:
        """Return this goal with each link of `relations` appended to `given`."""
        links = [link for relation in relations for link in split_links(relation)]
        return self._replace(given=(*self.given, *links))


class StatementGoal(NamedTuple):
    """The goal that `statement`, which need not be scalar, holds as written. No scalar rule accepts it."""

    statement: Statement


type Goal = RelationGoal | SignGoal  # what the scalar rules accept and return
type AnyGoal = Goal | StatementGoal | TypedGoal


def make_root_goal(statement: Statement) -> RelationGoal | StatementGoal:
    """Return the goal at which a proof of `statement` starts."""
    return make_goal(statement) if is_scalar(statement) else StatementGoal(statement)


def make_goal(statement: Statement) -> RelationGoal:
    """Return the goal equivalent to `statement`. Raise `KernelError` unless it is well formed and scalar."""
    types = dict(statement.variables)
    if len(types) != len(statement.variables) or not set(types.values()) <= {REAL, INTEGER}:
        raise KernelError("each variable must be declared once, as real or as integer")
    if statement.base not in ("2", "e"):
        raise KernelError("the base of logarithms must be 2 or e")
    for relation in (*statement.given, statement.claim):
        check_scalar_relation(relation)
        if undeclared_names := relation.free_variables - types.keys():
            raise KernelError(f"{min(undeclared_names)} is not declared")
    claim = convert_to_nats(statement.claim, statement.base)
    hypotheses = [convert_to_nats(relation, statement.base) for relation in statement.given]
    return RelationGoal(statement.variables, (), claim).with_hypotheses(*hypotheses)


def make_statement(goal: AnyGoal) -> Statement:
    """Return a statement that implies `goal`.

    The bounds of the goal's cell become hypotheses, and fixed variables are replaced by their values.
    """
    if not isinstance(goal, RelationGoal | SignGoal):
        return goal.statement
    bounds = []
    for name, low, high in goal.cell.fibres:
        if low is not None:
            bounds.append(make_relation(build_expression(low), "<", Variable(name)))
        if high is not None:
            bounds.append(make_relation(Variable(name), "<", build_expression(high)))
    if isinstance(goal, SignGoal):
        claim = make_relation(build_expression(goal.function), ">" if goal.strict else ">=", 0)
        return Statement(tuple((name, REAL) for name in goal.cell.names), tuple(bounds), claim)
    values = {name: build_expression(value) for name, value in goal.fixed_values}
    variables = tuple((name, declared_type) for name, declared_type in goal.variables if name not in values)
    hypotheses = [substitute(hypothesis, values) for hypothesis in goal.given]
    return Statement(variables, (*bounds, *hypotheses), substitute(goal.claim, values))


class Rule(NamedTuple):
    """A proof rule: `function(goal, collector, *arguments)` returns subgoals or raises `KernelError`.

    The subgoals, together with the obligations added to `collector`, must imply `goal`.
    """

    function: Callable[..., Sequence[AnyGoal]]
    goal_types: type | tuple[type, ...]
    argument_kinds: tuple[str, ...] | None  # see `replay.ARGUMENT_TYPES`; None if `function` checks them
    dependency_kind: Literal["axiom", "fact"] | None  # what the first argument names in `Theorem.rests_on`


RULES: dict[str, Rule] = {}  # only those of the modules imported so far: use `replay.get_rule`


def rule[F: Callable[..., Any]](
    name: str,
    goal_types: type | tuple[type, ...],
    *argument_kinds: str,
    checks_own_arguments: bool = False,
    dependency_kind: Literal["axiom", "fact"] | None = None,
) -> Callable[[F], F]:
    """Register the decorated function as a `Rule`. Certificates store `name`, so it must never change."""

    def register_rule(function: F) -> F:
        kinds = None if checks_own_arguments else argument_kinds
        RULES[name] = Rule(function, goal_types, kinds, dependency_kind)
        return function

    return register_rule
