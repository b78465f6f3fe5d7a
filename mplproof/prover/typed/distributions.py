"""Tactics for finite distributions: Jensen's inequality, equal laws, and changes of measure."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.types import REAL
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.independence import Sources, get_sources
from mplproof.kernel.typed.normal_form.expectations import make_expectation
from mplproof.kernel.typed.normal_form.normalizer import Normalizer, get_normalizer
from mplproof.kernel.typed.polynomials import Polynomial, get_sort_key, make_product, make_sum
from mplproof.kernel.typed.rules.distributions import make_mass, match_equal_laws
from mplproof.kernel.typed.rules.operators import (
    FINITE_LINEAR_OPERATORS,
    refresh_bound_variable,
    replace_body,
)
from mplproof.prover.typed.arithmetic import get_difference
from mplproof.prover.typed.atoms import find_subterms
from mplproof.prover.typed.combinations import Row
from mplproof.prover.typed.elimination import Eliminator
from mplproof.prover.typed.matching import list_premises
from mplproof.prover.typed.pointwise import get_body, get_unit_density, list_linear_parts, prove_operator_sign
from mplproof.prover.typed.rows import RowCollector
from mplproof.prover.typed.search import Level, TypedSearch, tactic
from mplproof.prover.typed.tangents import list_constraints

MAX_KERNEL_COUNT = 5
# The functions whose tangents `tangents` cannot use, since they may have none.
_NONSMOOTH_FUNCTIONS = (Operator.APPLY, Operator.BINARY_ENTROPY, Operator.MAX, Operator.MIN)


def _iterate_means(normalizer: Normalizer, argument: Expr, rows: Sequence[Row]) -> Iterator[Expr]:
    """Yield `argument` as a sum or an expectation of w * x, for weights w that may add up to 1."""
    context = normalizer.context
    for coefficients, terms, rest in list_linear_parts(normalizer, normalizer.normalize(argument)):
        template = refresh_bound_variable(context, terms[0])
        if template.operator not in FINITE_LINEAR_OPERATORS:
            continue
        body = make_sum(
            [
                coefficient * get_body(term, template)
                for coefficient, term in zip(coefficients, terms, strict=True)
            ]
        )
        weights = [
            each.body / each.value
            for each in list_constraints(normalizer, rows, template)
            if each.value != Number(0)
        ]
        for weight in (*weights, *filter(None, [get_unit_density(context, template)])):
            point = normalizer.simplify(replace_body(template, body / weight))
            if point.operator is template.operator or not weights:
                point = get_body(point, template) if point.operator is template.operator else body / weight
                yield replace_body(
                    template, weight * (point + normalizer.format(rest, context.infer_shape(argument)))
                )


@tactic(72, Level.FULL)
def apply_jensen(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "<=")
    context, normalizer = goal.context, get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    collector = RowCollector(search, goal, normalizer, target)
    rows, instances = collector.list_hypothesis_rows(is_filtered=False), []
    variable = goal.with_variable("x", REAL)[1]
    for atom in target.list_atoms():
        for position, argument in enumerate(atom.args) if atom.operator in _NONSMOOTH_FUNCTIONS else ():
            if not find_subterms([argument], *FINITE_LINEAR_OPERATORS):
                continue
            dimensions = [] if context.is_scalar(argument) else context.infer_shape(argument)
            is_probability = atom.operator is Operator.BINARY_ENTROPY
            domain = (
                make_call(Operator.INTERVAL, 0, 1)
                if is_probability
                else make_call(Operator.REALS, *dimensions)
            )
            body = atom.with_args(*atom.args[:position], variable, *atom.args[position + 1 :])
            function = Binder(Operator.LAMBDA, body, variable, (domain,))
            for mean in _iterate_means(normalizer, argument, rows):
                instances += [
                    row
                    for each in ("<=", ">=")
                    for row in collector.make_theorem_rows("jensen", function, each, mean)
                ]
    return (
        Eliminator(search, goal, normalizer, rows + instances).prove(target, comparator)
        if instances
        else None
    )


@tactic(51, Level.STRUCTURAL)
def bound_by_tangent_planes(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Use the first-order bound of an unknown function that a hypothesis compares with its chords."""
    difference, comparator = get_difference(goal, "<=", "<")
    if not any(find_subterms([each], Operator.INTERVAL) for each in goal.given if isinstance(each, Binder)):
        return None
    normalizer = get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    collector = RowCollector(search, goal, normalizer, target)
    rows = collector.list_hypothesis_rows(is_filtered=False)
    sources, planes = [goal.claim, *goal.given], []
    for gradient in find_subterms(sources, Operator.GRADIENT):
        body, variable, point = gradient.args
        domain = make_call(
            Operator.REALS, *([] if goal.context.is_scalar(point) else goal.context.infer_shape(point))
        )
        for value in find_subterms(sources, Operator.APPLY):
            if (
                body.operator is Operator.APPLY
                and body.args == (value.args[0], variable)
                and value.args[1] != point
            ):
                function = make_call(Operator.LAMBDA, body, variable, domain)
                planes += [
                    row
                    for each in ("<=", ">=")
                    for row in collector.make_theorem_rows(
                        "tangent_plane", function, each, point, value.args[1]
                    )
                ]
    return Eliminator(search, goal, normalizer, rows + planes).prove(target, comparator) if planes else None


def _list_laws(goal: TypedGoal) -> list[tuple[Expr, bool]]:
    """Return each premise that two joints have the same law, with both of its directions."""
    propositions = [premise.proposition for premise in list_premises(goal) if premise.source is None]
    laws = [each for each in propositions if each.args[0].operator is Operator.TOTAL_VARIATION]
    return [(law, is_reversed) for law in laws for is_reversed in (False, True)]


def _list_decoupling_rows(goal: TypedGoal, collector: RowCollector, factor: Expr) -> Iterator[Row]:
    """Yield the instances of `decouple` for `factor` times the indicator of the random hypotheses."""
    context = goal.context
    events = [
        each
        for each in goal.given
        if each.operator is Operator.RELATION and not context.is_deterministic(each)
    ]
    for law, is_reversed in _list_laws(goal):
        copies = match_equal_laws(context, law, is_reversed)
        own_events = [
            each
            for each in events
            if get_sources(context, each).isdisjoint(copies.values())
            and get_sources(context, each) & copies.keys()
        ]
        body = make_product([factor, *[make_call(Operator.INDICATOR, each) for each in own_events]])
        others = tuple(sorted(get_sources(context, body) - copies.keys(), key=get_sort_key))
        if others:
            yield from collector.make_theorem_rows("decouple", law, is_reversed, body, others)


@tactic(56, Level.STRUCTURAL)
def use_equal_laws(search: TypedSearch, goal: TypedGoal) -> Step | None:
    difference, comparator = get_difference(goal, "=", "<=", "<")
    if not _list_laws(goal) or not goal.context.is_scalar(difference):
        return None
    normalizer = get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    collector = RowCollector(search, goal, normalizer, target)
    rows = collector.list_hypothesis_rows(is_filtered=False)
    for term in find_subterms(target.list_atoms(), Operator.EXPECTATION):
        rows += [
            row
            for law in _list_laws(goal)
            for row in collector.make_theorem_rows("equal_law", *law, term.args[0])
        ]
    rows += _list_decoupling_rows(goal, collector, Number(1))
    return Eliminator(search, goal, normalizer, rows).prove(target, comparator)


def _iterate_kernels(normalizer: Normalizer, ratio: Polynomial) -> Iterator[tuple[Expr, ...]]:
    """Yield sequences of conditional distributions whose product may be `ratio` times a joint mass."""
    context, item = normalizer.context, ratio.get_single_term()
    numerators = [atom for atom, exponent in item[0].monomial for _ in range(exponent)] if item else []
    if len(numerators) > MAX_KERNEL_COUNT or any(
        atom.operator not in (Operator.MASS, Operator.WEIGHT) for atom in numerators
    ):
        return
    for order in permutations(numerators):
        covered: Sources = frozenset()
        kernels: list[Expr] = []
        for atom in order:
            outputs, inputs = (get_sources(context, joint) for joint in atom.args[-2:])
            kernels += [make_mass(inputs - covered, covered)] if inputs - covered else []
            kernels.append(
                atom if atom.operator is Operator.WEIGHT else make_mass(outputs - covered, outputs & covered)
            )
            covered |= outputs | inputs
        yield tuple(kernels)


@tactic(66, Level.STRUCTURAL)
def change_measure(search: TypedSearch, goal: TypedGoal) -> Step | None:
    """Prove 0 <= E[-ln Z] from E[Z] <= 1, which holds if Z is a density of one measure against another."""
    difference, comparator = get_difference(goal, "<=")
    context, normalizer = goal.context, get_normalizer(goal.context)
    target = normalizer.normalize(difference)
    if not find_subterms(target.list_atoms(), Operator.MASS) or not context.is_deterministic(difference):
        return None
    collector = RowCollector(search, goal, normalizer, target)
    for coefficients, terms, rest in list_linear_parts(normalizer, target):
        scales = [
            each
            for each, term in zip(coefficients, terms, strict=True)
            if find_subterms([term], Operator.MASS)
        ]
        if terms[0].operator is not Operator.EXPECTATION or not scales:
            continue
        body = make_sum(
            [
                rest.to_expression(),
                *[each * term.args[0] for each, term in zip(coefficients, terms, strict=True)],
            ]
        )
        scale = normalizer.simplify(make_call(Operator.ABS, scales[0]))
        ratio = normalizer.simplify(make_call(Operator.EXP, -body / scale))
        tangent = ratio - 1 - make_call(Operator.LN, ratio)
        search.ensure_proof(
            goal.with_claim(make_relation(0, "<=", 1 * tangent)),
            search.continue_with_theorem("logarithm_tangent", ratio),
        )
        rows = [*filter(None, [prove_operator_sign(search, goal, make_expectation(tangent), "<=")])]
        rows += collector.list_hypothesis_rows(is_filtered=False)
        for kernels in _iterate_kernels(normalizer, normalizer.normalize(ratio)):
            rows += collector.make_theorem_rows("total_mass", kernels)
        masses = [
            (atom, count)
            for term in normalizer.normalize(ratio).terms
            for atom, count in term.monomial
            if atom.operator is Operator.MASS
        ]
        rows += _list_decoupling_rows(
            goal, collector, normalizer.simplify(ratio / Polynomial.from_term(tuple(masses)).to_expression())
        )
        if proof := Eliminator(search, goal, normalizer, rows).prove(target, comparator):
            return proof
    return None
