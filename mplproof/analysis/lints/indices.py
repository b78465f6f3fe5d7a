"""Bound variables and parameters that their body does not use, and indices that nothing binds."""

from collections.abc import Iterator, Sequence

from mplproof.analysis.lints.differences import find_differences
from mplproof.analysis.lints.occurrences import (
    Scope,
    get_operand_names,
    list_binders,
    list_free_occurrences,
    walk_with_scope,
)
from mplproof.analysis.lints.splices import make_diagnostic, make_replacement, quote_source
from mplproof.analysis.lints.steps import ReadChain, Step
from mplproof.analysis.lints.substance import count_nodes
from mplproof.analysis.lints.untyped.binders import IRREGULAR
from mplproof.analysis.lints.untyped.lookups import is_readable, is_symbol, split_lookup
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Binder, Expr, Number, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

MIN_BODY_SIZE = 5

_INDEX_LETTERS = frozenset("ijklt")
_STRAY_LETTERS = frozenset("ijk")
_COUNTER_LETTERS = frozenset("ijklmnstuxyz")
_ARGUMENT_LETTERS = frozenset("xyztu")
_SUM_OPERATORS = (Operator.SUM, Operator.PRODUCT, Operator.SUM_OVER, Operator.PRODUCT_OVER)
_INTEGRAL_OPERATORS = (Operator.INTEGRAL, Operator.INTEGRAL_OVER)


def _is_regular(binder: Binder) -> bool:
    return binder.text != IRREGULAR and is_symbol(binder.variable.name)


def find_unused_indices(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report a binder whose body has exactly one other name in the role of the bound variable.

    A constant body is often intended, so that name must not be free in an adjacent side.
    """
    for position in range(chain.is_continuation, len(chain.sides)):
        adjacent_sides = [*chain.sides[max(0, position - 1) : position], *chain.sides[position + 1 :][:1]]
        for binder, scope in walk_with_scope(chain.sides[position]):
            if not isinstance(binder, Binder) or not _ignores_variable(binder):
                continue
            if _lacks_summand(binder):
                yield make_diagnostic("unused-index", "this sum has no summand", binder.location)
                continue
            excluded_names = {*each.free_variables for each in (*adjacent_sides, *binder.operands)}
            strays = [
                each
                for each in _list_index_candidates(binder, scope, chain)
                if each.name not in excluded_names
            ]
            if len(set(strays)) == 1:
                bound, stray = quote_source(binder.variable), quote_source(strays[0])
                message = f"{bound} is bound here, but the body depends on {stray} instead"
                yield make_replacement("unused-index", message, [binder.variable], strays[0])


def _ignores_variable(binder: Binder) -> bool:
    """Return whether the body has no occurrence of the variable, not even in an uninterpreted script."""
    name, body_names = binder.variable.name, binder.body.free_variables
    if name in body_names or not _is_regular(binder) or not is_readable(binder.body):
        return False
    return not any(name in other for other in body_names if not is_symbol(other))


def _lacks_summand(binder: Binder) -> bool:
    """Return whether the body of a sum is a number after a minus sign, directly before another sum."""
    body, location = binder.body, binder.location
    if location is None or body.operator is not Operator.NEG or body.free_variables:
        return False
    return binder.operator is Operator.SUM and location.excerpt.text[location.span[1] :].lstrip().startswith(
        r"\sum"
    )


def _list_index_candidates(binder: Binder, scope: Scope, chain: ReadChain) -> list[Variable]:
    """Return the free occurrences in the body of `binder` that look like its bound variable."""
    occurrences = list_free_occurrences(binder.body, scope)
    operand_names = get_operand_names(binder.body)
    has_one_name = len(set(occurrences)) == 1
    if binder.operator in _SUM_OPERATORS:
        names = {
            each.variable.name for side in chain.sides for each in list_binders(side) if _is_regular(each)
        }
        names |= _INDEX_LETTERS
        return [
            each
            for each in occurrences
            if each.name in names and (has_one_name or each.name in operand_names)
        ]
    # Under a limit, an integral or an extremum, a name often depends on the variable implicitly.
    is_explicit = not scope and all(map(is_symbol, binder.body.free_variables))
    if binder.operator in _INTEGRAL_OPERATORS:
        is_explicit = is_explicit and not list_binders(binder.body)
    else:
        is_explicit = is_explicit and binder.variable.name in _COUNTER_LETTERS
    if not is_explicit or (binder.operator is Operator.LIMIT and not has_one_name):
        return []
    return [each for each in occurrences if each.name in operand_names & _COUNTER_LETTERS]


def find_captured_variable(step: Step) -> Iterator[Diagnostic]:
    """Report a binder over a variable of the other side, whose body has a spare free one."""
    left, right = step.link.args
    binders = [each for each in list_binders(right) if each.operator in _SUM_OPERATORS + _INTEGRAL_OPERATORS]
    if step.comparator != "=" or len(binders) != 1 or list_binders(left) or not _is_regular(binders[0]):
        return
    binder = binders[0]
    is_captured = (
        binder.variable in list_free_occurrences(left) and binder.variable.name not in right.free_variables
    )
    spare_names = (
        get_operand_names(binder.body) & right.free_variables & _COUNTER_LETTERS
    ) - left.free_variables
    spare_names = spare_names.difference(*[each.free_variables for each in binder.operands])
    spares = [each for each in list_free_occurrences(binder.body, (binder,)) if each.name in spare_names]
    call_depth = sum(
        node.operator in (Operator.APPLY, Operator.WEIGHT) and binder.variable in walk(node)
        for node in walk(left)
    )
    if is_captured and call_depth == 1 and len(set(spares)) == 1:
        bound, spare = quote_source(binder.variable), quote_source(spares[0])
        message = f"the left side depends on {bound}, which is bound here, and not on {spare}, which is free"
        yield make_replacement("wrong-bound-variable", message, [binder.variable], spares[0])


def find_foreign_counter(step: Step) -> Iterator[Diagnostic]:
    """Report an exponent `k` in a power series over `i`, if no formula nearby has a free `k`."""
    chain, (left, right) = step.chain, step.link.args
    if step.comparator != "=" or not isinstance(right, Binder) or right.operator is not Operator.SUM:
        return
    if right.operands[1].operator is not Operator.INFINITY or right.variable.name not in _STRAY_LETTERS:
        return
    exponents = [node.args[1] for node in walk(right.body) if node.operator is Operator.POW]
    if any(right.variable.name in exponent.free_variables for exponent in exponents):
        return
    mentioned = {formula.excerpt.text.strip() for formula in chain.sentence.formulas} | left.free_variables
    names = (_STRAY_LETTERS & right.free_variables) - mentioned - right.operands[0].free_variables
    strays = [each for each in list_free_occurrences(right) if each.name in names]
    if len(set(strays)) == 1 and strays[0] in exponents:
        message = f"nothing binds {quote_source(strays[0])}, and the left side does not depend on it"
        yield make_replacement("unbound-index", message, strays, right.variable)


def find_stray_index(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report an index that only one side has, in a product that nearby formulas have with another index."""
    for side in chain.sides[1:]:
        strays = [each for each in list_free_occurrences(side) if each.name in _STRAY_LETTERS]
        if len(strays) != 1 or side.operator is not Operator.MUL or not _is_isolated(strays[0], side, chain):
            continue
        for term in (*walk(other) for each in chain.earlier_chains for other in each.sides):
            match find_differences(side, term):
                case [(actual, Number() as expected)] if actual is strays[0] and len(side.args) > 2:
                    message = f"no other side has the index {quote_source(actual)}"
                    yield make_replacement("unbound-index", message, [actual], expected)
                    return


def find_unbound_indices(chain: ReadChain) -> Iterator[Diagnostic]:
    """Report an index inside a sum that its sentence has nowhere else, if nearby entries differ there."""
    for side in chain.sides[chain.is_continuation :] if chain.steps else ():
        for entry, scope in walk_with_scope(side):
            sums = [binder for binder in scope if binder.operator in _SUM_OPERATORS]
            if entry.operator is not Operator.ENTRY or not sums or not all(map(_is_regular, sums)):
                continue
            for index in list_free_occurrences(entry, scope):
                if (
                    index.name in _COUNTER_LETTERS
                    and index in entry.args
                    and _is_isolated(index, side, chain)
                ):
                    yield from _find_intended_index(entry, index, sums, chain)


def _is_isolated(index: Variable, side: Expr, chain: ReadChain) -> bool:
    other_sides = [*each.sides for each in chain.sentence_chains]
    is_free_elsewhere = any(index.name in other.free_variables for other in other_sides if other is not side)
    return not is_free_elsewhere and list_free_occurrences(side).count(index) == 1


def _find_intended_index(
    entry: Expr, index: Variable, sums: Sequence[Binder], chain: ReadChain
) -> Iterator[Diagnostic]:
    nearby_terms = {*walk(side) for each in (chain, *chain.earlier_chains) for side in each.sides}
    for binder in reversed(sums):
        expected = entry.with_args(*[binder.variable if arg == index else arg for arg in entry.args])
        if binder.variable not in entry.args and expected in nearby_terms:
            message = (
                f"nothing binds the {quote_source(index)} of {quote_source(entry)}, and no other side has it"
            )
            yield make_replacement("unbound-index", message, [index], binder.variable)
            return


def find_unused_parameter(step: Step) -> Iterator[Diagnostic]:
    """Report `f(x) = ...` if the right side has no `x`, and one variable that its sentence never mentions."""
    left, right = step.link.args
    if step.comparator not in ("=", ":=") or not step.is_first or not is_readable(step.link):
        return
    calls = [node for node in walk(left) if node.operator is Operator.APPLY and _has_letter_name(node)]
    match list({arg for call in calls for arg in call.args[1:] if isinstance(arg, Variable)}):
        case [parameter] if parameter.name in _ARGUMENT_LETTERS and not list_binders(left):
            is_used = any(parameter in walk(side) for side in step.chain.sides[1:])
            strays = (
                []
                if is_used or count_nodes(right) < MIN_BODY_SIZE
                else _list_unmentioned(step, left in calls)
            )
            if len(set(strays)) == 1:
                expected, actual = quote_source(parameter), quote_source(strays[0])
                message = f"the left side depends on {expected}, and the right side on {actual} instead"
                yield make_replacement("unused-parameter", message, strays, parameter)


def _has_letter_name(call: Expr) -> bool:
    lookup = split_lookup(call)
    return (
        lookup is not None
        and is_symbol(lookup.signature.name)
        and lookup.signature.name not in ("Var", "Cov")
    )


def _list_unmentioned(step: Step, is_definition: bool) -> list[Variable]:
    """Return the upper limits of integration on the right of `step`, and its arguments if `is_definition`."""
    chain, (left, right) = step.chain, step.link.args
    mentioned = {formula.excerpt.text.strip() for formula in chain.sentence.formulas}
    mentioned |= left.free_variables | get_operand_names(right, (Operator.ENTRY,))
    for other in chain.sentence_chains:
        if other.formula is not chain.formula:
            mentioned.update(*[side.free_variables for side in other.sides])
    upper_limits = [node.args[3] for node in walk(right) if node.operator is Operator.INTEGRAL]
    return [
        each
        for each in list_free_occurrences(right)
        if each.name not in mentioned
        and (each in upper_limits or (is_definition and each.name in _ARGUMENT_LETTERS))
    ]
