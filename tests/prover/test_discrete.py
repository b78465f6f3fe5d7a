"""Claims about integers, floors, binomials, sums and products: each with a false neighbour."""

import subprocess
import sys

import pytest

from mplproof.elaboration.reader import Context, read_statement
from mplproof.explanation import discrete_sentences
from mplproof.kernel.replay import apply_rule, iterate_steps, replay_proof
from mplproof.prover.discrete import facts
from mplproof.prover.search import prove
from mplproof.prover.work import WORK
from mplproof.syntax.printers.plain import format_plain

N = "for n in Z, n >= 1"
PMF = "binomial(n, k)*p^k*(1 - p)^(n - k)"
CLAIMS = {  # method: a true claim, a part of it, and what makes it false in that part's place
    "Gosper": (f"{N}: sum(k*factorial(k), k, 1, n) = factorial(n + 1) - 1", "- 1", "- 2"),
    "geometric sum": (
        "for n in Z, n >= 0, x != 1: sum(x^k, k, 0, n - 1) = (x^n - 1)/(x - 1)",
        "n >= 0",
        "n >= -1",
    ),
    "integral": (f"{N}, p > 1: sum(1/k^p, k, 1, n) <= p/(p - 1)", "p/(p", "1/(p"),
    "induction on a sum": (f"{N}: ln(n + 1) < sum(1/k, k, 1, n)", "n + 1", "n + 2"),
    "empty range": (
        "for m in Z, n in Z, m >= 0, n >= 0: sum(1/k^2, k, m + 1, n - 1) <= 2/(m + 1)",
        "2/(m + 1)",
        "2/(m + 1) - 1/n",
    ),
    "ratio of terms": (f"{N}: sum(exp(-k^2), k, 1, n) <= 1/2", "1/2", "3/8"),
    "a factor at an end": (f"{N}: sum(ln(k + 1)/sqrt(k), k, 1, n) <= 2*ln(n + 1)*sqrt(n)", "2*ln", "ln"),
    "Jensen": (f"{N}, 0 < p < 1: sum({PMF}/(k + 2), k, 0, n) >= 1/(n*p + 2)", "p + 2", "p + 1"),
    "two sums": (f"{N}: sum(ln(1 + 1/k), k, 1, n) <= sum(1/k, k, 1, n)", "(1/k,", "(1/(k + 1),"),
    "moments": (f"{N}, 0 < p < 1: sum(k*{PMF}, k, 0, n) = n*p", "0, n)", "0, n - 1)"),
    "Zeilberger": (f"{N}: sum(binomial(n, k)^2, k, 0, n) = binomial(2*n, n)", "k, 0", "k, 1"),
    "Sauer": ("for n in Z, d in Z, 1 <= d <= n: sum(binomial(n, k), k, 0, d) <= (e*n/d)^d", "e*n", "n"),
    "Chernoff": (
        f"{N}, d in Z, 0 < p < 1, 0 <= d <= n*p: sum({PMF}, k, 0, d) <= exp(-n*KL(d/n, p))",
        "d <= n*p",
        "d <= n",
    ),
    "Taylor": (f"{N}, x >= 0: sum(x^k/factorial(k), k, 0, n) <= exp(x)", "x >= 0", "x >= -1"),
    "Euler": (f"{N}: sum(1/k^2, k, 1, n) < pi^2/6", "pi^2/6", "1.6449"),
    "product": (f"{N}: prod(1 + 1/2^k, k, 1, n) <= e", "<= e", "<= 2.38"),
    "induction on a product": (f"{N}: prod((2*k - 1)/(2*k), k, 1, n) <= 1/sqrt(3*n + 1)", "3*n + 1", "3.2*n"),
    "ratio induction": (
        "for m in Z, n in Z, m >= 0, n >= 0: factorial(m)*(m + 1)^n <= factorial(m + n)",
        "m + 1",
        "m + 2",
    ),
    "two binomials": (
        f"{N}, k in Z, b in Z, b >= 1, 0 <= k <= n: binomial(n, k)*binomial(2^b, n) <= 2^(n*b)",
        "n*b",
        "n*b - 1",
    ),
    "Bernoulli": ("for n in Z, n >= 0, x >= -1: (1 + x)^n >= 1 + n*x", "x >= -1", "x >= -5"),
    "small values": ("for n in Z, n != 0: n^2 >= abs(n)", ">= abs", "> abs"),
    "an integer off the real maximum": (f"{N}: n^(1/n) <= 3^(1/3)", "3^(1/3)", "2^(1/2)"),
    "a fractional bound": (f"{N}, k in Z, 0 <= k < n/2: binomial(n, k) <= binomial(n, k + 1)", "< n", "<= n"),
    "parity": ("for n in Z: (-1)^n + (-1)^(n + 1)/2 <= 1/2", "<=", "<"),
    "ceiling": ("for 0 < a < 1, 0 < d < 1: (1 - a)^ceil(ln(1/d)/a) <= d", "ceil", "floor"),
    "ceiling in a hypothesis": (
        "for n in Z, a > 0, 0 < d < 1, n >= ceil(ln(1/d)/a): exp(-n*a) <= d",
        "ceil",
        "floor",
    ),
    "quotients": ("for n in Z: floor(n/2) + ceil(n/2) = n", "ceil", "floor"),
    "bits": (f"{N}: ceil(log2(n + 1)) <= log2(n) + 1", "<=", "<"),
}


def parse_statement(text):
    (statement,) = read_statement(text, Context(base="e"))
    return statement


@pytest.mark.parametrize("key", facts.FACTS)
def test_each_fact_is_proved_without_charging_work(key):
    fact, done = facts.get_fact(key), WORK.done
    assert not replay_proof(fact.statement, fact.proof).smt_goals
    assert WORK.done == done


@pytest.mark.parametrize("method", CLAIMS)
def test_a_true_claim_is_proved(method):
    statement = parse_statement(CLAIMS[method][0])
    assert replay_proof(statement, prove(statement).proof).statement == statement


@pytest.mark.parametrize("method", CLAIMS)
def test_a_false_mutation_is_not_proved(method):
    text, old, new = CLAIMS[method]
    assert old in text
    assert prove(parse_statement(text.replace(old, new, 1)), effort=0.05).proof is None


def test_the_theorem_names_the_axiom_under_a_fact():
    statement = parse_statement(CLAIMS["Sauer"][0])
    assert {"fact: Sauer's bound", "axiom: the binomial theorem"} <= set(
        replay_proof(statement, prove(statement).proof).rests_on
    )


def test_a_sum_is_explained_term_by_term():
    statement = parse_statement(CLAIMS["Gosper"][0])
    sentences = [
        discrete_sentences.describe_step(goal, step, apply_rule(goal, step.rule, step.args))
        for goal, step in iterate_steps(statement, prove(statement).proof)
    ]
    first = "".join(part if isinstance(part, str) else format_plain(part) for part in sentences[0])
    assert first.startswith(
        "Each term has k*factorial(k) = factorial(k + 1) - factorial(k). Adding these gives"
    )


def test_a_claim_about_reals_loads_none_of_the_methods():
    code = (
        "import sys; from mplproof.prover.search import prove; from mplproof.elaboration.reader import *;"
        "assert prove(read_statement('for x > -1: ln(1 + x) <= x', Context())[0]).proof;"
        "print(sorted(name for name in sys.modules if '.discrete.' in name))"
    )
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert loaded.strip() == "[]"
