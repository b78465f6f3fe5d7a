"""Each calculus rule, applied with no search to a false claim, refuses it or leaves a false subgoal."""

import pytest

from mplproof.core.evidence import SearchOptions
from mplproof.core.expressions import INFINITY, PI, Binder, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.elaboration.reader import read_statement
from mplproof.engine.decision import decide
from mplproof.kernel.calculus.expander import atan, ln
from mplproof.kernel.calculus.integer_ranges import holds_from_index
from mplproof.kernel.calculus.rules.tables import DUPLICATION_FORMULA
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typed.application import apply_typed_rule
from mplproof.kernel.typed.goals import make_typed_goal

TERM = object()  # stands for the first binder or derivative in the claim
x, k, n = map(Variable, "xkn")
ZERO, ONE = Number(0), Number(1)


def make_function(body, variable=x):
    domain = Operator.REALS if variable == x else Operator.INTEGERS
    return make_call(Operator.LAMBDA, body, variable, make_call(domain))


def apply_rule(statement, rule, arguments):
    goal = make_typed_goal(read_statement(statement)[0] if isinstance(statement, str) else statement)
    terms = [node for node in walk(goal.claim) if isinstance(node, Binder) or node.operator is Operator.DIFF]
    return apply_typed_rule(goal, rule, tuple(terms[0] if each is TERM else each for each in arguments))


FALSE_SUBGOAL_CASES = {
    "a pole inside the range": (
        "integral(1/x^2, x, -1, 1) = -2",
        "antiderivative",
        (TERM, make_function(-1 / x), (ONE, -ONE), (), ()),
    ),
    "an antiderivative with a jump": (
        "integral(1/(1 + x^2), x, -1, 1) = -pi/2",
        "antiderivative",
        (TERM, make_function(-atan(1 / x)), (PI / 4, -PI / 4), (), ()),
    ),
    "an infinite end value": (
        "integral(1/x, x, 0, 1) = 0",
        "antiderivative",
        (TERM, make_function(ln(x)), (ZERO, ZERO), (), ()),
    ),
    "reversed bounds": (
        "integral(x, x, 1, 0) = 0",
        "antiderivative",
        (TERM, make_function(ZERO), (ZERO, ZERO), (), ()),
    ),
    "a substitution that is not monotonic": (
        "integral(2*x*x^2, x, -1, 2) = 15/2",
        "integral_substitution",
        (TERM, make_function(x**2), True, ONE, make_call(Operator.INTEGRAL, x, x, 1, 4)),
    ),
    "a substitution onto another range": (
        "integral(x, x, 0, 1) = 2",
        "integral_substitution",
        (TERM, make_function(x), True, ONE, make_call(Operator.INTEGRAL, x, x, 0, 2)),
    ),
    "unequal bounds": ("integral(x, x, 0, 1) = 0", "integral_empty", (TERM,)),
    "an empty interval": ("integral(1, x in [1, 0]) = -1", "integral_interval", (TERM,)),
    "telescoping across a pole": (
        "sum(1/(k - 3) - 1/(k - 2), k, 0, inf) = -1/3",
        "antidifference",
        (TERM, make_function(-1 / (k - 3), k), ZERO, (), (), 1),
    ),
    "telescoping with no limit": (
        "sum((-1)^k, k, 0, inf) = 1/2",
        "antidifference",
        (TERM, make_function(-(Number(-1) ** k) / 2, k), ZERO, (), (), 1),
    ),
    "an identity at even indices only": (
        "sum((1 - (-1)^k)/2^k, k, 0, inf) = 0",
        "antidifference",
        (TERM, make_function(ZERO, k), ZERO, (), (), 2),
    ),
    "a range of negative length": (
        "for n in Z: sum(1, k, 1, n) = n",
        "closed_form",
        (TERM, make_function(k, k)),
    ),
    "the edge of the disk": (
        "for -1 <= x < 1: sum(x^k, k, 0, inf) = 1/(1 - x)",
        "table_entry",
        ("the geometric series", (x,)),
    ),
    "a parameter's boundary value in a limit": (
        "for a >= 0: limit(1/n^a, n, inf) = 0",
        "limit_value",
        (TERM, (ONE,)),
    ),
    "a leading coefficient that can vanish": (
        "for a >= 0: a*n^2 + n = Theta(n^2) as n -> inf",
        "growth_order",
        ((ONE,),),
    ),
    "an undefined summand": ("sum(1/(k - 3), k, 1, n) = O(n) as n -> inf", "growth_order", ((),)),
    "a bound that fails later": (
        "n = O(ln(n)) as n -> inf",
        "growth_bound",
        (make_function(ln(n), n), 1000, 2),
    ),
    "bodies that differ": (
        "limit(1/n, n, inf) = 1",
        "eventually_equal",
        (TERM, make_function(ONE, n), 1),
    ),
    "a majorant that does not vanish": (
        "limit(sin(n), n, inf) = 0",
        "squeeze",
        (TERM, ZERO, make_function(ONE, n), 1),
    ),
    "convergent tails around a pole": (
        "integral(1/x^2, x, -1, inf) = integral(1/x^2, x, -1, inf)",
        "convergence",
        (TERM, ()),
    ),
    "a divergent majorant": (
        "sum(1/k, k, 1, inf) = sum(1/k, k, 1, inf)",
        "dominated_series",
        (make_function(1 / k, k),),
    ),
    "a bound on a divergent series": (
        "sum(-1/k, k, 1, inf) <= 0",
        "termwise_bound",
        (make_function(ZERO, k),),
    ),
    "an unbounded Riemann sum": (
        "limit(sum(1/k, k, 1, n), n, inf) = integral(1/x, x, 0, 1)",
        "riemann_sum",
        (TERM, make_function(1 / x)),
    ),
    "an integrand that is undefined at the bound": (
        "for x in R: diff(integral(abs(t)/t, t, 1, x), x) = 1",
        "integral_derivative",
        (TERM, (-INFINITY, INFINITY)),
    ),
    "opposite signs": ("exp(1) = -exp(1)", "equal_logarithms", ()),
    "a pole of gamma": ("for x in R: gamma(x) = gamma(x)", "gamma_duplication", (DUPLICATION_FORMULA, x)),
}


@pytest.mark.parametrize("name", FALSE_SUBGOAL_CASES)
def test_rule_leaves_a_false_side_condition(name):
    statement, rule, arguments = FALSE_SUBGOAL_CASES[name]
    subgoals = apply_rule(statement, rule, arguments)
    has_main_subgoal = rule not in (
        "growth_order",
        "growth_bound",
        "convergence",
        "dominated_series",
        "equal_logarithms",
    )
    verdicts = (
        decide(subgoal.statement, effort=0.3, options=SearchOptions(proving=0)).verdict
        for subgoal in (subgoals[:-1] if has_main_subgoal else subgoals)
    )
    assert any(verdict in ("refuted", "undefined") for verdict in verdicts)


@pytest.mark.parametrize(
    ("statement", "rule", "arguments", "message"),
    [
        ("limit(n, n, inf) = 5", "limit_value", (TERM, ()), "the limit is infinite"),
        ("limit((-1)^n, n, inf) = 1", "limit_value", (TERM, ()), "different limits"),
        ("for a > 0: limit(a/n, n, inf) = 0", "limit_value", (TERM, ()), "one number for each parameter"),
        ("n = o(n) as n -> inf", "growth_order", ((),), "false at the sample"),
        ("n = O(n) as n -> inf", "growth_directions", (), "not an Omega or a Theta"),
        ("sum(1/k, k, 1, inf) = sum(1/k, k, 1, inf)", "convergence", (TERM, ()), "behavior of the tails"),
        (
            "integral(floor(x), x, 0, 2) = integral(floor(x), x, 0, 2)",
            "convergence",
            (TERM, ()),
            "discontinuous",
        ),
        ("sum(1/k^2, k, 1, inf) < 1.6", "enclosure", (), "do not show"),
        ("sum(1/k^2, k, 1, inf) = 1", "table_entry", ("zeta(3)", ()), "no table entry"),
        ("sum(1/k^2, k, 2, inf) = pi^2/6", "table_entry", ("zeta(2)", ()), "not in the claim"),
        ("sum(1/k^2, k, 1, inf) = 1", "series_split", (TERM, 0), "count must be"),
        (
            "integral(1/x^2, x, inf, 1) = 0",
            "antiderivative",
            (TERM, make_function(ZERO), (ZERO, ZERO), (), ()),
            "reversed",
        ),
        (
            "for x > 0: diff(integral(x*t, t, 0, x), x) = x^2",
            "integral_derivative",
            (TERM, (ZERO, INFINITY)),
            "depends on x",
        ),
        ("pi approx 22/7", "approximation", (), "needs a nonzero decimal"),
    ],
)
def test_rule_refuses(statement, rule, arguments, message):
    with pytest.raises(KernelError, match=message):
        apply_rule(statement, rule, arguments)


def test_equation_with_infinity_does_not_make_a_series_finite():
    series = make_call(Operator.SERIES, 1 / k, k, 1)
    goal = make_typed_goal(Statement((), (make_relation(series, "=", INFINITY),), make_relation(0, "<", 0)))
    assert not goal.context.is_defined(series)


@pytest.mark.parametrize(
    ("relation", "expected"),
    [
        (make_relation(1 / (k + 1), "<=", 1), True),
        (make_relation(make_call(Operator.ABS, Number(-1) ** k), "=", 1), True),
        (make_relation(1 / (k - 3) ** 2, ">", 0), False),
        (make_relation((k - 1000) ** 2, ">", 0), False),
        (make_relation(k, "<", 10**9), False),
    ],
)
def test_relation_on_an_infinite_range(relation, expected):
    assert holds_from_index(relation, "k", 0) is expected
