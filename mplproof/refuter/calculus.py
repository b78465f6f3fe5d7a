"""The search for a counterexample to a statement with calculus terms and only scalar variables.

Each candidate goes straight to the kernel, since floats cannot show divergence or an order of growth.
"""

import time
from collections.abc import Iterator
from itertools import chain, islice, pairwise, zip_longest
from typing import NamedTuple

from flint import arb

from mplproof.core.evidence import Point, Sampling
from mplproof.core.expressions import Expr, Number, split_links
from mplproof.core.statements import Statement, is_scalar_expression
from mplproof.core.traversal import walk
from mplproof.kernel.calculus.certification import ACCURACIES, certify
from mplproof.kernel.evaluation.points import Fails, Holds, Undecided, Undefined
from mplproof.kernel.typed.propositions import get_comparator
from mplproof.numeric.sampling import Domain, make_domain_statement

MIN_POINT_COUNT, POINTS_PER_EFFORT = 4, 40
HIGH_ACCURACY_EFFORT = 0.2  # the least effort at which the first points get narrow enclosures
SAMPLE_ATTEMPTS = 120
TESTED_DIGITS = 3  # the sides of an undecided link count as equal if their enclosures are this narrow


class SearchResult(NamedTuple):
    counterexample: Point | None = None
    sampling: Sampling | None = None
    failure_reason: str = ""
    undecided_points: tuple[Point, ...] = ()  # at which the kernel could not evaluate a side
    is_mostly_undefined: bool = False


def search_counterexample(statement: Statement, effort: float, deadline: float | None) -> SearchResult:
    """Certify `statement` at simple, generic and boundary points. A false point precedes an undefined one."""
    point_count = MIN_POINT_COUNT + int(POINTS_PER_EFFORT * effort)
    undefined_points, undecided_points = list[Point](), list[Point]()
    passed_count, reason = 0, "no point satisfies the hypotheses"
    for index, point in enumerate(islice(generate_points(statement), point_count)):
        if deadline is not None and index and time.monotonic() > deadline:
            break
        result = certify(
            statement, point, ACCURACIES if index < 2 and effort >= HIGH_ACCURACY_EFFORT else ACCURACIES[:1]
        )
        if isinstance(result, Fails):
            return SearchResult(point)
        if isinstance(result, Undefined):
            undefined_points.append(point)
        elif isinstance(result, Holds) or (
            isinstance(result, Undecided) and _is_consistent(statement.claim, result)
        ):
            passed_count += 1
        elif isinstance(result, Undecided):
            reason = result.reason
            undecided_points.append(point)
    if undefined_points:
        return SearchResult(undefined_points[0], is_mostly_undefined=3 * len(undefined_points) > passed_count)
    sampling = Sampling(passed_count, TESTED_DIGITS, None) if passed_count else None
    return SearchResult(None, sampling, reason, tuple(undecided_points))


def _is_consistent(claim: Expr, result: Undecided) -> bool:
    """Return whether `claim` is undecided only because narrow enclosures overlap where it allows equality."""
    balls = [arb(side) for side in result.sides]
    if not balls or not all(ball.rad() * 10**TESTED_DIGITS < 1 + abs(ball.mid()) for ball in balls):
        return False
    links = zip(pairwise(balls), split_links(claim), strict=True)
    return not any(
        left.overlaps(right) and get_comparator(link) in ("<", ">", "!=") for (left, right), link in links
    )


def generate_points(statement: Statement) -> Iterator[Point]:
    """Yield distinct points that appear to satisfy the scalar hypotheses, the simplest first."""
    scalar_hypotheses = tuple(filter(is_scalar_expression, statement.given))
    domain = Domain(make_domain_statement(statement._replace(given=scalar_hypotheses)))

    def generate(style: str, attempt_count: int) -> Iterator[Point]:
        for sample, values in domain.generate_samples(attempt_count, style):
            if (
                max(map(abs, values.values()), default=0) < 1000
                and (point := domain.to_point(sample)) is not None
            ):
                yield point

    simple_points = sorted(generate("round", SAMPLE_ATTEMPTS // 3), key=_measure_complexity)
    simple_points = list({tuple(point.values()): point for point in simple_points}.values())
    rounds = zip_longest(
        generate("generic", SAMPLE_ATTEMPTS), simple_points[3:], generate("extreme", SAMPLE_ATTEMPTS)
    )
    seen = set()
    for candidate in chain(simple_points[:3], chain.from_iterable(rounds)):
        if candidate is not None and (key := tuple(candidate.values())) not in seen:
            seen.add(key)
            yield candidate


def _measure_complexity(point: Point) -> int:
    nodes = [node for value in point.values() for node in walk(value)]
    return sum(
        abs(node.value.numerator) + 2 * node.value.denominator + (node.value < 0)
        if isinstance(node, Number)
        else 5
        for node in nodes
    )
