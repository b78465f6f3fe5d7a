"""A term that occurs twice where the second occurrence makes the formula trivial."""

from collections.abc import Iterator

from mplproof.analysis.lints.occurrences import LOOKUP_OPERATORS, has_operator
from mplproof.analysis.lints.splices import get_source_text, make_diagnostic, quote_source
from mplproof.analysis.lints.steps import ReadChain
from mplproof.analysis.lints.substance import count_nodes
from mplproof.analysis.lints.untyped.lookups import is_readable
from mplproof.core.claims import Diagnostic
from mplproof.core.expressions import Apply, Expr, Number, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk

MIN_SUMMAND_SIZE = 8


def find_repetitions(chain: ReadChain) -> Iterator[Diagnostic]:
    if len(chain.sides) < 2:
        return
    for position in range(chain.is_continuation, len(chain.sides)):
        side = chain.sides[position]
        is_evaluated = position + 1 < len(chain.sides) and isinstance(chain.sides[position + 1], Number)
        for node in walk(side):
            yield from _find_trivial_mixture(node)
            match node:
                case Apply(Operator.ADD, (first, Apply(Operator.NEG, (second,)))) if not is_evaluated:
                    if _is_repeated(first, second) and not _is_cancelled_next(chain, position):
                        yield _make_diagnostic(f"{quote_source(first)} is subtracted from itself", second)
                case Apply(Operator.ADD, (first, second)) if count_nodes(first) >= MIN_SUMMAND_SIZE:
                    if _is_repeated(first, second) and position == 1 and chain.steps[0].is_definition_like:
                        yield _make_diagnostic(f"both terms are {quote_source(first)}", second)
                case Apply(
                    Operator.NORM | Operator.ABS,
                    (Apply(Operator.ADD, (first, Apply(Operator.NEG, (second,)))),),
                ):
                    if (
                        isinstance(first, Variable)
                        and _has_same_text(first, second)
                        and not is_evaluated
                        and chain.steps[0].comparator != "="
                    ):
                        yield _make_diagnostic(f"{quote_source(first)} is subtracted from itself", second)
                case Apply(Operator.MIN | Operator.MAX, (first, second)) if _is_repeated(first, second):
                    yield _make_diagnostic(f"both arguments are {quote_source(first)}", second)
                case Apply(Operator.WEIGHT, (_, events, _)):
                    yield from _find_repeated_subjects(events)


def _make_diagnostic(message: str, repeated: Expr) -> Diagnostic:
    return make_diagnostic("repeated-term", message, repeated.location)


def _has_same_text(first: Expr, second: Expr) -> bool:
    if first != second or not is_readable(first) or first.location is None or second.location is None:
        return False
    return "".join(get_source_text(first).split()) == "".join(get_source_text(second).split())


def _is_repeated(first: Expr, second: Expr) -> bool:
    return _has_same_text(first, second) and has_operator(first, *LOOKUP_OPERATORS)


def _is_cancelled_next(chain: ReadChain, position: int) -> bool:
    """Return whether the side after `position` subtracts fewer terms, as after a deliberate cancellation."""
    counts = [
        sum(node.operator is Operator.NEG for node in walk(side)) for side in chain.sides[position:][:2]
    ]
    return counts[-1] < counts[0]


def _find_repeated_subjects(events: Expr) -> Iterator[Diagnostic]:
    subjects = set()
    for event in events.args:
        if isinstance(event, Relation) and event.comparators == ("=",) and event.args[0].free_variables:
            if event.args[0] in subjects:
                yield _make_diagnostic(
                    f"the event gives {quote_source(event.args[0])} two values", event.args[0]
                )
            subjects.add(event.args[0])


def _find_trivial_mixture(node: Expr) -> Iterator[Diagnostic]:
    """Report `w a + (1 - w) a`, for an indexed `a`."""
    match node:
        case Apply(
            Operator.ADD, (Apply(Operator.MUL, (weight, first)), Apply(Operator.MUL, (other_weight, second)))
        ):
            is_mixture = other_weight == 1 - weight or weight == 1 - other_weight
            if is_mixture and _is_repeated(first, second) and first.operator is not Operator.APPLY:
                yield _make_diagnostic(f"{quote_source(first)} is mixed with itself", second)
