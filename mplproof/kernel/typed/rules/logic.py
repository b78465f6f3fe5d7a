"""Logical rules on typed goals: conjunction, lemmas, cases, quantifiers, equations and induction."""

from mplproof.core.expressions import Binder, Expr, Relation, Variable, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import instantiate_body, substitute
from mplproof.core.typecheck import get_shape, get_type_variables, is_assignable
from mplproof.core.types import (
    INTEGER,
    FunctionType,
    MatrixType,
    RandomType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import AnyGoal, make_root_goal
from mplproof.kernel.typed.context import is_random_type
from mplproof.kernel.typed.definedness import (
    list_sufficient_conditions,
    match_definedness_claim,
)
from mplproof.kernel.typed.goals import (
    TypedGoal,
    convert_to_natural_units,
    is_averaged,
    is_proposition,
    make_typed_goal,
    typed_rule,
)
from mplproof.kernel.typed.propositions import (
    NEGATED_COMPARATORS,
    get_comparator,
    list_membership_conditions,
)
from mplproof.kernel.typed.replacement import replace_subterm


@typed_rule("evident")
def close_evident(goal: TypedGoal) -> list[TypedGoal]:
    """A hypothesis holds. So does a claim that `Context.is_evident` derives, wherever it is defined."""
    context, term = goal.context, match_definedness_claim(goal.claim)
    if context.is_fact(goal.claim):
        return []
    if not context.is_evident(goal.claim) and term is None:
        raise KernelError("the claim is not evident")
    return goal.require_defined(goal.claim)


@typed_rule("defined", "number")
def prove_defined(goal: TypedGoal, alternative: int) -> list[TypedGoal]:
    """A term is finite if its operands are, and one `alternative` of `list_sufficient_conditions` holds."""
    term = match_definedness_claim(goal.claim)
    alternatives = [] if term is None else list_sufficient_conditions(term)
    if term is None or alternative not in range(len(alternatives)):
        raise KernelError(f"the claim has no sufficient condition number {alternative}")
    operand_goals = [each for each in goal.require_defined(term) if each.claim != goal.claim]
    return [*operand_goals, *goal.require(*alternatives[alternative])]


@typed_rule("links")
def split_chain(goal: TypedGoal) -> list[TypedGoal]:
    """A chain holds if each of its links does."""
    return [goal.with_claim(link) for link in split_links(goal.claim)]


@typed_rule("lemma", "proposition")
def add_lemma(goal: TypedGoal, lemma: Expr) -> list[TypedGoal]:
    """A consequence of the hypotheses can join them."""
    return [goal.with_claim(lemma), goal.with_hypotheses(lemma)]


@typed_rule("weaken", "propositions")
def drop_hypotheses(goal: TypedGoal, hypotheses: tuple[Expr, ...]) -> list[TypedGoal]:
    """A claim that holds without `hypotheses` holds with them."""
    return [goal._replace(given=tuple(each for each in goal.given if each not in hypotheses))]


@typed_rule("split_cases", "proposition")
def split_cases(goal: TypedGoal, test: Expr) -> list[TypedGoal]:
    """A relation between two finite numbers that are not random holds, or its negation does."""
    comparator, context = get_comparator(test), goal.context
    if comparator not in NEGATED_COMPARATORS or not context.is_scalar(test.args[0]):
        raise KernelError("cases need one comparison of numbers")
    if not context.is_deterministic(test):
        raise KernelError("cases need a comparison that is not random")
    negation = Relation(test.args, (NEGATED_COMPARATORS[comparator],))
    return [*goal.require_defined(test), goal.with_hypotheses(test), goal.with_hypotheses(negation)]


@typed_rule("split_disjunction", "proposition")
def split_disjunction(goal: TypedGoal, disjunction: Expr) -> list[TypedGoal]:
    """If a disjunction, or membership in a listed set, holds and is not random, one alternative holds."""
    match disjunction.operator, disjunction.args:
        case Operator.OR, alternatives:
            pass
        case Operator.MEMBER, (value, domain) if domain.operator is Operator.FINITE_SET:
            alternatives = tuple(make_relation(value, "=", element) for element in domain.args)
        case _:
            raise KernelError("the argument is not a disjunction")
    if not goal.context.is_deterministic(disjunction):
        raise KernelError("cases need a disjunction that is not random")
    return [*goal.require(disjunction), *map(goal.with_hypotheses, alternatives)]


@typed_rule("introduce")
def introduce(goal: TypedGoal) -> list[TypedGoal]:
    """A universal claim holds if it does for a fresh element; an implication, if its conclusion follows."""
    claim, context = goal.claim, goal.context
    if isinstance(claim, Binder):
        domain = claim.operands[0]
        inner, variable = goal.with_variable(claim.variable.name, context.infer_element_type(domain))
        inner = inner.with_hypotheses(*list_membership_conditions(variable, domain))
        return [*goal.require_defined(domain), inner.with_claim(instantiate_body(claim, variable))]
    *conditions, conclusion = claim.args
    if claim.operator is not Operator.IMPLIES or not all(map(context.is_deterministic, conditions)):
        raise KernelError("the claim is not universal, or an implication whose conditions are not random")
    return [*goal.require_defined(*conditions), goal.with_hypotheses(*conditions).with_claim(conclusion)]


def _require_substitutable(
    goal: TypedGoal, value: Expr, expected: Type, is_under_average: bool
) -> list[TypedGoal]:
    """Return subgoals under which `value` can stand for a variable of type `expected`."""
    if not is_assignable(goal.context.infer_type(value), expected):
        raise KernelError(f"the value {value!r} does not have the type of its variable")
    if is_under_average and not goal.context.is_deterministic(value):
        raise KernelError(f"the value {value!r} is random, and its variable is averaged as a constant")
    return goal.require_defined(value)


@typed_rule("instantiate", "proposition", "expressions")
def instantiate(goal: TypedGoal, hypothesis: Expr, values: tuple[Expr, ...]) -> list[TypedGoal]:
    """A universal `hypothesis` holds at `values` in its domains, and a conclusion under its conditions.

    A random value is allowed where the instance can be read one outcome at a time.
    """
    subgoals, instance, remaining = goal.require(hypothesis), hypothesis, list(values)
    while instance.operator is Operator.IMPLIES or remaining:
        if instance.operator is Operator.IMPLIES:
            subgoals += goal.require(*instance.args[:-1])
            instance = instance.args[-1]
            continue
        if not isinstance(instance, Binder):
            raise KernelError("there are more values than quantifiers")
        value, domain = remaining.pop(0), instance.operands[0]
        is_under_average = is_averaged(instance.variable.name, instance.body)
        subgoals += _require_substitutable(
            goal, value, goal.context.infer_element_type(domain), is_under_average
        )
        subgoals += goal.require(*list_membership_conditions(value, domain))
        instance = instantiate_body(instance, value)
    return [*subgoals, goal.with_hypotheses(instance)]


@typed_rule("substitute", "proposition", "flag")
def substitute_equation(goal: TypedGoal, equation: Expr, is_reversed: bool) -> list[TypedGoal]:
    """Equal finite values are interchangeable, in the claim and in the other hypotheses.

    The right side replaces the left, unless `is_reversed`. The equation holds at every outcome and has no
    bound variable free, so it also holds under expectations and binders.
    """
    if get_comparator(equation) != "=":
        raise KernelError("the argument is not an equation")
    term, replacement = reversed(equation.args) if is_reversed else equation.args
    rewritten = [replace_subterm(each, term, replacement) for each in goal.given if each != equation]
    claim = replace_subterm(goal.claim, term, replacement)
    result = TypedGoal(goal.variables, (), claim).with_hypotheses(*rewritten, equation)
    return [*goal.require(equation), *goal.require_defined(equation), result]


@typed_rule("define", "text", "expression")
def define_variable(goal: TypedGoal, stem: str, value: Expr) -> list[TypedGoal]:
    """A fresh variable, named like `stem`, can stand for a finite `value`. The last hypothesis defines it."""
    context = goal.context
    context.infer_shape(value)
    value_type = context.infer_type(value)
    inner, variable = goal.with_variable(
        stem, value_type if context.is_deterministic(value) else RandomType(value_type)
    )
    return [*goal.require_defined(value), inner.with_hypotheses(make_relation(variable, "=", value))]


@typed_rule("induction")
def apply_induction(goal: TypedGoal) -> list[TypedGoal]:
    """A claim about every integer of a range holds at its start, and passes from each to the next."""
    claim = goal.claim
    if not isinstance(claim, Binder) or claim.operands[0].operator is not Operator.RANGE:
        raise KernelError("induction needs a claim about every integer of a range")
    domain = claim.operands[0]
    start = domain.args[0]
    if goal.context.infer_type(start) is not INTEGER:
        raise KernelError("induction needs a range that starts at an integer")
    base = goal.with_hypotheses(*list_membership_conditions(start, domain)[1:])
    step, index = goal.with_variable(claim.variable.name, INTEGER)
    step = step.with_hypotheses(
        make_relation(start, "<=", index),
        *list_membership_conditions(index + 1, domain)[1:],
        instantiate_body(claim, index),
    )
    return [
        *goal.require_defined(domain),
        base.with_claim(instantiate_body(claim, start)),
        step.with_claim(instantiate_body(claim, index + 1)),
    ]


def substitute_type(value_type: Type, values: dict[str, Expr]) -> Type:
    """Return `value_type` with `values` for the variables in its dimensions."""
    match value_type:
        case VectorType(size):
            return VectorType(substitute(size, values))
        case MatrixType(rows, columns):
            return MatrixType(substitute(rows, values), substitute(columns, values))
        case SequenceType(element) | RandomType(element) | SetType(element):
            return type(value_type)(substitute_type(element, values))
        case FunctionType(parameters, result):
            substituted = parameters and tuple(substitute_type(each, values) for each in parameters)
            return FunctionType(substituted, substitute_type(result, values))
    return value_type


@typed_rule("use_fact", "text", "statement", "expressions", dependency_kind="fact")
def use_fact(goal: TypedGoal, name: str, fact: Statement, values: tuple[Expr, ...]) -> list[AnyGoal]:
    """A `fact`, itself the first subgoal, holds at finite `values` of its variables that meet its hypotheses.

    A function of random variables with finitely many values is such a variable too.
    """
    fact_goal = make_typed_goal(fact)
    if not all(is_proposition(fact_goal.context, hypothesis) for hypothesis in fact.given):
        raise KernelError(f"the fact {name!r} has a hypothesis that a typed goal cannot have")
    if len(values) != len(fact.variables):
        raise KernelError(f"each variable of the fact {name!r} needs a value")
    assignment = {variable: value for (variable, _), value in zip(fact.variables, values, strict=True)}
    propositions = [convert_to_natural_units(each, fact.base) for each in (*fact.given, fact.claim)]
    has_random_variables = bool(fact_goal.context.random_names)
    subgoals: list[AnyGoal] = [make_root_goal(fact)]
    for (variable, declared), value in zip(fact.variables, values, strict=True):
        expected = substitute_type(declared, assignment)
        expected = expected.element if isinstance(expected, RandomType) else expected
        if get_shape(expected) is None and not isinstance(value, Variable):
            raise KernelError(f"the value of the sequence, function or set {variable} must be a variable")
        if (
            variable in fact_goal.differentiable_functions
            and not value.free_variables <= goal.differentiable_functions
        ):
            raise KernelError(f"the fact differentiates {variable}, and the goal does not")
        is_under_average = has_random_variables or any(is_averaged(variable, each) for each in propositions)
        is_constant = is_under_average and not is_random_type(declared)
        subgoals += _require_substitutable(goal, value, expected, is_constant)
    dimensions = sorted({each for _, declared in fact.variables for each in get_type_variables(declared)})
    subgoals += goal.require(*[make_relation(assignment[each], ">=", 1) for each in dimensions])
    *hypotheses, conclusion = (substitute(proposition, assignment) for proposition in propositions)
    return [*subgoals, *goal.require(*hypotheses), goal.with_hypotheses(conclusion)]
