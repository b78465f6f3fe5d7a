"""Induction: rewrites the claim at the next value in terms of the induction hypothesis, and applies that."""

from collections.abc import Iterator
from functools import partial
from itertools import permutations, product

from mplproof.core.expressions import Expr, Number, Variable, make_relation
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import make_fresh_name, substitute, walk
from mplproof.kernel.algebra.values import build_expression
from mplproof.kernel.errors import KernelError
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.rules.sum_rules import get_term_at
from mplproof.kernel.typecheck import get_comparator, negate_relation, replace_subexpression
from mplproof.prover.discrete.plans import Plan, find_subterms, run_builders
from mplproof.prover.discrete.sums import Summation
from mplproof.prover.discrete.terms import SummandAlgebra, get_small_integer
from mplproof.prover.search_tree import Tactic


def _generate_start_values(goal: RelationGoal, n: Variable) -> Iterator[tuple[Expr, bool]]:
    """Yield each inclusive bound on `n` in the hypotheses, and whether it is a lower bound."""
    for link, (side, offset) in product(goal.given, ((n, 0), (n + 1, 1))):
        comparator, bound = get_comparator(link), link.args[link.args[0] == side]
        if comparator in ("=", "!=") or side not in link.args or n.name in bound.free_variables:
            continue
        is_lower = comparator.startswith("<") == (link.args[1] == side)
        shift = -offset
        if comparator in ("<", ">"):
            shift += 1 if is_lower else -1
        yield (bound + shift if shift else bound), is_lower


def _find_counting_variables(claim: Expr) -> set[str]:
    """Return the variables of `claim` in limits of sums and products, exponents, binomials and factorials."""
    counts: list[Expr] = []
    for node in walk(claim):
        if node.operator in RANGE_OPERATORS:
            counts += node.args[2:]
        elif node.operator is Operator.POW:
            counts.append(node.args[1])
        elif node.operator in (Operator.BINOMIAL, Operator.FACTORIAL):
            counts += node.args
    return {*count.free_variables for count in counts}


def _rewrite_successor_sum(plan: Plan, old: Expr, new: Expr) -> Plan:
    """Rewrite the claim's sum or product `new` in terms of `old`, its value at the previous index."""
    if old == new:
        return plan
    s = Summation(plan, new)
    growth = [
        get_small_integer(s.algebra.normalize(difference))
        for difference in (old.args[2] - new.args[2], new.args[3] - old.args[3])
    ]
    if not all(count in (0, 1, 2) for count in growth):
        raise KernelError("the range does not grow by a term or two")
    s = s.peel_terms(growth[0] or 0, growth[1] or 0)
    if s.node == old:
        return s.plan
    if (
        s.node.args[:2] == old.args[:2] and new.operator is Operator.PRODUCT
    ):  # the limits are equal, but written otherwise
        plan = s.plan
        for own, other in zip(s.node.args[2:], old.args[2:], strict=True):
            plan = plan if own == other else plan.add_step("rewrite", own, other)
        return plan
    weight: Expr
    potential: Expr
    potential, weight = Number(0), Number(1)
    plan = s.plan
    if s.node.args[:2] != old.args[:2]:
        results, w = s.algebra.apply_gosper(s.f, get_term_at(old, s.k))
        potential, weight, plan = (
            s.algebra.write_term(results),
            build_expression(w),
            plan.assume(*s.list_pole_conditions(w)),
        )
    return s.replace_sum(
        plan.add_step("termwise", s.node, "=", s.make_sum(potential), (weight,), (old,), False)
    )


def _make_sum_step(plan: Plan, hypothesis: Expr, name: str, successor: Expr, cost: float) -> Tactic:
    old_terms = list(dict.fromkeys(term for _, term in find_subterms(hypothesis, RANGE_OPERATORS)))
    for old in old_terms:
        plan = _rewrite_successor_sum(plan, old, substitute(old, {name: successor}))
    index = plan.goal.given.index(hypothesis)
    for old in old_terms:
        if old in hypothesis.args and len(old_terms) == 1:
            remainder = hypothesis.args[hypothesis.args[0] == old]
            if get_comparator(hypothesis) == "=":
                return (
                    plan.add_step("rewrite", old, remainder)
                    .forget_hypothesis(index)
                    .make_tactic(cost, "step")
                )
            plan = plan if index == len(plan.goal.given) - 1 else plan.add_step("have", hypothesis)
            (path, _), *others = find_subterms(plan.goal.claim, RANGE_OPERATORS)
            if not others:
                return plan.apply_estimate(path).make_tactic(cost, "step")
    for old in old_terms:
        plan = _generalize_term(plan, old, hypothesis.args != tuple(old_terms))
    return plan.make_tactic(cost * 2, "step")


def _make_ratio_step(plan: Plan, hypothesis: Expr, cost: float) -> Tactic:
    """Given the `hypothesis` a <= b, reduce the claim c <= d to c <= (d/b)*a."""
    if get_comparator(hypothesis) in ("=", "!="):
        raise KernelError("an inequality is needed")
    large = int(get_comparator(hypothesis)[0] == "<")
    b, d = hypothesis.args[large], plan.goal.claim.args[large]
    plan = plan.assume(make_relation(b, ">", 0))
    plan = plan if plan.goal.given[-1] == hypothesis else plan.add_step("have", hypothesis)
    return plan.add_step("rewrite", d, d / b * b).apply_estimate((large, 1)).make_tactic(cost, "step")


def _make_term_step(plan: Plan, hypothesis: Expr, name: str, successor: Expr, cost: float) -> Tactic:
    """Rewrite the one power or factorial term as a multiple of its previous value, and generalise that."""

    def terms(node: Expr) -> list[Expr]:
        if node.operator in (Operator.RELATION, Operator.ADD, Operator.NEG):
            return [*terms(arg) for arg in node.args]
        return [node] if name in _find_counting_variables(node) else []

    old_terms = list(dict.fromkeys(terms(hypothesis)))
    if len(old_terms) != 1:
        raise KernelError("a single such term is needed")
    (old,), algebra = old_terms, SummandAlgebra(name, old_terms[0], plan.points, plan.goal.integers)
    new = substitute(old, {name: successor})
    plan = _generalize_term(
        plan.add_step("rewrite", new, build_expression(algebra.compute_ratio(new, old)) * old), old, True
    )
    s = plan.goal.variables[-1][0]  # try the step where the hypothesis, which is linear in s, is an equation
    difference = replace_subexpression(hypothesis.args[1] - hypothesis.args[0], old, Variable(s))
    zero, one = (substitute(difference, {s: Number(value)}) for value in (0, 1))
    tight_points = [
        {**point, s: tight_value}
        for point, tight_value in zip(plan.points, plan.evaluate(zero / (zero - one)), strict=True)
    ]
    if not plan.holds_at_samples(plan.goal.claim, [point for point in tight_points if point[s] > 0]):
        raise KernelError("the induction step fails at a sample")
    return plan.make_tactic(cost, "step")


def _generalize_term(plan: Plan, term: Expr, with_sign: bool) -> Plan:
    known = [
        make_relation(term, sign, 0)
        for sign in (">", ">=")
        if with_sign and plan.holds_at_samples(make_relation(term, sign, 0))
    ]
    plan = plan.add_step("have", known[0]) if known else plan
    return plan.add_step("let", term, make_fresh_name("s", plan.goal.names), False).forget_hypothesis()


def _make_induction(root: Plan, name: str, start: Expr, upwards: bool, cost: float) -> Tactic:
    goal, n = root.goal, Variable(name)
    successor = n + 1 if upwards else n - 1
    inherited = [link for link in goal.given if name in link.free_variables]
    later_points = [
        point
        for point, difference in zip(root.points, root.evaluate(n - start), strict=True)
        if difference != 0
    ]
    points = [{**point, name: point[name] - (1 if upwards else -1)} for point in later_points]
    if not all(root.holds_at_samples(link, points) for link in inherited):
        raise KernelError("the hypotheses do not pass from one value to the one before")
    plan = root.add_step("induct", name, start, upwards)._replace(points=points)
    if any(find_subterms(goal.claim, RANGE_OPERATORS)):
        return _make_sum_step(plan, goal.claim, name, successor, cost)
    builders = [
        partial(_make_ratio_step, plan, goal.claim, cost),
        partial(_make_term_step, plan, goal.claim, name, successor, cost),
    ]
    for tactic in run_builders(
        builders[::-1] if any(side.operator is Operator.ADD for side in goal.claim.args) else builders
    ):
        return tactic
    raise KernelError("the induction step fails at a sample")


def generate_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    if not (names := sorted(_find_counting_variables(goal.claim) & goal.integers)):
        return
    root, builders, cost = Plan.from_goal(goal), [], cost / 3 if cost > 1 else cost
    left, right = goal.claim.args
    pairs = permutations(sorted(goal.claim.free_variables & goal.integers), 2)
    symmetric_pairs = [
        (x, y) for x, y in pairs if substitute(left, {x: Variable(y)}) == right
    ]  # f(x) <= f(y): start at x = y
    for name in [x for x, _ in symmetric_pairs] or names:
        n = Variable(name)
        starts = list(dict.fromkeys(_generate_start_values(goal, n)))
        lowest = [start for start, lower in starts if lower]
        for start, upwards in starts:
            start_conditions: list[Expr] = [
                make_relation(start, ">=", other) for other in lowest if upwards and other != start
            ]
            if upwards or not any(find_subterms(goal.claim, RANGE_OPERATORS)):
                builders.append(
                    partial(
                        _make_induction_from,
                        root,
                        start_conditions,
                        name,
                        start,
                        upwards,
                        cost * (1 if upwards else 2),
                    )
                )
    yield from sorted(run_builders(builders), key=lambda tactic: tactic.cost)[:3]
    for x, y in symmetric_pairs:
        condition = make_relation(Variable(x), ">=", Variable(y))
        if not (root.holds_at_samples(condition) or root.holds_at_samples(negate_relation(condition))):
            yield Tactic(cost / 2, [("cases", (condition,))])


def _make_induction_from(
    root: Plan, start_conditions: list[Expr], name: str, start: Expr, upwards: bool, cost: float
) -> Tactic:
    """Return an induction from `start` under `start_conditions`, or from `start + 1` if the step fails."""
    root = root.assume(*start_conditions)
    try:
        return _make_induction(root, name, start, upwards, cost)
    except KernelError:
        if not isinstance(start, Number) or not upwards:
            raise
    start = Number(start.value + 1)
    return _make_induction(
        root.assume(make_relation(Variable(name), ">=", start)), name, start, upwards, cost
    )
