"""Hypotheses that give names their types: memberships, attributes, and enumerations such as `x_1, ...,
x_n`.
"""

from collections.abc import Sequence

from mplproof.core.expressions import INFINITY, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name
from mplproof.core.typecheck import ONE, get_type_variables
from mplproof.core.types import (
    INTEGER,
    NAMED_TYPES,
    REAL,
    SEQUENCE,
    RandomType,
    ScalarType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration.base import make_token_error
from mplproof.elaboration.names import is_name, read_variable, take_name
from mplproof.elaboration.propositions import read_relation
from mplproof.elaboration.sets import (
    SetDescription,
    make_array_conditions,
    make_membership,
    read_set,
)
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Atom,
    Chain,
    Empty,
    Items,
    SyntaxTree,
    is_token,
)
lazy from mplproof.elaboration import quantifiers
lazy from mplproof.elaboration.attributes import make_attribute_condition


class DeclarationReader:
    """Adds types to the scope of `elaborator`, and conditions to its `given`. `tree` is the list of
    hypotheses.
    """

    def __init__(self, elaborator: StatementElaborator, tree: SyntaxTree) -> None:
        self.elaborator, self.scope, self.tree = elaborator, elaborator.scope, tree
        self.subjects: list[SyntaxTree] = []  # bare names, which join what follows

    def _read_attributes(self, members: Sequence[Expr], segment: Items, first_index: int) -> None:
        """Read the words such as `random` or `symmetric` after the item at `first_index` of `segment`."""
        for separator, item in zip(
            segment.separators[first_index:], segment.items[first_index + 1 :], strict=True
        ):
            is_membership = (
                isinstance(item, Chain)
                and isinstance(item.sides[0], Empty)
                and item.relations[0].kind == "in"
            )
            if separator.kind != "attribute" or not (is_membership or isinstance(item, Empty)):
                raise make_token_error(segment, separator)
            for member in members:
                if separator.value in NAMED_TYPES:
                    self._declare(member, NAMED_TYPES[separator.value])
                else:
                    self._assume(make_attribute_condition(self.elaborator, separator.value, member))
            if isinstance(item, Chain):
                self._declare_members(
                    members, read_set(self.elaborator, item.sides[1]), item.relations[0], item.sides[1]
                )

    def _read_members(self, trees: Sequence[SyntaxTree], are_names: bool) -> list[Expr]:
        """Return the values of `trees`. If `are_names`, `x_0` is a name of its own even if x is a vector."""
        if any(is_token(tree, "...") for tree in trees):
            return [self._read_enumeration(trees)]
        members = []
        for tree in trees:
            if are_names and isinstance(tree, Atom) and tree.token.value in self.scope.refined:
                self.scope.stated.add(tree.token.value)
            member = self.elaborator.elaborate(tree)
            head = member.args[0] if member.operator is Operator.ENTRY else None
            if (
                are_names
                and isinstance(head, Variable)
                and not isinstance(self.scope.get_type(head.name), SequenceType)
            ):
                member = read_variable(tree)
            members.append(member)
        return members

    def _read_enumeration(self, trees: Sequence[SyntaxTree]) -> Expr:
        """Read `x_1, ..., x_n` as the entry of x at a free index, whose range is recorded."""
        names = []
        for tree in (tree for tree in trees if not is_token(tree, "...")):
            stream = Stream(tree)
            names.append(take_name(stream, core) if is_name(core := stream.take()) else None)
        families = {name.parts.get_family() if name and name.parts.subscripts else "" for name in names}
        if len(families) != 1 or "" in families:
            raise ReadError(
                "a list with `...` names entries of one sequence", trees[0].location, "write `x_1, ..., x_n`"
            )
        sequence = Variable(families.pop(), trees[0].location)
        if not isinstance(self.scope.get_type(sequence.name), VectorType):
            self.scope.require([sequence], SEQUENCE)
        self.scope.types.setdefault(sequence.name, self.scope.get_type(sequence.name))
        low = self.elaborator.elaborate(trees[0]).args[-1]
        high = INFINITY if is_token(trees[-1], "...") else self.elaborator.elaborate(trees[-1]).args[-1]
        self.elaborator.index_ranges[sequence.name] = low, high
        self._declare_dimensions(high.free_variables)
        index = make_fresh_name("i", high.free_variables | self.scope.types.keys())
        return make_call(Operator.ENTRY, sequence, Variable(index))

    def _read_membership(self, chain: Chain) -> list[Expr]:
        """Read `x, y in S` or `0 < x in S`, and return the members."""
        if chain.relations[-1].kind != "in":
            raise make_token_error(chain, chain.relations[-1])
        set_tree = chain.sides[-1]
        for subject in (*self.subjects, chain.sides[-2]):
            if isinstance(subject, Atom):
                self.scope.values.setdefault(subject.token.value)
        description = read_set(self.elaborator, set_tree)
        members = self._read_members((*self.subjects, chain.sides[-2]), bool(description.dimensions))
        if len(chain.sides) > 2:
            leading = Chain(
                chain.excerpt, chain.start, chain.sides[-2].end, chain.sides[:-1], chain.relations[:-1]
            )
            self._assume(read_relation(self.elaborator, leading))
        self._declare_members(members, description, chain.relations[-1], set_tree)
        return members

    def _declare_members(
        self, members: Sequence[Expr], description: SetDescription, sign: Token, set_tree: SyntaxTree
    ) -> None:
        scope, conditions = self.scope, list[Expr]()
        for member in members:
            if description.dimensions:
                self._declare(member, description.get_member_type())
                if isinstance(member, Variable):
                    if description.dimensions == (INFINITY,):
                        self.elaborator.index_ranges[member.name] = Number(0), INFINITY
                    is_unbounded = isinstance(
                        scope.get_type(member.name), SequenceType
                    ) and description.dimensions != (INFINITY,)
                    conditions += make_array_conditions(
                        description, member, sign.span, set_tree.location, is_unbounded
                    )
                elif description._replace(dimensions=()) != SetDescription():
                    raise ReadError(
                        "the entries of a sequence can only be declared in R^n", set_tree.location
                    )
                continue
            conditions += make_membership(description, member, sign.span, set_tree.location)
            if isinstance(member, Variable) and isinstance(scope.get_type(member.name), ScalarType):
                is_integer = INTEGER in (description.scalar_type, scope.get_type(member.name))
                scope.types[member.name] = INTEGER if is_integer else REAL
                scope.stated.add(member.name)
            elif member.operator in (Operator.VARIABLE, Operator.ENTRY, Operator.APPLY):  # of its values
                conditions += [make_relation(make_call(Operator.FLOOR, member), "=", member)] * (
                    description.scalar_type is INTEGER
                )
            elif description.scalar_type is INTEGER or not conditions:
                raise ReadError(
                    "only a variable can be declared", member.location, "name it: `k in Z, k = ...`"
                )
        self._declare_dimensions(frozenset().union(*[size.free_variables for size in description.dimensions]))
        for condition in conditions:
            self._assume(condition)

    def _declare(self, member: Expr, declared: Type) -> None:
        """Declare the variable `member`, or the sequence of which it is an entry, with values of type
        `declared`.
        """
        if member.operator is Operator.ENTRY and isinstance(sequence := member.args[0], Variable):
            previous = self.scope.get_type(sequence.name)
            element = previous.element if isinstance(previous, SequenceType) else REAL
            if isinstance(declared, RandomType) or isinstance(element, RandomType):
                declared = RandomType(element if isinstance(declared, RandomType) else declared)
            self.scope.types[sequence.name] = SequenceType(declared)
            self.scope.stated.add(sequence.name)
        else:
            self.scope.declare(member, declared)
        self._declare_dimensions(get_type_variables(declared))

    def _declare_dimensions(self, names: frozenset[str]) -> None:
        """The n of `R^n` is a positive integer."""
        scope, given = self.scope, self.elaborator.given
        for name in sorted(
            names, key=lambda name: list(scope.values).index(name) if name in scope.values else 0
        ):
            if not isinstance(scope.get_type(name), ScalarType):
                raise ReadError(f"`{name}` is not a number, so it cannot be a dimension", self.tree.location)
            scope.types[name] = INTEGER
            scope.stated.add(name)
            if (positivity := make_relation(Variable(name), ">=", ONE)) not in (*scope.context.given, *given):
                given.append(positivity)

    def _assume(self, hypothesis: Expr) -> None:
        elaborator, scope = self.elaborator, self.scope
        if elaborator.needs_typing and (
            indices := quantifiers.find_free_indices(hypothesis, scope.is_declared)
        ):
            for name in quantifiers.find_recurrences(hypothesis, indices):
                elaborator.index_ranges.setdefault(name, (Number(0), INFINITY))
            hypothesis = quantifiers.quantify(hypothesis, indices, scope.get_type, elaborator.index_ranges)
        elaborator.given.append(hypothesis)
        for name in scope.values:
            if name in hypothesis.free_variables and name not in scope.types:
                scope.types[name] = scope.get_type(name)
