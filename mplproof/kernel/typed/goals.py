"""The typed goal, and the registry of the rules that apply to it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import LogBase, Statement
from mplproof.core.traversal import make_fresh_name, walk
from mplproof.core.typecheck import TypeCheckError, check_statement, infer_bound_type
from mplproof.core.types import BOOLEAN, Type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.definedness import get_differentiated_functions
from mplproof.kernel.typed.propositions import DERIVATIVE_BINDERS, split_conjuncts

_INFORMATION_MEASURES = (
    *(Operator.BINARY_ENTROPY, Operator.KL, Operator.RELATIVE_ENTROPY),
    *(Operator.ENTROPY, Operator.INFORMATION),
)


class TypedGoal(NamedTuple):
    """For all values of `variables` at which each of `given` is defined and true, so is `claim`.

    A proposition that depends on random variables holds when it holds at every outcome. Logarithms are
    natural. No binder has a random domain.
    """

    variables: tuple[tuple[str, Type], ...]
    given: tuple[Expr, ...]
    claim: Expr

    @property
    def context(self) -> Context:
        return _get_context(self.variables, self.given)

    @property
    def statement(self) -> Statement:
        return Statement(self.variables, self.given, self.claim)

    @property
    def differentiable_functions(self) -> frozenset[str]:
        """The unknown functions that the goal differentiates. It is about differentiable ones alone."""
        return frozenset[str]().union(*map(get_differentiated_functions, (self.claim, *self.given)))

    def with_claim(self, claim: Expr) -> TypedGoal:
        return self._replace(claim=claim)

    def with_hypotheses(self, *propositions: Expr) -> TypedGoal:
        conjuncts = [conjunct for each in propositions for conjunct in split_conjuncts(each)]
        return self._replace(given=tuple(dict.fromkeys((*self.given, *conjuncts))))

    def with_variable(self, stem: str, value_type: Type) -> tuple[TypedGoal, Variable]:
        """Return the goal with a fresh variable whose name starts like `stem`, and that variable."""
        name = make_fresh_name(stem.lstrip("_#") or "k", self.context.environment.keys())
        return self._replace(variables=(*self.variables, (name, value_type))), Variable(name)

    def require_defined(self, *expressions: Expr) -> list[TypedGoal]:
        """Return subgoals under which `expressions` and their subterms have finite values."""
        conditions = [
            each for expression in expressions for each in self.context.list_open_conditions(expression)
        ]
        return [self.with_claim(condition) for condition in dict.fromkeys(conditions)]

    def require(self, *propositions: Expr) -> list[TypedGoal]:
        """Return subgoals under which `propositions` are defined and true. An evident one needs none."""
        context = self.context
        pending = [
            each for each in propositions if not (context.is_fact(each) or context.is_established(each))
        ]
        return [self.with_claim(proposition) for proposition in dict.fromkeys(pending)]


@lru_cache(256)
def _get_environment(variables: tuple[tuple[str, Type], ...]) -> Mapping[str, Type]:
    return dict(variables)


@lru_cache(1024)
def _get_context(variables: tuple[tuple[str, Type], ...], given: tuple[Expr, ...]) -> Context:
    return Context(_get_environment(variables), given)


def convert_to_natural_units(node: Expr, base: LogBase) -> Expr:
    """Return `node` with every logarithm as `ln`, and every information measure in nats."""
    if not node.args:
        return node
    operands = [convert_to_natural_units(operand, base) for operand in node.args]
    is_logarithm = node.operator in (Operator.LOG, Operator.LOG2)
    converted = make_call(Operator.LN, *operands) if is_logarithm else node.with_args(*operands)
    depends_on_base = node.operator is Operator.LOG or node.operator in _INFORMATION_MEASURES
    is_in_bits = node.operator is Operator.LOG2 or (base == "2" and depends_on_base)
    return converted / make_call(Operator.LN, Number(2)) if is_in_bits else converted


def is_averaged(name: str, expression: Expr) -> bool:
    """Return whether the variable `name` occurs in `expression` under an operator that reads all outcomes."""
    return any(
        node.operator.category is Category.PROBABILITY
        and node.operator not in (Operator.INDICATOR, Operator.RELATIVE_ENTROPY)
        and name in node.free_variables
        for node in walk(expression)
    )


def check_expression(context: Context, expression: Expr) -> None:
    """Raise `KernelError` unless `expression` is well-typed, and no bound variable takes random values."""
    context.infer_type(expression)
    if context.random_names:
        _check_binders(context, expression)


def _check_binders(context: Context, node: Expr) -> None:
    if not isinstance(node, Binder):
        for operand in node.args:
            _check_binders(context, operand)
        return
    is_pointwise = node.operator in DERIVATIVE_BINDERS and not is_averaged(node.variable.name, node.body)
    for operand in node.operands:
        if not (is_pointwise or context.is_deterministic(operand)):
            raise KernelError(f"{node.operator} has a random domain")
        _check_binders(context, operand)
    if node.variable.name in context.random_names:
        raise KernelError(f"{node.operator} binds the name of the random variable {node.variable.name}")
    bound_type = infer_bound_type(node, context.environment)
    _check_binders(Context({**context.environment, node.variable.name: bound_type}, ()), node.body)


def make_typed_goal(statement: Statement) -> TypedGoal:
    """Return a goal that implies `statement`. It omits the hypotheses that `check_expression` rejects."""
    if statement.base not in ("2", "e"):
        raise KernelError("the base of logarithms must be 2 or e")
    try:
        check_statement(statement._replace(given=()))
    except TypeCheckError as error:
        raise KernelError(f"the claim is ill-typed: {error}") from error
    goal = TypedGoal(statement.variables, (), convert_to_natural_units(statement.claim, statement.base))
    check_expression(goal.context, goal.claim)
    hypotheses = [convert_to_natural_units(each, statement.base) for each in statement.given]
    return goal.with_hypotheses(*[each for each in hypotheses if is_proposition(goal.context, each)])


def is_proposition(context: Context, expression: Expr) -> bool:
    try:
        check_expression(context, expression)
    except KernelError:
        return False
    return context.infer_type(expression) == BOOLEAN


class TypedRule(NamedTuple):
    """`function(goal, *arguments)` returns subgoals that together imply `goal`, or raises `KernelError`."""

    function: Callable[..., Iterable[AnyGoal]]
    argument_kinds: Sequence[str]
    dependency_kind: Literal["axiom", "fact"] | None  # what the first argument names in `Theorem.rests_on`


TYPED_RULES: dict[str, TypedRule] = {}


def typed_rule[F: Callable[..., Any]](
    name: str, *argument_kinds: str, dependency_kind: Literal["axiom", "fact"] | None = None
) -> Callable[[F], F]:
    """Register a rule under the `name` that certificates use.

    Each of `argument_kinds` is "expression" or "proposition" (well-typed in the goal), "text", "number",
    "flag" or "statement", or one of these with a final "s" for a tuple.
    """

    def register(function: F) -> F:
        TYPED_RULES[name] = TypedRule(function, argument_kinds, dependency_kind)
        return function

    return register
