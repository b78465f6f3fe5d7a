"""Calls that are probabilities, variances, covariances or entropies."""

from collections.abc import Callable, Iterator, Sequence

from mplproof.analysis.lints.untyped.building import make_opaque
from mplproof.core.expressions import Apply, Expr, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.syntax.tree import Chain, Items, Sum, SyntaxTree

type Read = Callable[[SyntaxTree], Expr]

MOMENT_NAMES = {
    **dict.fromkeys(("Var", "var", "bb V"), Operator.VARIANCE),
    **dict.fromkeys(("Cov", "cov"), Operator.COVARIANCE),
}
_ENTROPY_NAMES = ("H", "h", "bb H")
_CONJUNCTIONS = ("cap", "wedge")


def _split_items(content: SyntaxTree) -> tuple[Sequence[SyntaxTree], list[str]]:
    if isinstance(content, Items):
        return content.items, [separator.kind for separator in content.separators]
    return (content,), []


def read_statistic(name: str, content: SyntaxTree, location: Location | None, read: Read) -> Expr | None:
    """Read the call of `name` on `content` if it is a (co)variance, an entropy or a mutual information."""
    items, kinds = _split_items(content)
    if (operator := MOMENT_NAMES.get(name)) and kinds == [","] * (operator is Operator.COVARIANCE):
        return Apply(operator, (*map(read, items), make_call(Operator.JOINT)), location)
    if not all(item.text[:1].isupper() and not isinstance(item, (Sum, Chain)) for item in items):
        return None
    is_entropy = name in _ENTROPY_NAMES and set(kinds) <= {",", "|"} and kinds.count("|") < 2
    is_information = name == "I" and [kind for kind in kinds if kind != ","] in ([";"], [";", "|"])
    if not is_entropy and not is_information:
        return None
    groups: list[list[Expr]] = [[read(items[0])]]
    for kind, item in zip(kinds, items[1:], strict=True):
        groups += [] if kind == "," else [[]]
        groups[-1].append(read(item))
    operator = Operator.ENTROPY if is_entropy else Operator.INFORMATION
    joints = [make_call(Operator.JOINT, *group) for group in (*groups, [])][: operator.min_arity]
    return Apply(operator, tuple(joints), location)


def read_events(content: SyntaxTree, read: Read) -> tuple[Expr, Expr]:
    """Return the joints of the events before and after the bar in `content`."""
    items, kinds = _split_items(content)
    if not {",", ";", "|", "and"}.issuperset(kinds):
        return make_call(Operator.JOINT, read(content)), make_call(Operator.JOINT)
    bar = min([kinds.index(kind) + 1 for kind in "|;" if kind in kinds], default=len(items))
    events, conditions = (
        [*_read_conjuncts(item, read) for item in half] for half in (items[:bar], items[bar:])
    )
    return make_call(Operator.JOINT, *events), make_call(Operator.JOINT, *conditions)


def _read_conjuncts(tree: SyntaxTree, read: Read) -> Iterator[Expr]:
    """Split an intersection. `X = a \\cap Y = b` is parsed as a chain whose middle side is `a \\cap Y`."""
    match tree:
        case Sum() if _is_conjunction(tree):
            yield from map(read, tree.terms)
        case Chain(sides=(first, Sum(terms=(second, third)) as middle, fourth)) if (
            middle.operators[0].kind not in "+-"
        ):
            events = [
                read(Chain(tree.excerpt, sides[0].start, sides[1].end, sides, (relation,)))
                for sides, relation in zip(((first, second), (third, fourth)), tree.relations, strict=True)
            ]
            yield from events if _is_conjunction(middle) else [make_opaque("or", events, tree.location)]
        case _:
            yield read(tree)


def _is_conjunction(tree: Sum) -> bool:
    return all(operator.kind in _CONJUNCTIONS for operator in tree.operators)
