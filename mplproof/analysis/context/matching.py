"""First-order matching modulo commutativity, index shifts and the names of bound variables."""

from collections.abc import Iterator, Mapping, Sequence, Set

from mplproof.analysis.context.canonical import (
    COMMUTATIVE_OPERATORS,
    get_comparison_key,
    get_linear_form,
    simplify_index,
)
from mplproof.core.expressions import Binder, Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import instantiate_body, make_fresh_name

type Substitution = Mapping[str, Expr]

MAX_PERMUTED_OPERANDS = 5


def match_pattern(
    pattern: Expr, term: Expr, parameters: Set[str], substitution: Substitution
) -> Iterator[Substitution]:
    """Yield each extension of `substitution` to `parameters` that turns `pattern` into `term`.

    Both expressions are in canonical form. A parameter's value may mention a name in `parameters`.
    """
    if pattern.free_variables.isdisjoint(parameters):
        if get_comparison_key(pattern) == get_comparison_key(term):
            yield substitution
    elif isinstance(pattern, Variable):
        if substitution.get(pattern.name, term) == term:
            yield {**substitution, pattern.name: term}
    elif pattern.operator is not term.operator:
        return
    elif isinstance(pattern, Binder) and isinstance(term, Binder):
        yield from _match_binder(pattern, term, parameters, substitution)
    elif pattern.operator in COMMUTATIVE_OPERATORS:
        yield from _match_unordered(pattern.operator, pattern.args, term.args, parameters, substitution)
    elif len(pattern.args) == len(term.args) and pattern.with_args(*term.args) == term:
        has_indices = pattern.operator is Operator.ENTRY
        yield from _match_ordered(pattern.args, term.args, parameters, substitution, has_indices)


def _match_ordered(
    patterns: Sequence[Expr],
    terms: Sequence[Expr],
    parameters: Set[str],
    substitution: Substitution,
    has_indices: bool = False,
) -> Iterator[Substitution]:
    if not patterns:
        yield substitution
        return
    match_first = _match_index if has_indices else match_pattern
    for extended in match_first(patterns[0], terms[0], parameters, substitution):
        yield from _match_ordered(patterns[1:], terms[1:], parameters, extended, has_indices)


def _match_index(
    pattern: Expr, term: Expr, parameters: Set[str], substitution: Substitution
) -> Iterator[Substitution]:
    """Solve `pattern = term` if `pattern` is one parameter plus an offset, as in `t + 1`."""
    names = pattern.free_variables & parameters
    if len(names) == 1 and not isinstance(pattern, Variable):
        parameter = Variable(min(names))
        offset = simplify_index(pattern - parameter)
        if get_linear_form(pattern).get(parameter) == 1 and parameter.name not in offset.free_variables:
            pattern, term = parameter, simplify_index(term - offset)
    return match_pattern(pattern, term, parameters, substitution)


def _match_unordered(
    operator: Operator,
    patterns: Sequence[Expr],
    terms: Sequence[Expr],
    parameters: Set[str],
    substitution: Substitution,
) -> Iterator[Substitution]:
    """Match in every order. A last pattern that is a parameter takes all the remaining `terms`."""
    if len(patterns) > len(terms) or len(terms) > MAX_PERMUTED_OPERANDS:
        return
    first, *others = sorted(patterns, key=lambda each: isinstance(each, Variable) and each.name in parameters)
    if not others:
        remainder = terms[0] if len(terms) == 1 else make_call(operator, *terms)
        if len(terms) == 1 or isinstance(first, Variable):
            yield from match_pattern(first, remainder, parameters, substitution)
        return
    for index, term in enumerate(terms):
        remaining_terms = [*terms[:index], *terms[index + 1 :]]
        for extended in match_pattern(first, term, parameters, substitution):
            yield from _match_unordered(operator, others, remaining_terms, parameters, extended)


def _match_binder(
    pattern: Binder, term: Binder, parameters: Set[str], substitution: Substitution
) -> Iterator[Substitution]:
    shared = Variable(make_fresh_name("#bound", pattern.body.free_variables | term.body.free_variables))
    patterns = (instantiate_body(pattern, shared), *pattern.operands)
    terms = (instantiate_body(term, shared), *term.operands)
    for extended in _match_ordered(patterns, terms, parameters, substitution):
        if all(shared.name not in value.free_variables for value in extended.values()):
            yield extended
