"""Hypotheses about every entry: `a_i > 0` with a free index, and `q > 0` of a whole sequence or function."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from mplproof.core.expressions import (
    INFINITY,
    Binder,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import Operator
from mplproof.core.traversal import get_exposed_variables, make_fresh_name, walk
from mplproof.core.typecheck import ONE, get_shape
from mplproof.core.types import (
    DISTRIBUTION,
    FunctionType,
    MatrixType,
    RandomType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration.base import INTEGERS, REALS
from mplproof.elaboration.linear import (
    AffineForm,
    add_constant,
    add_forms,
    is_constant,
    to_affine,
)
from mplproof.syntax.notation import IMPLICIT

type TypeLookup = Callable[[str], Type]
type Limits = tuple[Expr, Expr]


def get_index_limits(entry: Expr, get_type: TypeLookup, ranges: Mapping[str, Limits]) -> list[Limits | None]:
    """Return the first and the last value of each index of `entry`; None for an index of any integer.

    `ranges` has those of the sequences that were declared with a range.
    """
    head, index_count = entry.args[0], len(entry.args) - 1
    if not isinstance(head, Variable):
        return [None] * index_count
    head_type = get_type(head.name)
    shape = get_shape(head_type.element if isinstance(head_type, RandomType) else head_type)
    if shape is None:
        return [ranges.get(head.name)] * index_count
    sizes = [size for size in shape if size != ONE or index_count == 2] or [ONE]
    return [(ONE, size) for size in (sizes * index_count)[:index_count]]


def find_free_indices(expression: Expr, is_declared: Callable[[str], bool]) -> list[str]:
    """Return the free variables of `expression` that stand in an index and are not declared, in order."""
    indices = [*node.args[1:] for node in walk(expression) if node.operator is Operator.ENTRY]
    names = dict.fromkeys([*sorted(index.free_variables) for index in indices])
    return [name for name in names if name in expression.free_variables and not is_declared(name)]


def find_recurrences(hypothesis: Expr, indices: Sequence[str]) -> set[str]:
    """Return the names that `hypothesis` has at several values of the free `indices`, as in `a_{t+1} <=
    a_t`.
    """
    entries = {
        node
        for node in walk(hypothesis)
        if node.operator is Operator.ENTRY and not node.free_variables.isdisjoint(indices)
    }
    heads = [entry.args[0] for entry in entries]
    return {head.name for head in heads if isinstance(head, Variable) and heads.count(head) > 1}


def restrict_index(
    expression: Expr, name: str, get_type: TypeLookup, ranges: Mapping[str, Limits]
) -> tuple[Expr, list[Expr]]:
    """Return a range, and further conditions, under which each entry with the index `name` exists."""
    lows: list[Expr] = []
    highs: list[Expr] = []
    conditions: list[Expr] = []
    for entry in (node for node in walk(expression) if node.operator is Operator.ENTRY):
        for index, limits in zip(entry.args[1:], get_index_limits(entry, get_type, ranges), strict=True):
            if (
                limits is None
                or name not in index.free_variables
                or not index.free_variables <= expression.free_variables
            ):
                continue
            form = to_affine(index)
            if form is not None and form.keys() <= {name, ""} and form.get(name) == 1:
                offset = form.get("", 0)
                lows.append(add_constant(limits[0], -offset))
                highs.append(limits[1] if limits[1] == INFINITY else add_constant(limits[1], -offset))
            else:
                conditions += [make_relation(limits[0], "<=", index)]
                conditions += [make_relation(index, "<=", limits[1])] * (limits[1] != INFINITY)
    if not lows:
        return INTEGERS, list(dict.fromkeys(conditions))
    finite_highs = [high for high in highs if high != INFINITY]
    high = _select_extremum(Operator.MIN, finite_highs) if finite_highs else INFINITY
    return make_call(Operator.RANGE, _select_extremum(Operator.MAX, lows), high), list(
        dict.fromkeys(conditions)
    )


def _select_extremum(operator: Operator, values: Sequence[Expr]) -> Expr:
    """Return the `min` or `max` of `values`, less those that a constant separates from another."""
    sign = 1 if operator is Operator.MAX else -1
    kept = [
        value
        for value in dict.fromkeys(values)
        if not any((_get_difference(other, value) or 0) * sign > 0 for other in values)
    ]
    return kept[0] if len(kept) == 1 else make_call(operator, *kept)


def _get_difference(first: Expr, second: Expr) -> float | None:
    first_form, second_form = to_affine(first), to_affine(second)
    if (
        first_form is None
        or second_form is None
        or not is_constant(difference := add_forms(first_form, second_form, -1))
    ):
        return None
    return float(difference.get("", 0))


def quantify(
    hypothesis: Expr, names: Sequence[str], get_type: TypeLookup, ranges: Mapping[str, Limits]
) -> Expr:
    """Return `hypothesis` for all values of the indices `names` at which its entries exist."""
    restrictions = [restrict_index(hypothesis, name, get_type, ranges) for name in names]
    conditions = list(dict.fromkeys([*conditions for _, conditions in restrictions]))
    body = make_call(Operator.IMPLIES, *conditions, hypothesis) if conditions else hypothesis
    is_implied = not conditions and all(
        ranges[name] == (Number(0), INFINITY) for name in hypothesis.free_variables & ranges.keys()
    )
    for name, (domain, _) in reversed(list(zip(names, restrictions, strict=True))):
        body = Binder(
            Operator.FORALL,
            body,
            Variable(name),
            (domain,),
            hypothesis.location,
            IMPLICIT if is_implied else None,
        )
    return body


def expand_bare_names(
    hypothesis: Expr, formulas: Sequence[Expr], get_type: TypeLookup, ranges: Mapping[str, Limits]
) -> list[Expr]:
    """Return `hypothesis` with each bare sequence, function or distribution at all the values it has in
    `formulas`.

    So is a vector or a matrix that is compared with a number.
    """
    if not isinstance(hypothesis, Relation):
        return [hypothesis]
    exposed = sorted(get_exposed_variables(hypothesis))
    names = [
        name
        for name in exposed
        if isinstance(get_type(name), (SequenceType, FunctionType)) or get_type(name) == DISTRIBUTION
    ]
    arrays = [name for name in exposed if isinstance(get_type(name), (VectorType, MatrixType))]
    has_number = any(side.free_variables.isdisjoint(arrays) for side in hypothesis.args)
    are_bare = all(
        isinstance(side, Variable) or side.free_variables.isdisjoint(arrays) for side in hypothesis.args
    )
    if (
        not names
        and has_number
        and are_bare
        and all(comparator[0] in "<>" for comparator in hypothesis.comparators)
    ):
        names = arrays
    if not names:
        return [hypothesis]
    head_type = get_type(names[0])
    uses = [
        node
        for formula in formulas
        for node in walk(formula)
        if node.args[:1] == (Variable(names[0]),)
        and node.operator in (Operator.ENTRY, Operator.APPLY, Operator.WEIGHT)
    ]
    if head_type == DISTRIBUTION:
        return [_apply_names(hypothesis, names, Operator.WEIGHT, use.args[1:]) for use in dict.fromkeys(uses)]
    count = len(uses[0].args) - 1 if uses else 1
    if isinstance(head_type, MatrixType) or (isinstance(head_type, FunctionType) and head_type.parameters):
        count = 2 if isinstance(head_type, MatrixType) else len(head_type.parameters or ())
    variables: list[Variable] = []
    used_names = {*formula.free_variables for formula in formulas}
    for position in range(count):
        stem = ("uvw" if isinstance(head_type, FunctionType) else "ijk")[position % 3]
        variables.append(Variable(make_fresh_name(stem, used_names | {each.name for each in variables})))
    if not isinstance(head_type, FunctionType):
        entrywise = _apply_names(hypothesis, names, Operator.ENTRY, variables)
        return [quantify(entrywise, [each.name for each in variables], get_type, ranges)]
    body = _apply_names(hypothesis, names, Operator.APPLY, variables)
    for position, variable in reversed(list(enumerate(variables))):
        domain = make_type_domain(head_type.parameters[position]) if head_type.parameters else REALS
        body = make_call(Operator.FORALL, body, variable, domain, location=hypothesis.location)
    return [body]


def make_type_domain(value_type: Type) -> Expr:
    if isinstance(value_type, MatrixType):
        return make_call(Operator.REALS, value_type.rows, value_type.columns)
    return make_call(Operator.REALS, value_type.size) if isinstance(value_type, VectorType) else REALS


def _apply_names(node: Expr, names: Sequence[str], operator: Operator, arguments: Sequence[Expr]) -> Expr:
    if isinstance(node, Variable):
        return make_call(operator, node, *arguments, location=node.location) if node.name in names else node
    is_lookup = node.operator in (Operator.ENTRY, Operator.APPLY, Operator.WEIGHT)
    return (
        node
        if is_lookup
        else node.with_args(*[_apply_names(arg, names, operator, arguments) for arg in node.args])
    )


class _Bounds:
    """Affine bounds on variables, from hypotheses and from the binders round an entry."""

    def __init__(self, hypotheses: Sequence[Expr]) -> None:
        self.slacks: list[AffineForm] = []  # each is at least 0
        for link in (*split_links(hypothesis) for hypothesis in hypotheses):
            if isinstance(link, Relation) and link.comparators[0][0] in "<>=":
                comparator, (left, right) = link.comparators[0], link.args
                for lesser, greater in [(left, right)] * (comparator[0] != ">") + [(right, left)] * (
                    comparator[0] != "<"
                ):
                    self.slacks += filter(
                        None,
                        [_subtract(greater, lesser, is_strict=len(comparator) == 1 and comparator != "=")],
                    )

    def implies(self, slack: AffineForm, extra: Sequence[AffineForm], depth: int = 4) -> bool:
        """Return whether `slack >= 0` follows by adding up at most `depth` of the known slacks and
        `extra`.
        """
        if is_constant(slack):
            return slack.get("", 0) >= 0
        name = next(key for key in slack if key)
        usable = [known for known in (*extra, *self.slacks) if known.get(name, 0) * slack[name] > 0][:4]
        return depth > 0 and any(
            self.implies(add_forms(slack, known, -slack[name] / known[name]), extra, depth - 1)
            for known in usable
        )


def _subtract(greater: Expr, lesser: Expr, is_strict: bool = False) -> AffineForm | None:
    greater_form, lesser_form = to_affine(greater), to_affine(add_constant(lesser, is_strict))
    return None if greater_form is None or lesser_form is None else add_forms(greater_form, lesser_form, -1)


def _walk_entries(node: Expr, slacks: list[AffineForm]) -> Iterator[tuple[Expr, list[AffineForm]]]:
    if node.operator is Operator.ENTRY:
        yield node, slacks
    for position, arg in enumerate(node.args):
        inner = slacks
        if isinstance(node, Binder) and position == 0:
            domain = node.operands[0]
            while domain.operator is Operator.FILTER:
                domain = domain.args[2]
            limits = domain.args if domain.operator is Operator.RANGE else node.operands
            inner = [each for each in slacks if node.variable.name not in each]
            if len(limits) == 2 or node.operator is Operator.SERIES:
                inner += filter(
                    None,
                    [
                        _subtract(node.variable, limits[0]),
                        _subtract(limits[-1], node.variable) if limits[1:] else None,
                    ],
                )
        yield from _walk_entries(arg, inner)


def check_entry_ranges(formulas: Sequence[Expr], get_type: TypeLookup) -> tuple[set[str], list[Expr]]:
    """Return the vectors that `formulas` may read outside their range, and the sizes that literal indices
    need.
    """
    bounds, outside, required = _Bounds(formulas[:-1]), set[str](), dict[Expr, Expr]()
    for formula in formulas:
        for entry, slacks in _walk_entries(formula, []):
            head = entry.args[0]
            for index, limits in zip(entry.args[1:], get_index_limits(entry, get_type, {}), strict=True):
                if limits is None or not isinstance(head, Variable):
                    continue
                is_inside = [
                    slack is not None and bounds.implies(slack, slacks)
                    for slack in (_subtract(index, ONE), _subtract(limits[1], index))
                ]
                if isinstance(index, Number) and is_inside == [True, False] and limits[1].free_variables:
                    previous = required.get(limits[1], ONE)
                    required[limits[1]] = _select_extremum(Operator.MAX, [previous, index])
                elif not all(is_inside) and formula.operator is not Operator.FORALL:
                    outside.add(head.name)
    return outside, [make_relation(size, ">=", index) for size, index in required.items()]
