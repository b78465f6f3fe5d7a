"""The variables and ranges that the scripts of a big operator declare."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from mplproof.analysis.lints.untyped.building import make_opaque
from mplproof.analysis.lints.untyped.symbols import strip_braces
from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import walk
from mplproof.syntax.tree import Chain, Group, Items, SyntaxTree

type Read = Callable[[SyntaxTree], Expr]

# The `text` of a binder whose script does not show which of its names are bound, as in `i < j`.
IRREGULAR = "irregular"
DEFAULT_DOMAIN = Variable("#domain")
ANONYMOUS = Variable("#anonymous")

_RANGE_OPERATORS = {Operator.SUM_OVER: Operator.SUM, Operator.PRODUCT_OVER: Operator.PRODUCT}
_INFINITY = Apply(Operator.INFINITY)


class Declaration(NamedTuple):
    """`variables` range over `operands`: two bounds, or one domain or limit point."""

    variables: Sequence[Expr]
    operands: tuple[Expr, ...]
    is_regular: bool = True


def read_declaration(subscript: SyntaxTree | None, upper: Expr | None, read: Read) -> Declaration:
    if subscript is None:
        return Declaration((ANONYMOUS,), (DEFAULT_DOMAIN,), False)
    if isinstance(subscript, Chain):
        kinds = tuple(relation.kind for relation in subscript.relations)
        first, second = subscript.sides[:2]
        match kinds:
            case ("=",) if upper is not None:
                return Declaration(_read_variables(first, read), (_read_lower_bound(second, read), upper))
            case (">=",) if upper is None and isinstance(low := read(second), Number):
                return Declaration(_read_variables(first, read), (low, _INFINITY))
            case ("<=", "<=") if upper is None:
                return Declaration(_read_variables(second, read), (read(first), read(subscript.sides[2])))
            case ("in",) if isinstance(second, Group) and second.opener.kind == "[":
                if not isinstance(second.content, Items):
                    return Declaration(_read_variables(first, read), (Number(1), read(second.content)))
                return Declaration(_read_variables(first, read), (read(second),))
            case ("in",) | ("->",):
                return Declaration(_read_variables(first, read), (read(second),))
    elif isinstance(variable := read(subscript), Variable):
        return Declaration((variable,), (DEFAULT_DOMAIN,) if upper is None else (Number(1), upper))
    condition = read(subscript)
    heads = {node.args[0] for node in walk(condition) if node.operator is Operator.APPLY}
    names = [node for node in walk(condition) if isinstance(node, Variable) and node not in heads]
    shape = "".join(subscript.text.split())
    domain = make_opaque(shape, [] if upper is None else [upper], None)
    return Declaration(list(dict.fromkeys(names)) or (ANONYMOUS,), (domain,), False)


def _read_lower_bound(tree: SyntaxTree, read: Read) -> Expr:
    """Read the letter `o` as the digit that it looks like."""
    return Number(0, tree.location, tree.text) if tree.text == "o" else read(tree)


def _read_variables(tree: SyntaxTree, read: Read) -> list[Expr]:
    content = tree.content if isinstance(tree, Group) else tree
    return [
        read(strip_braces(item)) for item in (content.items if isinstance(content, Items) else (content,))
    ]


def make_binders(operator: Operator, declaration: Declaration, body: Expr, location: Location | None) -> Expr:
    """Bind each variable of `declaration` in `body`. A variable such as `x_i` binds every entry of `x`."""
    operands = declaration.operands
    if len(operands) == 2 and operator in _RANGE_OPERATORS:
        operator = _RANGE_OPERATORS[operator]
    elif len(operands) == 2 and operator is not Operator.INTEGRAL:
        operands = (make_call(Operator.RANGE, *operands),)
    for variable in reversed(declaration.variables):
        is_regular = declaration.is_regular and isinstance(variable, Variable)
        name = next((node for node in walk(variable) if isinstance(node, Variable)), ANONYMOUS)
        body = Binder(operator, body, name, operands, location, None if is_regular else IRREGULAR)
    return body


def count_reached_terms(binder: Binder, following_terms: Sequence[Expr]) -> int:
    """Return how many of `following_terms` belong to the body of `binder`.

    It reaches to the last that has its variable free, but never to a term with a big operator of its own.
    """
    count = 0
    for position, term in enumerate(following_terms, 1):
        if any(node.operator is binder.operator for node in walk(term)):
            break
        if binder.variable.name in term.free_variables:
            count = position
    return count


def extend_open_binder(term: Expr, extend_body: Callable[[Binder], Expr | None]) -> Expr | None:
    """Replace the body of the innermost big operator that ends `term` and for which `extend_body` has one."""
    location = term.location
    if location is None or location.outer != location.span:
        return None
    if isinstance(term, Binder) and term.operator not in (Operator.INTEGRAL, Operator.GRADIENT):
        body = extend_open_binder(term.body, extend_body) or extend_body(term)
        return body and term.with_args(body, *term.args[1:])
    if term.operator in (Operator.NEG, Operator.MUL):
        last = extend_open_binder(term.args[-1], extend_body)
        return last and term.with_args(*term.args[:-1], last)
    return None
