"""Proofs by a pointwise bound, for terms and asymptotic relations that have no closed form."""

from collections.abc import Iterator
from fractions import Fraction

from mplproof.core.evidence import Step
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation, split_links
from mplproof.core.operators import MIRRORED_COMPARATORS, Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import instantiate_body, make_fresh_name, substitute
from mplproof.kernel.algebra.rational_functions import ZERO, Atom
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.calculus.fragment import CALCULUS_BINDERS, contains_calculus, get_infinity_sign
from mplproof.kernel.calculus.rules.limits import enter_tail
from mplproof.kernel.calculus.rules.subgoals import enter_range
from mplproof.kernel.calculus.singularities import find_zeros
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.typed.definedness import match_definedness_claim
from mplproof.kernel.typed.goals import TypedGoal
from mplproof.kernel.typed.propositions import get_comparator, orient_link
from mplproof.kernel.typed.replacement import replace_subterm
from mplproof.prover.calculus.antiderivatives import AntiderivativeSearch, get_coefficients
from mplproof.prover.calculus.planning import find_term, suppress_kernel_error
from mplproof.prover.calculus.region import get_region, make_lambda
from mplproof.prover.calculus.series import SeriesPlanner
from mplproof.prover.typed.scalars import generalize_as_written
from mplproof.prover.typed.search import TypedSearch

# The constants and thresholds of O(.) to try, in order.
GROWTH_BOUNDS = ((1, 1), (1024, 1), (1024, 1024))
_INEQUALITIES = ("<", "<=", ">", ">=")


def prove_by_bound(search: TypedSearch, goal: TypedGoal) -> Step | None:
    comparator = get_comparator(goal.claim)
    if comparator in ("Omega", "Theta"):
        return search.apply(goal, "growth_directions")
    with suppress_kernel_error():
        if comparator in ("O", "o"):
            return _prove_growth_bound(search, goal, comparator)
        term = find_term(goal.claim, CALCULUS_BINDERS)
        if term is not None and term.operator is Operator.LIMIT:
            return _prove_by_squeeze(search, goal, term)
        if (
            term is not None
            and term.operator is Operator.SERIES
            and match_definedness_claim(goal.claim) == term
        ):
            majorant = _replace_entries_by_bounds(goal, term.body)
            function = make_lambda(majorant, term.variable, is_integer=True)
            return None if majorant == term.body else search.apply(goal, "dominated_series", function)
        if term is not None and comparator in _INEQUALITIES:
            return _prove_inequality(search, goal, term)
    return None


def _replace_entries_by_bounds(goal: TypedGoal, node: Expr) -> Expr:
    """Return `node` with each entry of a sequence replaced by the upper bound that a hypothesis gives it."""
    if node.operator is not Operator.ENTRY or len(node.args) != 2:
        return node.with_args(*[_replace_entries_by_bounds(goal, operand) for operand in node.args])
    for hypothesis in goal.given:
        if isinstance(hypothesis, Binder) and hypothesis.operator is Operator.FORALL:
            for link in filter(
                None, map(orient_link, split_links(instantiate_body(hypothesis, node.args[1])))
            ):
                smaller, comparator, larger = link
                is_upper_bound = comparator in ("<", "<=") and smaller in (
                    node,
                    make_call(Operator.ABS, node),
                )
                if is_upper_bound and is_scalar_expression(larger):
                    return larger
    return node


def _list_hypothesis_bounds(goal: TypedGoal, function: Binder) -> list[Binder]:
    """Return lambdas that the hypotheses suggest as bounds on the body of `function`."""
    inner, variable = enter_tail(goal, function, 1)
    body = instantiate_body(function, variable)
    sides = [side for instance in inner.context.list_instances(body) for side in instance.args]
    return [
        Binder(Operator.LAMBDA, bound, variable, function.operands[:1])
        for bound in dict.fromkeys((_replace_entries_by_bounds(goal, body), *sides))
        if bound != body and is_scalar_expression(bound) and variable.name in bound.free_variables
    ]


def _prove_growth_bound(search: TypedSearch, goal: TypedGoal, comparator: str) -> Step | None:
    left, right = goal.claim.args
    if not isinstance(left, Binder) or contains_calculus(left) or contains_calculus(right):
        return None
    majorants = [(each, GROWTH_BOUNDS[:2]) for each in _list_hypothesis_bounds(goal, left) if each != left]
    for majorant, bounds in [*majorants, *([(right, GROWTH_BOUNDS)] if comparator == "O" else [])]:
        for constant, threshold in bounds:
            if proof := search.apply(goal, "growth_bound", majorant, constant, threshold):
                return proof
    return None


def _prove_by_squeeze(search: TypedSearch, goal: TypedGoal, term: Binder) -> Step | None:
    if term not in goal.claim.args or get_comparator(goal.claim) != "=":
        return None
    value = goal.claim.args[goal.claim.args[0] == term]
    for bound in _list_hypothesis_bounds(goal, term):
        for distance in dict.fromkeys((bound.body, bound.body - value)):
            majorant = bound.with_args(make_call(Operator.ABS, distance), bound.variable, *bound.operands)
            if proof := search.apply(goal, "squeeze", term, value, majorant, 1):
                return proof
    return None


def _prove_inequality(search: TypedSearch, goal: TypedGoal, term: Binder) -> Step | None:
    """Solve the claim for `term`, and prove that by a termwise bound."""
    claim = goal.claim
    if claim.args[0] != term or contains_calculus(claim.args[1]):
        isolated = _isolate_term(goal, term)
        return (
            None
            if isolated is None
            else search.with_lemmas(
                goal, [isolated], lambda each: _conclude_from_lemma(search, each, isolated)
            )
        )
    variable = enter_range(goal, term)[1]
    for bound in _generate_bounds(goal, term, variable):
        function = make_lambda(bound, variable, is_integer=term.operator is Operator.SERIES)
        if proof := search.apply(goal, "termwise_bound", function):
            return proof
    if (
        term.operator is Operator.SERIES
        and isinstance(term.operands[0], Number)
        and term.operands[0].value <= 1
    ):
        return search.apply(goal, "series_split", term, 1)
    return None


def _conclude_from_lemma(search: TypedSearch, goal: TypedGoal, lemma: Expr) -> Step | None:
    return generalize_as_written(search, goal) if lemma in goal.given else None


def _isolate_term(goal: TypedGoal, term: Binder) -> Expr | None:
    """Return the claim as an inequality between `term` and a scalar expression, if it is linear in `term`."""
    region = get_region(goal)
    name = make_fresh_name("value", dict(goal.variables).keys())
    difference = replace_subterm(goal.claim.args[0] - goal.claim.args[1], term, Variable(name))
    oracle = region.make_sample_oracle({name: Fraction(1)})
    coefficients = get_coefficients(oracle.normalize(difference), (Atom("var", name=name), 1), name)
    comparator = get_comparator(goal.claim)
    if comparator is None or not {1} <= coefficients.keys() <= {0, 1}:
        return None
    comparator = comparator if region.get_sign(coefficients[1]) > 0 else MIRRORED_COMPARATORS[comparator]
    return make_relation(term, comparator, build_expression(-coefficients.get(0, ZERO) / coefficients[1]))


def _generate_bounds(goal: TypedGoal, term: Binder, variable: Variable) -> Iterator[Expr]:
    """Yield bodies in `variable` whose integral or sum over the range of `term` may be the other side."""
    other_side, region = goal.claim.args[1], get_region(goal)
    body = instantiate_body(term, variable)
    if (majorant := _replace_entries_by_bounds(goal, body)) != body:
        yield majorant
    for bound, sign in zip(term.operands, (-1, 1), strict=False):
        for name in sorted(bound.free_variables - term.body.free_variables):
            # Express the other side as a function of the bound, and take its derivative or difference.
            oracle = region.make_sample_oracle({variable.name: Fraction(1)})
            for value in find_zeros(oracle.normalize(bound - variable), name, oracle):
                primitive = substitute(other_side, {name: build_expression(value)})
                if term.operator is Operator.SERIES:
                    yield primitive - substitute(primitive, {variable.name: variable + 1})
                else:
                    yield sign * differentiate_expression(primitive, variable.name, "e")
    if term.operator is Operator.SERIES:  # the integral test
        planner = SeriesPlanner(goal, term)
        solution = AntiderivativeSearch(planner.name, planner.oracle).find_antiderivative(
            planner.oracle.normalize(planner.body)
        )
        if solution is not None:
            primitive = build_expression(sum((value * function for value, function in solution[0]), ZERO))
            offset = -1 if get_comparator(goal.claim) in ("<", "<=") else 0
            start, stop = (
                substitute(primitive, {planner.name: variable + (offset + step)}) for step in (0, 1)
            )
            yield stop - start
    elif not any(map(get_infinity_sign, term.operands)):
        yield other_side / (term.operands[1] - term.operands[0])
    if other_side == Number(0):
        yield other_side
