"""Facts that proofs may use.

None is trusted: each is an axiom of the kernel, or is proved when first needed.
"""

from collections.abc import Callable, Iterator
from functools import cache, cached_property

from mplproof.core.evidence import Step
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.goals import RelationGoal, make_goal
from mplproof.kernel.rules.axioms import get_axiom_statement
lazy from mplproof.prover.search import prove_from_axioms

# The lower and the upper bounds on each function, in families that go from loose to tight.
BOUNDS: dict[str, tuple[list[list[str]], list[list[str]]]] = {
    "ln": (
        [
            ["for u > 0: ln(u) >= 1 - 1/u"],
            ["for u > 1: ln(u) > 2*(u - 1)/(u + 1)"],
            ["for 0 < u < 1: ln(u) > (u - 1/u)/2"],
        ],
        [
            ["for u > 0: ln(u) <= u - 1"],
            ["for 0 < u < 1: ln(u) < 2*(u - 1)/(u + 1)"],
            ["for u > 1: ln(u) < (u - 1/u)/2"],
        ],
    ),
    "exp": (
        [
            ["exp(u) > 0", "exp(u) >= 1 + u", "exp(u) >= 1 + u + u^2/2 + u^3/6"],
            ["for u > 0: exp(u) > 1", "for u > 0: exp(u) > 1 + u + u^2/2"],
        ],
        [["for u < 0: exp(u) < 1", "for u < 1: exp(u) <= 1/(1 - u)"], ["for u < 0: exp(u) < 1 + u + u^2/2"]],
    ),
    "sin": (
        [
            ["sin(u) >= -1"],
            [
                "for u > 0: sin(u) >= -u",
                "for u > 0: sin(u) >= u - u^3/6",
                "for u > 0: sin(u) >= u - u^3/6 + u^5/120 - u^7/5040",
            ],
            ["for u < 0: sin(u) >= u"],
        ],
        [
            ["sin(u) <= 1"],
            ["for u > 0: sin(u) <= u", "for u > 0: sin(u) <= u - u^3/6 + u^5/120"],
            ["for u < 0: sin(u) <= -u", "for u < 0: sin(u) <= u - u^3/6"],
        ],
    ),
    "cos": (
        [["cos(u) >= -1"], ["cos(u) >= 1 - u^2/2", "cos(u) >= 1 - u^2/2 + u^4/24 - u^6/720"]],
        [["cos(u) <= 1", "cos(u) <= 1 - u^2/2 + u^4/24"]],
    ),
    "sin*cos": ([["sin(u)*cos(u) >= -1/2"]], [["sin(u)*cos(u) <= 1/2"]]),
    "atan": (
        [["atan(u) > -pi/2"], ["for u > 0: atan(u) > u/(1 + u^2)"], ["for u < 0: atan(u) > u"]],
        [["atan(u) < pi/2"], ["for u > 0: atan(u) < u"], ["for u < 0: atan(u) < u/(1 + u^2)"]],
    ),
    "erfc": (
        [["erfc(u) > 0", "for u > 0: erfc(u) > 2*exp(-u^2)/(sqrt(pi)*(u + sqrt(u^2 + 2)))"]],
        [["for u > 0: erfc(u) < exp(-u^2)"], ["for u > 0: erfc(u) < exp(-u^2)/(sqrt(pi)*u)"]],
    ),
}

CIRCLE = "sin(u)^2 + cos(u)^2 = 1"

# Facts about H and KL, in nats. Each set is tried in turn, with the function then taken as an unknown.
LEMMAS: dict[Operator, list[dict[str, str]]] = {
    Operator.BINARY_ENTROPY: [
        {"the range of H": "for 0 <= p <= 1: 0 <= H(p) <= ln(2)"},
        {"a bound on H near 0": "for 0 < p <= 1: 0 <= H(p) <= p*(1 - ln(p))"},
        {"quadratic bounds on H": "for 0 <= p <= 1: 4*ln(2)*p*(1 - p) <= H(p) <= ln(2) - 2*(p - 1/2)^2"},
    ],
    Operator.KL: [
        {"Gibbs' inequality": "for 0 <= p <= 1, 0 < q < 1: KL(p, q) >= 0"},
        {"a quadratic lower bound on KL": "for 0 <= p <= 1, 0 < q < 1: KL(p, q) >= (p - q)^2/(2*max(p, q))"},
        {"Pinsker's inequality": "for 0 <= p <= 1, 0 < q < 1: KL(p, q) >= 2*(p - q)^2"},
        {
            "a quartic lower bound on KL": "for 0 <= p <= 1, 0 < q < 1: "
            "KL(p, q) >= 2*(p - q)^2*(1 + (2*p + 4*q - 3)^2/9) + 4*(p - q)^4/9"
        },
        {"the chi-squared bound on KL": "for 0 <= p <= 1, 0 < q < 1: 0 <= KL(p, q) <= (p - q)^2/(q*(1 - q))"},
    ],
}


class LibraryFact:
    """A named statement whose proof is computed by `find` on first use."""

    def __init__(self, name: str, statement: Statement, find: Callable[[], Step | None]) -> None:
        self.name, self.statement, self._find = name, statement, find

    @cached_property
    def goal(self) -> RelationGoal:
        return make_goal(self.statement)

    @cached_property
    def proof(self) -> Step | None:
        return self._find()


@cache
def get_axiom(name: str, *parameters: int) -> LibraryFact:
    return LibraryFact("", get_axiom_statement(name, parameters), lambda: Step("axiom", (name, parameters)))


@cache
def get_fact(text: str, name: str = "") -> LibraryFact:
    """Return the fact that `text` states. A nonempty `name` is listed in `rests_on`."""
    (statement,) = read_statement(text, Context(base="e"))
    return LibraryFact(name, statement, lambda: prove_from_axioms(statement))


def generate_bound_families(function: str, lower: bool) -> Iterator[Iterator[LibraryFact]]:
    """Yield the families of `lower` or upper bounds on `function`: an atom's kind, with any
    `lgamma` order.
    """
    if function.startswith("lgamma"):
        order = int(function.removeprefix("lgamma"))
        yield (
            get_axiom("Stirling's series", order, terms) for terms in range((order + (not lower)) % 2, 6, 2)
        )
    for family in BOUNDS.get(function, ([], []))[not lower]:
        yield map(get_fact, family)


def list_lemma_groups(function: Operator) -> list[list[LibraryFact]]:
    return [[get_fact(text, name) for name, text in group.items()] for group in LEMMAS.get(function, ())]
