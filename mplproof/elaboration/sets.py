"""The sets that follow `in`: number sets, intervals, lists, powers of them, and set-builder notation."""

from itertools import pairwise
from typing import NamedTuple

from mplproof.core.expressions import (
    INFINITY,
    Binder,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    make_relation,
)
from mplproof.core.operators import Operator
from mplproof.core.source import Location, Span
from mplproof.core.traversal import make_fresh_name
from mplproof.core.types import INTEGER, REAL, MatrixType, ScalarType, SequenceType, SetType, Type, VectorType
from mplproof.elaboration.base import ELLIPSIS, INTEGERS, REALS, Elaborator, make_tree_error
from mplproof.elaboration.linear import add_constant, add_forms, get_integer, to_affine
from mplproof.elaboration.names import is_name, read_variable, take_name
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import MAX_DIMENSION, LimitError, ReadError
from mplproof.syntax.notation import IMPLICIT
from mplproof.syntax.tree import (
    Chain,
    Group,
    Product,
    Signed,
    Sum,
    SyntaxTree,
    get_head_kind,
    get_tokens,
    is_token,
    split_items,
    strip_braces,
)

_SET_SUGGESTION = "write `R`, `Z`, `N` or an interval such as `[0, 1)`"
_NUMBER_SETS = {"R": REAL, "Z": INTEGER, "N": INTEGER}
MEMBERSHIP = "in"  # the `text` of a relation that was written as a membership


class Bound(NamedTuple):
    value: Expr
    comparator: str  # `<` or `<=`, read from left to right
    sign: Span | None = None  # the bracket of an interval


class SetDescription(NamedTuple):
    """A set of numbers, or of the vectors, matrices or sequences with entries in it."""

    scalar_type: ScalarType = REAL
    lower: Bound | None = None
    upper: Bound | None = None
    excluded: tuple[Expr, ...] = ()
    dimensions: tuple[Expr, ...] = ()  # `INFINITY` for a sequence
    constraint: str = ""  # `simplex`, or the comparator with 0 of a symmetric matrix (`=` for none)
    domain: Expr | None = None  # a set that the other fields cannot describe

    def get_member_type(self) -> Type:
        if not self.dimensions:
            return self.scalar_type
        if self.dimensions == (INFINITY,):
            return SequenceType()
        return VectorType(*self.dimensions) if len(self.dimensions) == 1 else MatrixType(*self.dimensions)


def read_set(elaborator: Elaborator, tree: SyntaxTree) -> SetDescription:
    if isinstance(tree, Sum) and [operator.kind for operator in tree.operators] == ["setminus"]:
        whole, removed = read_set(elaborator, tree.terms[0]), tree.terms[1]
        if isinstance(removed, Group) and removed.opener.kind == r"\{" and not whole.dimensions:
            return whole._replace(
                excluded=tuple(map(elaborator.elaborate, split_items(removed.content, ",")))
            )
    stream = Stream(strip_braces(tree) if elaborator.is_paper else tree)
    core = stream.take()
    if is_name(core):
        description = _read_named_set(elaborator, stream, core)
    elif isinstance(core, Group) and core.opener.kind in (r"\{", "{"):
        description = _read_braced_set(elaborator, core)
    elif isinstance(core, Group) and core.opener.kind in ("(", "["):
        description = _read_interval(elaborator, core)
    else:
        raise make_tree_error(core, "a set", _SET_SUGGESTION)
    if exponent := stream.take_script("^"):
        description = description._replace(dimensions=read_dimensions(elaborator, exponent))
    if description.constraint not in ("", "simplex") and len(description.dimensions) == 1:
        description = description._replace(dimensions=description.dimensions * 2)
    if stream.suffixes or stream.operator.kind != "end":
        raise ReadError(f"`{tree.text}` is not a known set", tree.location, _SET_SUGGESTION)
    return description


def read_dimensions(elaborator: Elaborator, exponent: SyntaxTree) -> tuple[Expr, ...]:
    """Return the dimensions in the exponent of `R^n`, `R^{m \\times n}` or `R^{\\mathbb{N}}`."""
    tree = strip_braces(exponent)
    if isinstance(tree, Group) and tree.opener.kind == "(":
        tree = tree.content
    values = [token.value for token in get_tokens(tree) if token.kind not in ("{", "}")]
    if values in (["bb", "N"], ["N_bb"], ["infinity"], ["inf"], ["bb", "N", "_", "0"]):
        return (INFINITY,)
    stream, cut = Stream(tree), None
    for index, (operator, factor) in enumerate(zip(stream.operators, stream.factors, strict=True)):
        is_plain_cross = is_token(factor, "x") and 0 < index < len(stream.factors) - 2
        is_cross = operator.kind == "*" and stream.get_text(operator) in (r"\times", "×", "*")
        if cut is None and (is_plain_cross or is_cross):
            cut = index, is_plain_cross
    if cut is None:
        dimensions = [elaborator.elaborate(tree)]
    else:
        with stream.truncate(cut[0]):
            dimensions = [elaborator.read_sum(stream)]
        if any(each.kind == "*" for each in stream.operators[cut[0] + 1 :]):
            raise ReadError("an array has at most two dimensions", exponent.location)
        stream.seek(cut[0] + cut[1])
        dimensions.append(elaborator.read_sum(stream))
    return tuple([_normalize_dimension(elaborator, dimension, exponent) for dimension in dimensions])


def _normalize_dimension(elaborator: Elaborator, dimension: Expr, tree: SyntaxTree) -> Expr:
    """Return `dimension` with `2n` as `n + n`, which is how `typecheck` adds the sizes of blocks."""
    if isinstance(dimension, Number):
        if dimension.value < 1 or dimension.value.denominator != 1:
            raise ReadError("a dimension is an integer of at least 1", tree.location)
        if dimension.value > MAX_DIMENSION and not elaborator.is_paper:
            raise LimitError(f"a dimension of more than the limit of {MAX_DIMENSION:,}", tree.location)
    if dimension.operator is Operator.MUL and len(dimension.args) == 2:
        count = get_integer(dimension.args[0])
        if count in (2, 3, 4):
            return make_call(Operator.ADD, *[dimension.args[1]] * count)
    return dimension


def _read_named_set(elaborator: Elaborator, stream: Stream, core: SyntaxTree) -> SetDescription:
    name = take_name(stream, core, elaborator.is_paper)
    stem, accents, subscripts, marks = name.parts
    if group := stream.peek_group("("):
        return _read_set_call(elaborator, stream, name.head.value, group, core.start)
    if stem == "Delta" and name.subscript and not elaborator.is_paper:
        return SetDescription(dimensions=read_dimensions(elaborator, name.subscript), constraint="simplex")
    suffix = "".join(subscripts + marks)
    if stem == "S" and "bb" in accents and (suffix in ("pos", "plusplus") or not elaborator.is_paper):
        return SetDescription(constraint={"pos": "succeq", "plusplus": "succ"}.get(suffix, "="))
    is_number_set = stem in _NUMBER_SETS and (not elaborator.is_paper or {"bb", "bf"} & {*accents})
    if is_number_set and (description := _describe_number_set(elaborator, stem, suffix)):
        return description
    if elaborator.is_paper and not is_number_set and not stream.suffixes and "bb" not in accents:
        stream.seek(stream.index - 1)
        return SetDescription(domain=elaborator.read_primary(stream))
    if isinstance(elaborator.get_type(name.head.value), SetType):
        return SetDescription(domain=Variable(name.head.value, stream.locate(core.start)))
    raise stream.make_error(f"`{stream.get_text(name.head)}` is not a known set", core.start, _SET_SUGGESTION)


def _describe_number_set(elaborator: Elaborator, letter: str, suffix: str) -> SetDescription | None:
    """Describe `R`, `Z` or `N` with the spelled scripts `suffix`, such as `ge0`."""
    whole, is_natural = SetDescription(_NUMBER_SETS[letter]), letter == "N"
    nonnegative, positive = (whole._replace(lower=Bound(Number(0), sign)) for sign in ("<=", "<"))
    if not suffix:
        return nonnegative if is_natural else whole
    if suffix in ("ge0", "0plus") or (is_natural and suffix == "0"):
        return nonnegative
    if suffix in ("gt0", "plusplus", "posstar") or (is_natural and suffix in ("pos", "plus", "star", "ge1")):
        return positive
    if suffix in ("pos", "plus"):  # authors differ on whether it has 0
        return nonnegative if elaborator.choose(2) else positive
    if suffix[:2] in ("ge", "gt") and suffix[2:].isdigit():
        return whole._replace(lower=Bound(Number(int(suffix[2:])), "<=" if suffix[:2] == "ge" else "<"))
    return whole._replace(excluded=(Number(0),)) if suffix == "star" else None


def _read_set_call(
    elaborator: Elaborator, stream: Stream, name: str, group: Group, start: int
) -> SetDescription:
    """Read the plain forms `simplex(n)`, `range(a, b)`, `set(a, b)` and `filter(p, x in S)`."""
    stream.take()
    items = split_items(group.content, ",")
    if name == "simplex":
        return SetDescription(dimensions=read_dimensions(elaborator, group.content), constraint="simplex")
    if name == "range" and len(items) == 2:
        return _read_interval(elaborator, group, is_range=True)
    if name == "set":
        return SetDescription(domain=make_call(Operator.FINITE_SET, *map(elaborator.elaborate, items)))
    if name == "filter" and len(items) == 2:
        return _read_set_builder(elaborator, items[1], items[0])
    raise stream.make_error(f"`{name}(...)` is not a known set", start, _SET_SUGGESTION)


def read_limit(elaborator: Elaborator, tree: SyntaxTree) -> Expr:
    """Return the value of `tree`, an end of an interval or of an integral, which may be infinite."""
    content = strip_braces(tree)
    operand = content.operand if isinstance(content, Signed) else content
    if get_head_kind(operand) != "infinity" or len(get_tokens(operand)) > 1:
        return elaborator.read_argument(tree)
    return -INFINITY if isinstance(content, Signed) and content.sign.kind == "-" else INFINITY


def _read_interval(elaborator: Elaborator, group: Group, is_range: bool = False) -> SetDescription:
    """Read `[a, b)` and `[n]`. If `is_range`, read the arguments of `range(a, b)`."""
    items = split_items(group.content, ",", ":", ";")
    if len(items) == 1 and (group.opener.kind, group.closer.kind) == ("[", "]"):
        return SetDescription(INTEGER, Bound(Number(1), "<="), Bound(elaborator.elaborate(items[0]), "<="))
    if len(items) > 2 and any(get_head_kind(item) == "..." for item in items):
        return _read_braced_set(elaborator, group)
    if len(items) != 2:
        raise ReadError("expected `,` between the two ends", group.location, "write an interval as `[0, 1)`")
    low, high = (read_limit(elaborator, item) for item in items)
    lower = Bound(low, "<=" if is_range or group.opener.kind == "[" else "<", group.opener.span)
    upper = Bound(high, "<=" if is_range or group.closer.kind == "]" else "<", group.closer.span)
    if INFINITY in (low, *high.args):
        raise ReadError("this interval is empty", group.location)
    scalar_type = INTEGER if is_range else REAL
    return SetDescription(
        scalar_type, None if low == -INFINITY else lower, None if high == INFINITY else upper
    )


def _read_braced_set(elaborator: Elaborator, group: Group) -> SetDescription:
    parts = split_items(group.content, ":", "|")
    if len(parts) == 2:
        return _read_set_builder(elaborator, *parts)
    if isinstance(group.content, Signed) and group.content.sign.kind == "pm":
        value = elaborator.elaborate(group.content.operand)
        return SetDescription(domain=make_call(Operator.FINITE_SET, -value, value))
    return read_listed_set(elaborator, split_items(group.content, ","), group.location)


def read_listed_set(elaborator: Elaborator, items: list[SyntaxTree], location: Location) -> SetDescription:
    """Read `0, 1`, `1, ..., n` and `2, 3, ...` as integers, and a list with no ellipsis as a finite set."""
    values: list[Expr] = []
    for item in items:
        factors = item.factors if isinstance(item, Product) else (item,)
        has_ellipsis = any(get_head_kind(factor) == "..." for factor in factors)  # `1, ... n` lacks a comma
        values += [
            ELLIPSIS if get_head_kind(each) == "..." else elaborator.elaborate(each)
            for each in (factors if has_ellipsis else (item,))
        ]
    leading = values[: values.index(ELLIPSIS)] if ELLIPSIS in values else values
    forms = [to_affine(value) for value in leading]
    are_consecutive = bool(forms) and all(
        first is not None and second is not None and add_forms(second, first, -1) == {"": 1}
        for first, second in pairwise(forms)
    )
    starts_at_integer = bool(leading) and get_integer(leading[0]) is not None
    if ELLIPSIS not in values and not (are_consecutive and starts_at_integer):
        return SetDescription(domain=make_call(Operator.FINITE_SET, *values, location=location))
    is_index = starts_at_integer or (
        forms[:1] != [None] and not any("_" in name for name in values[0].free_variables)
    )
    trailing = values[len(leading) + 1 :]
    if not (are_consecutive and is_index) or len(trailing) > 2 or ELLIPSIS in trailing:
        raise ReadError("only consecutive integers can be listed", location, "write `k in {1, ..., n}`")
    upper = None if values[-1] is ELLIPSIS else Bound(values[-1], "<=")
    return SetDescription(INTEGER, Bound(values[0], "<="), upper)


def _read_set_builder(elaborator: Elaborator, member: SyntaxTree, condition: SyntaxTree) -> SetDescription:
    if not isinstance(member, Chain) or [relation.kind for relation in member.relations] != ["in"]:
        raise ReadError("this set does not say what its members are", member.location, "write `x in R: ...`")
    variable = read_variable(member.sides[0], elaborator.is_paper)
    domain = read_domain(elaborator, member.sides[1], variable)
    with elaborator.bind(variable.name):
        return SetDescription(
            domain=restrict_domain(domain, variable, elaborator.read_proposition(condition))
        )


def make_unknown_interval(name: str) -> Expr:
    """Return the interval that stands for the set `name` as a domain of integration."""
    return make_call(Operator.INTERVAL, Variable(f"{name}_low"), Variable(f"{name}_high"))


def restrict_domain(domain: Expr, variable: Variable, conditions: list[Expr]) -> Expr:
    for condition in conditions:
        domain = make_call(Operator.FILTER, condition, variable, domain)
    return domain


def read_domain(elaborator: Elaborator, tree: SyntaxTree, variable: Variable) -> Expr:
    """Return the set `tree` as the domain of the bound `variable`. In a paper an unknown set is opaque."""
    elaborator.needs_typing = True
    try:
        return make_domain(read_set(elaborator, tree), variable, tree.location)
    except ReadError as error:
        return elaborator.make_opaque([tree], error)


def make_domain(description: SetDescription, variable: Variable, location: Location) -> Expr:
    scalar_type, lower, upper, excluded, dimensions, _, domain = description
    conditions = [make_relation(variable, "!=", value) for value in excluded]
    if dimensions:
        if description._replace(dimensions=()) != SetDescription() or INFINITY in dimensions:
            raise ReadError("a bound vector can only range over all of R^n", location, "add a condition")
        return make_call(Operator.REALS, *dimensions, location=location)
    if domain is not None or not (lower or upper):
        return restrict_domain(
            domain or (INTEGERS if scalar_type is INTEGER else REALS), variable, conditions
        )
    low, high = lower.value if lower else -INFINITY, upper.value if upper else INFINITY
    is_low_open, is_high_open = (bound is not None and bound.comparator == "<" for bound in (lower, upper))
    if scalar_type is INTEGER:
        domain = make_call(Operator.RANGE, add_constant(low, is_low_open), add_constant(high, -is_high_open))
    else:
        domain = make_call(Operator.INTERVAL, low, high, location=location)
        conditions += [make_relation(low, "<", variable)] * is_low_open
        conditions += [make_relation(variable, "<", high)] * is_high_open
    return restrict_domain(domain, variable, conditions)


def make_membership(description: SetDescription, member: Expr, sign: Span, location: Location) -> list[Expr]:
    """Return the conditions, other than its type, under which `member` is in the set of `description`.

    `sign` is the span of `in`. For a set of arrays, `member` is one entry.
    """
    lower, upper = description.lower, description.upper
    conditions = [make_relation(member, "!=", value) for value in description.excluded]
    if bounds := [bound for bound in (lower, upper) if bound]:
        sides = (*(lower or ())[:1], member, *(upper or ())[:1])
        comparators = tuple([bound.comparator for bound in bounds])
        if description.scalar_type is INTEGER and not upper:  # n >= 0
            sides, comparators = sides[::-1], (comparators[0].replace("<", ">"),)
        signs = tuple([bound.sign or sign for bound in bounds])
        conditions.insert(0, Relation(sides, comparators, location._replace(signs=signs), MEMBERSHIP))
    if description.domain is not None and description.domain.operator is Operator.FINITE_SET:
        factors = [
            member + value.args[0] if value.operator is Operator.NEG else member - value
            for value in description.domain.args
        ]
        conditions.append(
            make_relation(make_call(Operator.MUL, *factors) if factors[1:] else factors[0], "=", 0)
        )
    elif description.domain is not None:
        conditions.append(make_call(Operator.MEMBER, member, description.domain, location=location))
    return conditions


def make_array_conditions(
    description: SetDescription, array: Variable, sign: Span, location: Location, is_unbounded: bool = False
) -> list[Expr]:
    """Return the conditions, other than its type, under which `array` is in the set of `description`.

    If `is_unbounded`, those on entries hold at every integer index.
    """
    if description.constraint == "=":
        return [make_relation(array, "=", make_call(Operator.TRANSPOSE, array))]
    if description.constraint in ("succ", "succeq"):
        return [make_relation(array, description.constraint, 0)]
    used_names = {array.name}.union(*[each.free_variables for each in description.dimensions])
    used_names |= {*bound.value.free_variables for bound in (description.lower, description.upper) if bound}
    indices = [
        Variable(make_fresh_name(stem, used_names))
        for stem, _ in zip("ij", description.dimensions, strict=False)
    ]
    entry = make_call(Operator.ENTRY, array, *indices)
    conditions = make_membership(description, entry, sign, location)
    if description.scalar_type is INTEGER:
        conditions.append(make_relation(make_call(Operator.FLOOR, entry), "=", entry))
    if description.constraint == "simplex":
        conditions.append(make_relation(entry, ">=", 0))
    for index, size in reversed(list(zip(indices, description.dimensions, strict=True))):
        index_range = INTEGERS if is_unbounded else make_call(Operator.RANGE, int(size != INFINITY), size)
        conditions = [
            Binder(Operator.FORALL, condition, index, (index_range,), location, IMPLICIT)
            for condition in conditions
        ]
    if description.constraint == "simplex":
        conditions.append(
            make_relation(make_call(Operator.SUM, entry, indices[0], 1, *description.dimensions), "=", 1)
        )
    return conditions
