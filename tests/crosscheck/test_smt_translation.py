import pytest

from mplproof import smt
from mplproof.crosscheck.evaluation import examine
from mplproof.elaboration.reader import read_statement


def read(text):
    (statement,) = read_statement(text)
    return statement


@pytest.mark.parametrize(
    "text",
    [
        "for a, b, c > 0: a/(b + c) + b/(c + a) + c/(a + b) >= 3/2",
        "for n in Z: n^2 >= n",
        "for n in Z, m in Z, 1 <= n < m: m^2 >= n^2 + 2*n + 1",
        "for n in Z, n = 1: n/2 > 0",
        "for x in R: x^0 = 1",
        "for a in R, b in R, a/(b - 1) = 4: b != 1",
        "1/3 + 0.1 + 0.2 = 19/30",
    ],
)
def test_valid(text):
    assert smt.is_valid(read(text))


@pytest.mark.parametrize(
    "text",
    [
        "for x in R: (1/x)^2 >= 0",
        "for x in R: x^(-2) >= 0",
        "for x in R: 0/x = 0",
        "for x in R: x^2 >= x",
        "for n in Z: 2*(n/2) < n + 1 <= n^2",
        "for x < 0, x^2 - 2*x = 2: x > 0",
        "for x > 0, x^2 - 2*x = 2: x < 0",
    ],
)
def test_a_model_is_an_exact_counterexample(text):
    statement = read(text)
    found = examine(statement, smt.find_counterexample(statement).point)
    assert not smt.is_valid(statement)
    assert found.given in ("holds", "tie")
    assert found.claim in ("fails", "undefined")


@pytest.mark.parametrize(
    "text", ["for x in R: sqrt(x) >= 0", "for x > 0: x^(1/2) > 0", "for x in R: ((x^60)^60)^60 >= 0"]
)
def test_what_has_no_translation_is_not_proved(text):
    assert smt.find_counterexample(read(text)).status == "unknown"


def test_steps_and_not_the_clock_end_a_search():
    statement = read("for a, b, c > 0: (a*b + b*c + c*a)*(1/(a + b)^2 + 1/(b + c)^2 + 1/(c + a)^2) >= 9/4")
    assert [smt.is_valid(statement, effort) for effort in (0.001, 1, 0.001)] == [False, True, False]
