"""Replaces a sum of symbolic length by a closed form or a bound."""

import operator
from collections.abc import Callable, Iterator, Sequence
from fractions import Fraction
from functools import partial, reduce
from itertools import product
from math import isnan

from mplproof.core.expressions import Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import make_fresh_name, substitute, walk
from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    RationalFunction,
    factorize,
    make_variable,
    sum_all,
)
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.rules.sum_axioms import SERIES_AXIOMS
from mplproof.kernel.rules.sum_rules import get_term_at
from mplproof.kernel.typecheck import get_comparator
from mplproof.prover import library
from mplproof.prover.discrete import ROUNDING, facts
from mplproof.prover.discrete.plans import (
    Plan,
    add_index_samples,
    build_first_tactics,
    find_path,
    find_subterms,
    run_builders,
)
from mplproof.prover.discrete.terms import (
    SummandAlgebra,
    Term,
    generate_factors,
    get_small_integer,
    multiply_factors,
)
from mplproof.prover.library import LibraryFact
from mplproof.prover.search_tree import Tactic

type PlanBuilder = Callable[[], Plan]
ZERO = Number(0)


class Summation:
    """The sum `node` in the claim of `plan`, with summand `f` in the fresh index `k`."""

    def __init__(self, plan: Plan, node: Expr) -> None:
        self.node, (_, index, self.low, self.high) = node, node.args
        self.plan = plan.assume(make_relation(self.low, "<=", self.high + 1))
        self.k = Variable(make_fresh_name(min(index.free_variables), plan.goal.names))
        self.f = get_term_at(node, self.k)
        points = add_index_samples(self.plan.points, self.k.name, self.low, self.high)
        self.algebra = SummandAlgebra(self.k.name, self.f, points, plan.goal.integers)

    def simplify_limit(self, node: Expr) -> Expr:
        """Return the limit `node` in normal form if it is a polynomial, and otherwise unchanged."""
        simple = all(
            part.operator in (Operator.VARIABLE, Operator.NUMBER, Operator.ADD, Operator.NEG, Operator.MUL)
            for part in walk(node)
        )
        return build_expression(self.algebra.normalize(node)) if simple else node

    def shift_limit(self, limit: Expr, j: int) -> Expr:
        return self.simplify_limit(limit + j) if j else limit

    def substitute_index(self, node: Expr, k: Expr) -> Expr:
        return substitute(node, {self.k.name: k})

    def make_sum(self, body: Expr) -> Expr:
        return make_call(Operator.SUM, body, self.k, self.low, self.high)

    def peel_terms(self, first: int, last: int) -> Summation:
        """Return the sum that remains after the `first` leading and `last` trailing terms are split off."""
        plan, node = self.plan, self.node
        for front in [True] * first + [False] * last:
            body, index, low, high = node.args
            end, start = (
                (low, self.simplify_limit(low + 1)) if front else (self.simplify_limit(high - 1), high)
            )
            plan = plan.assume(make_relation(low, "<=", high)).add_step("split_range", node, end, start)
            node = node.with_args(body, index, *((start, high) if front else (low, end)))
        return Summation(plan._replace(penalty=plan.penalty * 1.1), node) if first or last else self

    def get_bound_comparator(self) -> str:
        """Return the comparator of the bound on this sum that strengthens the claim."""
        claim = self.plan.goal.claim
        return "<=" if self.plan.needs_upper_bound(claim, find_path(claim, self.node)) else ">="

    def replace_sum(self, plan: Plan, old: Expr | None = None) -> Plan:
        """Replace `old` (by default this sum) by the other side of the last hypothesis of `plan`."""
        old, link = old or self.node, plan.goal.given[-1]
        if get_comparator(link) == "=":
            return plan.add_step("rewrite", *link.args).forget_hypothesis()
        path = find_path(plan.goal.claim, old)
        return plan.keep_one_bound(old, plan.needs_upper_bound(plan.goal.claim, path)).apply_estimate(path)

    def telescope(self, sign: str, potential: Expr, *conditions: Expr) -> Plan:
        plan = self.plan.assume(*conditions)
        return self.replace_sum(
            plan.add_step("termwise", self.node, sign, self.make_sum(potential), (), (), False)
        )

    def compare_termwise(
        self, sign: str, weight: Expr, other: Expr, backwards: bool, plan: Plan | None = None
    ) -> Plan:
        plan = plan or self.plan
        return self.replace_sum(
            plan.add_step("termwise", self.node, sign, self.make_sum(ZERO), (weight,), (other,), backwards)
        )

    def list_pole_conditions(self, f: RationalFunction) -> list[Expr]:
        return [
            make_relation(build_expression(p), "!=", 0)
            for p, n in factorize(f)[1]
            if n < 0 and p.free_variables and self.k.name not in p.free_variables
        ]

    def compute_weight(self, other: Expr, position: Expr) -> Expr:
        """Return the summand divided by that of `other` at `position`. The result must not depend
        on the index.
        """
        coefficient, parts = self.algebra.divide_terms(self.f, get_term_at(other, position))
        weight = self.algebra.write_term(Term(coefficient, parts))
        return (
            self.substitute_index(weight, ZERO)
            if self.k.name not in coefficient.free_variables
            else self.substitute_index(weight, self.low)
        )

    def rewrite_as_multiple(self, other: Expr, backwards: bool, plan: Plan) -> Plan:
        """Rewrite this sum as a multiple of `other`, whose terms are in reverse order if `backwards`."""
        if other == self.node:
            return plan
        position = other.args[3] - self.k + self.low if backwards else other.args[2] + self.k - self.low
        return self.compare_termwise("=", self.compute_weight(other, position), other, backwards, plan)


def _collect_builders(list_builders: Callable[[], list[PlanBuilder]]) -> list[PlanBuilder]:
    try:
        return list_builders()
    except KernelError:
        return []


def _list_closed_forms(summation: Summation) -> list[PlanBuilder]:
    """Telescope by Gosper's antidifference of the summand or its terms, or by parts that cancel
    when shifted.
    """

    def try_gosper(parts: Sequence[Expr]) -> list[PlanBuilder]:
        results = [summation.algebra.apply_gosper(part)[0] for part in parts]
        potential = reduce(operator.add, map(summation.algebra.write_term, results))
        conditions = [*summation.list_pole_conditions(term.coefficient) for term in results]
        return _list_peeled_variants(
            summation, lambda summation: summation.telescope("=", potential, *conditions)
        )

    def find_cancelling() -> list[PlanBuilder]:
        f = summation.algebra.normalize(summation.f)
        basis = [summation.algebra.shift_index(m, j) for _, m in fn.split_summands(f)[:6] for j in (0, -1)]
        basis.append(make_variable(summation.k.name))
        weights = summation.algebra.solve(f, [summation.algebra.shift_index(g, 1) - g for g in basis])
        potential = build_expression(sum_all(g * w for g, w in zip(basis, weights, strict=True)))
        return _list_peeled_variants(summation, lambda summation: summation.telescope("=", potential))

    builders = _collect_builders(partial(try_gosper, [summation.f]))
    builders = builders or (
        _collect_builders(partial(try_gosper, summation.f.args))
        if summation.f.operator is Operator.ADD
        else []
    )
    return (builders or _collect_builders(find_cancelling)) + _list_peeled_variants(
        summation, lambda summation: summation.telescope("=", ZERO)
    )


def _list_peeled_variants(
    summation: Summation, builder: Callable[[Summation], Plan], max_count: int = 1
) -> list[PlanBuilder]:
    peels = [(0, 0), (1, 0), (0, 1), *[(first, 0) for first in range(2, max_count + 1)], (1, 1)]
    return [lambda peel=peel: builder(summation.peel_terms(*peel)) for peel in peels]  # type: ignore[misc]


def _match_binomial_term(
    summation: Summation, summand: Expr | None = None
) -> tuple[RationalFunction, int, RationalFunction]:
    """Return n, j and z for which the summand is a constant times binomial(n, k + j)*z^k."""
    step, k = summation.algebra.compute_step_ratio(summand or summation.f), make_variable(summation.k.name)
    numerator_factors, denominator_factors = (
        [p for p, n in factorize(step)[1] if summation.k.name in p.free_variables and n == side]
        for side in (1, -1)
    )
    if len(numerator_factors) != 1 or len(denominator_factors) != 1:
        raise KernelError("the summand is not a binomial term")
    numerator, denominator = (
        p / fn.differentiate(p, summation.k.name) - k for (p,) in (numerator_factors, denominator_factors)
    )
    z, j = -step * (k + denominator) / (k + numerator), get_small_integer(denominator - 1)
    if j is None or summation.k.name in z.free_variables | numerator.free_variables:
        raise KernelError("the summand is not a binomial term")
    return -numerator + j, j, z


def _instantiate_sum(fact: LibraryFact, *values: Expr) -> Expr:
    """Return the sum in the claim of `fact`, at `values`."""
    point = {x: value for (x, _), value in zip(fact.statement.variables, values, strict=True)}
    return next(side for side in substitute(fact.goal.claim, point).args if side.operator is Operator.SUM)


def _apply_fact(
    summation: Summation, fact: LibraryFact, values: tuple[Expr, ...], backwards: bool = False
) -> Plan:
    """Rewrite the sum as a multiple of the one in `fact` at `values`, and replace that by its bound."""
    point = {x: value for (x, _), value in zip(fact.statement.variables, values, strict=True)}
    plan = summation.plan.assume(*[substitute(link, point) for link in fact.goal.given])
    other = _instantiate_sum(fact, *values)
    return summation.replace_sum(
        summation.rewrite_as_multiple(other, backwards, plan).use_fact(fact, *values), other
    )


def _find_bases(summation: Summation, z: RationalFunction) -> tuple[Expr, Expr]:
    """Return x and y with x/y = `z`, preferring two bases of powers in the summand."""
    bases = [
        part.args[0]
        for part, _ in summation.algebra.split_term(summation.f).parts
        if part.operator is Operator.POW
    ]
    pairs = [
        (x, y)
        for x, y in product(bases, bases)
        if summation.algebra.normalize(x) == z * summation.algebra.normalize(y)
    ]
    return pairs[0] if pairs and z != ONE else (build_expression(z), Number(1))


def _list_binomial_expansions(summation: Summation) -> list[PlanBuilder]:
    n, j, z = _match_binomial_term(summation)
    theorem, values = (
        library.get_axiom("the binomial theorem"),
        (build_expression(n), *_find_bases(summation, z)),
    )
    full_sum = _instantiate_sum(theorem, *values)
    first, last = summation.shift_limit(summation.low, j), summation.shift_limit(summation.high, j)
    part = full_sum.with_args(*full_sum.args[:2], first, last)

    def subtract_end_terms() -> Plan:
        """Rewrite the sum as the complete expansion, minus up to two terms at each end."""
        differences = [
            get_small_integer(summation.algebra.normalize(difference))
            for difference in (first, build_expression(n) - last)
        ]
        if not all(difference in (0, 1, 2) for difference in differences):
            raise KernelError("the range omits more than two terms at an end")
        ends = [Number(i) for i in range(differences[0] or 0)] + [
            build_expression(n - i) for i in range(differences[1] or 0)
        ]
        remainder = make_call(Operator.ADD, full_sum, *[-get_term_at(full_sum, end) for end in ends], 0)
        plan = summation.rewrite_as_multiple(part, False, summation.plan).add_step("rewrite", part, remainder)
        return summation.replace_sum(plan.use_fact(theorem, *values), full_sum)

    return [lambda: _apply_fact(summation, theorem, values), subtract_end_terms]


def _list_moment_reductions(summation: Summation) -> list[PlanBuilder]:
    """Rewrite a polynomial times a binomial term as a multiple of that term plus a telescoping difference."""
    coefficient, parts = summation.algebra.split_term(summation.f)
    simple = summation.make_sum(summation.algebra.write_term(Term(ONE, parts)))
    if summation.k.name not in coefficient.free_variables or not any(
        part.operator is Operator.BINOMIAL for part, _ in parts
    ):
        return []
    potential, w = summation.algebra.apply_gosper(summation.f, simple.args[0])
    arguments = (
        summation.node,
        "=",
        summation.make_sum(summation.algebra.write_term(potential)),
        (build_expression(w),),
        (simple,),
        False,
    )
    return [
        lambda: summation.replace_sum(
            summation.plan.assume(
                *summation.list_pole_conditions(potential.coefficient / w.denominator)
            ).add_step("termwise", *arguments)
        )
    ]


def _list_range_splits(summation: Summation) -> list[PlanBuilder]:
    """Split another sum with the same summand and one common limit, so that this one cancels."""

    def split(other: Expr) -> Plan:
        front = summation.algebra.normalize(other.args[2] - summation.low).is_zero
        end, start = (
            (summation.high, summation.simplify_limit(summation.high + 1))
            if front
            else (summation.simplify_limit(summation.low - 1), summation.low)
        )
        return summation.plan.add_step("split_range", other, end, start)

    others = [
        term
        for _, term in find_subterms(summation.plan.goal.claim, (Operator.SUM,))
        if term.args[:2] == summation.node.args[:2]
    ]
    shared = [o for o in others if (o.args[2] == summation.low) != (o.args[3] == summation.high)]
    return [partial(split, other) for other in shared]


def _list_termwise_equalities(summation: Summation) -> list[PlanBuilder]:
    """Rewrite the sum as a multiple of each other sum in the claim."""
    others = [
        term
        for _, term in find_subterms(summation.plan.goal.claim, (Operator.SUM,))
        if term != summation.node
    ]
    return [
        partial(summation.rewrite_as_multiple, other, backwards, summation.plan)
        for other in others
        for backwards in (False, True)
    ]


def _find_symbolic_sums(goal: RelationGoal) -> list[Expr]:
    return list(
        dict.fromkeys(
            term
            for _, term in find_subterms(goal.claim, (Operator.SUM,))
            if term.args[2].free_variables | term.args[3].free_variables
        )
    )


def _build_tactics(
    list_builders: Callable[[Summation], list[PlanBuilder]],
    plan: Plan,
    node: Expr,
    cost: float,
    max_count: int,
) -> list[Tactic]:
    return build_first_tactics(
        _collect_builders(lambda: list_builders(Summation(plan, node))), cost, max_count
    )


def _generalize_cancelling_sum(plan: Plan, node: Expr, cost: float) -> Tactic:
    """Replace the sum `node` by a variable, if the claim holds at the samples whatever its value."""
    plan = plan.add_step(
        "let", node, name := make_fresh_name("s", plan.goal.names), False
    ).forget_hypothesis()
    if not all(
        plan.holds_at_samples(substitute(plan.goal.claim, {name: Number(value)})) for value in (-50, 50)
    ):
        raise KernelError("the sum does not cancel")
    return plan.make_tactic(cost)


def generate_exact_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    plan = Plan.from_goal(goal)
    if len(plan.points) > 2:  # a variable that the hypotheses fix
        for x in sorted(goal.claim.free_variables):
            if not isnan(value := plan.evaluate_constant(Variable(x))):
                yield plan.add_step(
                    "rewrite", Variable(x), Number(Fraction(value).limit_denominator(1000))
                ).make_tactic(cost)
                return
    for node in _find_symbolic_sums(goal)[:3]:
        results = list(run_builders([partial(_generalize_cancelling_sum, plan, node, cost / 2)]))
        for list_builders in (
            _list_range_splits,
            _list_closed_forms,
            _list_binomial_expansions,
            _list_moment_reductions,
            _list_termwise_equalities,
        ):
            results = results or _build_tactics(list_builders, plan, node, cost / 2, 1)
        if results:
            yield results[0]
            return


def _list_termwise_bounds(summation: Summation) -> list[PlanBuilder]:
    """Bound each term by 0, an end term, an equal share of the other side, or the term of another sum."""
    sign, claim = summation.get_bound_comparator(), summation.plan.goal.claim
    levels = [
        summation.substitute_index(summation.f, summation.low),
        summation.substitute_index(summation.f, summation.high),
        Number(1),
        Number(-1),
    ]
    if summation.node in claim.args and not any(
        find_subterms(remainder := claim.args[claim.args[0] == summation.node], RANGE_OPERATORS)
    ):
        levels.append(remainder / (summation.high - summation.low + 1))
    is_nonempty = make_relation(summation.low, "<=", summation.high)
    builders = _list_peeled_variants(summation, lambda summation: summation.telescope(sign, ZERO))
    builders += [partial(summation.telescope, sign, level * summation.k, is_nonempty) for level in levels]
    for other in _find_symbolic_sums(summation.plan.goal):
        builders += [
            partial(summation.compare_termwise, sign, Number(1), other, backwards)
            for backwards in (False, True)
            if other != summation.node
        ]
    return builders


def _list_integral_bounds(summation: Summation) -> list[PlanBuilder]:
    """Compare each term with the integral over the unit interval before, after or around its index."""
    sign, primitive = (
        summation.get_bound_comparator(),
        build_expression(summation.algebra.find_antiderivative(summation.f)),
    )
    potentials = [
        primitive,
        summation.substitute_index(primitive, summation.k - 1),
        summation.substitute_index(primitive, summation.k - Number(Fraction(1, 2))),
    ]
    peels = [
        _list_peeled_variants(summation, partial(Summation.telescope, sign=sign, potential=F), 3)
        for F in potentials
    ]
    return [*builders for builders in zip(*peels, strict=True)]


def _list_logarithm_bounds(summation: Summation) -> list[PlanBuilder]:
    """Bound a summand ln(u) by 1 - 1/u or by u - 1."""
    if summation.f.operator is not Operator.LN:
        return []
    sign, (u,) = summation.get_bound_comparator(), summation.f.args
    return [
        partial(
            summation.compare_termwise,
            sign,
            Number(1),
            summation.make_sum(u - 1 if sign == "<=" else 1 - 1 / u),
            False,
        )
    ]


def _list_factor_bounds(summation: Summation) -> list[PlanBuilder]:
    """Replace one factor of the summand by its value at an end of the range."""
    sign, parts = summation.get_bound_comparator(), list(generate_factors(summation.f))
    dependent = [i for i, (part, _) in enumerate(parts) if summation.k.name in part.free_variables]
    builders: list[PlanBuilder] = []
    for i, end in product(dependent if len(dependent) > 1 else (), (summation.high, summation.low)):
        factor, remainder = multiply_factors(parts[i : i + 1]), multiply_factors(parts[:i] + parts[i + 1 :])
        builders.append(
            partial(
                summation.compare_termwise,
                sign,
                summation.substitute_index(factor, end),
                summation.make_sum(remainder),
                False,
            )
        )
    return builders


def _list_geometric_bounds(summation: Summation) -> list[PlanBuilder]:
    """Compare with the geometric series that has the ratio of the first two terms, or of the last two."""

    def builder(summation: Summation, end: int) -> Plan:
        k = summation.high - 1 if end else summation.low
        rate = build_expression(
            summation.algebra.normalize(
                summation.substitute_index(
                    summation.algebra.write_term(
                        summation.algebra.divide_terms(
                            summation.substitute_index(summation.f, summation.k + 1), summation.f
                        )
                    ),
                    k,
                )
            )
        )
        potential = (
            summation.substitute_index(summation.f, summation.k - 1) / (1 - 1 / rate)
            if end
            else summation.f / (rate - 1)
        )
        return summation.telescope(summation.get_bound_comparator(), potential)

    return (
        _list_peeled_variants(summation, partial(builder, end=0), 3)
        + _list_peeled_variants(summation, partial(builder, end=1))[:2]
    )


def _list_tail_bounds(summation: Summation) -> list[PlanBuilder]:
    """Bound a partial binomial expansion by the complete one, by Sauer's bound or by Chernoff's."""
    n, j, z = _match_binomial_term(summation)
    numerator, p = build_expression(n), z / (z + 1)
    builders: list[PlanBuilder] = []
    for backwards in False, True:
        d = (
            summation.simplify_limit(numerator - summation.shift_limit(summation.low, j))
            if backwards
            else summation.shift_limit(summation.high, j)
        )
        limit = summation.low if backwards else summation.high
        unrounded_limit = limit.args[0] if limit.operator in ROUNDING else limit
        fraction = build_expression(
            summation.algebra.normalize(
                (numerator - unrounded_limit - j if backwards else unrounded_limit + j) / numerator
            )
        )
        probability, size = build_expression(ONE - p if backwards else p), (numerator, d)
        bases = _find_bases(summation, z)[:: -1 if backwards else 1]
        for key, values in (
            ("head", (*size, *bases)),
            ("Sauer", size),
            ("Chernoff", (*size, probability, fraction)),
        ):
            builders.append(partial(_apply_fact, summation, facts.get_fact(key), values, backwards))
    return [] if facts.FACTS_IN_PROGRESS else builders


def _list_jensen_bounds(summation: Summation) -> list[PlanBuilder]:
    """In the expectation of a function of a binomial variable, use the function's tangent at the mean."""
    function, parts = summation.algebra.split_term(summation.f)
    weight, k = summation.algebra.write_term(Term(ONE, parts)), summation.k.name
    n, j, z = _match_binomial_term(summation, weight)
    if k not in function.free_variables:
        return []
    mean = n * z / (z + 1) - j
    value, derivative = (
        fn.substitute(f, k, mean, summation.algebra.collector)
        for f in (function, fn.differentiate(function, k))
    )
    line = summation.make_sum(
        weight
        * (build_expression(value) + build_expression(derivative) * (summation.k - build_expression(mean)))
    )
    positivity_conditions = [
        make_relation(part, ">", 0)
        for part in (*_find_bases(summation, z), build_expression(n))
        if part.free_variables
    ]
    return [
        lambda: summation.compare_termwise(
            summation.get_bound_comparator(),
            Number(1),
            line,
            False,
            summation.plan.assume(*positivity_conditions),
        )
    ]


def _list_series_bounds(summation: Summation) -> list[PlanBuilder]:
    """Match the sum with a partial sum in `SERIES_AXIOMS`, by the ratio of consecutive terms."""
    count = summation.simplify_limit(summation.high - summation.low + 1)
    builders: list[PlanBuilder] = []
    step = summation.algebra.compute_step_ratio(summation.f)
    bases = [
        part.args[0]
        for part, _ in summation.algebra.split_term(summation.f).parts
        if part.operator is Operator.POW
    ]
    for name in SERIES_AXIOMS:
        fact = library.get_axiom(name)
        for x in dict.fromkeys([*bases, *[-base for base in bases], Number(1), Number(-1)]):
            values = (count, x)[: len(fact.statement.variables)]
            if (
                summation.algebra.compute_step_ratio(
                    get_term_at(_instantiate_sum(fact, *values), summation.k - summation.low)
                )
                == step
            ):
                builders.append(partial(_apply_fact, summation, fact, values))
                break
    return builders


def generate_bounding_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    plan = Plan.from_goal(goal)
    for path, term in find_subterms(goal.claim, (Operator.ABS,)):  # |S - a| <= b is two inequalities
        if len(path) == 1 and any(find_subterms(term, RANGE_OPERATORS)):
            yield Tactic(cost, [("branch", (term,))])
            return
    products = [term for _, term in find_subterms(goal.claim, (Operator.PRODUCT,))]
    yield from build_first_tactics(
        [partial(plan.add_step, "logarithms", term) for term in products], cost * 4, 1
    )
    count = 0
    for node in _find_symbolic_sums(goal)[:2] if get_comparator(goal.claim) not in ("=", "!=") else ():
        for list_builders in (
            _list_termwise_bounds,
            _list_tail_bounds,
            _list_jensen_bounds,
            _list_series_bounds,
            _list_integral_bounds,
            _list_logarithm_bounds,
            _list_geometric_bounds,
            _list_factor_bounds,
        ):
            for tactic in _build_tactics(list_builders, plan, node, cost * 0.5 * 3**count, 2):
                count += 1
                yield tactic
            if count > 1:
                return
