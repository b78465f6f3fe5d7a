"""Each kind of typo in a scalar claim is undone, and the author's correction comes first."""

import time

import pytest

from mplproof import repair
from mplproof.engine.decision import decide
from mplproof.kernel.replay import replay_proof
from mplproof.repair.mutations.closed_forms import find_closed_forms
from mplproof.syntax.printers.plain import format_plain


@pytest.mark.parametrize(
    ("hypotheses", "mistyped", "expected"),
    [
        ("0 < p < 1", "diff(p*(1 - p), p) = 1 + 2*p", "diff(p*(1 - p), p) = 1 - 2*p"),
        ("x >= 0", "sin(x) >= x", "sin(x) <= x"),
        ("x in R", "1 + x < exp(x)", "1 + x <= exp(x)"),
        ("x > 0", "ln(x) <= x - 2", "ln(x) <= x - 1"),
        ("x in R", "cosh(x) <= exp(x/2)", "cosh(x) <= exp(x^2/2)"),
        ("a, b > 0", "(a/b)/(1 + a/b) = b/(a + b)", "(a/b)/(1 + a/b) = a/(a + b)"),
        ("p, q > 0", "p - q = p*(1 - p/q)", "p - q = p*(1 - q/p)"),
        ("0 < p < 1", "diff(1/(1 - p), p) = 1/(1 - p^2)", "diff(1/(1 - p), p) = 1/(1 - p)^2"),
        ("a, x > 0", "diff(1 - exp(-a*x), x) = exp(-a*x)", "diff(1 - exp(-a*x), x) = exp(-a*x)*a"),
        ("x in R", "(x + 1)^2 = x^2 + 2*x + 1 + x^3", "(x + 1)^2 = x^2 + 2*x + 1"),
        ("a, b > 0", "ln(a*b) = ln(a) + b", "ln(a*b) = ln(a) + ln(b)"),
        ("n in Z, n >= 1", "sum(k, k, 1, n) = n*(n - 1)/2", "sum(k, k, 1, n) = n*(n + 1)/2"),
        ("n in N", "2^n = sum(binomial(n, k), k, 1, n)", "2^n = sum(binomial(n, k), k, 0, n)"),
        ("a, b in R", "(a - b)^2 = a^2 + 2*a*b + b", "(a - b)^2 = a^2 - 2*a*b + b^2"),
        ("x, y, z in R", "(x + y)*exp(z) = x*exp(y) + y*exp(y)", "= x*exp(z) + y*exp(z)"),
        ("b > a", "(b^3 - a^3)/(3*(b - a)) - (a + b)^2/4 = (b - a)^2/4", "= (b - a)^2/12"),
        ("x in R", "diff(2^x, x) = 0.7*2^x", "diff(2^x, x) = ln(2)*2^x"),
        ("a, b, c > 0", "diff(a^3*b + a^3*c, a) = 3*a^2", "= 3*a^2*(b + c)"),
        ("A, B random", "I(A; B) = H(A) + H(A | B)", "I(A; B) = H(A) - H(A | B)"),
    ],
)
def test_the_typo_is_undone_first(find_repairs, hypotheses, mistyped, expected):
    first = find_repairs(f"for {hypotheses}: {mistyped}")[0]
    assert first.text.startswith(f"for {hypotheses}: ")
    assert first.text.endswith(expected)


@pytest.mark.parametrize(
    ("mistyped", "expected"),
    [
        ("1/16 = 0.625", "1/16 = 0.0625"),
        ("ln(2) < 0", "ln(2) < 1"),
        ("for x <= 1: exp(x) <= 1 + 2*x", "for 0 <= x <= 1: exp(x) <= 1 + 2*x"),
        ("ln(1 + x) <= x", "for x > -1: ln(1 + x) <= x"),
        ("for p in [0, 1]: 0 < p*(1 - p)", "for p in (0, 1): 0 < p*(1 - p)"),
    ],
)
def test_numbers_and_hypotheses_come_first(find_repairs, mistyped, expected):
    assert find_repairs(mistyped)[0].text == expected


def test_the_range_is_solved_for(find_repairs):
    summaries = [offered.summary for offered in find_repairs("for n in Z, n >= 2: n^10 <= 2^n")]
    assert "assume `n >= 59` in place of `n >= 2`" in summaries


def test_a_typo_in_a_defining_hypothesis(find_repairs):
    repairs = find_repairs("for a, b > 0, s = a*b/(a - b), a > b: 1/s = 1/a + 1/b")
    assert "assume `s = a*b/(a + b)` in place of `s = a*b/(a - b)`" in [each.summary for each in repairs]


def test_the_best_constant_is_solved_for(find_repairs):
    texts = [offered.text for offered in find_repairs("for x >= 0: 1 - 2^(-x) <= 0.693*x")]
    assert "for x >= 0: 1 - 2^(-x) <= ln(2)*x" in texts


@pytest.mark.parametrize(
    ("value", "direction", "form"), [(0.3183098861837907, 0, "1/pi"), (15.99, 1, "16"), (0.5004, -1, "1/2")]
)
def test_closed_forms(value, direction, form):
    assert format_plain(find_closed_forms(value, direction)[0][0]) == form


def test_an_edit_brings_the_hypotheses_that_it_needs(find_repairs):
    hypotheses = "m, k, a, b in Z, a >= 0, b >= 0, m > a + b, 0 <= k <= m"
    first = find_repairs(f"for {hypotheses}: (m - (a + b))*H((m - a)/(m - (a + b))) <= m*H(k/m)")[0]
    assert first.summary == "turn `m` into `k` and assume `k >= a` and `k + b <= m`"


def test_the_next_step_chooses_between_edits(find_repairs):
    bound = "for 0 < q <= p < 1: KL(p, q) >= (p - q)^2/(2*p*(1 - p))"
    step = "claim next: for 0 < q <= p < 1: q >= p - sqrt(2*p*KL(p, q))"
    assert not find_repairs(bound)[0].text.endswith("/(2*p)")
    assert find_repairs(bound, after=step)[0].text.endswith("/(2*p)")


def test_a_proved_repair_replays_and_only_the_first_is_applicable(find_repairs):
    repairs = find_repairs("for x > 0: ln(x) <= x - 2")
    assert 1 <= len(repairs) <= 3
    assert [each.clear for each in repairs] == [True] + [False] * (len(repairs) - 1)
    assert not replay_proof(repairs[0].statement, repairs[0].proof).smt_goals
    assert all(decide(each.statement, effort=0.1).verdict in ("proved", "tested") for each in repairs)


def test_two_equally_good_repairs_are_not_applicable(find_repairs):
    first, second, *_ = find_repairs("for x in R: (x - 1)^2 = x^2 + 2*x + 1")
    assert first.verdict == second.verdict == "proved"
    assert not first.clear


def test_no_repair_is_degenerate(find_repairs):
    texts = [
        offered.text.partition(": ")[2] for offered in find_repairs("for x, y in R, y = x + 1: x = x - 1")
    ]
    assert texts[0] == "x = y - 1"
    assert not {"x = x", "x = x - 0", "x - 1 = x - 1", "x = x*1"} & set(texts)


@pytest.mark.parametrize("claim", ["x > 0", "x != 0"])
def test_the_claim_is_not_assumed(find_repairs, claim):
    for offered in find_repairs(claim):
        assert offered.statement.claim not in offered.statement.given


def test_advice_distinguishes_an_error_from_a_typo(find_repairs):
    assert "real error, not a typo" in repair.format_advice(
        find_repairs("for x > 0: ln(1 + x) = sin(x)*gamma(x) + x^7")
    )
    assert repair.format_advice(find_repairs("for x > 0: ln(x) <= x - 2")) == ""


def test_the_same_claim_gets_the_same_repairs(find_repairs):
    assert find_repairs("for 0 < x < 1: 2*x <= 1 - x^2") == find_repairs("for 0 < x < 1: 2*x <= 1 - x^2")


def test_nothing_is_offered_after_the_deadline(find_repairs):
    assert find_repairs("for x > 0: ln(x) <= x - 2", deadline=time.monotonic() - 1) == ()


@pytest.mark.parametrize(
    ("mistyped", "expected"),
    [
        (r"for x > 0: \ln x \leqslant x - 2", r"for x > 0: \ln x \leqslant x - 1"),
        (r"for x \geq 0: \sin x \geq x", r"for x \geq 0: \sin x \leq x"),
        (r"\left(a+b\right)^2 = a^2 + 2\,a\,b\,b + b^2", r"\left(a+b\right)^2 = a^2 + 2\,a\,b + b^2"),
        (r"for p < 1: \frac{d}{dp} \frac{1}{1-p} = \frac{1}{1-p^2}", r"= \frac{1}{(1-p)^2}"),
        (r"for x > 0: 2^x \cdot 2 = 2^x", r"= 2^{x + 1}"),
        ("for x ∈ ℝ: (x − 1)² = x − 2x + 1", "(x − 1)² = x² − 2x + 1"),
        ("for α ∈ ℝ: (α − 1)² = α² + 2α + 1", "(α − 1)² = α² − 2α + 1"),
        ("for x ≥ 0: e^x ≥ 1 + x + x²", "e^x ≥ 1 + x + x²/2"),
    ],
)
def test_a_repair_is_in_the_authors_notation(find_repairs, apply_edits, mistyped, expected):
    (offered,) = [each for each in find_repairs(mistyped) if each.text.endswith(expected)]
    assert apply_edits(mistyped, offered.edits) == offered.text


@pytest.mark.parametrize(
    ("definition", "edit"), [("g(t) = t^2 + 3*t", (21, "3", "2")), ("g(t) = t + 2*t", (16, "", "^2"))]
)
def test_a_typo_in_a_definition_is_shown_there_and_never_applied(find_repairs, definition, edit):
    repairs = find_repairs("for y > 0: g(y) + 1 = (y + 1)^2", before=f"define {definition}")
    (inside,) = [each for each in repairs if each.text.endswith("where g(t) = t^2 + 2*t")]
    assert [each[1:] for each in inside.edits] == [(2, *edit)]
    assert not inside.clear
