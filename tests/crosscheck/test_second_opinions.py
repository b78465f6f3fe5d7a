from fractions import Fraction

import mpmath
import pytest

from mplproof import crosscheck
from mplproof.core.evidence import Calculation, Outcome
from mplproof.core.expressions import Number, Variable, make_call
from mplproof.core.operators import UNARY_FUNCTIONS, Operator
from mplproof.crosscheck import by_mpmath, by_sympy, by_z3, intervals
from mplproof.crosscheck.curves import curves
from mplproof.crosscheck.derivatives import derivative
from mplproof.crosscheck.evaluation import Evaluator, examine
from mplproof.crosscheck.sympy_trees import Budget, GaveUp, to_sympy, to_tree
from mplproof.elaboration.reader import Context, read_formula, read_statement

PROVED = Outcome("proved")


def read(text, base="2"):
    (statement,) = read_statement(text, Context(base=base))
    return statement


def formula(text):
    (node,) = read_formula(text, Context(base="e"))
    return node


def point(**values):
    return {name: formula(str(value)) for name, value in values.items()}


@pytest.mark.parametrize("name", UNARY_FUNCTIONS)
def test_values_and_derivatives_agree_with_sympy(name):
    node, at = make_call(Operator(name), Variable("x")), {"x": Fraction(17 if name == "acosh" else 3, 10)}
    expression = to_sympy(node, {}, "2")
    pairs = [(node, expression), (to_tree(expression), expression)]
    if name not in ("floor", "ceil"):
        pairs.append((derivative(node, "x", "2"), expression.diff(*expression.free_symbols)))
    for tree, other in pairs:
        low, high = intervals.ends(Evaluator("2", 30).value(tree, at))
        value = other.subs(*expression.free_symbols, at["x"]).evalf(80)._to_mpmath(260)
        assert low <= value <= high
        assert high - low < 1e-28


@pytest.mark.parametrize(
    ("text", "at", "expected"),
    [
        ("exp(2^(-40)) <= 1 + 2^(-40)", {}, "fails"),
        ("ln(1 + 10^(-400)) > 0", {}, "holds"),
        ("for x > 0: ln(1 + exp(-x))*exp(x) > 1/2", {"x": 10**6}, "undecided"),
        ("for x > 0: tanh(x) < 1", {"x": 10**6}, "tie"),
        ("for x > 0: exp(1/x) > 1/x^9", {"x": "10^(-400)"}, "holds"),
        ("for x > 0: exp(exp(exp(x))) > x", {"x": "10^400"}, "undecided"),
        ("for x in R: x/x = 1", {"x": 0}, "undefined"),
        ("for x in R: x^x = 1", {"x": 0}, "holds"),
        ("for x in R: x^(1/3) < 1", {"x": -8}, "undefined"),
        ("for x in R: x^(10^30 + 1) < 0", {"x": -8}, "holds"),
        ("for x in R: gamma(x) > 0", {"x": -2}, "undefined"),
        ("for x in R: gamma(x) > 0", {"x": "-3/2"}, "holds"),
        ("for x in R: diff(abs(x), x) <= 1", {"x": 0}, "undecided"),
        ("for x in R: diff(x^(3/2), x) = 0", {"x": 0}, "undecided"),
        ("for x in R: KL(1/2, x) > 10^99", {"x": 0}, "holds"),
        ("for x in R: x*KL(1/2, x) >= 0", {"x": 0}, "undefined"),
        ("for x in R: H(x) = binomial(3, 4 + x)", {"x": 1}, "holds"),
        ("for x in R: sum(sum(x, x, 1, 2), k, 1, x) = 3*x", {"x": 5}, "holds"),
        ("for x in R: sum(k, k, 1, x) = 0", {"x": -3}, "holds"),
        ("for x in R: sum(k, k, 1, x) >= 0", {"x": "1/2"}, "undefined"),
    ],
)
def test_only_what_is_certain_is_said(text, at, expected):
    assert examine(read(text), point(**at)).claim == expected


def test_nobody_elses_precision_changes():
    by_mpmath.opinion(read("for x > 0: exp(x) > 1"), PROVED)
    assert (mpmath.mp.dps, mpmath.iv.dps) == (15, 15)


@pytest.mark.parametrize(
    "text",
    [
        "for 0 < x < 1: erf(x) > 10^(-15)",
        "for x > 0: erf(x) < 1 - 10^(-40)",
        "for 0 < p < 1, 0 < q < 1: KL(p, q) > 0",
        "for 0 < p < 1, 0 < q < 1: ln(2)*KL(p, q) >= (2 + 10^(-6))*(p - q)^2",
        "for 0 <= x <= 1: x*ln(x) <= 0",
        "for x > 0, z = 2*x: z > x + 10^(-9)",
        "for m in Z, k in Z, 0 <= k <= m: binomial(m, k) < 2^m",
    ],
)
def test_the_grid_finds_boundaries_ties_and_far_points(text):
    statement = read(text)
    found = by_mpmath.opinion(statement, PROVED)
    assert found.stance == "disagrees"
    assert examine(statement, found.point).counterexample
    assert by_mpmath.opinion(statement, Outcome("tested")) == found._replace(stance="inconclusive")


@pytest.mark.parametrize(
    "text",
    [
        "for x >= 100: tanh(x) < 1",
        "for 0 < x <= 10^(-9): 1 - cos(x) > 0",
        "for x > 0, y = exp(x): ln(y) = x",
        "for x in R: sin(x)^2 + cos(x)^2 = 1",
        "acos(2*sqrt(5)/5) - acos(-3*sqrt(10)/10) + 3*pi/4 = 0",
        "20 + ln(1 + 10^(-10)) > 20",
    ],
)
def test_rounding_is_never_a_disagreement(text):
    stances = [opinion.stance for opinion in crosscheck.opinions(read(text), PROVED)]
    assert stances[1] == "agrees"
    assert "disagrees" not in stances


@pytest.mark.parametrize(
    "text",
    [
        "for C >= 0, 0 <= a <= 1: 1 - 2^(-H(a) - C) <= 1 - 2^(-H(a)) + C",
        "for 0 <= a <= 1, 0 < b < 1: abs(b - a) <= sqrt(2*a*KL(a, b)) + 2*KL(a, b)",
        "for m, b >= 1, h >= 0: exp(m*ln(2) + m*b*ln(2) - 2^(-h)*2^(h + log(m) + log(b) + 1)) < exp(0)",
        "for h >= 0, 1 - 2^(-h) <= b < 1: log(1/(1 - b)) - h >= b - (1 - 2^(-h))",
        "for 0 < x < 1: diff(-log(1 - x) - x, x) = -1 + 1/(ln(2) - x*ln(2))",
    ],
)
def test_z3_proves_from_elementary_bounds(text):
    assert by_z3.opinion(read(text), PROVED).work.startswith("Proved the claim")


@pytest.mark.parametrize(
    ("text", "covered"),
    [
        (
            "for a in Z, b in Z, 1 <= a <= b: b*H(a/b) <= (b + 1)*H(a/(b + 1))",
            "325 cases with a and b between 1 and 25",
        ),
        (
            "for m in Z, b in Z, m >= 1, b >= 1: binomial(2^b, m) <= 2^(m*b)",
            "400 cases with m and b between 1 and 20",
        ),
    ],
)
def test_z3_states_the_range_that_it_covered(text, covered):
    assert covered in by_z3.opinion(read(text), PROVED).work


@pytest.mark.parametrize(
    "text",
    [
        "for a in Z, b in Z, 1 <= a <= b: b*H(a/b) + log(1 + 1/20) <= (b + 1)*H(a/(b + 1))",
        "for n in Z, n >= 1: n^3 < factorial(n) + 40",
        "for x in R: (x - 0.3712)^2 > 0",
        "for x in R: sqrt(x) >= 0",
        "for x in R: (1/x)^2 >= 0",
    ],
)
def test_z3_finds_an_exact_point(text):
    statement = read(text)
    found = by_z3.opinion(statement, PROVED)
    assert found.stance == "disagrees"
    assert examine(statement, found.point).counterexample


def test_each_engine_judges_a_counterexample():
    statement = read("for 0 < p < 1: diff(p*(1 - p), p) = 1 - p - 2*p^2")
    true, false = (
        crosscheck.opinions(statement, Outcome("refuted", point=point(p=p))) for p in ("1/4", "1/2")
    )
    assert [opinion.stance for opinion in true] == ["agrees"] * 3
    assert "p*(2*p - 1)" in true[0].work
    assert [opinion.stance for opinion in false] == ["disagrees"] * 3


def test_a_point_outside_the_hypotheses_is_no_counterexample():
    found = crosscheck.opinions(read("for x > 1: x^2 > x"), Outcome("refuted", point=point(x=1)))
    assert [opinion.stance for opinion in found[1:]] == ["disagrees"] * 2


@pytest.mark.parametrize(("given", "stance"), [("exp(x) < x", "agrees"), ("exp(x) > 3", "disagrees")])
def test_contradictory_hypotheses(given, stance):
    found = crosscheck.opinions(read(f"for {given}: x = 7"), Outcome("vacuous"))
    assert [opinion.stance for opinion in found[1:]] == [stance] * 2


def test_the_proof_beside_an_undefined_point_is_checked_too():
    rest = read("for 0 < x <= 2: x*ln(x) <= 0"), PROVED
    outcome = Outcome("undefined", point=point(x=0), elsewhere=rest)
    found = crosscheck.opinions(read("for 0 <= x <= 2: x*ln(x) <= 0"), outcome)[1]
    assert found.stance == "disagrees"
    assert found.work.startswith("Where the claim is defined")


@pytest.mark.parametrize(
    ("kind", "text", "right", "wrong", "towards", "side"),
    [
        ("identity", "ln(a*x^2)", "ln(a) + 2*ln(x)", "ln(a) + 2*ln(x) + 10^(-30)", None, None),
        (
            "derivative",
            "x^a*erfc(x)",
            "x^a*(a*erfc(x)/x - 2*exp(-x^2)/sqrt(pi))",
            "a*x^(a - 1)*erfc(x)",
            None,
            None,
        ),
        ("limit", "exp(a*x)", "exp(a^2)", "exp(a)", "a", "below"),
        ("limit", "sin(a*x)/x", "a", "1", "0", "above"),
        ("limit", "x^2*(ln(x + 1) - ln(x) - 1/x)", "-1/2", "0", "+oo", "below"),
        ("limit", "(ln(1 + x) - x + x^2/2 - x^3/3 + x^4/4)/x^5", "1/5", "0", "0", "above"),
        ("limit", "x*ln(x) + ln(1 + a*x)/x", "a", "-oo", "0", "above"),
        ("limit", "floor(x)", "0", "1", "1", "below"),
        ("limit", "a/x", "-oo", "+oo", "0", "below"),
        ("limit", "(1 + a/x)^x", "exp(a)", "+oo", "+oo", "below"),
    ],
)
def test_sympy_derives_calculations_again(kind, text, right, wrong, towards, side):
    def end(value):
        return value if value is None or value.endswith("oo") else formula(value)

    for result, stance in ((right, "agrees"), (wrong, "disagrees")):
        calculation = Calculation(
            kind, formula(text), end(result), (point(a="1/3", x="1/5"),), "x", end(towards), side
        )
        found = by_sympy.opinion(read("0 < 1"), PROVED, [calculation])
        assert (found.stance, found.point) == (stance, None)


def test_sympy_is_stopped_by_its_count_of_calls():
    def endless():
        while True:
            to_sympy(Variable("x") + Number(1), {})

    budget = Budget(10_000)
    with pytest.raises(GaveUp):
        budget.run(3000, endless)
    assert 6900 < budget.calls < 7000


@pytest.mark.parametrize(
    "text",
    [
        "9^9^9 > 1",
        "factorial(10^9) = factorial(10^9)",
        "for a, b, c, d > 0: (a + b + c + d)^5000 = (a + b + c + d)^5000 + 0*(a + b)^4000",
        "for n in N: sum(1/k^2, k, 1, 10^9 + n) < 2",
    ],
)
def test_vast_claims_are_declined(text):
    assert "disagrees" not in [opinion.stance for opinion in crosscheck.opinions(read(text), PROVED)]


def test_curves_run_between_the_bounds_through_the_counterexample():
    statement = read("for 0 < b <= a < 1: KL(a, b) >= (a - b)^2/(2*a*(1 - a))")
    found = curves(statement, point(a="9/10", b="1/2"), variable="b")
    assert (found.xs[0], found.xs[-1], found.left[0]) == (0, 0.9, None)
    here = found.xs.index(found.at)
    assert (found.left[here], found.right[here]) == pytest.approx((0.531, 0.889), abs=1e-3)
    assert curves(read("ln(2) < 0"), {}) is None


def test_a_shannon_inequality_is_tested_by_mpmath_and_proved_by_z3():
    found = crosscheck.opinions(
        read("for A, B, C random, I(A; B) = 0: I(A, B; C) >= I(A; C) + I(B; C)"), PROVED
    )
    assert [opinion.stance for opinion in found] == ["not applicable", "agrees", "agrees"]


def test_a_false_information_inequality_gets_a_joint_distribution():
    statement = read("for A, B, C random, I(A; B) = 0: I(A; B | C) <= I(A; B)")
    _, tested, proved = crosscheck.opinions(statement, PROVED)
    assert (tested.stance, proved.stance) == ("disagrees", "inconclusive")
    assert crosscheck.opinions(statement, Outcome("refuted", point=tested.point))[1].stance == "agrees"
