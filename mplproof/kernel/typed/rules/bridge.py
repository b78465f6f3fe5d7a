"""The rules that remove types and randomness from a goal."""

from mplproof.core.expressions import Binder, Expr, Relation, Variable, make_relation
from mplproof.core.operators import RANGE_OPERATORS, SCALAR_COMPARATORS, Category, Operator
from mplproof.core.statements import SCALAR_OPERATORS, Statement, is_scalar_expression
from mplproof.core.traversal import make_fresh_name, normalize_bound_names
from mplproof.core.types import INTEGER, REAL, FunctionType, RandomType, ScalarType, SequenceType, Type
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal, make_goal
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.definedness import make_integrality_claim
from mplproof.kernel.typed.goals import TypedGoal, typed_rule
from mplproof.kernel.typed.signs import COMPARATOR_SIGNS, Sign

_SIGN_COMPARATORS = {sign: comparator for comparator, sign in COMPARATOR_SIGNS.items()}


def is_scalar_relation(context: Context, proposition: Expr) -> bool:
    return (
        isinstance(proposition, Relation)
        and set(proposition.comparators) <= set(SCALAR_COMPARATORS)
        and context.is_scalar(proposition.args[0])
    )


class Generalizer:
    """Replaces maximal subterms outside the scalar fragment by variables, up to alpha-equivalence.

    A sum or product that is wholly scalar stays if `keeps_sums`.
    """

    def __init__(self, context: Context, keeps_sums: bool) -> None:
        self._context, self._keeps_sums = context, keeps_sums
        self._variables: dict[Expr, Variable] = {}
        self.terms: dict[str, Expr] = {}  # the subterm that each new variable stands for

    def generalize(self, node: Expr) -> Expr:
        context = self._context
        if node.operator in (Operator.DIFF, Operator.VARIABLE, *RANGE_OPERATORS):
            has_scalar_variables = all(
                isinstance(context.environment[name], ScalarType) for name in node.free_variables
            )
            is_kept = self._keeps_sums or node.operator not in RANGE_OPERATORS
            if is_kept and has_scalar_variables and is_scalar_expression(node):
                return node
        elif node.operator in SCALAR_OPERATORS:
            return node.with_args(*map(self.generalize, node.args))
        key = normalize_bound_names(node)
        if key not in self._variables:
            name = make_fresh_name("u", context.environment.keys() | self.terms.keys())
            self._variables[key], self.terms[name] = Variable(name), node
        return self._variables[key]


@typed_rule("generalize", "propositions", "flag")
def generalize_to_scalars(goal: TypedGoal, hypotheses: tuple[Expr, ...], keeps_sums: bool) -> list[AnyGoal]:
    """A claim that follows from `hypotheses` for all values of its typed subterms follows for their values.

    Those values are finite, and are read at one outcome. Their evident signs become hypotheses.
    """
    context = goal.context
    if not all(is_scalar_relation(context, proposition) for proposition in (goal.claim, *hypotheses)):
        raise KernelError("the claim and the hypotheses must compare numbers")
    generalizer = Generalizer(context, keeps_sums)
    claim, *given = map(generalizer.generalize, (goal.claim, *hypotheses))
    names = frozenset().union(*[proposition.free_variables for proposition in (claim, *given)])
    variables = [(name, declared) for name, declared in goal.variables if name in names]
    for name, term in generalizer.terms.items():
        variables.append((name, INTEGER if context.is_evident(make_integrality_claim(term)) else REAL))
        if (sign := context.infer_sign(term)) != Sign.UNKNOWN:
            given.append(make_relation(0, _SIGN_COMPARATORS.get(sign, "="), Variable(name)))
    scalar_goal = make_goal(Statement(tuple(variables), tuple(given), claim))
    return [*goal.require(*hypotheses), *goal.require_defined(*generalizer.terms.values()), scalar_goal]


def _remove_randomness(value_type: Type) -> Type:
    match value_type:
        case RandomType(element):
            return _remove_randomness(element)
        case SequenceType(element):
            return SequenceType(_remove_randomness(element))
        case FunctionType(parameters, result):
            return FunctionType(parameters, _remove_randomness(result))
    return value_type


@typed_rule("fix_outcome")
def fix_outcome(goal: TypedGoal) -> list[TypedGoal]:
    """A claim holds at every outcome if it holds at an arbitrary one.

    Fresh constants take the values of the random variables, conditional expectations and masses at that
    outcome. The hypotheses hold there too. Operators that read all outcomes keep the random variables.
    """
    context, constants, result = goal.context, dict[Expr, Variable](), goal

    def evaluate(node: Expr, bound_names: frozenset[str]) -> Expr:
        nonlocal result
        if context.is_deterministic(node):
            return node
        reads_all_outcomes = node.operator.category is Category.PROBABILITY and node.operator not in (
            *(Operator.INDICATOR, Operator.RELATIVE_ENTROPY),
        )
        if isinstance(node, Binder):
            body = evaluate(node.body, bound_names | {node.variable.name})
            return node.with_args(
                body, node.variable, *[evaluate(each, bound_names) for each in node.operands]
            )
        if not (reads_all_outcomes or isinstance(node, Variable)) and node.operator is not Operator.DIFF:
            return node.with_args(*[evaluate(operand, bound_names) for operand in node.args])
        if (
            node.operator is Operator.DIFF
            or bound_names & node.free_variables
            or not context.is_defined(node)
        ):
            raise KernelError("a random subterm is undefined, or depends on a bound variable")
        if node not in constants:
            stem = f"{node.name}_value" if isinstance(node, Variable) else "value"
            result, constants[node] = result.with_variable(stem, _remove_randomness(context.infer_type(node)))
            is_compound_scalar = not isinstance(node, Variable) and context.is_scalar(node)
            if is_compound_scalar and (sign := context.infer_sign(node)) in _SIGN_COMPARATORS:
                result = result.with_hypotheses(make_relation(0, _SIGN_COMPARATORS[sign], constants[node]))
        if constants[node].name in bound_names:
            raise KernelError(f"a binder captures {constants[node].name}")
        return constants[node]

    claim, hypotheses = evaluate(goal.claim, frozenset()), []
    for hypothesis in goal.given:
        try:
            hypotheses.append(evaluate(hypothesis, frozenset()))
        except KernelError:
            continue
    return [result.with_hypotheses(*hypotheses).with_claim(claim)]
