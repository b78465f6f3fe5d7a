"""Bounds on sums and expectations from a bound on their bodies."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, product
from typing import NamedTuple

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body
from mplproof.kernel.typed.context import Context
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.normal_form.expectations import make_expectation
from mplproof.kernel.typed.normal_form.matrices import move_into_operator, strip_transpose
from mplproof.kernel.typed.normal_form.normalizer import Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import (
    ZERO,
    Polynomial,
    Term,
    make_product,
    make_sum,
    multiply_monomials,
    subtract,
)
from mplproof.kernel.typed.propositions import list_membership_conditions, orient_link
from mplproof.kernel.typed.rules.algebra import compare_with_zero, get_claim_sides
from mplproof.kernel.typed.rules.operators import (
    FINITE_LINEAR_OPERATORS,
    LINEAR_OPERATORS,
    get_measure_key,
    refresh_bound_variable,
    replace_body,
)
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.search import Level, TypedSearch, tactic

MAX_NESTING = 3
MAX_MULTIPLIED_BOUNDS = 3


class LinearPart(NamedTuple):
    """A polynomial as a combination of `terms`, which apply one linear operator, plus `rest`."""

    coefficients: tuple[Expr, ...]
    terms: tuple[Expr, ...]
    rest: Polynomial


def _list_operator_factors(normalizer: Normalizer, term: Term) -> Iterator[tuple[Expr, Polynomial]]:
    """Yield each way to write `term` as an application of a linear operator times a scalar."""
    for atom, exponent in term.monomial:
        cofactor = Polynomial.from_term(multiply_monomials(term.monomial, ((atom, -1),)))
        if exponent > 0 and not term.word and atom.operator in LINEAR_OPERATORS:
            yield atom, cofactor
        elif exponent == 1 and not term.word and atom.operator is Operator.MATMUL:
            yield from ((each, cofactor) for each in _move_word_inside(normalizer, atom.args))
    yield from (
        (each, Polynomial.from_term(term.monomial)) for each in _move_word_inside(normalizer, term.word)
    )


def _move_word_inside(normalizer: Normalizer, word: tuple[Expr, ...]) -> Iterator[Expr]:
    for index, factor in enumerate(word):
        if strip_transpose(factor).operator in FINITE_LINEAR_OPERATORS:
            yield from filter(None, [move_into_operator(normalizer, word, index, is_trace=False)])


def list_linear_parts(normalizer: Normalizer, polynomial: Polynomial) -> list[LinearPart]:
    """Return a split of `polynomial` for each linear operator in it. A term goes by its largest factor."""
    factorings = {term: list(_list_operator_factors(normalizer, term)) for term in polynomial.terms}
    parts = []
    for key in dict.fromkeys(get_measure_key(each) for options in factorings.values() for each, _ in options):
        coefficients, terms, rest = [], [], ZERO
        for term, coefficient in polynomial.terms.items():
            options = [pair for pair in factorings[term] if get_measure_key(pair[0]) == key]
            if options:
                terms.append(options[-1][0])
                coefficients.append(options[-1][1].scale(coefficient).to_expression())
            else:
                rest += Polynomial([(term, coefficient)])
        parts.append(LinearPart(tuple(coefficients), tuple(terms), rest))
    return parts


def _split_written_terms(expression: Expr, coefficient: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Yield coefficients and terms that add up to `coefficient` * `expression`, without normalizing them."""
    match expression.operator, expression.args:
        case Operator.ADD, summands:
            yield from (pair for summand in summands for pair in _split_written_terms(summand, coefficient))
        case Operator.NEG, (operand,):
            yield from _split_written_terms(operand, -coefficient)
        case Operator.DIV, (numerator, denominator):
            yield from _split_written_terms(numerator, coefficient / denominator)
        case Operator.MUL, factors:
            last = max(
                reversed(range(len(factors))),
                key=lambda index: bool(find_subterms([factors[index]], *LINEAR_OPERATORS)),
            )
            yield from _split_written_terms(
                factors[last], make_product([coefficient, *factors[:last], *factors[last + 1 :]])
            )
        case _:
            yield coefficient, expression


@tactic(48, Level.STRUCTURAL)
def compare_written_bodies(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Cancel the terms that the sides share, and compare the bodies if the others apply one operator."""
    smaller, comparator, larger = get_claim_sides(goal, "=", "<=", "<", "preceq")
    normalizer = get_normalizer(goal.context)
    pairs = list(_split_written_terms(subtract(larger, smaller), Number(1)))
    for key in dict.fromkeys(get_measure_key(term) for _, term in pairs if term.operator in LINEAR_OPERATORS):
        selected = [
            pair for pair in pairs if pair[1].operator in LINEAR_OPERATORS and get_measure_key(pair[1]) == key
        ]
        coefficients, terms = zip(*selected, strict=True)
        rest = normalizer.add(
            [coefficient * term for coefficient, term in pairs if (coefficient, term) not in selected]
        )
        if normalizer.is_zero(rest) and not any(("outer", term) in search.path for term in terms):
            total = make_sum([coefficient * term for coefficient, term in selected])
            with search.push_choices(*_list_constant_terms(coefficients, rest)):
                prove = partial(apply_pointwise, search, comparator, coefficients, terms)
                if search.ensure_proof(
                    goal.with_claim(compare_with_zero(goal.context, comparator, total)), prove
                ):
                    return search.apply_decomposition(goal, total)
    return None


def get_body(term: Expr, template: Expr) -> Expr:
    """Return the body of `term` in the bound variable of `template`, an application of the same operator."""
    return (
        instantiate_body(term, template.variable)
        if isinstance(term, Binder) and isinstance(template, Binder)
        else term.args[0]
    )


def get_unit_density(context: Context, template: Expr) -> Expr | None:
    """Return a constant body at which the operator of `template` is 1, if there evidently is one."""
    if template.operator is Operator.EXPECTATION:
        return Number(1)
    if template.operator is Operator.SUM and context.is_ordered(*template.args[2:]):
        return 1 / (template.args[3] - template.args[2] + 1)
    return 1 / replace_body(template, Number(1)) if template.operator is Operator.SUM_OVER else None


def prove_operator_sign(search: TypedSearch, goal: TypedGoal, term: Expr, comparator: str) -> Row | None:
    """Return the row `0 COMPARATOR term`, if the body of the linear operator `term` has that sign."""
    row = Row(term, comparator)
    prove = partial(apply_pointwise, search, comparator, (Number(1),), (term,))
    return row if search.ensure_proof(goal.with_claim(row.claim), prove) else None


def apply_pointwise(
    search: TypedSearch,
    comparator: str,
    coefficients: tuple[Expr, ...],
    terms: tuple[Expr, ...],
    goal: TypedGoal,
) -> Step | None:
    depth = sum(("pointwise", count) in search.path for count in range(MAX_NESTING))
    with search.push_choices(("pointwise", depth)):
        return (
            search.apply_theorem(goal, "pointwise", comparator, coefficients, terms)
            if depth < MAX_NESTING
            else None
        )


def _iterate_conditioned_parts(goal: TypedGoal, parts: list[LinearPart]) -> Iterator[LinearPart]:
    """Yield `parts`, and then with their bodies conditioned as the expectations of a hypothesis are."""
    yield from parts
    expectations = find_subterms(
        [goal.claim, *[each.proposition for each in list_premises(goal)]], Operator.EXPECTATION
    )
    for joint in dict.fromkeys(each.args[1] for each in expectations if each.args[1].args):
        for part in parts:
            if part.terms[0].operator is Operator.EXPECTATION and set(part.terms[0].args[1].args) < set(
                joint.args
            ):
                terms = [replace_body(term, term.with_args(term.args[0], joint)) for term in part.terms]
                yield part._replace(terms=tuple(terms))


def list_lifted_rows(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, target: Polynomial
) -> list[Row]:
    """Return the expectations of random hypotheses, and sums of quantified ones over the claim's ranges."""
    context, lifted = goal.context, []
    templates = {get_measure_key(each): each for each in find_subterms([goal.claim], Operator.SUM)}.values()
    has_expectation = bool(find_subterms(target.list_atoms(), Operator.EXPECTATION))
    for premise in list_premises(goal) if has_expectation else ():
        if not context.is_deterministic(premise.proposition) and (link := orient_link(premise.proposition)):
            lifted.append((make_expectation(link[2] - link[0]), link[1]))
    bounds = [term.args[0] for term, comparator in lifted if comparator in ("<", "<=")][
        :MAX_MULTIPLIED_BOUNDS
    ]
    bounds = [each for each in bounds if context.is_scalar(each)]
    lifted += [(make_expectation(first * second), "<=") for first, second in combinations(bounds, 2)]
    for hypothesis in goal.given:
        link = orient_link(hypothesis.body) if isinstance(hypothesis, Binder) else None
        if isinstance(hypothesis, Binder) and link and hypothesis.operands[0].operator is Operator.RANGE:
            for (_, _, low, high), shift in product([each.args for each in templates], (0, -1, 1)):
                ends = [
                    list_membership_conditions(each + shift, hypothesis.operands[0]) for each in (low, high)
                ]
                if all(map(context.is_established, ends[0][:1] + ends[1][1:])) and (
                    shift == 0 or normalizer.aligns_ranges
                ):
                    total = Binder(
                        Operator.SUM, link[2] - link[0], hypothesis.variable, (low + shift, high + shift)
                    )
                    lifted += [(total, link[1]), *[(make_expectation(total), link[1])] * has_expectation]
    rows = []
    for term, comparator in dict.fromkeys(lifted):
        if comparator in ("<", "<=", "=") and context.is_scalar(term) and normalizer.normalize(term):
            comparator = "=" if comparator == "=" else "<="
            rows.append(
                Row(term, comparator, partial(apply_pointwise, search, comparator, (Number(1),), (term,)))
            )
    return rows


def close_pointwise(
    search: TypedSearch, goal: TypedGoal, normalizer: Normalizer, comparator: str, remainder: Polynomial
) -> Row | None:
    """Return a proved row whose normal form is `remainder`, from the sign of a combination of bodies."""
    context = goal.context
    for coefficients, terms, rest in _iterate_conditioned_parts(
        goal, list_linear_parts(normalizer, remainder)
    ):
        template = refresh_bound_variable(context, terms[0])
        if any(("outer", term) in search.path for term in terms):
            continue
        total = make_sum([coefficient * term for coefficient, term in zip(coefficients, terms, strict=True)])
        with search.push_choices(*_list_constant_terms(coefficients, rest)):
            if not rest or (comparator == "<=" and context.is_ordered(0, rest.to_expression())):
                prove = partial(apply_pointwise, search, comparator, coefficients, terms)
                if all(map(context.is_deterministic, coefficients)) and search.ensure_proof(
                    goal.with_claim(make_relation(0, comparator, total)), prove
                ):
                    return _add_evident(search, goal, Row(total, comparator), rest)
            density = get_unit_density(context, template)
            if density is not None and (rest or not all(map(context.is_deterministic, coefficients))):
                summands = [
                    coefficient * get_body(term, template)
                    for coefficient, term in zip(coefficients, terms, strict=True)
                ]
                merged = replace_body(template, make_sum([*summands, rest.to_expression() * density]))
                if normalizer.is_zero(normalizer.normalize(merged) - remainder) and (
                    row := prove_operator_sign(search, goal, merged, comparator)
                ):
                    return row
    return None


def _list_constant_terms(coefficients: tuple[Expr, ...], rest: Polynomial) -> list[tuple[str, Expr]]:
    """Return markers for the sums and expectations that are constants in the pointwise goal."""
    return [("outer", each) for each in find_subterms([*coefficients, *rest.list_atoms()], *LINEAR_OPERATORS)]


def _add_evident(search: TypedSearch, goal: TypedGoal, row: Row, rest: Polynomial) -> Row | None:
    """Return `row` plus the evidently nonnegative `rest`, as a proved row."""
    if not rest:
        return row
    total = Row(row.term + rest.to_expression(), row.comparator)
    is_proved = search.ensure_proof(
        goal.with_claim(total.claim), lambda each: search.apply_decomposition(each, *total.term.args)
    )
    return total if is_proved else None
