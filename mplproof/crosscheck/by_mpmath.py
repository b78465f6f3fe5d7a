"""mpmath's opinion: a grid over the domain of a claim, or a second look at its counterexample."""

from collections import Counter
from collections.abc import Iterator
from functools import partial

from mplproof.core.evidence import Outcome, Point
from mplproof.core.expressions import Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.results import Opinion
from mplproof.core.statements import Statement, is_scalar
from mplproof.crosscheck import intervals
from mplproof.crosscheck.evaluation import DIGITS, Evaluator, Reading, Truth, Values, examine
from mplproof.crosscheck.grid import Grid
from mplproof.crosscheck.operands import get_comparators
from mplproof.syntax.printers.phrases import format_count, format_enumeration, format_point_suffix

POINTS = 120
DRAWS = 600
STEPS = 6000

_opinion = partial(Opinion, "mpmath")


def opinion(statement: Statement, outcome: Outcome, effort: float = 1.0) -> Opinion:
    if outcome.verdict in ("refuted", "undefined"):
        return _check_counterexample(statement, outcome.point or {}, outcome.verdict == "undefined")
    if outcome.verdict == "vacuous":
        return _check_contradiction(statement)
    proved = outcome.verdict == "proved"
    return (
        _check_grid(statement, proved, effort) if statement.variables else _check_constants(statement, proved)
    )


def _exact(at: Values) -> Point:
    return {
        name: Number(x) if intervals.is_exact(x) else make_call(Operator.LIST, *map(Number, x))
        for name, x in at.items()
    }


def _sample_claim(statement: Statement, effort: float = 1.0) -> Iterator[tuple[Values, Reading]]:
    """The claim at points that meet the hypotheses. Every third is drawn beside one of the tightest."""
    evaluator = Evaluator(statement.base)
    grid = Grid(statement, evaluator)
    seen: set[tuple[object, ...]] = set()
    inside: list[tuple[float, int, Values]] = []
    for turn in range(int(DRAWS * effort) if statement.variables else 1):
        if len(inside) >= POINTS * effort or evaluator.steps > STEPS * effort:
            return
        tightest = sorted(inside)[: 1 + len(inside) // 8] if turn % 3 == 2 else []
        at = grid.draw(grid.random.choice(tightest)[2] if tightest else None)
        if at is None or (key := tuple(at.values())) in seen:
            continue
        seen.add(key)
        if evaluator.holds(statement.given, at):
            reading = evaluator.read([statement.claim], at)
            inside.append((reading.margin, turn, at))
            yield at, reading


def _check_constants(statement: Statement, proved: bool) -> Opinion:
    result = examine(statement, {})
    start = f"Evaluated the sides to {result.digits} digits"
    if result.counterexample:
        return _opinion("disagrees" if proved else "inconclusive", f"{start}: the claim does not hold.", {})
    if result.claim == "holds":
        return _opinion("agrees", f"{start}: the claim holds.")
    if result.claim == "tie" and not {"<", ">", "!="} & set(get_comparators(statement.claim)):
        return _opinion("agrees", f"{start}: they are equal to that precision.")
    return _opinion("inconclusive", f"{start}, which does not settle the claim.")


def _check_grid(statement: Statement, proved: bool, effort: float) -> Opinion:
    result: Counter[Truth] = Counter()
    for at, reading in _sample_claim(statement, effort):
        truth = reading.truth
        if truth in ("fails", "undefined"):
            if examine(statement, point := _exact(at), patient=False).counterexample:
                outcome = "fails" if truth == "fails" else "has no value"
                work = f"The claim {outcome}{format_point_suffix(point)}."
                return _opinion("disagrees" if proved else "inconclusive", work, point)
            truth = "undecided"  # the point is too close to a bound to be surely inside
        result[truth] += 1
    held = result["holds"] + result["tie"]
    if not held:
        return _opinion("inconclusive", "Found no point of the domain at which it could evaluate the claim.")
    where = (
        f"at {format_count(held, 'point')}, dense at the domain's boundary and where the sides are closest"
        if is_scalar(statement)
        else f"for {format_count(held, 'small joint distribution')} within the hypotheses"
    )
    work = f"Evaluated the claim to {DIGITS} digits {where}. It fails at none"
    ties = f"; at {result['tie']} the sides are equal to that precision" if result["tie"] else ""
    return _opinion("agrees", f"{work}{ties}.")


def _check_contradiction(statement: Statement) -> Opinion:
    for at, _ in _sample_claim(statement):
        if examine(statement, point := _exact(at), patient=False).given == "holds":
            return _opinion("disagrees", f"The hypotheses hold{format_point_suffix(point)}.", point)
    return _opinion("agrees", f"Searched a grid at {DIGITS} digits: no point meets the hypotheses.")


def _check_counterexample(statement: Statement, point: Point, undefined: bool) -> Opinion:
    result = examine(statement, point)
    start = f"Evaluated the {'counterexample' if point else 'claim'} again to {result.digits} digits"
    if result.outside:
        return _opinion("disagrees", f"{start}: it does not meet the hypotheses.", point)
    if result.claim == "holds":
        return _opinion("disagrees", f"{start}: the claim holds.", point)
    if result.given != "undecided":
        if result.claim == "undefined":
            return _opinion("agrees" if undefined else "inconclusive", f"{start}: the claim has no value.")
        if result.claim == "fails" and not undefined:
            return _opinion(
                "agrees", f"{start}: the claim fails{_format_sides(statement, point, result.digits)}."
            )
        if (
            result.claim == "tie"
            and not undefined
            and set(get_comparators(statement.claim)) <= {"<", ">", "!="}
        ):
            return _opinion("agrees", f"{start}: the sides are equal to that precision.")
    return _opinion("inconclusive", f"{start}, which does not settle it.")


def _format_sides(statement: Statement, point: Point, digits: int) -> str:
    evaluator = Evaluator(statement.base, digits)
    sides = evaluator.values(statement.claim.args, evaluator.point(point))
    shown = [intervals.decimal(side) for side in sides]
    return f", with sides {format_enumeration(shown)}" if len(set(shown)) > 1 else ""
