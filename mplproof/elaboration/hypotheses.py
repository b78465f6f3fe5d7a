"""The part of a statement between `for` and the colon: declarations, attributes and conditions."""

from collections import deque
from collections.abc import Sequence

from mplproof.core.expressions import Expr, Relation, Variable, make_call, make_relation
from mplproof.core.operators import SCALAR_COMPARATORS, Operator
from mplproof.core.traversal import walk
from mplproof.core.types import (
    REAL,
    SetType,
)
from mplproof.elaboration.base import IMPLICIT_DOMAIN
from mplproof.elaboration.declarations import DeclarationReader
from mplproof.elaboration.names import get_letters, is_variable_list, read_variable
from mplproof.elaboration.propositions import read_relation
from mplproof.elaboration.scope import CONSTANTS
from mplproof.elaboration.sets import (
    SetDescription,
    make_domain,
    make_membership,
    read_listed_set,
    read_set,
)
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.syntax.errors import MAX_VARIABLES, LimitError, ReadError
from mplproof.syntax.tokens import Token
from mplproof.syntax.tree import (
    Atom,
    Chain,
    Empty,
    Group,
    Items,
    Script,
    SyntaxTree,
    is_token,
    split_items,
    strip_braces,
)
lazy from mplproof.elaboration import quantifiers, structure
lazy from mplproof.elaboration.attributes import read_signature

_STRUCTURE_KINDS = ("independent", "iid", "->", "~", "determined")
_SEPARATORS = (",", ";", "and", "for")


def _split_segments(tree: SyntaxTree) -> tuple[deque[SyntaxTree], set[SyntaxTree]]:
    """Return the parts of `tree` between separators, and those of them that follow a `for`."""
    segments = split_items(tree, *_SEPARATORS)
    kinds = (
        [each.kind for each in tree.separators if each.kind in _SEPARATORS] if isinstance(tree, Items) else []
    )
    quantified = {segment for segment, kind in zip(segments[1:], kinds, strict=True) if kind == "for"}
    return deque(segment for segment in segments if not isinstance(segment, Empty)), quantified


class HypothesisReader(DeclarationReader):
    """Adds what the hypotheses `tree` say to the scope and the `given` of `elaborator`."""

    def __init__(
        self, elaborator: StatementElaborator, tree: SyntaxTree, claim: SyntaxTree | None = None
    ) -> None:
        super().__init__(elaborator, tree)
        self.claim = claim
        self.segments, self.quantified = _split_segments(tree)
        self.previous: Relation | None = None  # the hypothesis before `subjects`, if it ends in a name
        self.was_declared = False  # whether that name had been declared before

    def read(self) -> None:
        if "e" in self.tree.text or "pi" in self.tree.text or "π" in self.tree.text:
            self._declare_constants()
        while self.segments:
            if len(self.scope.types) > MAX_VARIABLES:
                raise LimitError(f"more than the limit of {MAX_VARIABLES} variables", self.tree.location)
            segment = self.segments.popleft()
            if type(segment) is not Chain and _is_subject(segment):
                self.subjects.append(segment)
                continue
            previous, self.previous = self.previous, None
            self._read_segment(segment, previous)
            self.subjects = []
        self._declare_bare_names(
            [self.elaborator.elaborate(subject) for subject in self.subjects], self.previous
        )

    def _declare_constants(self) -> None:
        """`e` and `pi` are variables where a hypothesis treats them as such: `e in R`, `0 < e`, `e = 1 -
        x`.
        """
        for segment in self.segments:
            first = segment.items[0] if isinstance(segment, Items) else segment
            sides = first.sides if isinstance(first, Chain) else (first,)
            for position, side in enumerate(sides):
                if isinstance(side, Atom) and side.token.value in CONSTANTS:
                    kind = first.relations[0].kind if isinstance(first, Chain) else "in"
                    is_subject = position == 0 and (
                        kind in ("in", "=", ":=") or (len(sides) == 2 and _is_number(sides[1]))
                    )
                    if is_subject or (position == 1 and kind in SCALAR_COMPARATORS and _is_number(sides[0])):
                        self.scope.types.setdefault(side.token.value, REAL)

    def _read_segment(self, segment: SyntaxTree, previous: Relation | None) -> None:
        elaborator = self.elaborator
        first = segment.items[0] if isinstance(segment, Items) else segment
        if isinstance(segment, Items) and segment.separators[0].kind == ":":
            signature = read_signature(elaborator, split_items(segment, "attribute")[0])
            functions = [read_variable(subject) for subject in (*self.subjects, first)]
            for function in functions:
                self._declare(function, signature[0])
            elaborator.given += [
                *make_membership(signature[1], function, segment.separators[0].span, segment.location)
                for function in functions
            ]
            self._read_attributes(functions, segment, 1)
        elif sign := _find_structure_sign(segment):
            for fact in structure.StructureReader(elaborator, self.segments).read(
                self.subjects, segment, sign
            ):
                self._assume(fact)
        elif (
            isinstance(segment, Chain)
            and segment.relations[0].kind == "="
            and self.scope.has_random_variable()
            and (dependence := structure.read_dependence(elaborator, self.subjects, segment, self.tree))
        ):
            elaborator.given.append(dependence)
        elif isinstance(segment, Items):
            members = (
                self._read_membership(first)
                if isinstance(first, Chain)
                else self._read_members((*self.subjects, first), True)
            )
            self._read_attributes(members, segment, 0)
        elif isinstance(segment, Chain) and segment.relations[-1].kind == "in":
            self._read_membership(segment)
        elif isinstance(segment, Chain) and [relation.kind for relation in segment.relations] == ["subset"]:
            member_type = read_set(elaborator, segment.sides[1]).get_member_type()
            for subject in (*self.subjects, segment.sides[0]):
                self._declare(read_variable(subject), SetType(member_type))
        elif isinstance(segment, Chain):
            self._read_chain(segment, previous)
        elif isinstance(segment, Group):
            self._declare_bare_names([elaborator.elaborate(subject) for subject in self.subjects], previous)
            for proposition in elaborator.read_proposition(segment):
                self._assume(proposition)
        else:
            elaborator.elaborate(segment)
            raise ReadError("a hypothesis needs a relation", segment.location, "write `x > 0` or `x in R`")

    def _read_chain(self, chain: Chain, previous: Relation | None) -> None:
        elaborator, scope = self.elaborator, self.scope
        if (
            len(chain.sides) == 2
            and chain.relations[0].kind == "="
            and (listed := self._take_list(chain.sides[1]))
        ):
            members = self._read_members((*self.subjects, chain.sides[0]), False)
            return self._declare_members(members, listed, chain.relations[0], chain.sides[1])
        declared_before = set(scope.types)
        if any(is_token(subject, "...") for subject in self.subjects):
            entry = self._read_enumeration((*self.subjects, chain.sides[0]))
            return self._assume(
                read_relation(elaborator, chain, [entry, *map(elaborator.elaborate, chain.sides[1:])])
            )
        names = [elaborator.elaborate(subject) for subject in self.subjects]
        relation = elaborator.read_claim_relation(chain)
        group = [*names, relation.args[0]]
        if previous and self._may_continue(previous, group, relation) and elaborator.choose(2):
            elaborator.given += [
                make_relation(previous.args[-2], previous.comparators[-1], name) for name in group
            ]
            group.insert(0, previous.args[-1])
        elif names and relation.args[0].operator not in (Operator.VARIABLE, Operator.ENTRY):
            self._declare_bare_names(names, previous)
            group = group[-1:]
        for hypothesis in self._quantify_explicitly(
            [relation.with_args(name, *relation.args[1:]) for name in group]
        ):
            self._assume(hypothesis)
        if isinstance(last := relation.args[-1], Variable):
            self.previous = relation
            self.was_declared = last.name in declared_before or last.name in scope.context.variables
        return None

    def _take_list(self, first: SyntaxTree) -> SetDescription | None:
        """Consume the rest of `i = 1, ..., n`, whose first value is `first`, if that is what follows."""
        ahead = [is_token(segment, "...") for segment in list(self.segments)[:2]]
        if True not in ahead:
            return None
        items = [first, *[self.segments.popleft() for _ in range(ahead.index(True) + 1)]]
        if self.segments and not isinstance(self.segments[0], (Chain, Items)):
            items.append(self.segments.popleft())
        return read_listed_set(self.elaborator, items, first.location)

    def _quantify_explicitly(self, relations: list[Expr]) -> list[Expr]:
        """Return `relations` under a following `for all x in S`, if x is an index, an argument, or used
        nowhere else.
        """
        segments = self.segments
        arguments = [
            *node.args[1:]
            for each in relations
            for node in walk(each)
            if node.operator in (Operator.ENTRY, Operator.APPLY, Operator.GRADIENT)
        ]
        candidates = frozenset().union(*[argument.free_variables for argument in arguments])
        if self.claim and segments and segments[0] in self.quantified:
            unused = frozenset().union(*[each.free_variables for each in relations]) - get_letters(self.claim)
            candidates |= {name for name in unused if not self.scope.is_declared(name)}
        while (
            segments and segments[0] in self.quantified and is_token(_get_subject(segments[0]), *candidates)
        ):
            trees = []
            while segments and is_token(segments[0], *candidates):
                trees.append(segments.popleft())
            has_condition = (
                segments
                and isinstance(segments[0], Chain)
                and is_token(_get_subject(segments[0]), *candidates)
            )
            condition = segments.popleft() if has_condition else None
            variables = [
                read_variable(tree) for tree in (*trees, *([_get_subject(condition)] if condition else []))
            ]
            listed = (
                self._take_list(condition.sides[1])
                if isinstance(condition, Chain) and condition.relations[0].kind == "="
                else None
            )
            for variable in reversed(variables):
                relations = [self._bind(relation, variable, condition, listed) for relation in relations]
        return relations

    def _bind(
        self, relation: Expr, variable: Variable, condition: SyntaxTree | None, listed: SetDescription | None
    ) -> Expr:
        elaborator = self.elaborator
        elaborator.needs_typing = True
        if isinstance(condition, Chain) and (listed or condition.relations[-1].kind == "in"):
            description = listed or read_set(elaborator, condition.sides[-1])
            self._declare_dimensions(
                frozenset().union(*[size.free_variables for size in description.dimensions])
            )
            return make_call(
                Operator.FORALL,
                relation,
                variable,
                make_domain(description, variable, condition.location),
                location=relation.location,
            )
        is_index = variable.name in quantifiers.find_free_indices(relation, lambda _: False)
        domain: Expr = IMPLICIT_DOMAIN
        conditions: list[Expr] = []
        if is_index:
            domain, conditions = quantifiers.restrict_index(
                relation, variable.name, self.scope.get_type, elaborator.index_ranges
            )
        if isinstance(condition, Chain):
            subject = _get_subject(condition)
            sides: list[Expr] = [
                variable if side is subject else elaborator.elaborate(side) for side in condition.sides
            ]
            conditions.append(read_relation(elaborator, condition, sides))
        body = make_call(Operator.IMPLIES, *conditions, relation) if conditions else relation
        return make_call(Operator.FORALL, body, variable, domain, location=relation.location)

    def _declare_bare_names(self, names: Sequence[Expr], previous: Relation | None) -> None:
        """Read bare names with nothing to join: `0 < x, y` bounds both, and `for x, y:` only declares
        them.
        """
        for name in names:
            if isinstance(name, Variable):
                self.scope.types.setdefault(name.name, self.scope.get_type(name.name))
            elif name.operator is not Operator.ENTRY or previous is None:
                raise ReadError("a hypothesis needs a relation", name.location, "write `x > 0` or `x in R`")
            if previous:
                self._assume(previous.with_args(*previous.args[:-1], name))

    def _may_continue(self, previous: Relation, group: list[Expr], relation: Relation) -> bool:
        """Return whether `0 < x, y < 1` could put both x and y between 0 and 1."""
        names = [each.name for each in group if isinstance(each, Variable)]
        direction = relation.comparators[0][0]
        if len(names) < len(group) or previous.comparators[-1][0] != direction or direction not in "<>":
            return False
        are_apart = previous.free_variables.isdisjoint(names) and previous.args[-1].free_variables.isdisjoint(
            relation.free_variables
        )
        return are_apart and not (self.was_declared and all(map(self.scope.is_declared, names)))


def _find_structure_sign(segment: SyntaxTree) -> Token | None:
    """Return the keyword or arrow of `segment` if it is a hypothesis on random variables."""
    first = segment.items[0] if isinstance(segment, Items) else segment
    if isinstance(first, Chain):
        sign = first.relations[0]
    elif isinstance(segment, Items):
        sign = segment.separators[0]
    else:
        return None
    return sign if sign.kind in _STRUCTURE_KINDS else None


def _is_number(tree: SyntaxTree) -> bool:
    return isinstance(tree, Atom) and tree.token.kind == "num"


def _is_subject(segment: SyntaxTree) -> bool:
    """Return whether `segment` is a bare name, a bracketed list of names, or an ellipsis."""
    return (is_variable_list(segment) and not _is_power(segment)) or is_token(segment, "...")


def _is_power(tree: SyntaxTree) -> bool:
    return isinstance(tree, Script) and tree.sign.kind == "^" and _is_number(strip_braces(tree.script))


def _get_subject(segment: SyntaxTree) -> SyntaxTree:
    """Return the variable that `segment` quantifies: itself, or the first or the middle side of its chain."""
    return segment.sides[len(segment.sides) > 2] if isinstance(segment, Chain) else segment
