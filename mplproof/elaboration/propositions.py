"""Chains of relations, memberships and their logical combinations: claims, events and conditions."""

from collections.abc import Sequence

from mplproof.core.expressions import Expr, Relation, Variable, make_call, make_relation
from mplproof.core.operators import SEMIDEFINITE_COMPARATORS, Operator
from mplproof.core.types import INTEGER
from mplproof.elaboration.base import Elaborator, locate_tree, make_token_error
from mplproof.elaboration.names import read_variable
from mplproof.elaboration.sets import SetDescription, make_membership, read_domain, read_listed_set, read_set
from mplproof.elaboration.stream import Stream
from mplproof.syntax.clauses import split_clauses
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import ORDER_RELATIONS
from mplproof.syntax.tree import Accent, Chain, Group, Items, SyntaxTree, is_token, split_items

COMPARATORS: dict[str, str] = {**{kind: kind for kind in (*ORDER_RELATIONS, "approx")}, ":=": "=", "=:": "="}
_TYPED_RELATIONS = frozenset((*SEMIDEFINITE_COMPARATORS, "approx"))


def conjoin(propositions: Sequence[Expr]) -> Expr:
    """Return one proposition that holds exactly if all of `propositions` do."""
    if len(propositions) == 1:
        return propositions[0]
    return make_relation(make_call(Operator.INDICATOR, *propositions), "=", 1)


def negate(propositions: Sequence[Expr]) -> Expr:
    return make_relation(make_call(Operator.INDICATOR, *propositions), "=", 0)


def read_relation(elaborator: Elaborator, chain: Chain, sides: Sequence[Expr] = ()) -> Relation:
    """Return `chain`, whose relations are all comparators. `sides` are its values, if they are known."""
    for relation in chain.relations:
        if relation.kind not in COMPARATORS:
            raise make_token_error(chain, relation)
        elaborator.needs_typing |= relation.kind in _TYPED_RELATIONS
    comparators = tuple([COMPARATORS[relation.kind] for relation in chain.relations])
    args = tuple(sides or [elaborator.elaborate(side) for side in chain.sides])
    return Relation(args, comparators, locate_tree(chain, *chain.relations))


def read_proposition(elaborator: Elaborator, tree: SyntaxTree) -> list[Expr]:
    """Return the conjuncts of `tree`."""
    while (isinstance(tree, Group) and tree.opener.kind in ("(", "[", "{", r"\{")) or (
        isinstance(tree, Accent) and not tree.accent
    ):
        tree = tree.content if isinstance(tree, Group) else tree.base
    if isinstance(tree, Chain):
        return _read_chain(elaborator, tree)
    if isinstance(tree, Items):
        return _read_connectives(elaborator, tree)
    return elaborator.read_event(tree)


def _read_connectives(elaborator: Elaborator, tree: Items) -> list[Expr]:
    elaborator.needs_typing = True
    if len(parts := split_items(tree, "for")) == 2:
        return [_read_quantified(elaborator, tree, *parts)]
    if len(parts := split_items(tree, "implies")) == 2:
        conditions, conclusion = (elaborator.read_proposition(part) for part in parts)
        return [make_call(Operator.IMPLIES, *conditions, conjoin(conclusion), location=tree.location)]
    if len(parts := split_items(tree, "or")) > 1:
        disjuncts = [conjoin(elaborator.read_proposition(part)) for part in parts]
        return [make_call(Operator.OR, *disjuncts, location=tree.location)]
    for separator in tree.separators:
        if separator.kind not in (",", "and", ";"):
            raise make_token_error(tree, separator)
    parts = list(tree.items)
    if not elaborator.is_paper or any(is_token(part, "...") for part in parts):
        parts = [clause.tree for clause in split_clauses(tree)] or parts
    return [*elaborator.read_proposition(part) for part in parts]


def _read_chain(elaborator: Elaborator, chain: Chain) -> list[Expr]:
    subjects, last_relation = split_items(chain.sides[0], ","), chain.relations[-1]
    if len(subjects) > 1:  # `x, y > 0`
        chains = [
            Chain(chain.excerpt, chain.start, chain.end, (subject, *chain.sides[1:]), chain.relations)
            for subject in subjects
        ]
        return [*_read_chain(elaborator, each) for each in chains]
    is_list = last_relation.kind == "=" and isinstance(chain.sides[-1], Items)
    if last_relation.kind not in ("in", "notin") and not is_list:
        return [read_relation(elaborator, chain)]
    conditions: list[Expr] = []
    if len(chain.sides) > 2:  # `0 < x \in S`
        leading = Chain(
            chain.excerpt, chain.start, chain.sides[-2].end, chain.sides[:-1], chain.relations[:-1]
        )
        conditions.append(read_relation(elaborator, leading))
    member, set_tree = elaborator.elaborate(chain.sides[-2]), chain.sides[-1]
    try:
        description = (
            read_listed_set(elaborator, split_items(set_tree, ","), set_tree.location)
            if is_list
            else read_set(elaborator, set_tree)
        )
        if description.dimensions:
            raise ReadError(
                "membership of a set of vectors is a declaration, and no condition", set_tree.location
            )
    except ReadError as error:
        description = SetDescription(domain=elaborator.make_opaque([set_tree], error))
    membership = make_membership(description, member, last_relation.span, set_tree.location)
    if description.scalar_type is INTEGER and not _is_integer_variable(elaborator, member):
        membership.append(make_relation(make_call(Operator.FLOOR, member), "=", member))
    elaborator.needs_typing |= description.domain is not None
    membership = membership or [make_relation(member, "=", member)]
    return [*conditions, *(membership if last_relation.kind != "notin" else [negate(membership)])]


def _is_integer_variable(elaborator: Elaborator, member: Expr) -> bool:
    return isinstance(member, Variable) and (
        member.name in elaborator.integers or elaborator.get_type(member.name) is INTEGER
    )


def _read_quantified(elaborator: Elaborator, tree: Items, body: SyntaxTree, binding: SyntaxTree) -> Expr:
    """Read `body` for all values of `binding`, which is `x in S`."""
    if not isinstance(binding, Chain) or [each.kind for each in binding.relations] != ["in"]:
        raise ReadError("expected `x in S` after `for all`", binding.location)
    variable = read_variable(binding.sides[0], elaborator.is_paper)
    domain = read_domain(elaborator, binding.sides[1], variable)
    with elaborator.bind(variable.name):
        proposition = conjoin(elaborator.read_proposition(body))
    node = make_call(Operator.FORALL, proposition, variable, domain, location=tree.location)
    return elaborator.check_binder(Stream(tree), node)
