"""The instances of one pattern at the terms of one link."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, product

from mplproof.analysis.context.canonical import canonicalize, simplify_indices
from mplproof.analysis.context.features import DERIVATIVE_OPERATORS, HeadKey, get_atoms, get_head_key
from mplproof.analysis.context.matching import Substitution, match_pattern
from mplproof.analysis.context.premises import Pattern
from mplproof.analysis.context.step_diff import find_residuals
from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import RANGE_OPERATORS, Operator
from mplproof.core.traversal import CaptureError, substitute
from mplproof.core.typecheck import (
    TypeCheckError,
    get_shape,
    get_type_variables,
    infer_bound_type,
    infer_type,
    is_assignable,
)
from mplproof.core.types import BOOLEAN, INTEGER, MatrixType, Type, VectorType

MAX_VALUES_PER_PARAMETER = 6
MAX_SUBSTITUTIONS = 24


@dataclass(frozen=True, slots=True)
class Instance[Source]:
    """A proposition that the premise from `source` implies. `types` has all its free variables.

    `relation` is `formula` without its quantifiers and conditions. If `is_definition`, the right side of
    `relation` may replace the left side unconditionally.
    """

    formula: Expr
    types: Mapping[str, Type]
    source: Source
    relation: Expr
    is_definition: bool = False


class MatchTarget:
    """The atoms, by head key, of a link and of the definitions that were selected for it."""

    def __init__(self, link: Expr, types: Mapping[str, Type]) -> None:
        self.types = dict(types)
        self.free_names: set[str] = set()
        self.atoms: dict[HeadKey, dict[Expr, None]] = {}
        self.domains: dict[str, Expr] = {}  # of the bound variables, outermost first
        sides = canonicalize(link).args
        self.residuals = find_residuals(sides[0], sides[-1])
        self.add_formula(link, types)

    def add_formula(self, formula: Expr, types: Mapping[str, Type]) -> None:
        self.types = {**types, **self.types}
        self.free_names |= formula.free_variables - self.domains.keys()
        for atom in get_atoms(canonicalize(formula)):
            self.atoms.setdefault(get_head_key(atom), {})[atom] = None
            if isinstance(atom, Binder) and atom.variable.name not in self.free_names:
                with suppress(TypeCheckError):
                    self._add_bound_variable(atom)

    def _add_bound_variable(self, binder: Binder) -> None:
        name, bound_type = binder.variable.name, infer_bound_type(binder, self.types)
        if name not in self.domains:
            self.types[name], self.domains[name] = bound_type, _get_domain(binder, bound_type)


def _get_domain(binder: Binder, bound_type: Type) -> Expr:
    if binder.operator in RANGE_OPERATORS:
        return make_call(Operator.RANGE, *binder.operands)
    if binder.operator is Operator.SERIES:
        return make_call(Operator.RANGE, *binder.operands, make_call(Operator.INFINITY))
    if binder.operator is Operator.INTEGRAL:
        return make_call(Operator.INTERVAL, *binder.operands)
    if binder.operator in DERIVATIVE_OPERATORS:
        return make_type_domain(bound_type)
    return binder.operands[0]


def make_type_domain(value_type: Type) -> Expr:
    """Return the domain of all values of the scalar, vector or matrix type `value_type`."""
    match value_type:
        case VectorType(size):
            return make_call(Operator.REALS, size)
        case MatrixType(rows, columns):
            return make_call(Operator.REALS, rows, columns)
    return make_call(Operator.INTEGERS if value_type is INTEGER else Operator.REALS)


def find_substitutions[Source](pattern: Pattern[Source], target: MatchTarget) -> Iterator[Substitution]:
    """Yield values for all parameters of `pattern`, from matches of its sides and then of its triggers."""
    parameters = pattern.parameters
    if not parameters:
        yield {}
        return
    matches = [
        *match_pattern(trigger, atom, parameters, {})
        for trigger in pattern.triggers
        for atom in target.atoms.get(get_head_key(trigger, parameters), ())
    ]
    if not pattern.is_definition:
        matches = [*_match_sides(pattern, target), *matches]
    complete = [match for match in matches if len(match) == len(parameters)]
    combined = () if pattern.is_definition else _combine_matches(sorted(parameters), matches)
    distinct = {frozenset(each.items()): each for each in (*complete, *combined)}
    yield from islice(distinct.values(), MAX_SUBSTITUTIONS)


def _match_sides[Source](pattern: Pattern[Source], target: MatchTarget) -> Iterator[Substitution]:
    for side in canonicalize(pattern.relation).args:
        if not isinstance(side, Variable):
            for residual in target.residuals:
                for term in residual:
                    yield from match_pattern(side, term, pattern.parameters, {})


def _combine_matches(names: Sequence[str], matches: Sequence[Substitution]) -> Iterator[Substitution]:
    """Yield assignments of distinct values to `names`, each value from one of the partial `matches`."""
    value_lists = [
        Counter(match[name] for match in matches if name in match).most_common(MAX_VALUES_PER_PARAMETER)
        for name in names
    ]
    for counted_values in islice(product(*value_lists), 4 * MAX_SUBSTITUTIONS):
        values = [value for value, _ in counted_values]
        if len(set(values)) == len(values):
            yield dict(zip(names, values, strict=True))


def instantiate_relation[Source](pattern: Pattern[Source], substitution: Substitution) -> Expr | None:
    """Return the relation of `pattern` under `substitution`, or None if that is not an instance."""
    has_negative_index = any(
        name in pattern.indices and value.operator is Operator.NEG and isinstance(value.args[0], Number)
        for name, value in substitution.items()
    )
    if has_negative_index:
        return None
    try:
        return simplify_indices(substitute(pattern.relation, substitution))
    except CaptureError:
        return None


def make_instance[Source](
    pattern: Pattern[Source], substitution: Substitution, relation: Expr, target: MatchTarget
) -> Instance[Source] | None:
    """Add conditions and quantifiers to `relation`. Return None if the types of `target` conflict."""
    quantified_names = pattern.parameters | pattern.indices
    constants = pattern.relation.free_variables.union(*[each.free_variables for each in pattern.conditions])
    for name in constants - pattern.parameters:
        if name in target.domains and name not in quantified_names:
            return None
        if name in target.types and not _is_same_type(target.types[name], pattern.types[name]):
            return None
    types = {**pattern.types, **target.types}
    try:
        if not all(
            is_assignable(infer_type(value, types), pattern.types[name])
            for name, value in substitution.items()
        ):
            return None
        conditions = [simplify_indices(substitute(each, substitution)) for each in pattern.conditions]
        formula = make_call(Operator.IMPLIES, *conditions, relation) if conditions else relation
        for name, domain in reversed(target.domains.items()):
            if name in formula.free_variables:
                formula = make_call(Operator.FORALL, formula, Variable(name), domain)
        if infer_type(formula, types) != BOOLEAN:
            return None
    except TypeCheckError, CaptureError:
        return None
    names = formula.free_variables.union(
        *[get_type_variables(types[name]) for name in formula.free_variables]
    )
    instance_types = {name: types.get(name, INTEGER) for name in sorted(names)}
    is_definition = pattern.is_definition and not conditions
    return Instance(formula, instance_types, pattern.premise.source, relation, is_definition)


def _is_same_type(first: Type, second: Type) -> bool:
    return first == second or (get_shape(first) is not None and get_shape(first) == get_shape(second))
