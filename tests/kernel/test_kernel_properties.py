"""Each rule on random goals and arguments, with no search in front, and the algebra against mpmath.

MPLPROOF_EXAMPLES sets the number of examples for each.
"""

import os
from collections import Counter
from contextlib import suppress
from fractions import Fraction

import pytest
from flint import ctx
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from kernel_goals import (
    ORACLE,
    SCALAR_RULE_NAMES,
    compute_subgoals,
    format_goal,
    has_counterexample,
    iterate_sample_points,
    parse_cell,
    parse_statement,
)

from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import FUNCTIONS, SCALAR_COMPARATORS, Operator
from mplproof.core.traversal import walk
from mplproof.core.types import INTEGER, REAL
from mplproof.crosscheck import intervals
from mplproof.kernel.algebra.cells import ObligationCollector, SignGoal
from mplproof.kernel.algebra.functions import differentiate
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction
from mplproof.kernel.algebra.values import PRECISION_BITS, build_expression
from mplproof.kernel.errors import KernelError, UndefinedOnCellError
from mplproof.kernel.goals import RelationGoal, make_goal
from mplproof.kernel.replay import get_rule
from mplproof.kernel.rules.axioms import AXIOMS, get_axiom_statement
from mplproof.kernel.rules.sign_rules import compute_end_limit, normalize_argument

EXAMPLES = int(os.environ.get("MPLPROOF_EXAMPLES", 60))
X, N, K = Variable("x"), Variable("n"), Variable("k")
UNARY = [name for name, count in FUNCTIONS.items() if count == 1 and "log" not in name]
CELLS = ["0 < x", "0 < x < 1", "x", "-1 < x < 2", "x < 0", "0 < n; 0 < x < n", "0 < n < 1; n < x", "n; 1 < x"]
LEMMAS = [
    "t^2 >= 0",
    "t^2 > 0",
    "for t > 0: ln(t) < t",
    "for t >= 1: t <= t^2",
    "t < 1",
    "for t in Z: t <= t^2",
]
NUMBERS = [Number(Fraction(text)) for text in ("0", "1", "1", "2", "-1", "1/2", "3")]


def make_settings(examples):
    health_checks = list(HealthCheck)
    return settings(
        max_examples=examples,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=health_checks,
    )


class GoalGenerator:
    """Random goals and arguments. An argument is often a part of the goal, as it would be in a proof."""

    def __init__(self, random):
        self.random, self.pick = random, random.choice

    def draw_flag(self):
        return self.pick((False, True))

    def draw_term(
        self, names, depth=2, unary=("neg", "exp", "ln", "sqrt", "abs", "atan", "floor"), binary=()
    ):
        if not depth or self.random.random() < 0.15:
            return self.pick(
                NUMBERS if self.random.random() < 0.35 else [*map(Variable, sorted(names))] or NUMBERS
            )
        operator = self.pick(self.pick((unary, ("add", "add", "mul", "div", "pow", "max", *binary))))
        return make_call(
            Operator(operator),
            *[self.draw_term(names, depth - 1, unary, binary) for _ in range(1 if operator in unary else 2)],
        )

    def draw_link(self, names, depth=1, comparators=SCALAR_COMPARATORS):
        return make_relation(
            self.draw_term(names, depth, binary=["KL"]),
            self.pick(comparators),
            self.draw_term(names, depth - 1),
        )

    def draw_sum(self):
        limits = [self.pick((Number(0), Number(1), N)), self.pick((N, N + 1, Number(2)))]
        return make_call(Operator.SUM, self.draw_term("kx", 1), K, *limits)

    def draw_sign_goal(self):
        cell = parse_cell(self.pick(CELLS))
        collector = ObligationCollector(cell, [])
        f = normalize_argument(self.draw_term(cell.names) - self.draw_term(cell.names, 1), collector)
        if collector.obligations:
            raise KernelError("the goal is not regular")
        return SignGoal(
            cell, f * (cell.get_sample_sign(f) or 1) if self.random.random() < 0.8 else f, self.draw_flag()
        )

    def draw_relation_goal(self, rule):
        cell = parse_cell(
            self.pick(CELLS) if rule in ("cut", "exclude", "conclude", "combine", "no_integer") else ""
        )
        names = "n" if rule == "tighten" else cell.names or "nx"
        claim = self.draw_link(names, 2, SCALAR_COMPARATORS[:4] if rule == "estimate" else SCALAR_COMPARATORS)
        if rule in ("termwise", "split_range", "logarithms"):
            operator = {"termwise": "sum", "logarithms": "prod"}.get(rule) or self.pick(("sum", "prod"))
            claim = claim.with_args(make_call(Operator(operator), *self.draw_sum().args), claim.args[1])
        hypotheses = [self.draw_link(names) for _ in range(self.pick((1, 1, 2)))]
        if rule == "estimate":
            hypotheses.append(
                make_relation(self.pick([*walk(claim)][1:]), self.pick("<>") + "=" * self.draw_flag(), X)
            )
        return RelationGoal((("n", INTEGER), ("x", REAL)), tuple(hypotheses), claim, cell)

    def draw_arguments(self, rule, goal):
        pick, flag = self.pick, self.draw_flag
        root, names = (
            (build_expression(goal.function), goal.cell.names)
            if isinstance(goal, SignGoal)
            else (goal.claim, goal.names)
        )
        parts = [
            part
            for part in walk(root)
            if part.operator != Operator.RELATION and part.free_variables <= {*names}
        ]
        part, small_term, divisor = (
            pick(parts),
            self.draw_term(names, 1),
            pick((Number(1), Number(1), X, pick(parts))),
        )
        match rule:
            case "split" | "cut":
                return pick(goal.cell.names), pick([*NUMBERS, N / 2])
            case "monotone" | "hump" | "shift":
                rest = {"monotone": (flag(), flag()), "hump": (pick((divisor, Number(1))), flag())}
                return "x", divisor, *rest.get(rule, (pick((-1, 0, 1, 2)),))
            case "bound" | "use":
                return (
                    "",
                    parse_statement(pick(LEMMAS)),
                    (part,),
                    *((divisor, flag()) if rule == "bound" else ()),
                )
            case "termwise":
                others = pick(((), (self.draw_sum(),)))
                return (
                    root.args[0],
                    pick(("<=", ">=", "=")),
                    self.draw_sum(),
                    (divisor,) * len(others),
                    others,
                    flag(),
                )
            case "split_range":
                return (
                    root.args[0],
                    (end := pick((Number(0), Number(1), N - 1, N + 1))),
                    pick((end, end + 1)),
                )
            case "estimate":
                path = next(_find_paths(root, goal.given[-1].args[0]))
                return -1, path, tuple(pick((True, True, False)) for _ in path[1:]), flag()
        return {
            "logarithms": (parts[0],),
            "last": (pick("nx"),),
            "add": (part, flag()),
            "sides": (part, pick(("exp", "ln", "square"))),
            "order": (pick((("x",), ("n", "x"), ("x", "n"))),),
            "combine": ((0,), (pick((divisor, small_term)),)),
            "have": (self.draw_link(names),),
            "cases": (self.draw_link(names),),
            "branch": (
                pick(
                    [p for p in parts if p.operator in (Operator.ABS, Operator.MAX)]
                    or [make_call(Operator.ABS, part)]
                ),
            ),
            "let": (part, pick("uuux"), flag()),
            "induct": ("n", pick(NUMBERS), flag()),
            "no_integer": (pick((N, X, make_call(Operator.FLOOR, X))), pick(NUMBERS)),
            "rewrite": (part, pick((small_term, make_call(Operator.ABS, part), part * X / X))),
        }.get(rule, (0,) * len(get_rule(rule).argument_kinds))


def _find_paths(node, part):
    yield from [()] if node == part else ()
    yield from ((i, *path) for i, arg in enumerate(node.args) for path in _find_paths(arg, part))


def count_check_results(examples, check):
    """Run `check` on `examples` random generators, and count the labels that it returns."""
    result_counts = Counter()

    @make_settings(examples)
    @given(st.randoms(use_true_random=True))
    def run(random):
        with ctx.workprec(PRECISION_BITS), suppress(KernelError, intervals.Undecided):
            result_counts[check(GoalGenerator(random))] += 1

    run()
    return result_counts


# These four leave no subgoal. Boxes have their own properties; the others only compare or hand on the goal.
@pytest.mark.parametrize("rule", sorted(SCALAR_RULE_NAMES - {"boxes", "smt", "axiom", "assumption"}))
def test_a_false_goal_leaves_a_false_subgoal(rule):
    def check(generator):
        for _ in range(20):
            with suppress(KernelError):
                goal = (
                    generator.draw_sign_goal()
                    if get_rule(rule).goal_types is SignGoal
                    else generator.draw_relation_goal(rule)
                )
                subgoals = compute_subgoals(goal, rule, *generator.draw_arguments(rule, goal))
                if has_counterexample(goal):
                    has_false_subgoal = any(
                        has_counterexample(subgoal, False, fine)
                        for fine in (False, True)
                        for subgoal in subgoals[::-1]
                    )
                    assert has_false_subgoal, [format_goal(subgoal) for subgoal in (goal, *subgoals)]
                    return "false"

    assert count_check_results(EXAMPLES, check)["false"] > EXAMPLES / 4


@pytest.mark.parametrize("name", AXIOMS)
def test_an_axiom_with_any_side_changed_is_rejected(name):
    parameters = (1,) * AXIOMS[name].__code__.co_argcount
    goal = make_goal(get_axiom_statement(name, parameters))
    assert compute_subgoals(goal, "axiom", name, parameters) == ()
    with pytest.raises(KernelError):
        compute_subgoals(
            goal.with_claim(goal.claim.with_args(goal.claim.args[0] + 1, *goal.claim.args[1:])),
            "axiom",
            name,
            parameters,
        )


def _get_points_if_obligations_hold(collector):
    """Points of the cell, if no obligation fails at any of them."""
    trivial_goal = SignGoal(collector.cell, ONE, True)
    return (
        []
        if any(has_counterexample(obligation, False, True) for obligation in collector.obligations)
        else list(iterate_sample_points(trivial_goal, False))[:6]
    )


def _are_equal_at(a, b, point):
    return ORACLE.read([make_relation(a, "=", b)], point).truth in ("holds", "tie", "undecided")


def test_a_normal_form_and_its_derivative_have_the_values_of_the_source():
    def check(generator):
        collector = ObligationCollector(parse_cell(generator.pick(CELLS)), [])
        source = generator.draw_term(collector.cell.names, 3, UNARY, ("min", "KL", "binomial"))
        try:
            value = Normalizer(collector, {}, frozenset()).normalize_finite(source)
        except UndefinedOnCellError:
            for point in _get_points_if_obligations_hold(collector):
                with pytest.raises((intervals.Undefined, intervals.Undecided)):
                    ORACLE.value(source, point)
            return "undefined"
        for point in (sample_points := _get_points_if_obligations_hold(collector)):
            assert _are_equal_at(source, build_expression(value), point)
            assert _are_equal_at(
                make_call(Operator.DIFF, source, X), build_expression(differentiate(value, "x")), point
            )
        return "value" if sample_points else "obligation"

    result_counts = count_check_results(8 * EXAMPLES, check)
    assert result_counts["value"] > EXAMPLES and result_counts["undefined"] > EXAMPLES / 4


def test_a_limit_is_approached():
    def check(generator):
        collector, low = ObligationCollector(parse_cell("0 < x"), []), generator.draw_flag()
        a, b, c = (
            generator.draw_term("x", 2, ("exp", "ln", "sqrt", "atan", "sin", "erfc", "gamma", "neg"))
            for _ in "abc"
        )
        source = generator.pick((a, a - b, (a - b) / c, a * b))
        value = compute_end_limit(normalize_argument(source, collector), "x", low, collector)
        if collector.obligations:
            return "obligation"
        ORACLE.digits = 400
        try:
            near, nearer = (ORACLE.value(source, {"x": Fraction(10) ** (-k if low else k)}) for k in (12, 60))
            if isinstance(
                value, RationalFunction
            ):  # logarithms are slow, so only require the error to decrease
                errors = [
                    intervals.absolute(intervals.subtract(v, ORACLE.value(build_expression(value), {})))
                    for v in (near, nearer)
                ]
                near, nearer = map(intervals.ends, errors)
                assert nearer[0] <= max(0.97 * near[1], 1e-9)
            else:
                assert intervals.sign(intervals.subtract(nearer, near)) * value > 0
        finally:
            ORACLE.digits = 60
        return "finite" if isinstance(value, RationalFunction) else "infinite"

    result_counts = count_check_results(8 * EXAMPLES, check)
    assert min(result_counts["finite"], result_counts["infinite"]) > EXAMPLES / 4


def test_a_trivial_sign_holds():
    def check(generator):
        goal = generator.draw_sign_goal()
        if goal.cell.is_trivially_positive(goal.function, goal.strict):
            assert not has_counterexample(goal), format_goal(goal)
            return "trivial"

    assert count_check_results(8 * EXAMPLES, check)["trivial"] > EXAMPLES
