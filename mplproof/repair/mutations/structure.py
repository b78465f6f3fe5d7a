"""Typos in the structure of a formula: an operand too many or too few, a wrong operator, or brackets."""

from collections.abc import Iterator
from itertools import pairwise

from mplproof.core.expressions import Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.repair.mutations.base import Kind, Replacement
from mplproof.repair.mutations.inventory import Fragment, Inventory
from mplproof.repair.mutations.sites import Site, have_same_shape
from mplproof.repair.terms import (
    ONE,
    TWO,
    ZERO,
    count_nodes,
    get_factors,
    get_terms,
    insert_factor,
    is_unary_function,
    join_operands,
    make_product,
    make_sum,
    replace_item,
    strip_negation,
)

_INFIX_OPERATORS = (Operator.ADD, Operator.MUL, Operator.DIV)


def remove_operands(node: Expr) -> Iterator[Replacement]:
    """Remove one term, factor, numerator or denominator."""
    args = node.args
    if node.operator in (Operator.ADD, Operator.MUL, Operator.MATMUL):
        for index, operand in enumerate(args):
            remainder = join_operands(node.operator, args[:index] + args[index + 1 :])
            cost = _get_removal_cost(operand, is_factor=node.operator is Operator.MUL)
            yield Replacement(Kind.SPURIOUS_OPERAND, remainder, cost, operand)
    if node.operator is Operator.DIV:
        numerator, denominator = args
        yield Replacement(Kind.SPURIOUS_OPERAND, numerator, _get_removal_cost(denominator, True), denominator)
        if numerator.operator not in (Operator.MUL, Operator.NUMBER):
            yield Replacement(
                Kind.SPURIOUS_OPERAND, ONE / denominator, 0.5 + count_nodes(numerator) / 10, numerator
            )


def _get_removal_cost(operand: Expr, is_factor: bool) -> float:
    """A spurious factor of 2 or 1/2 is as likely as a wrong constant."""
    return -1.0 if is_factor and operand in (TWO, ONE / TWO) else count_nodes(operand) / 10


def mutate_operator(node: Expr) -> Iterator[Replacement]:
    """Invert a fraction, or replace one infix operator by another."""
    args = node.args
    match node.operator:
        case Operator.DIV:
            yield Replacement(
                Kind.INVERTED_FRACTION, args[1] if args[0] == ONE else args[1] / args[0], 0, node
            )
            yield Replacement(Kind.OPERATOR, make_product(*get_factors(args[0]), args[1]), 0, ("/", "*"))
        case Operator.POW:
            yield Replacement(Kind.OPERATOR, args[0] * args[1], 1, ("^", "*"))
        case Operator.MUL:
            for index in range(1, len(args)):
                left, right = make_product(*args[:index]), make_product(*args[index:])
                power = make_product(*args[: index - 1], args[index - 1] ** args[index], *args[index + 1 :])
                yield Replacement(Kind.OPERATOR, left + right, 0, ("*", "+"))
                yield Replacement(Kind.OPERATOR, left - right, 0.5, ("*", "-"))
                yield Replacement(
                    Kind.OPERATOR, make_product(left / args[index], *args[index + 1 :]), 0, ("*", "/")
                )
                yield Replacement(Kind.OPERATOR, power, 1, ("*", "^"))
        case Operator.ADD:
            for index in range(1, len(args)):
                if args[index].operator is not Operator.NEG:
                    product = make_product(*get_factors(args[index - 1]), args[index])
                    merged = make_sum(*args[: index - 1], product, *args[index + 1 :])
                    yield Replacement(Kind.OPERATOR, merged, 0.5, ("+", "*"))


def move_brackets(node: Expr) -> Iterator[Replacement]:
    """Let an operator take more or fewer of its neighbours, as if a bracket closed later or earlier."""
    for moved in (*_widen_operands(node), *_narrow_operands(node)):
        yield Replacement(Kind.BRACKETS, moved, float(moved.operator is Operator.SUM), node)
    inner = node.args[0] if node.args else node
    if node.operator in (Operator.POW, Operator.DIV) and _is_call(inner):  # f(x)^2 as f(x^2)
        moved = inner.with_args(make_call(node.operator, inner.args[0], node.args[1]), *inner.args[1:])
        yield Replacement(Kind.BRACKETS, _drop_location(moved), 0.5 * (node.operator is Operator.DIV), node)
    if _is_call(node) and inner.operator is Operator.POW:
        base, exponent = inner.args
        yield Replacement(Kind.BRACKETS, make_call(node.operator, base, *node.args[1:]) ** exponent, 0, node)
    if node.operator is Operator.DIV and inner.operator is Operator.POW:
        yield Replacement(Kind.BRACKETS, (inner.args[0] / node.args[1]) ** inner.args[1], 0.5, node)


def _drop_location(node: Expr) -> Expr:
    return make_call(node.operator, *node.args)


def _is_call(node: Expr) -> bool:
    """Return whether the first argument of `node` is written after a name, as in `ln x` or `E[X]`."""
    return is_unary_function(node.operator) or node.operator in (Operator.EXPECTATION, Operator.SUM)


def _get_outer_arguments(node: Expr) -> tuple[int | None, int | None]:
    """Return the indices of the arguments that begin and end the text of `node`, or None."""
    if node.operator in (Operator.MUL, Operator.DIV, Operator.POW):
        return 0, len(node.args) - 1
    is_prefix = node.operator in (Operator.NEG, Operator.SUM) or is_unary_function(node.operator)
    return None, 0 if is_prefix else None


def _replace_argument(node: Expr, index: int, argument: Expr) -> Expr:
    return make_call(node.operator, *replace_item(node.args, index, argument))


def _widen_operands(node: Expr) -> Iterator[Expr]:
    """Read `a*b + c` as `a*(b + c)`, `1 - p^2` as `(1 - p)^2`, and `a/b*c` as `a/(b*c)`."""
    operator, args = node.operator, node.args
    for index, operand in enumerate(args) if operator in (Operator.ADD, Operator.MUL) else ():
        is_negated, inner = operand.operator is Operator.NEG, strip_negation(operand)
        first, last = _get_outer_arguments(inner)
        if first is not None and index > 0:
            leading = -inner.args[first] if is_negated else inner.args[first]
            widened = _replace_argument(inner, first, join_operands(operator, (args[index - 1], leading)))
            yield join_operands(operator, (*args[: index - 1], widened, *args[index + 1 :]))
        for end in sorted({index + 2, len(args)}) if index + 1 < len(args) else ():
            before, absorbed, after = args[:index], args[index + 1 : end], args[end:]
            if last is not None:
                widened = _replace_argument(
                    inner, last, join_operands(operator, (inner.args[last], *absorbed))
                )
                yield join_operands(operator, (*before, -widened if is_negated else widened, *after))
            if is_negated:
                yield join_operands(operator, (*before, -join_operands(operator, (inner, *absorbed)), *after))


def _narrow_operands(node: Expr) -> Iterator[Expr]:
    """Read `a*(b + c)` as `a*b + c`, `(1 - p)^2` as `1 - p^2`, and `ln(x/2)` as `ln(x)/2`."""
    first, last = _get_outer_arguments(node)
    if last is not None and (inner := node.args[last]).operator in _INFIX_OPERATORS:
        narrowed = _replace_argument(node, last, join_operands(inner.operator, inner.args[:-1]))
        yield make_call(inner.operator, narrowed, inner.args[-1])
    if first is not None and (inner := node.args[first]).operator in _INFIX_OPERATORS:
        narrowed = _replace_argument(node, first, strip_negation(inner.args[-1]))
        is_negated = inner.args[-1].operator is Operator.NEG
        yield make_call(inner.operator, *inner.args[:-1], -narrowed if is_negated else narrowed)


def insert_operands(site: Site, inventory: Inventory) -> Iterator[Replacement]:
    """Insert a missing term, factor or divisor, each at one position, since order does not change a value."""
    if site.node == ZERO:
        return
    for fragment in inventory.list_fragments(site):
        if have_same_shape(fragment.type, site.type):
            yield from _insert_term(site, fragment, is_leading=fragment.expression in inventory.leading_terms)
        if fragment.is_scalar and fragment.expression != ONE and not (site.is_index or site.is_limit):
            yield from _insert_factor(site, fragment, inventory)


def _insert_term(site: Site, fragment: Fragment, is_leading: bool) -> Iterator[Replacement]:
    node, term = site.node, fragment.expression
    if site.is_term or (isinstance(node, Number) and not term.free_variables):
        return
    is_in_product = site.parent in (Operator.MUL, Operator.DIV, Operator.POW, Operator.MATMUL)
    needs_brackets = is_in_product and node.operator is not Operator.ADD and not site.is_bracketed
    cost = max(fragment.cost, 0.7) + needs_brackets - 2 * (term == ONE and (site.is_limit or site.is_index))
    terms = get_terms(node)
    is_leading = is_leading or (site.is_side and term == ONE and not is_scalar_expression(node))
    added = make_sum(term, *terms) if is_leading else make_sum(*terms, term)
    yield Replacement(Kind.MISSING_TERM, added, cost, ("+", term))
    yield Replacement(Kind.MISSING_TERM, make_sum(*terms, -term), cost, ("-", term))


def _insert_factor(site: Site, fragment: Fragment, inventory: Inventory) -> Iterator[Replacement]:
    node, factor = site.node, fragment.expression
    is_reciprocal = factor.operator is Operator.DIV and factor.args[0] == ONE
    if site.parent in (Operator.MUL, Operator.MATMUL) or node.operator is Operator.DIV:
        return
    if isinstance(node, Number) and isinstance(factor, Number):
        return
    is_sum = node.operator is Operator.ADD
    if not is_reciprocal:
        is_leading = not (site.is_scalar and is_scalar_expression(node)) and is_scalar_expression(factor)
        product = factor if node == ONE else insert_factor(node, factor, is_leading)
        leading, *others = get_factors(node)
        if is_leading and others and leading.operator is Operator.DIV and leading.args[0] == ONE:
            product = make_product(factor / leading.args[1], *others)
        pairs = pairwise(get_factors(product))
        is_habitual = any(factor in pair and pair in inventory.factor_pairs for pair in pairs)
        cost = fragment.cost + (is_sum and not site.is_bracketed) + 1.5 * (node == ONE) - 2.5 * is_habitual
        yield Replacement(Kind.MISSING_FACTOR, product, cost, factor)
        if site.parent is not Operator.DIV:
            yield Replacement(Kind.MISSING_DIVISOR, divide_by(node, factor), fragment.cost + is_sum, factor)


def divide_by(node: Expr, divisor: Expr) -> Expr:
    """Return `node / divisor`, with a leading fraction where an author of LaTeX would write one."""
    factors = get_factors(node)
    if factors[0].operator is Operator.DIV and len(factors) > 1:
        numerator, denominator = factors[0].args
        return make_product(numerator / insert_factor(denominator, divisor), *factors[1:])
    bases = [factor.args[0] if factor.operator is Operator.POW else factor for factor in factors]
    is_monomial = all(isinstance(base, Variable) or not base.args for base in bases)
    is_latex = node.location is not None and "\\" in node.location.excerpt.text
    if is_monomial or not is_latex or divisor.args:
        return node / divisor
    if isinstance(factors[0], Number):
        return make_product(factors[0] / divisor, *factors[1:])
    return make_product(ONE / divisor, *factors)
