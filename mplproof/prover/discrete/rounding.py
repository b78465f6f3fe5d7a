"""Replaces floors and ceilings by their bounds, or by integer variables."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from mplproof.core.expressions import Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name, walk
from mplproof.kernel.goals import RelationGoal
from mplproof.kernel.typecheck import get_comparator, get_integer_conditions
from mplproof.prover import library
from mplproof.prover.discrete import COUNTING, ROUNDING, facts
from mplproof.prover.discrete.plans import Path, Plan, build_first_tactics, find_subterms, run_builders
from mplproof.prover.search_tree import Tactic
from mplproof.prover.tactics.hints import match_pattern
from mplproof.prover.tactics.unknowns import find_outer_terms

LOG2_PATTERN = make_call(Operator.LN, Variable("a")) / make_call(Operator.LN, 2)


def _are_integers(goal: RelationGoal, *terms: Expr) -> bool:
    return all(get_integer_conditions(term, goal.integers) is not None for term in terms)


def _use_definition(plan: Plan, term: Expr) -> Plan:
    return plan.use_fact(library.get_axiom(f"the definition of {term.operator}"), *term.args)


def _relax_term(plan: Plan, target: int, path: Path, term: Expr, sharp: bool = False) -> Plan:
    link = plan.goal.claim if target < 0 else plan.goal.given[target]
    upper = plan.needs_upper_bound(link, path) == (target < 0)
    if (
        sharp
        and upper == (term.operator is Operator.CEIL)
        and (results := match_pattern(LOG2_PATTERN, term.args[0], {}))
        and not facts.FACTS_IN_PROGRESS
    ):
        return plan.use_fact(facts.get_fact(f"{term.operator} of log2"), results["a"]).apply_estimate(
            path, target
        )
    return _use_definition(plan, term).keep_one_bound(term, upper).apply_estimate(path, target)


def _relax_all_terms(plan: Plan, target: int, sharp: bool = False) -> Plan:
    while results := next(
        find_subterms(plan.goal.claim if target < 0 else plan.goal.given[target], ROUNDING), None
    ):
        plan = _relax_term(plan, target, *results, sharp)
    return plan


def generate_claim_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    terms, plan = list(find_subterms(goal.claim, ROUNDING)), Plan.from_goal(goal)
    if not terms:
        return
    builders: list[Callable[[], Plan]] = [
        partial(_relax_all_terms, plan, -1, sharp) for sharp in (False, True)
    ]
    builders += [partial(_relax_term, plan, -1, *subterm) for subterm in terms if len(terms) > 1]
    yield from build_first_tactics(builders, cost, 1)
    sign, (left, right) = get_comparator(goal.claim), goal.claim.args
    if (
        sign in ("<=", ">=")
        and _are_integers(goal, left, right)
        and not (facts.FACTS_IN_PROGRESS or any(find_subterms(goal.claim, COUNTING)))
    ):
        small, large = (left, right) if sign == "<=" else (right, left)
        yield plan.use_fact(facts.get_fact("integer gap"), small, large).make_tactic(cost * 2)


def generate_hypothesis_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    """Weaken the inequalities that contain a floor, or substitute a variable that an equation
    defines by one.
    """
    plan = Plan.from_goal(goal)
    targets = [i for i, link in enumerate(goal.given) if any(find_subterms(link, ROUNDING))]

    def weaken_hypotheses() -> Tactic:
        weaker = plan
        for i in targets:
            weaker = _relax_all_terms(weaker, i)
        return Plan.from_goal(weaker.goal)._replace(calls=weaker.calls, facts=weaker.facts).make_tactic(cost)

    def substitute_definition(i: int, x: Expr, value: Expr) -> Tactic:
        return plan.add_step("rewrite", x, value).make_tactic(cost)

    equations = [(i, goal.given[i].args) for i in targets if get_comparator(goal.given[i]) == "="]
    builders = [
        partial(substitute_definition, i, x, value)
        for i, sides in equations
        for x, value in (sides, sides[::-1])
        if x.operator is Operator.VARIABLE
        and x.free_variables <= goal.claim.free_variables - value.free_variables
    ]
    yield from run_builders([weaken_hypotheses] if targets and not equations else builders)


def introduce_integers(plan: Plan, terms: Sequence[Expr]) -> Plan:
    """Add the defining bounds of each of `terms`, then replace it, outer ones first, by an integer
    variable.
    """
    for term in terms:
        (inner,) = term.args
        quotient = (
            inner.operator is Operator.DIV
            and _are_integers(plan.goal, *inner.args)
            and not facts.FACTS_IN_PROGRESS
        )
        if quotient and plan.holds_at_samples(make_relation(inner.args[1], ">=", 1)):
            plan = plan.use_fact(facts.get_fact(f"{term.operator} of a quotient"), *inner.args)
        else:
            plan = _use_definition(plan, term)
    for term in reversed(terms):
        plan = plan.add_step("let", term, make_fresh_name("j", plan.goal.names), True).forget_hypothesis()
    return plan


def generate_integer_variable_tactics(goal: RelationGoal, cost: float) -> Iterator[Tactic]:
    limits = [
        node
        for node in walk(goal.claim)
        if node.operator in ROUNDING and node.free_variables and node.free_variables <= goal.names
    ]
    if terms := list(dict.fromkeys([*find_outer_terms(goal, ROUNDING), *limits])):
        yield Tactic(cost * len(terms), *introduce_integers(Plan.from_goal(goal), terms).make_tactic(1)[1:])
