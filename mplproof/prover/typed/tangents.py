"""Nonlinear inequalities between sums or expectations, from a pointwise bound by a tangent plane.

For a claim F(S) >= 0 about values S of one linear operator, the linearization of F at S is the value of
that operator at some body. Where that body is nonnegative, the claim follows. This gives the inequalities of
Jensen, Hoelder and Chebyshev, the log-sum inequality and those between means.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import substitute
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.gradients import list_gradient_terms
from mplproof.kernel.typed.normal_form.normalizer import Normalizer
from mplproof.kernel.typed.polynomials import Polynomial, Term, make_sum, multiply_monomials
from mplproof.kernel.typed.propositions import get_domain
from mplproof.kernel.typed.replacement import replace_subterm
from mplproof.kernel.typed.rules.operators import (
    FINITE_LINEAR_OPERATORS,
    get_measure_key,
    refresh_bound_variable,
    replace_body,
)
from mplproof.prover.typed.arithmetic import get_difference, iterate_normal_forms
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.pointwise import get_body, get_unit_density, list_linear_parts, prove_operator_sign
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic

MAX_BODY_COUNT = 6


class Constraint(NamedTuple):
    """A hypothesis that compares the value of the operator at `body` with `value`."""

    body: Expr
    value: Expr


def _abstract_subterms(
    expression: Expr, variables: dict[Expr, Variable], operators: Sequence[Operator]
) -> Expr:
    """Return `expression` with a new variable for each outermost application of one of `operators`."""
    if expression.operator in operators:
        return variables.setdefault(expression, Variable(f"#{len(variables)}"))
    if isinstance(expression, Binder) or expression.operator is Operator.INDICATOR:
        return expression
    return expression.with_args(
        *[_abstract_subterms(operand, variables, operators) for operand in expression.args]
    )


def differentiate_by_subterms(context: Context, expression: Expr, *operators: Operator) -> dict[Expr, Expr]:
    """Return the gradient of `expression` with respect to each outermost application of `operators`."""
    variables: dict[Expr, Variable] = {}
    abstracted = _abstract_subterms(expression, variables, operators)
    values = {variable.name: term for term, variable in variables.items()}
    inner = Context(
        {**context.environment, **{name: context.infer_type(term) for name, term in values.items()}}, ()
    )
    return {
        term: substitute(make_sum(list_gradient_terms(inner, abstracted, Number(1), name)), values)
        for name, term in values.items()
    }


def _list_solved_forms(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, target: Polynomial
) -> Iterator[Polynomial]:
    """Yield `target` divided by the size of the coefficient of each operator value in which it is linear."""
    for atom in sorted(target.list_atoms(), key=lambda each: -len(repr(each))):
        items = [
            (term, value)
            for term, value in target.terms.items()
            if atom in find_subterms([each for each, _ in term.monomial], atom.operator)
        ]
        if atom.operator not in FINITE_LINEAR_OPERATORS or any(
            (atom, 1) not in term.monomial for term, _ in items
        ):
            continue
        coefficient = Polynomial(
            [(Term(multiply_monomials(term.monomial, ((atom, -1),))), value) for term, value in items]
        )
        if not find_subterms(coefficient.list_atoms(), *FINITE_LINEAR_OPERATORS):
            yield target
            continue
        for size in (coefficient, -coefficient):
            if search.can_prove(goal, make_relation(0, "<", size.to_expression()), Level.DIRECT):
                yield normalizer.multiply(target, normalizer.invert(size))


def list_constraints(normalizer: Normalizer, rows: Sequence[Row], template: Expr) -> list[Constraint]:
    constraints = []
    for row in [each for each in rows if each.comparator != "<"]:
        for coefficients, terms, rest in list_linear_parts(normalizer, normalizer.normalize(row.term)):
            is_constant = not find_subterms(rest.list_atoms(), *FINITE_LINEAR_OPERATORS)
            if len(terms) == 1 and is_constant and get_measure_key(terms[0]) == get_measure_key(template):
                constraints.append(
                    Constraint(
                        get_body(terms[0], template),
                        normalizer.simplify(-rest.to_expression() / coefficients[0]),
                    )
                )
    return constraints


def _list_bodies(
    normalizer: Normalizer, function: Polynomial, template: Expr, constraints: Sequence[Constraint]
) -> Iterator[Expr]:
    """Yield bodies at which the operator of `template` equals `function`, given the `constraints`."""
    context, value = normalizer.context, function.to_expression()
    gradients = differentiate_by_subterms(context, value, template.operator)
    gradients = {
        term: each for term, each in gradients.items() if get_measure_key(term) == get_measure_key(template)
    }
    if not gradients:
        return
    linear = make_sum(
        [make_call(Operator.INNER, each, get_body(term, template)) for term, each in gradients.items()]
    )
    offset = normalizer.simplify(
        value - make_sum([make_call(Operator.INNER, each, term) for term, each in gradients.items()])
    )
    density = get_unit_density(context, template)
    for unit in (
        *[each.body / each.value for each in constraints if each.value != Number(0)],
        *filter(None, [density]),
    ):
        yield linear + offset * unit
    if density is not None and constraints:
        yield _add_multipliers(normalizer, linear + offset * density, template, constraints, density)


def _add_multipliers(
    normalizer: Normalizer, body: Expr, template: Expr, constraints: Sequence[Constraint], density: Expr
) -> Expr:
    """Return `body` less multiples of `constraints`, stationary where their bodies are uniform."""
    if isinstance(template, Binder):
        environment = {
            **normalizer.context.environment,
            template.variable.name: normalizer.context.infer_element_type(get_domain(template) or template),
        }
        context = Context(environment, ())
    else:
        context = normalizer.context
    variables = {each.body: Variable(f"#{index}") for index, each in enumerate(constraints)}
    abstracted = body
    for term, variable in variables.items():
        abstracted = replace_subterm(abstracted, term, variable)
    inner = Context(
        {
            **context.environment,
            **{variable.name: context.infer_type(term) for term, variable in variables.items()},
        },
        (),
    )
    uniform = {variables[each.body].name: each.value * density for each in constraints}
    for each in constraints:
        multiplier = substitute(
            make_sum(list_gradient_terms(inner, abstracted, Number(1), variables[each.body].name)), uniform
        )
        body = body - multiplier * (each.body - each.value * density)
    return body


@tactic(70, Level.FULL)
def bound_by_tangent(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "<=")
    if bound_by_tangent in search.path or not goal.context.is_scalar(difference):
        return None
    for normalizer, target in iterate_normal_forms(goal, difference):
        collector = RowCollector(search, goal, normalizer, target)
        rows, targets = collector.list_hypothesis_rows(is_filtered=False), [target]
        for atom in target.list_atoms():
            coefficient = target.terms.get(Term(((atom, 1),)), 0)
            if (
                atom.operator is Operator.EXP
                and coefficient > 0
                and find_subterms([atom], *FINITE_LINEAR_OPERATORS)
            ):
                rows += collector.make_theorem_rows("logarithm_tangent", atom)
                targets.append(target - normalizer.normalize(rows[-1].term).scale(coefficient))
        joints = [
            each.args[1] for each in find_subterms([goal.claim], Operator.EXPECTATION) if each.args[1].args
        ]
        terms = [
            term for each in targets for term in _iterate_tangent_terms(search, goal, normalizer, each, rows)
        ]
        means = [term for term in terms if term.operator is Operator.EXPECTATION]
        terms += [
            replace_body(term, term.with_args(term.args[0], joint)) for joint in joints for term in means
        ]
        for term in list(dict.fromkeys(terms))[:MAX_BODY_COUNT]:
            constants = [("outer", each) for each in find_subterms(term.args[:1], *FINITE_LINEAR_OPERATORS)]
            with search.push_choices(bound_by_tangent, *constants):
                row = prove_operator_sign(search, goal, term, comparator)
            if row and (
                proof := Eliminator(search, goal, normalizer, [row, *rows]).prove(target, comparator)
            ):
                return proof
    return None


def _iterate_tangent_terms(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, target: Polynomial, rows: Sequence[Row]
) -> Iterator[Expr]:
    terms = [
        each
        for each in find_subterms(target.list_atoms(), *FINITE_LINEAR_OPERATORS)
        if ("outer", each) not in search.path
    ]
    for term in {get_measure_key(each): each for each in reversed(terms)}.values():
        template = refresh_bound_variable(goal.context, term)
        constraints = list_constraints(normalizer, rows, template)
        for function in dict.fromkeys(_list_solved_forms(search, goal, normalizer, target)):
            try:
                for body in _list_bodies(normalizer, function, template, constraints):
                    yield replace_body(template, body)
            except KernelError:
                continue
