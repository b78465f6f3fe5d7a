"""Formulas that a link may use, and their compiled patterns."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

from mplproof.analysis.context.canonical import canonicalize, get_linear_form
from mplproof.analysis.context.features import LOOKUP_OPERATORS, get_atoms
from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import get_type_variables, infer_bound_type
from mplproof.core.types import Type


@dataclass(frozen=True, slots=True)
class Premise[Source]:
    """`formula` holds for all values of `parameters` that satisfy `conditions`.

    `types` has every free variable. `source` identifies the premise for the caller. A definition is an
    equation that also holds for all indices and arguments of its left side. If `is_general`, as for an
    assumption or a lemma, `formula` also holds for all values of its free indices. That is not so for a
    step of a proof, which may be an induction hypothesis.
    """

    formula: Expr
    types: Mapping[str, Type]
    source: Source
    parameters: frozenset[str] = frozenset()
    conditions: tuple[Expr, ...] = ()
    labels: frozenset[str] = frozenset()
    is_definition: bool = False
    is_general: bool = False


@dataclass(frozen=True, slots=True, eq=False)
class Pattern[Source]:
    """A premise without its quantifiers. `position` is its rank in the document.

    `triggers` are the atoms whose matches give values to `parameters`. `indices` are the free indices over
    which the premise may be summed.
    """

    premise: Premise[Source]
    position: int
    relation: Relation
    conditions: tuple[Expr, ...]
    types: Mapping[str, Type]
    parameters: frozenset[str]
    indices: frozenset[str]
    triggers: tuple[Expr, ...]
    is_definition: bool


def compile_premise[Source](
    premise: Premise[Source], position: int, defined_names: Set[str]
) -> Pattern[Source] | None:
    """Return the pattern of `premise`, or None if it is not a quantified or conditional relation.

    A name in `defined_names` stands for one value, so it is never a free index or argument.
    """
    formula, types = premise.formula, dict(premise.types)
    parameters, conditions = set(premise.parameters), list(premise.conditions)
    while not isinstance(formula, Relation):
        match formula:
            case Binder(Operator.FORALL, body, variable, (domain,)):
                types[variable.name] = infer_bound_type(formula, types)
                parameters.add(variable.name)
                conditions += get_domain_conditions(variable, domain)
                formula = body
            case Apply(Operator.IMPLIES, (*antecedents, consequent)):
                conditions += antecedents
                formula = consequent
            case _:
                return None

    left = formula.args[0]
    is_equation = formula.comparators == ("=",)
    is_definition = premise.is_definition and is_equation and _is_definable(left)
    constants = set(defined_names).union(*map(get_type_variables, types.values()))
    indices = _find_free_indices(formula) - constants
    if is_equation and any(isinstance(side, Variable) for side in formula.args):
        indices = frozenset()
    if is_definition:
        parameters |= (indices & left.free_variables) | (_find_formal_arguments(left) - constants)
    elif premise.is_general:
        parameters |= indices
    parameters &= formula.free_variables

    trigger_source = canonicalize(left if is_definition else formula)
    triggers = tuple(
        atom
        for atom in get_atoms(trigger_source)
        if not isinstance(atom, Variable) and not atom.free_variables.isdisjoint(parameters)
    )
    return Pattern(
        premise,
        position,
        formula,
        tuple(conditions),
        types,
        frozenset(parameters),
        indices,
        triggers,
        is_definition,
    )


def get_domain_conditions(variable: Expr, domain: Expr) -> list[Expr]:
    """Return the propositions, beyond its type, that say that `variable` is in `domain`."""
    match domain:
        case Apply(Operator.REALS | Operator.INTEGERS):
            return []
        case Apply(Operator.RANGE | Operator.INTERVAL, (low, high)):
            bounds = [(low, (low, variable)), (high, (variable, high))]
            return [Relation(sides, ("<=",)) for bound, sides in bounds if not _is_infinite(bound)]
    return [make_call(Operator.MEMBER, variable, domain)]


def _is_infinite(bound: Expr) -> bool:
    return any(node.operator is Operator.INFINITY for node in walk(bound))


def _is_definable(left: Expr) -> bool:
    head = left.args[0] if left.operator in LOOKUP_OPERATORS else left
    return isinstance(head, Variable) or (head is not left and _is_definable(head))


def _find_free_indices(formula: Expr) -> frozenset[str]:
    """Return the lowercase letters that index an entry of `formula`, alone or with a numeric offset."""
    names = set()
    for node in walk(formula):
        for index in node.args[1:] if node.operator is Operator.ENTRY else ():
            match [term for term in get_linear_form(index) if not isinstance(term, Number)]:
                case [Variable(name)] if len(name) == 1 and name.islower():
                    names.add(name)
    return formula.free_variables & names


def _find_formal_arguments(left: Expr) -> set[str]:
    if left.operator is not Operator.APPLY:
        return set()
    return {argument.name for argument in left.args[1:] if isinstance(argument, Variable)}
