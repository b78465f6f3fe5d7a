"""The claim of a statement: a chain of relations, a membership, or an asymptotic relation."""

from mplproof.core.expressions import INFINITY, Binder, Expr, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.types import REAL
from mplproof.elaboration.base import make_token_error, make_tree_error
from mplproof.elaboration.names import get_letters, read_variable
from mplproof.elaboration.propositions import read_relation
from mplproof.elaboration.sets import make_membership, read_domain, read_limit, read_set
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import INTEGER_LETTERS
from mplproof.syntax.tree import (
    Chain,
    Empty,
    Group,
    Items,
    Product,
    Sum,
    SyntaxTree,
    get_head_kind,
)
lazy from mplproof.elaboration import asymptotics
lazy from mplproof.elaboration.asymptotics import LANDAU_SYMBOLS
lazy from mplproof.elaboration.big_operators import read_approach

_POSSIBLY_INFINITE = (Operator.SERIES, Operator.INTEGRAL, Operator.INTEGRAL_OVER, Operator.LIMIT)
_INFINITY_SPELLINGS = (r"\infty", "∞", "inf", "infinity", "oo")
_LIMIT_RELATIONS = ("lesssim", "gtrsim", "asymp", "->", "~")


def read_claim(elaborator: StatementElaborator, tree: SyntaxTree) -> Expr:
    if isinstance(tree, Items):
        parts = [item for item in tree.items if not isinstance(item, Empty)]
        is_approach = (
            isinstance(parts[-1], Chain) and parts[-1].relations[0].kind in ("->", "relation")
            if parts
            else False
        )
        if len(parts) != 2 or not is_approach or not isinstance(parts[0], Chain):
            raise make_tree_error(tree, "a relation")
        return _read_asymptotic(elaborator, *parts)
    if not isinstance(tree, Chain):
        elaborator.elaborate(tree)
        raise ReadError("a claim needs a relation", tree.location, "compare it with something: `... >= 0`")
    if split := _split_bracketed_approach(tree):
        return _read_asymptotic(elaborator, *split)
    kinds = [relation.kind for relation in tree.relations]
    if kinds[0] in _LIMIT_RELATIONS or _has_landau_symbol(elaborator, tree):
        return _read_asymptotic(elaborator, tree, None)
    if len(kinds) == 1 and tree.sides[1].text.lstrip("+- ") in _INFINITY_SPELLINGS:
        left = elaborator.elaborate(tree.sides[0])
        if left.operator in _POSSIBLY_INFINITE:
            return read_relation(elaborator, tree, (left, read_limit(elaborator, tree.sides[1])))
    if kinds != ["in"]:
        return elaborator.read_claim_relation(tree)
    member, description = elaborator.elaborate(tree.sides[0]), read_set(elaborator, tree.sides[1])
    conditions = make_membership(description, member, tree.relations[0].span, tree.sides[1].location)
    if (
        description.scalar_type is not REAL
        or description.dimensions
        or len(conditions) != 1
        or not isinstance(conditions[0], Relation)
    ):
        raise ReadError("a claim can only be membership of an interval", tree.location)
    return conditions[0]


def _has_landau_symbol(elaborator: StatementElaborator, chain: Chain) -> bool:
    """Return whether the last side of `chain` ends with `O(...)` or the like, where O is no variable."""
    last = chain.sides[-1]
    last = last.terms[-1] if isinstance(last, Sum) else last
    if not isinstance(last, Product) or get_head_kind(last.factors[-1]) != "(":
        return False
    letters = get_letters(last.factors[-2])
    return (
        len(letters) == 1
        and letters <= LANDAU_SYMBOLS.keys()
        and not any(
            elaborator.is_declared(letter) or letter in get_letters(chain.sides[0]) for letter in letters
        )
    )


def _split_bracketed_approach(chain: Chain) -> tuple[Chain, Chain] | None:
    """Split `f = O(g) \\quad (n \\to \\infty)` into the relation and the approach."""
    last = chain.sides[-1]
    group = last.factors[-1] if isinstance(last, Product) else None
    if (
        not isinstance(last, Product)
        or not isinstance(group, Group)
        or not isinstance(group.content, Chain)
        or group.content.relations[0].kind != "->"
    ):
        return None
    factors = last.factors[:-1]
    side = (
        Product(last.excerpt, last.start, factors[-1].end, factors, last.operators[:-1])
        if factors[1:]
        else factors[0]
    )
    return Chain(
        chain.excerpt, chain.start, side.end, (*chain.sides[:-1], side), chain.relations
    ), group.content


def _read_asymptotic(elaborator: StatementElaborator, chain: SyntaxTree, approach: SyntaxTree | None) -> Expr:
    assert isinstance(chain, Chain)
    domain: Expr | None = None
    if isinstance(approach, Chain):
        variable = read_variable(approach.sides[0])
        side, target = read_approach(elaborator, approach)
        if [relation.kind for relation in approach.relations[1:]] == ["in"]:
            domain = read_domain(elaborator, approach.sides[2], variable)
        elif len(approach.sides) > 2:
            raise make_token_error(approach, approach.relations[1])
        elif side and target != INFINITY:
            domain = make_call(
                Operator.INTERVAL, *((target, INFINITY) if side == "+" else (-INFINITY, target))
            )
    else:
        letters = sorted(
            name
            for name in get_letters(chain.sides[-1]) | get_letters(chain.sides[0])
            if name in INTEGER_LETTERS and not elaborator.is_declared(name)
        )
        letters = ["n"] if "n" in letters else letters
        if len(letters) != 1:
            raise ReadError(
                "this does not say which variable grows", chain.location, r"end it with `as n -> inf`"
            )
        variable, target = Variable(letters[0]), INFINITY
    relation = asymptotics.read_asymptotic_relation(elaborator, chain, variable, target, domain)
    for node in walk(relation):
        if isinstance(node, Binder) and node.variable is variable:
            elaborator.check_binder(Stream(chain), node)
    hypotheses = (*elaborator.context.given, *elaborator.given)
    if any(variable.name in each.free_variables and len(each.free_variables) > 1 for each in hypotheses):
        message = f"`{variable.name}` tends to a limit, so no hypothesis can tie another variable to it"
        raise ReadError(message, chain.location, "use `define` for a function of it")
    return relation
