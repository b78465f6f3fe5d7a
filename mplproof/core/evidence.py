"""What the engine hands to everyone else: plain data that pickles, with no algebra in it."""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from mplproof.core.expressions import Expr, make_relation
from mplproof.core.statements import Statement

type Verdict = Literal[
    "proved", "refuted", "undefined", "vacuous", "tested", "unknown", "error", "conflict",
    "follows", "suspect", "needs", "skipped",  # only in a paper
]  # fmt: skip
type Point = Mapping[str, Expr]  # an exact value for each variable: a formula with no variables


def make_contradiction(statement: Statement) -> Statement:
    """The statement that the hypotheses contradict each other: they imply `0 < 0`."""
    return statement._replace(claim=make_relation(0, "<", 0))


class Step(NamedTuple):
    """A proof: a kernel rule, its arguments, and a proof of each subgoal that the rule leaves.

    An argument is a `Expr`, a `Statement`, a `str`, an `int`, a `bool`, `None`, or a tuple of arguments.
    """

    rule: str
    args: tuple[Any, ...] = ()
    then: tuple[Step, ...] = ()


class Lemma(NamedTuple):
    """A proved statement that later proofs may use. A proof that does so contains `proof` whole."""

    name: str
    statement: Statement
    proof: Step


class Hint(NamedTuple):
    """Advice to the search. It can make a proof findable, never a false claim provable."""

    kind: Literal["have", "split", "use", "induct"]
    formula: Expr | None = None  # have: a chain to prove first; split: a relation to take cases on
    name: str | None = None  # use: the fact's name; induct: the variable
    values: tuple[tuple[str, Expr], ...] = ()  # use: values for the fact's variables; the rest are matched


class SearchOptions(NamedTuple):
    """What a caller can do without, to be answered sooner."""

    proving: float = 1.0  # the share of the usual search for a proof
    simplest: bool = True  # whether a counterexample is made simple enough to check by hand


DEFAULT_SEARCH_OPTIONS = SearchOptions()


class Sampling(NamedTuple):
    """What was tried on a claim that is neither proved nor refuted."""

    points: int
    digits: int
    margin: str | None  # the smallest slack seen, in decimal


class Outcome(NamedTuple):
    """The engine's answer on one statement."""

    verdict: Verdict
    proof: Step | None = None  # proved, vacuous: what the kernel replayed
    rests_on: tuple[str, ...] = ()  # axioms, facts and steps left to Z3
    point: Point | None = None  # refuted, undefined: the counterexample; proved: a point of the domain
    link: int | None = None  # refuted, undefined: which link of the chain fails at `point`
    values: tuple[str, ...] = ()  # refuted, undefined: that link's sides at `point`
    culprit: Expr | None = None  # undefined: the smallest part that has no value
    reason: str = ""  # undefined, unknown: why, in words
    extent: Literal["boundary", "region"] | None = None  # undefined
    elsewhere: tuple[Statement, Outcome] | None = None  # undefined: the claim where it is defined
    sampling: Sampling | None = None  # tested
    stuck: Statement | None = None  # tested: the subgoal at which the proof stuck
    links: tuple[Outcome, ...] = ()  # one for each link, if the claim is a chain of several
    cut_short: bool = False  # the clock, and not the bound on steps, ended the search


class Line(NamedTuple):
    """One sentence of a proof's outline: words and formulas in turn."""

    depth: int
    parts: tuple[str | Expr, ...]


class Calculation(NamedTuple):
    """One piece of the kernel's algebra, for another engine to derive again. Logarithms are natural."""

    kind: Literal["identity", "derivative", "limit"]
    formula: Expr
    result: Expr | Literal["+oo", "-oo"]
    points: tuple[Point, ...]  # exact points at which both are defined, some of them near the walls
    variable: str | None = None  # derivative, limit
    towards: Expr | Literal["+oo", "-oo"] | None = None  # limit
    side: Literal["above", "below"] | None = None  # limit: the side from which the variable comes
