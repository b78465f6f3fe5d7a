"""Second opinions from SymPy, mpmath and Z3, which share no algebra with the kernel.

They never give a verdict. An engine disagrees only with an exact point or a residue that is certainly not 0.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from mplproof.core.evidence import Calculation, Outcome
from mplproof.core.expressions import split_links
from mplproof.core.results import Opinion
from mplproof.core.statements import Statement, is_scalar
lazy from mplproof.crosscheck import by_mpmath, by_sympy, by_z3, laws

MAX_PARTS = 6
MIN_GRID_EFFORT = 0.2  # of mpmath's points
type Part = tuple[str, tuple[Statement, Outcome]]


def opinions(
    statement: Statement, outcome: Outcome, calculations: Sequence[Calculation] = (), effort: float = 1.0
) -> tuple[Opinion, ...]:
    """What SymPy, mpmath and Z3, in that order, make of an outcome and of its proof's calculations.

    `effort` scales SymPy's steps and mpmath's points.
    """
    if not (is_scalar(statement) or laws.is_entropic(statement)):
        work = "It is given only claims about scalars and entropies."
        return tuple(Opinion(engine, "not applicable", work) for engine in ("sympy", "mpmath", "z3"))
    parts = list(islice(_iterate_parts(statement, outcome), MAX_PARTS))
    algebra = outcome.elsewhere or (statement, outcome)
    return (
        by_sympy.opinion(*algebra, calculations, effort),
        _merge_opinions(
            [(lead, by_mpmath.opinion(*about, max(effort, MIN_GRID_EFFORT))) for lead, about in parts]
        ),
        _merge_opinions([(lead, by_z3.opinion(*about)) for lead, about in parts]),
    )


def _iterate_parts(statement: Statement, outcome: Outcome) -> Iterator[Part]:
    """The outcome, and whatever else was proved along with a finding."""
    yield "", (statement, outcome)
    if outcome.elsewhere and outcome.elsewhere[1].verdict == "proved":
        yield "Where the claim is defined: ", outcome.elsewhere
    elif outcome.verdict != "proved":
        for i, (link, each) in enumerate(zip(split_links(statement.claim), outcome.links, strict=False), 1):
            if each.verdict == "proved":
                yield f"Link {i} alone: ", (statement._replace(claim=link), each)


def _merge_opinions(parts: list[tuple[str, Opinion]]) -> Opinion:
    """Dissent on any part counts. Otherwise the stance is that on the outcome itself, if it has one."""
    for lead, opinion in parts:
        if opinion.stance == "disagrees":
            return opinion._replace(work=lead + opinion.work)
    first = parts[0][1]
    more = [lead + opinion.work for lead, opinion in parts[1:] if opinion.stance == "agrees"]
    stance = "agrees" if more and first.stance == "not applicable" else first.stance
    return first._replace(stance=stance, work=" ".join([first.work, *more]))
