"""Each notation is read as it is meant, or in all its readings, or is refused with the right location."""

import pytest

from mplproof.core.source import Excerpt
from mplproof.core.traversal import walk
from mplproof.elaboration.reader import (
    Context,
    read_definition,
    read_formula,
    read_hypotheses,
    read_statement,
)
from mplproof.syntax.errors import LimitError, ReadError
from mplproof.syntax.printers.plain import format_plain

TEX = Context(base="e", latex=True)
NATS = Context(base="e")


def format_readings(text, context=NATS):
    return [format_plain(statement) for statement in read_statement(text, context)]


def make_context(*texts):
    context = NATS
    for text in texts:
        context = context.define(read_definition(text, context))
    return context


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        (r"t(1+t)", "t*(1 + t)"),
        (r"u(v-w) = uv - uw", "u*(v - w) = u*v - u*w"),
        (r"\frac{2}{s(1-s)}", "2/(s*(1 - s))"),
        (r"\mu \left(1 + \mu\right)", "mu*(1 + mu)"),
        (r"3 {c}_{j} - y", "3*c_j - y"),
        (r"\left( d \right)^3", "d^3"),
        (r"\pi_2 - \pi", "pi_2 - pi"),
        (r"0 \lt s \leqslant t \neq 2", "0 < s <= t != 2"),
        (r"u\ v \, w", "u*v*w"),
        (r"\log_2{n} / m", "log2(n)/m"),
        (r"\log_b y", "ln(y)/ln(b)"),
        (r"\ln y^3", "ln(y^3)"),
        (r"\ln 3y", "ln(3*y)"),
        (r"\ln 3 \cdot y", "ln(3)*y"),
        (r"\ln \cosh y \ln z", "ln(cosh(y))*ln(z)"),
        (r"\ln(2+y)\,z", "ln(2 + y)*z"),
        (r"\sin^k y - \ln^2(y)", "sin(y)^k - ln(y)^2"),
        (r"\tan^{-1} y", "atan(y)"),
        (r"\frac34 y + \frac1\kappa", "3/4*y + 1/kappa"),
        (r"2\sqrt(y) + \sqrt[3]{y}", "2*sqrt(y) + y^(1/3)"),
        (r"\mathrm{e}^{-y}", "e^(-y)"),
        (r"-2^{\frac13}", "-2^(1/3)"),
        (r"\frac{d}{dt}(t^3) - t", "diff(t^3, t) - t"),
        (r"\frac{d}{dt} t(1-t)", "diff(t*(1 - t), t)"),
        (r"\frac{\partial^2}{\partial s \partial t} st", "diff(diff(s*t, t), s)"),
        (r"\frac{d}{d+1}", "d/(d + 1)"),
        (r"q_{min}^2 + y^3_j", "q_min^2 + y_j^3"),
        (r"n_+ + n_- + n^+ + c_{1,1} + c_{11}", "n_pos + n_neg + n_plus + c_1_1 + c_11"),
        (r"\widetilde{L} - L^\star + L^* + {\tilde L}_i'", "L_tilde - L_star + L_star + L_tilde_i_prime"),
        (r"w^{(t)} + w_{t+1} + w^{(t-1)}", "w_supt + w_tplus1 + w^(t - 1)"),
        (r"3\Bigl[y – 1\Bigr]", "3*(y - 1)"),
        (r"\left| 1 - \lvert y \rvert \right| + 2|y||z|", "abs(1 - abs(y)) + 2*abs(y)*abs(z)"),
        (r"||y| - |z||", "abs(abs(y) - abs(z))"),
        (r"\operatorname{erfc}(y) \ge 0 \,.", "erfc(y) >= 0"),
        (r"{m \choose 2} {m - 1 \over 2}", "binomial(m, 2)*((m - 1)/2)"),
        (r"\gamma(1 - \gamma) \Gamma(y)", "gamma*(1 - gamma)*gamma(y)"),
        (r"2D_{\mathsf{KL}}\left(p \middle\| q\right) + mH(p)", "2*KL(p, q) + m*H(p)"),
        (r"\max\{y, z\} (y)_+ \lfloor y \rfloor n!", "max(y, z)*max(y, 0)*floor(y)*factorial(n)"),
        (r"\sum_{k=1}^n \frac1k - \frac{1}{k+1}", "sum(1/k - 1/(k + 1), k, 1, n)"),
        (r"\prod_{1 \le k \le n} (1 + k) - 1", "prod(1 + k, k, 1, n) - 1"),
        (r"y &\stackrel{(a)}{\le} \underbrace{z}_{>0} \\ &= 1 \tag{2}", "y <= z = 1"),
        (r"\frac{a}{H}(1 + y) y^n(1 - y)", "a/H*(1 + y)*y^n*(1 - y)"),
        (r"m^2 2^{-y}", "m^2*2^(-y)"),
    ],
)
def test_latex_with_one_meaning(text, meaning):
    assert [format_plain(node) for node in read_formula(text, TEX)] == [meaning]


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("for 0 < α < ½: α < 2α(1 − α)", "for 0 < alpha < 1/2: alpha < 2*alpha*(1 - alpha)"),
        ("∀ 𝑦 ∈ ℕ:\u00a0√𝑦 + 𝑦² ≥ 2⁻¹·y₁", "for y in Z, y >= 0: sqrt(y) + y^2 >= 2^(-1)*y_1"),
        ("for a, b in [0, 1), c in (0, inf): a < c", "for 0 <= a < 1, 0 <= b < 1, 0 < c: a < c"),
        ("for a, b >= 0 and k in {1, ..., 5}: a < k", "for k in Z, a >= 0, b >= 0, 1 <= k <= 5: a < k"),
        ("for x in R, y in R, 0 < x, y < 1: x < y", "for x, y in R, 0 < x, y < 1: x < y"),
        ("for e <= x: e > 2", "for e <= x: e > 2"),
        ("for 0 < e < 1: e < 1", "for e in R, 0 < e < 1: e < 1"),
        ("for N >= 1, R > 0: N > -R", "for N >= 1, R > 0: N > -R"),
        (r"for 2*lam > 0: \sqrt{lam} > 0", "for 2*lam > 0: sqrt(lam) > 0"),
        (r"for a, b > 0, ab > 1: \sqrt{ab} > 1", "for a > 0, b > 0, a*b > 1: sqrt(a*b) > 1"),
        (r"\forall y \ge 1 \qquad y > 0", "for y >= 1: y > 0"),
        (r"y > 0 \quad \text{for all } y \ge 1", "for y >= 1: y > 0"),
        ("y > 1 => y^2 > 1", "for y > 1: y^2 > 1"),
        ("-2**-y^2 != 1e-3 + .50", "-2^(-y^2) != 0.001 + 0.50"),
        ("\ufeffFor all\ty > 0:\r\n y > 0\n", "for y > 0: y > 0"),
    ],
)
def test_statements_with_one_meaning(text, meaning):
    assert format_readings(text) == [meaning]


@pytest.mark.parametrize(
    ("text", "readings"),
    [
        ("1/3y", {"1/3*y", "1/(3*y)"}),
        (r"\ln(y)^3", {"ln(y)^3", "ln(y^3)"}),
        (r"\ln y/2", {"ln(y)/2", "ln(y/2)"}),
        (r"\ln 3\,\mu", {"ln(3)*mu", "ln(3*mu)"}),
        (r"\sum_{j=0}^m j - 2", {"sum(j, j, 0, m) - 2", "sum(j - 2, j, 0, m)"}),
        (r"2\frac{1}{4}", {"2*(1/4)", "2 + 1/4"}),
        ("|u|v|w|", {"abs(u)*v*abs(w)", "abs(u*abs(v)*w)"}),
        ("$3^12$", {"3^12", "3^1*2"}),
        ("2e-2", {"0.02", "2*e - 2"}),
        ("e^2y", {"e^2*y", "e^(2*y)"}),
        ("√2y", {"sqrt(2)*y", "sqrt(2*y)"}),
        ("n!= 1", {"n != 1", "factorial(n) = 1"}),
    ],
)
def test_ambiguous_forms_have_every_reading(text, readings):
    assert {format_plain(node) for node in read_formula(text)} == readings


def test_a_decorated_name_is_not_the_index_of_a_sum():
    assert format_readings(r"x < \sum_{k=1}^{x} x + k^{+}") == [
        "x < sum(x, k, 1, x) + k_plus",
        "x < sum(x + k_plus, k, 1, x)",
    ]


def test_a_list_between_two_bounds_has_two_readings():
    assert [len(statement.given) for statement in read_statement("for 0 < x, y < 1: x < y")] == [2, 4]


def test_the_base_matters_only_where_it_is_used():
    assert [statement.base for statement in read_statement("for H(p) > 0: p > 0")] == ["2", "e"]
    assert [statement.base for statement in read_statement("log(3) > 1", Context("2"))] == ["2"]
    assert len(read_statement("ln(3) > log2(2)")) == 1
    assert len(read_statement("for I(A; B) = 0: 2*H(A | B) >= H(A)/3")) == 1
    assert len(read_statement("I(A; B) <= 1")) == len(read_statement("I(A; B) <= H(A)*H(B)")) == 2


@pytest.mark.parametrize(
    ("text", "source_text", "message", "suggestion"),
    [
        ("2 (y + 3 > 0", "(", "never closed", "`)`"),
        ("y + 3) > 0", ")", "closes nothing", "remove"),
        ("f(t + 1) > 0", "f", "function or a factor", "f*("),
        ("f(s, t) > 0", "f", "not a known function", "define"),
        ("sinn(y) > 0", "sinn", "function", "`sin`"),
        ("for x, y > 0: xy > 0", "xy", "one variable or a product", "x*y"),
        (r"\frac{1}{ln2} > 1", "ln2", "product", "ln(2)"),
        (r"\sqr{y} > 0", r"\sqr", "unknown command", r"\sqrt"),
        (r"1 \pm y > 0", r"\pm", "two values", ""),
        ("log(8, 2) = 3", "log(8, 2)", "one argument", "log(x)/log(b)"),
        ("max(y) = y", "max(y)", "two or more", ""),
        ("diff(y^2, ln(y)) = 0", "ln(y)", "variable", "diff(f, x)"),
        ("sum(1, e, 1, 3) = 3", "e", "index", "letter"),
        (r"\sum_k k > 0", r"\sum", "limits", "k=1"),
        (r"\sum_{k=1}^3 k + \sum_{j=1}^3 jk > 0", "k", "outside this sum", "brackets"),
        (r"\frac{dy}{dx} = 0", "y", "depends", "define"),
        (r"y^-1 > 0 \,", "-", "only the sign", "braces"),
        (r"y = 1 \quad z = 2", "z", "side by side", "relation"),
        ("1 000 > 3", "000", "side by side", "join"),
        ("for y > 0 y < 1", "for", "colon", "for HYPOTHESES"),
        ("for y + 1: y < 1", "y + 1", "needs a relation", "x > 0"),
        ("for y in Q: y < 1", "Q", "not a known set", "`R`"),
        ("y + 1", "y + 1", "needs a relation", ">= 0"),
        ("y <", "<", "missing", ""),
        ("\frac{1}{2} > \alpha", "\a", "U+0007", "backslash"),
    ],
)
def test_errors_have_a_location_and_a_suggestion(text, source_text, message, suggestion):
    with pytest.raises(ReadError) as raised:
        read_statement(text)
    error = raised.value
    assert text[slice(*error.location.span)] == source_text
    assert message in error.message
    assert suggestion in error.suggestion


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        ("y + " * 5000 + "y > 0", "20,000"),
        ("(" * 300 + "y" + ")" * 300 + " > 0", "150"),
        ("-" * 300 + "y > 0", "150"),
        ("y" + "/y" * 300 + " > 0", "150"),
        ("y*y+" * 4000 + "y > 0", "10,000"),
        ("diff(" * 10 + "y" + ", y)" * 10 + " > 0", "10,000"),
        ("1e999999999 > 0", "1,000"),
        ("9" * 1001 + " > 0", "1,000"),
        ("+".join(f"y_{i}" for i in range(33)) + " > 0", "32"),
        ("+".join(f"1/{i}y" for i in range(2, 12)) + " > 0", "16"),
    ],
    ids=lambda value: value[:12],
)
def test_limits_are_named(text, limit):
    with pytest.raises(LimitError, match=limit):
        read_statement(text)


def test_what_is_just_within_the_limits_is_read():
    assert len(read_statement("y+" * 3000 + "y > 0")[0].claim.args[0].args) == 3001
    assert format_readings("abs(" * 140 + "y" + ")" * 140 + " > " + "9" * 1000)[0].count("abs") == 140


def test_definitions_cannot_multiply_past_the_limit():
    with pytest.raises(LimitError, match="10,000"):
        read_statement("f(" * 40 + "y" + ")" * 40 + " > 0", make_context("f(t) := t*t"))


@pytest.mark.parametrize(
    ("text", "meaning"),
    [
        ("g(1 - b) > r", "-log(1 - (1 - b)) - (1 - b) > m + 1"),
        ("g'(b) > 0", "diff(-log(1 - b) - b, b) > 0"),
        ("g'(1/2) > 0", "for a_at = 1/2: diff(-log(1 - a_at) - a_at, a_at) > 0"),
        (
            r"\frac{\partial}{\partial\beta} h_\alpha^{(1)}(\beta) = \ell_{ag}(2)",
            "diff(alpha*beta, beta) = 2^2",
        ),
        (r"\sum_{k=1}^n s_k < s_{n+1}", "sum(1/k, k, 1, n) < 1/(n + 1)"),
        ("T(k) > 0", "sum(k*k1, k1, 1, 3) > 0"),
        (r"1 \ge u(y) := y^2 \ge 0", "1 >= y^2 >= 0"),
    ],
)
def test_definitions_expand(text, meaning):
    context = make_context(
        r"g(a) := -\log(1-a) - a",
        "r = m + 1",
        r"h_{\alpha}^{(1)}(\beta) := \alpha\beta",
        r"\ell_{\mathsf{ag}}(\alpha) := \alpha^2",
        "s_n := 1/n",
        "T(y) := sum(y*k, k, 1, 3)",
    )
    assert format_readings(text, context) == [meaning]


@pytest.mark.parametrize("text", ["g > 0", "g(1, 2) > 0", "g'(1/y) > 0", "g'(1/0) > 0"])
def test_a_definition_is_not_misused(text):
    with pytest.raises(ReadError):
        read_statement(text, make_context("g(a) := a^2"))


def test_an_ambiguous_definition_is_read_one_way_at_a_time():
    assert format_readings("r = r", make_context("r := 1/2y")) == ["1/2*y = 1/2*y", "1/(2*y) = 1/(2*y)"]


def test_earlier_hypotheses_join_the_statement():
    (context,) = read_hypotheses("for n in N, lam > 0", NATS)
    assert format_readings("lam*n >= 0", context) == ["for n in Z, n >= 0, lam > 0: lam*n >= 0"]


def test_locations_are_exact():
    text = r"\left(a - 0.50\right) \beta \le \frac{|a|}{\ln 2}"
    sources = {
        node.operator: [
            text[slice(*span)] for span in (node.location.span, node.location.outer, *node.location.signs)
        ]
        for node in reversed(list(walk(read_formula(text)[0])))
    }
    assert sources["chain"][2:] == [r"\le"]
    assert sources["mul"][2:] == [""]
    assert sources["add"] == ["a - 0.50", r"\left(a - 0.50\right)", "-"]
    assert sources["neg"] == ["- 0.50", "- 0.50", "-"]
    assert sources["num"] == ["0.50", "0.50"]
    assert sources["div"][::2] == [r"\frac{|a|}{\ln 2}", r"\frac"]
    assert sources["abs"] == ["|a|", "{|a|}", "|", "|"]
    assert sources["ln"] == [r"\ln 2", r"{\ln 2}", r"\ln"]


def test_an_expansion_keeps_the_locations_of_its_definition():
    definition, use = Excerpt("g(a) := a + 1", "defined"), Excerpt("(g(y)) > 0", "used")
    left = read_statement(use, NATS.define(read_definition(definition)))[0].claim.args[0]
    assert [node.location.excerpt.file for node in walk(left)] == ["defined", "used", "defined"]
    assert left.location.outer == (8, 13)


def test_a_function_with_a_power_does_not_take_the_next_term_as_its_argument():
    with pytest.raises(ReadError, match="a power but no argument"):
        read_statement(r"for x > 0: \cos^(x) - \sin^2(x) = \cos(2x)")
