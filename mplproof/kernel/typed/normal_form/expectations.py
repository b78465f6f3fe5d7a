"""Normal forms of expectations, variances, indicators, masses and entropies.

Random variables take finitely many values, so every expectation is a finite weighted sum.
"""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation, split_links
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.kernel.typed.independence import Sources, get_sources, is_independent, make_joint
from mplproof.kernel.typed.normal_form.linearity import Integrand, apply_linear_operator
from mplproof.kernel.typed.normal_form.matrices import strip_transpose
from mplproof.kernel.typed.polynomials import (
    ONE,
    ZERO,
    Polynomial,
    get_sort_key,
    make_matrix_product,
    make_product,
)
from mplproof.kernel.typed.positivity import transpose
from mplproof.kernel.typed.propositions import orient_link
from mplproof.kernel.typed.replacement import rename_bound_variable
from mplproof.kernel.typed.signs import COMPARATOR_SIGNS, Sign

if TYPE_CHECKING:
    from mplproof.kernel.typed.normal_form.normalizer import Normalizer

MAX_PARTITIONED_SOURCES = 6


def make_expectation(body: Expr, given: Iterable[Expr] = ()) -> Expr:
    return make_call(Operator.EXPECTATION, body, make_joint(given))


def normalize_probability(normalizer: Normalizer, node: Expr) -> Polynomial | None:
    """Return the normal form of an operator of probability, or None if it is an atom."""
    context = normalizer.context
    match node.operator, node.args:
        case Operator.EXPECTATION, (body, joint):
            return _normalize_expectation(normalizer, body, get_sources(context, joint))
        case Operator.EXPECTATION, (body, joint, event):
            return normalizer.normalize(node.with_args(body * event, joint) / node.with_args(event, joint))
        case (Operator.VARIANCE, (first as second, joint)) | (Operator.COVARIANCE, (first, second, joint)):
            first_mean, second_mean = (
                make_expectation(first, joint.args),
                make_expectation(second, joint.args),
            )
            moment = make_expectation(make_matrix_product([first, transpose(second)]), joint.args)
            return normalizer.normalize(moment - make_matrix_product([first_mean, transpose(second_mean)]))
        case Operator.INDICATOR, propositions:
            links = [link for proposition in propositions for link in split_links(proposition)]
            return normalizer.multiply(*[_normalize_indicator(normalizer, link) for link in links])
        case Operator.MASS, (first, second):
            joint_mass = _make_mass(normalizer, get_sources(context, first) | get_sources(context, second))
            return normalizer.multiply(
                joint_mass, normalizer.invert(_make_mass(normalizer, get_sources(context, second)))
            )
        case Operator.ENTROPY, joints:
            return -normalizer.normalize(
                make_expectation(make_call(Operator.LN, make_call(Operator.MASS, *joints)))
            )
        case Operator.INFORMATION, (first, second, given):
            conditional = make_call(Operator.ENTROPY, first, make_joint((*second.args, *given.args)))
            return normalizer.normalize(make_call(Operator.ENTROPY, first, given) - conditional)
        case Operator.RELATIVE_ENTROPY, (weight, reference):
            if context.has_sign(weight, Sign.POSITIVE):
                return normalizer.normalize(weight * make_call(Operator.LN, weight / reference))
    return None


def _normalize_indicator(normalizer: Normalizer, proposition: Expr) -> Polynomial:
    """Return the indicator of one comparison by those of `0 <= p` and `0 = p`, for a monic or antimonic p."""
    context, link = normalizer.context, orient_link(proposition)
    if proposition.operator is Operator.OR:
        return ONE - normalizer.normalize(
            make_product([1 - make_call(Operator.INDICATOR, each) for each in proposition.args])
        )
    if link is None or link[1] not in COMPARATOR_SIGNS or not context.is_scalar(link[0]):
        return Polynomial.from_atom(
            make_call(Operator.INDICATOR, normalizer.rename_bound_variables(proposition))
        )
    left, comparator, right = link
    if comparator in ("<", "!="):
        return ONE - _normalize_indicator(
            normalizer, make_relation(right, "<=" if comparator == "<" else "=", left)
        )
    if comparator == "<=" and (left.operator is Operator.MAX or right.operator is Operator.MIN):
        pairs = (
            [(each, right) for each in left.args]
            if left.operator is Operator.MAX
            else [(left, each) for each in right.args]
        )
        return normalizer.multiply(
            *[_normalize_indicator(normalizer, make_relation(low, "<=", high)) for low, high in pairs]
        )
    if comparator == "<=" and (left.operator is Operator.MIN or right.operator is Operator.MAX):
        pairs = (
            [(each, right) for each in left.args]
            if left.operator is Operator.MIN
            else [(left, each) for each in right.args]
        )
        return ONE - normalizer.multiply(
            *[_normalize_indicator(normalizer, make_relation(high, "<", low)) for low, high in pairs]
        )
    difference = normalizer.normalize(right - left)
    sign = context.infer_sign(difference.to_expression())
    if sign in COMPARATOR_SIGNS[comparator] or not sign & COMPARATOR_SIGNS[comparator]:
        return ONE if sign in COMPARATOR_SIGNS[comparator] else ZERO
    leading_coefficient = difference.list_terms()[0][1]
    scaled = difference.scale(1 / (leading_coefficient if comparator == "=" else abs(leading_coefficient)))
    return Polynomial.from_atom(
        make_call(Operator.INDICATOR, make_relation(0, comparator, scaled.to_expression()))
    )


def _list_bipartitions(sources: Sources) -> list[tuple[Sources, Sources]]:
    ordered = sorted(sources, key=get_sort_key)
    masks = range(1, 2 ** len(ordered) // 2) if len(ordered) <= MAX_PARTITIONED_SOURCES else range(0)
    parts = [frozenset(source for bit, source in enumerate(ordered) if mask >> bit & 1) for mask in masks]
    return [(part, sources - part) for part in parts]


def _make_mass(normalizer: Normalizer, sources: Sources) -> Polynomial:
    """Return the probability of the values that `sources` take: a product if they are independent."""
    for first, second in _list_bipartitions(sources):
        if is_independent(normalizer.context, first, second):
            return _make_mass(normalizer, first) * _make_mass(normalizer, second)
    return (
        Polynomial.from_atom(make_call(Operator.MASS, make_joint(sources), make_joint(())))
        if sources
        else ONE
    )


def _normalize_expectation(normalizer: Normalizer, body: Expr, given: Sources) -> Polynomial:
    """Return E[`body` | `given`] by linearity. A function of `given` is constant under it."""
    context = normalizer.context

    def average(integrand: Integrand) -> Polynomial:
        if not integrand.factors and not integrand.word:
            return ONE
        for rewrite in (_exchange_with_sum, _apply_tower_rule, _apply_independence):
            if (rewritten := rewrite(normalizer, integrand, given)) is not None:
                return normalizer.normalize(rewritten)
        return normalizer.make_atom(make_expectation(normalizer.simplify(integrand.to_expression()), given))

    return apply_linear_operator(
        normalizer,
        normalizer,
        normalizer.normalize(body),
        lambda each: get_sources(context, each) <= given,
        average,
    )


def _list_linear_factors(integrand: Integrand) -> list[Expr]:
    """Return the factors of `integrand`, with those of each scalar product in its place."""
    scalars = [
        part
        for each in integrand.factors
        for part in (each.args if each.operator is Operator.MATMUL else (each,))
    ]
    return [strip_transpose(factor) for factor in (*scalars, *integrand.word)]


def _replace_linear_factor(integrand: Integrand, position: int, replacement: Expr) -> Expr:
    """Return `integrand` with `replacement` for the item of `_list_linear_factors` at `position`."""
    remaining = position + 1

    def visit(factor: Expr) -> Expr:
        nonlocal remaining
        if factor.operator in (Operator.MATMUL, Operator.TRANSPOSE):
            return factor.with_args(*map(visit, factor.args))
        remaining -= 1
        return factor if remaining else replacement

    return Integrand(tuple(map(visit, integrand.factors)), tuple(map(visit, integrand.word))).to_expression()


def _exchange_with_sum(normalizer: Normalizer, integrand: Integrand, given: Sources) -> Expr | None:
    """Return the expectation of a multiple of a finite sum as the sum of the expectations."""
    context = normalizer.context
    squares = [
        each for each in integrand.factors if each.operator is Operator.POW and each.args[1] == Number(2)
    ]
    for square in squares:
        if square.args[0].operator is Operator.SUM:
            others = [factor for factor in integrand.factors if factor is not square]
            integrand = Integrand((*others, square.args[0], square.args[0]), integrand.word)
    for position, factor in enumerate(_list_linear_factors(integrand)):
        if isinstance(factor, Binder) and factor.operator in (Operator.SUM, Operator.SUM_OVER):
            factor = rename_bound_variable(factor, frozenset(context.environment))
            summand = make_expectation(_replace_linear_factor(integrand, position, factor.body), given)
            return factor.with_args(summand, *factor.args[1:])
    return None


def _apply_tower_rule(normalizer: Normalizer, integrand: Integrand, given: Sources) -> Expr | None:
    """Return E[Y E[X | G] | F] as E[Y X | F], for F in G and a function Y of G, or condition Y on G.

    A single conditional expectation is removed. With several, every factor becomes a function of G.
    """
    context, factors = normalizer.context, _list_linear_factors(integrand)
    conditionals = [
        node
        for factor in factors
        for node in walk(factor)
        if node.operator is Operator.EXPECTATION and node.args[1].args
    ]
    for conditional in conditionals:
        if not conditional.free_variables <= context.environment.keys():
            continue
        finer = get_sources(context, conditional)
        if not given < finer:
            continue
        if all(get_sources(context, factor) <= finer for factor in factors):
            if len(conditionals) == 1 and conditional in factors:
                body = _replace_linear_factor(integrand, factors.index(conditional), conditional.args[0])
                return make_expectation(body, given)
        elif len(set(conditionals)) == 1 and not integrand.word:
            varying = [factor for factor in integrand.factors if not get_sources(context, factor) <= finer]
            if not any(conditional in walk(factor) for factor in varying):
                return make_expectation(make_expectation(integrand.to_expression(), finer), given)
    return None


def _apply_independence(normalizer: Normalizer, integrand: Integrand, given: Sources) -> Expr | None:
    """Return an expectation without a condition that is independent of it, or as a product of two."""
    context = normalizer.context
    factors = _list_linear_factors(integrand)
    factor_sources = [get_sources(context, factor) - given for factor in factors]
    sources = get_sources(context, integrand.to_expression())
    if given and is_independent(context, sources, given):
        return make_expectation(integrand.to_expression())
    for parts in _list_bipartitions(sources - given):
        if not all(each <= parts[0] or each <= parts[1] for each in factor_sources):
            continue
        if not is_independent(context, *parts, given):
            continue
        for part in parts:
            positions = [index for index, each in enumerate(factor_sources) if each and each <= part]
            if len(positions) == 1:
                mean = make_expectation(factors[positions[0]], given)
                return make_expectation(_replace_linear_factor(integrand, positions[0], mean), given)
            scalars = [each for each in integrand.factors if get_sources(context, each) - given <= part]
            other_factors = tuple(each for each in integrand.factors if each not in scalars)
            remainder = Integrand(other_factors, integrand.word).to_expression()
            if scalars and get_sources(context, remainder).isdisjoint(part):
                return make_expectation(make_product(scalars), given) * make_expectation(remainder, given)
    return None
