"""Typos in one symbol: a comparator, a sign, a variable, a numeral, an exponent or a function name."""

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import combinations

from mplproof.core.expressions import PI, E, Number, Relation, Variable, make_call
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import replace_at_path, substitute, walk
from mplproof.core.types import INTEGER, REAL, RandomType
from mplproof.numeric.floats import to_float
from mplproof.repair.mutations.base import Kind, Replacement, compute_ratio_cost
from mplproof.repair.mutations.inventory import MAX_FRAGMENT_SIZE, Inventory
from mplproof.repair.mutations.sites import Site, generate_sites, have_same_shape
from mplproof.repair.terms import (
    ONE,
    TWO,
    ZERO,
    count_nodes,
    get_factors,
    is_unary_function,
    make_numeral,
    make_product,
    negate_term,
    replace_item,
    strip_negation,
)

MAX_NEGATED_SIZE = 30  # of an expression into which a minus sign is moved
MAX_NUMERAL_LENGTH = 12
# For each comparator, those that may have been meant.
COMPARATOR_TYPOS: dict[str, dict[str, Kind]] = {
    "<": {"<=": Kind.STRICTNESS, ">": Kind.DIRECTION, ">=": Kind.COMPARATOR, "=": Kind.COMPARATOR},
    "<=": {"<": Kind.STRICTNESS, ">=": Kind.DIRECTION, ">": Kind.COMPARATOR},
    ">": {">=": Kind.STRICTNESS, "<": Kind.DIRECTION, "<=": Kind.COMPARATOR, "=": Kind.COMPARATOR},
    ">=": {">": Kind.STRICTNESS, "<=": Kind.DIRECTION, "<": Kind.COMPARATOR},
    "=": {"<=": Kind.COMPARATOR, ">=": Kind.COMPARATOR},
    "!=": {"=": Kind.COMPARATOR, ">": Kind.STRICTNESS, "<": Kind.STRICTNESS},
    "prec": {"preceq": Kind.STRICTNESS, "succ": Kind.DIRECTION},
    "preceq": {"prec": Kind.STRICTNESS, "succeq": Kind.DIRECTION},
    "succ": {"succeq": Kind.STRICTNESS, "prec": Kind.DIRECTION},
    "succeq": {"succ": Kind.STRICTNESS, "preceq": Kind.DIRECTION},
    "O": {"Omega": Kind.DIRECTION},
    "o": {"O": Kind.STRICTNESS, "Theta": Kind.COMPARATOR, "Omega": Kind.COMPARATOR},
    "Omega": {"O": Kind.DIRECTION},
    "Theta": {"O": Kind.STRICTNESS, "Omega": Kind.STRICTNESS},
}
SIMILAR_OPERATORS = (
    (Operator.SIN, Operator.COS, Operator.TAN),
    (Operator.SINH, Operator.COSH, Operator.TANH),
    (Operator.ASIN, Operator.ACOS, Operator.ATAN),
    (Operator.SIN, Operator.SINH),
    (Operator.COS, Operator.COSH),
    (Operator.TAN, Operator.TANH),
    (Operator.MIN, Operator.MAX),
    (Operator.FLOOR, Operator.CEIL),
    (Operator.ERF, Operator.ERFC),
    (Operator.LN, Operator.LOG2),
    (Operator.LN, Operator.LOG),
    (Operator.LN, Operator.EXP),
    (Operator.GAMMA, Operator.FACTORIAL),
    (Operator.SUM, Operator.PRODUCT),
    (Operator.SUM_OVER, Operator.PRODUCT_OVER),
    (Operator.MAX_OVER, Operator.MIN_OVER),
    (Operator.SUPREMUM, Operator.INFIMUM),
    (Operator.ARGMAX, Operator.ARGMIN),
    (Operator.TRACE, Operator.DETERMINANT),
    (Operator.MAX_EIGENVALUE, Operator.MIN_EIGENVALUE),
)
# A minus sign in front of an argument of these belongs elsewhere, or makes it undefined.
_UNSIGNED_PARENTS = (
    *(Operator.NEG, Operator.MUL, Operator.DIV, Operator.MATMUL, Operator.TRANSPOSE, Operator.INVERSE),
    *(Operator.BINOMIAL, Operator.FACTORIAL, Operator.BINARY_ENTROPY, Operator.KL, Operator.ENTRY),
    *(Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM, Operator.TRACE, Operator.LAMBDA),
)
_COUNTING_PARENTS = (Operator.BINOMIAL, Operator.FACTORIAL, Operator.GAMMA)
_ASYMMETRIC_OPERATORS = (Operator.KL, Operator.BINOMIAL, Operator.POW, Operator.RELATIVE_ENTROPY)


def mutate_comparators(relation: Relation) -> Iterator[Replacement]:
    """Change one comparator of `relation`, or the strictness or direction of all."""
    comparators = relation.comparators
    for index, old in enumerate(comparators):
        for new, kind in COMPARATOR_TYPOS.get(old, {}).items():
            yield Replacement(
                kind, Relation(relation.args, replace_item(comparators, index, new)), 0, (old, new)
            )
    for kind in (Kind.STRICTNESS, Kind.DIRECTION) if len(comparators) > 1 else ():
        changed = tuple(
            next((new for new, each in COMPARATOR_TYPOS.get(old, {}).items() if each is kind), old)
            for old in comparators
        )
        yield Replacement(kind, Relation(relation.args, changed), 0.5, comparators)


def mutate_signs(site: Site) -> Iterator[Replacement]:
    node, is_negation = site.node, site.node.operator is Operator.NEG
    if site.parent is Operator.ADD:
        is_sign_written = site.path[-1] > 0 or is_negation
        yield Replacement(Kind.TERM_SIGN, negate_term(node), 0 if is_sign_written else 1, negate_term(node))
        coefficient, *factors = get_factors(strip_negation(node))
        if factors and isinstance(coefficient, Number):  # a coefficient of 1 or -1 is not written
            product = make_product(*factors)
            yield Replacement(Kind.CONSTANT, product if is_negation else -product, 2.5, node)
    elif is_negation:
        yield Replacement(Kind.NEGATION, node.args[0], 0, node)
    elif site.parent not in _UNSIGNED_PARENTS and node != ZERO:
        extra_cost = (node.operator in (Operator.ADD, Operator.NUMBER)) + 0.2 * (not site.is_side)
        yield Replacement(Kind.NEGATION, -node, extra_cost, node)
    if is_negation and count_nodes(node) < MAX_NEGATED_SIZE:  # the minus belongs in an argument
        for inner in generate_sites(node.args[0], site.environment):
            if is_unary_function(inner.parent) or inner.is_exponent:
                moved = replace_at_path(node.args[0], inner.path, negate_term(inner.node))
                yield Replacement(Kind.BRACKETS, moved, 1, (node, inner.path))
    if node.operator is Operator.ADD and len(node.args) == 2 and node.args[1].operator is Operator.NEG:
        yield Replacement(Kind.SWAP, node.args[1].args[0] - node.args[0], -0.4, node)


def mutate_variable(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    """Replace a variable or a constant by another variable of its type, or shift it by one."""
    node, variables = site.node, inventory.list_variables(site, site.type)
    choice_cost = math.log(max(1, len(variables) - 1))
    if not isinstance(node, Variable):
        for variable in variables:
            is_dimension = variable.name in inventory.dimension_names and isinstance(node, Number)
            yield Replacement(Kind.SYMBOL, variable, choice_cost - 1.5 * is_dimension, (node, variable))
        return
    declared = site.environment[node.name]
    for variable in variables:
        is_other_sort = isinstance(declared, RandomType) != isinstance(
            site.environment[variable.name], RandomType
        )
        if not site.is_index or site.environment[variable.name] is INTEGER:
            yield Replacement(Kind.VARIABLE, variable, choice_cost + 4 * is_other_sort, (node, variable))
    if not site.is_scalar:
        return
    for number in (ONE, TWO):
        yield Replacement(Kind.SYMBOL, number, 0.5, (node, number))
    is_count = site.is_exponent or site.parent in _COUNTING_PARENTS
    kind = Kind.INDEX if site.is_index or site.is_limit else Kind.OFF_BY_ONE
    shift_cost = 0 if not is_count else -2.0 if node in site.bound_variables else -1.5
    yield Replacement(kind, node + 1, shift_cost, (node, 1))
    yield Replacement(kind, node - 1, shift_cost, (node, -1))
    yield Replacement(Kind.MISSING_TERM, 1 - node, 2, (node, "complement"))
    if site.parent is Operator.MUL:
        yield Replacement(Kind.INVERTED_FRACTION, 1 / node, 0, node)


def mutate_variable_uses(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    """Swap two variables throughout a subexpression, or rename all uses of one in it."""
    node = site.node
    if any(each.operator is Operator.DIFF for each in walk(node)):
        return
    used = [
        each for each in (*inventory.variables, *site.bound_variables) if each.name in node.free_variables
    ]

    def count_arguments_with(*variables: Variable) -> int:
        return sum(any(each.name in arg.free_variables for each in variables) for arg in node.args)

    def count_uses(*variables: Variable) -> int:
        return sum(each in variables for each in walk(node))

    def list_peers(variable: Variable) -> list[Variable]:
        declared = site.environment[variable.name]
        value_type = declared.element if isinstance(declared, RandomType) else declared
        peers = inventory.list_variables(site, value_type)
        is_random = isinstance(declared, RandomType)
        return [each for each in peers if isinstance(site.environment[each.name], RandomType) == is_random]

    for first, second in combinations(used, 2):
        peers = list_peers(first)
        if second in peers and (site.is_side or count_arguments_with(first, second) > 1):
            swapped = substitute(node, {first.name: second, second.name: first})
            extra_cost = math.log(max(1, len(peers) - 1)) / 2 + count_uses(first, second) / 2 - 1
            yield Replacement(Kind.SWAP, swapped, extra_cost, (first, second))
    for old in used:
        if count_arguments_with(old) > 1:
            peers = list_peers(old)
            extra_cost = math.log(max(1, len(peers) - 1)) + 1.5 + count_uses(old) / 2
            for new in peers:
                yield Replacement(Kind.VARIABLE, substitute(node, {old.name: new}), extra_cost, (old, new))


def mutate_subexpression(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    """Swap the arguments of an asymmetric function, or replace a subexpression by a similar one."""
    node = site.node
    if node.operator in _ASYMMETRIC_OPERATORS:
        swapped = make_call(node.operator, *node.args[::-1])
        yield Replacement(Kind.SWAP, swapped, 2 * (node.operator is Operator.POW), node)
    if count_nodes(node) <= MAX_FRAGMENT_SIZE:
        for expression, value_type, cost in inventory.list_fragments(site):
            if expression.operator is node.operator and have_same_shape(value_type, site.type):
                yield Replacement(Kind.COPIED, expression, cost - 2, (node, expression))


def mutate_constant(site: Site) -> Iterator[Replacement]:
    node = site.node
    if node.operator in (Operator.E, Operator.PI):
        yield Replacement(Kind.SYMBOL, TWO, 0, (node, TWO))
    if not isinstance(node, Number):
        return
    value = node.value
    if value.denominator == 1:
        nearby = {value + 1: 0.0, value - 1: 0.0, 2 * value: 0.3, value / 2: 0.3}
        distant = {Fraction(other): other / 8 + 2 * (value > 20) for other in range(11)}
        for new_value, extra_cost in (distant | nearby).items():
            if new_value >= 0 and new_value.denominator == 1:
                kind = Kind.NEARBY_CONSTANT if new_value in nearby else Kind.CONSTANT
                is_unusual = (new_value == 0 and not (site.is_limit or site.is_index)) or (
                    site.is_exponent and new_value > 3
                )
                yield Replacement(kind, Number(new_value), extra_cost + is_unusual, (node, new_value))
        symbols = ((E, 0 if value == 2 else 2), (PI, 2), (ONE / 2, 0 if value in (1, 2) else 2))
        for symbol, symbol_cost in () if site.is_index or site.is_limit else symbols:
            yield Replacement(Kind.SYMBOL, symbol, symbol_cost, (node, symbol))
    for text in _list_digit_typos(node.text or str(value)):
        digit_cost = 1 + compute_ratio_cost(float(text), to_float(value))
        yield Replacement(Kind.DIGIT, make_numeral(text), digit_cost, (node, text))


def _list_digit_typos(text: str) -> list[str]:
    """Return the numerals that differ from `text` by one digit, by a transposition, or by a zero."""
    if not 2 <= len(text) <= MAX_NUMERAL_LENGTH or not text.replace(".", "", 1).isdecimal():
        return []
    positions = range(len(text))
    variants = [text[:i] + text[i + 1 :] for i in positions]
    variants += [text[:i] + text[i + 1] + text[i] + text[i + 2 :] for i in positions[:-1]]
    variants += [text[: i + 1] + "0" + text[i + 1 :] for i in positions]
    variants += [
        text[:i] + digit + text[i + 1 :] for i in positions if text[i] != "." for digit in "0123456789"
    ]
    return [
        variant
        for variant in dict.fromkeys(variants)
        if "." not in (variant[0], variant[-1]) and (variant[0] != "0" or variant[1:2] in ("", "."))
    ]


def mutate_exponent(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    node = site.node
    if node.operator is Operator.POW:
        base, exponent = node.args
        cost = 2 * compute_ratio_cost(to_float(exponent.value), 2) if isinstance(exponent, Number) else 0.5
        yield Replacement(Kind.SPURIOUS_POWER, base, cost, (node, 1))
    elif node not in (ONE, ZERO):
        needs_brackets = node.operator in (Operator.MUL, Operator.ADD, Operator.DIV) and not site.is_bracketed
        site_cost = 2 * isinstance(node, Number) + needs_brackets
        for exponent, cost in ((TWO, 0), (Number(3), 1.2), (Number(4), 2.2), (-ONE, 2.5)):
            yield Replacement(Kind.MISSING_POWER, node**exponent, cost + site_cost, (node, exponent))
        for variable in inventory.list_variables(site, REAL):
            cost = 2.5 - (site.environment[variable.name] is INTEGER)
            yield Replacement(Kind.MISSING_POWER, node**variable, cost + site_cost, (node, variable))
    if node.operator is Operator.EXP:
        yield Replacement(Kind.SYMBOL, TWO ** node.args[0], 0, (Operator.EXP, 2))


def mutate_function(site: Site) -> Iterator[Replacement]:
    """Remove a function, replace it by a similar one, or apply a missing one."""
    node = site.node
    if is_unary_function(node.operator):
        yield Replacement(
            Kind.FUNCTION, node.args[0], -1.5 * (node.operator is Operator.SQRT), (node.operator, None)
        )
    for operator in dict.fromkeys(*group for group in SIMILAR_OPERATORS if node.operator in group):
        extra_cost = -0.5 if is_unary_function(operator) or operator in RANGE_OPERATORS else -1.5
        yield Replacement(
            Kind.FUNCTION, make_call(operator, *node.args), extra_cost, (node.operator, operator)
        )
    if node in (ONE, ZERO) or not site.is_scalar:
        return
    is_second_moment = node.operator in (
        Operator.VARIANCE,
        Operator.SUM,
        Operator.EXPECTATION,
        Operator.TRACE,
    )
    costs = {Operator.SQRT: -2.0 if is_second_moment else 0.0, Operator.LN: 0.7, Operator.EXP: 1.5}
    if node.free_variables:
        costs[Operator.ABS] = -0.5
        if all(site.environment[name] is INTEGER for name in node.free_variables):
            costs[Operator.FACTORIAL] = 0.7
        if node.operator is Operator.DIV:
            costs |= {Operator.FLOOR: 1.0, Operator.CEIL: 1.0}
    for operator, cost in costs.items():
        extra_cost = cost + (not site.is_bracketed) / 2
        yield Replacement(Kind.FUNCTION, make_call(operator, node), extra_cost, (node, operator))
