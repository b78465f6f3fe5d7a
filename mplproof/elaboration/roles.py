"""One role for each name of a paper's formulas: a value, a sequence, a function or a set."""

from collections.abc import Mapping, Sequence

from mplproof.core.expressions import Apply, Binder, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.types import FunctionType, SetType
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.ranks import MATRIX, SCALAR, VECTOR, Rank
from mplproof.elaboration.symbol_table import SymbolTable
from mplproof.syntax.names import add_tag
from mplproof.syntax.notation import IMPLICIT

_OPERAND_BINDERS = frozenset(
    {Operator.SUM, Operator.PRODUCT, Operator.SERIES, Operator.INTEGRAL}
    | {Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN}
)
_LOOKUPS = (Operator.APPLY, Operator.ENTRY)
_ENTRY_LETTERS = frozenset(("i", "j"))


def _get_domain_position(node: Expr) -> int | None:
    """Return the index of the argument of `node` that is a set, if it has one."""
    if isinstance(node, Binder):
        return None if node.operator in _OPERAND_BINDERS else 2
    return {Operator.MEMBER: 1, Operator.CARDINALITY: 0}.get(node.operator)


class RoleSeparator:
    """Renames the uses of a name that conflict with its main role, such as `f` beside `f(x)`."""

    def __init__(self, formulas: Sequence[Expr], table: SymbolTable) -> None:
        self.arities: dict[str, int] = {}
        self.sets: set[str] = set()
        self.set_families: set[Expr] = set()
        self.renamed: list[Variable] = []
        for node in (*walk(formula) for formula in formulas):
            if node.operator is Operator.APPLY and isinstance(head := node.args[0], Variable):
                self.arities.setdefault(head.name, len(node.args) - 1)
            elif (position := _get_domain_position(node)) is not None:
                if isinstance(domain := node.args[position], Variable):
                    self.sets.add(domain.name)
                elif domain.operator in _LOOKUPS:
                    self.set_families.add(domain.args[0])
            elif node.operator is Operator.ABS and isinstance(operand := node.args[0], Variable):
                symbol = table.get(operand.name)
                if "_cal" in operand.name or (symbol and isinstance(symbol.type, SetType)):
                    self.sets.add(operand.name)
        self.sets -= {name for name in self.sets if name[0] == "?"}
        self.declared_functions = {
            name
            for formula in formulas
            for name in formula.free_variables
            if (symbol := table.get(name)) and isinstance(symbol.type, (FunctionType, SetType))
        }

    def rename(self, node: Expr, bound: frozenset[str] = frozenset()) -> Expr:
        if isinstance(node, Variable):
            is_conflicting = (
                node.name in self.arities or node.name in self.sets or node.name in self.declared_functions
            )
            return self._add_suffix(node, "value") if is_conflicting and node.name not in bound else node
        if not node.args:
            return node
        if (
            node.operator is Operator.ABS
            and node.args[0].operator in _LOOKUPS
            and node.args[0].args[0] in self.set_families
        ):
            return Apply(Operator.CARDINALITY, (self.rename(node.args[0], bound),), node.location)
        args, set_position = list(node.args), _get_domain_position(node)
        for position, arg in enumerate(node.args):
            if isinstance(node, Binder) and position < 2:
                args[position] = self.rename(arg, bound | {node.variable.name})
            elif not isinstance(arg, Variable):
                args[position] = self.rename(arg, bound)
            elif position == 0 and node.operator is Operator.APPLY:
                is_main = self.arities[arg.name] == len(args) - 1
                args[0] = (
                    arg if is_main else self._add_suffix(arg, f"arity{len(args) - 1}", is_conflict=False)
                )
            elif position == set_position or (node.operator is Operator.ABS and arg.name in self.sets):
                args[position] = self._add_suffix(arg, "set") if arg.name in self.arities else arg
                if node.operator is Operator.ABS:
                    return Apply(Operator.CARDINALITY, tuple(args), node.location)
            else:
                args[position] = self.rename(arg, bound)
        return node.with_args(*args)

    def _add_suffix(self, variable: Variable, suffix: str, is_conflict: bool = True) -> Variable:
        self.renamed += [variable] * is_conflict
        return Variable(add_tag(variable.name, suffix), variable.location, variable.text)


def resolve_array_names(
    formulas: Sequence[Expr], ranks: Mapping[str, Rank], known: Mapping[str, Rank], is_i_declared: bool
) -> list[Expr] | None:
    """Return `formulas` with entries linked to their arrays, and `I` as the identity; None if nothing
    changes.
    """
    linked = _link_entries(formulas, ranks, known)
    if is_i_declared or all("I" not in formula.free_variables for formula in formulas):
        return linked
    has_arrays = any(rank is not SCALAR for rank in ranks.values()) or any(map(_has_identity_term, formulas))
    return [_replace_identity(formula) for formula in linked or formulas] if has_arrays else linked


def _has_identity_term(formula: Expr) -> bool:
    """Return whether `formula` has a sum of `I` and a term with another capital, such as `I - A`."""
    identity = Variable("I")
    sums = [
        node
        for node in walk(formula)
        if node.operator is Operator.ADD and (identity in node.args or -identity in node.args)
    ]
    return any(name[0].isupper() and name[0] != "I" for node in sums for name in node.free_variables)


def _link_entries(
    formulas: Sequence[Expr], ranks: Mapping[str, Rank], known: Mapping[str, Rank]
) -> list[Expr] | None:
    """Return `formulas` with `x_i` as an entry of x wherever x is an array and `x_i` a number; None if none
    is.

    `ranks` are those inferred for `formulas`, and `known` are those from the rest of the document.
    """
    entries: dict[str, list[Expr]] = {}
    arguments: set[Expr] = set()
    for node in (*walk(formula) for formula in formulas):
        if (
            node.operator is Operator.ENTRY
            and isinstance(head := node.args[0], Variable)
            and head.name.endswith("_")
        ):
            entries.setdefault(head.name, []).append(node)
        elif node.operator is Operator.APPLY:
            arguments.update(node.args[1:])
    parents: dict[str, str] = {}
    for family, nodes in entries.items():
        rank, stem = ranks.get(family) or known.get(family), family.rstrip("_")
        index_count, letters = len(family) - len(stem), {*node.args[-1].free_variables for node in nodes}
        has_entry_letters = letters <= _ENTRY_LETTERS and not any(
            node.args[-1] == Number(0) for node in nodes
        )
        if rank not in (None, SCALAR) or (stem.endswith("_sup") and index_count == 1):
            continue
        stem_rank, outer_rank = (ranks.get(name) or known.get(name) for name in (stem, family[:-1]))
        if (
            stem_rank is None
            and index_count == 1
            and Variable(stem) in arguments
            and letters
            and has_entry_letters
        ):
            stem_rank = VECTOR
        if (stem_rank, index_count) == (MATRIX, 2) or (
            (stem_rank, index_count) == (VECTOR, 1) and (rank is SCALAR or has_entry_letters)
        ):
            parents[family] = stem
        elif index_count > 1 and outer_rank is VECTOR:
            parents[family] = family[:-1]
    return [_replace_families(formula, parents) for formula in formulas] if parents else None


def _replace_families(node: Expr, parents: Mapping[str, str]) -> Expr:
    if node.free_variables.isdisjoint(parents):
        return node
    args = [_replace_families(arg, parents) for arg in node.args]
    if (
        node.operator is not Operator.ENTRY
        or not isinstance(head := args[0], Variable)
        or head.name not in parents
    ):
        return node.with_args(*args)
    parent = Variable(parents[head.name], head.location, (head.text or "").partition("_{#")[0] or None)
    if not parent.name.endswith("_"):
        return node.with_args(parent, *args[1:])
    return node.with_args(make_call(Operator.ENTRY, parent, *args[1:-1]), args[-1])


def _replace_identity(node: Expr) -> Expr:
    """Return `node` with the variable `I` as the identity matrix."""
    if "I" not in node.free_variables:
        return node
    if isinstance(node, Variable):
        return Apply(Operator.IDENTITY, (UNKNOWN_DIMENSION,), node.location, IMPLICIT)
    is_lookup = node.operator in (Operator.APPLY, Operator.ENTRY)
    return node.with_args(
        *[
            arg if is_lookup and position == 0 else _replace_identity(arg)
            for position, arg in enumerate(node.args)
        ]
    )
