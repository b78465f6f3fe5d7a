"""Caveats for names that were read as real numbers or matrices, and may be objects of another kind."""

from collections.abc import Iterator, Mapping

from mplproof.analysis.declarations import Declaration
from mplproof.analysis.prose.clauses import Link
from mplproof.analysis.scope.hypotheses import get_passage
from mplproof.analysis.summary import DocumentSummary
from mplproof.core.caveats import Caveat
from mplproof.core.expressions import Expr, Variable
from mplproof.core.operators import Category, Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import walk
from mplproof.core.types import REAL

_NUMERIC_CATEGORIES = (Category.ARITHMETIC, Category.FUNCTION)


def find_object_caveats(
    link: Link,
    statement: Statement,
    declarations: Mapping[str, Declaration],
    ranged: frozenset[str],
    summary: DocumentSummary,
) -> Iterator[Caveat]:
    """`declarations` are those in force, by name. `ranged` are the variables with a stated range."""
    nodes = list(walk(statement.claim))
    operands = {
        arg.name
        for node in nodes
        if node.operator.category in _NUMERIC_CATEGORIES or node is statement.claim
        for arg in node.args
        if isinstance(arg, Variable)
    }
    for name in sorted(operands & statement.claim.free_variables & declarations.keys()):
        if declarations[name].is_foreign:
            yield Caveat("not-real-numbers", f"`{declarations[name].text}` is not about real numbers")
    types = dict(statement.variables)
    unknown_names = {name for name in operands if types.get(name) is REAL and name not in ranged}
    elements = {
        name for name in unknown_names if name in declarations and declarations[name].is_abstract_element
    }
    undeclared = {name for name in unknown_names if name not in declarations}
    block = link.sentence.block
    mentions_objects = not summary.noncommuting_passages.isdisjoint(
        {get_passage(link.sentence), block.proves}
    )
    doubtful_names = elements | undeclared if mentions_objects else elements
    if doubtful_names and _commutes_factors(statement.claim, doubtful_names):
        yield Caveat("not-real-numbers", "its factors may not commute")
    elif mentions_objects and any(len(_get_factor_names(node, undeclared)) > 1 for node in nodes):
        yield Caveat("possibly-modular", "its arithmetic may not be that of the reals")


def _get_factor_names(product: Expr, names: set[str]) -> tuple[str, ...]:
    """Return those of `names` that occur in the factors of `product`, in order."""
    factors = product.args if product.operator is Operator.MUL else ()
    occurrences = (node.name for factor in factors for node in walk(factor) if isinstance(node, Variable))
    return tuple(name for name in occurrences if name in names)


def _commutes_factors(claim: Expr, names: set[str]) -> bool:
    """Return whether two of `names` are multiplied in both orders, or in a power of a sum or a product."""
    ordered_pairs = set[tuple[str, str]]()
    for node in walk(claim):
        factors = _get_factor_names(node, names)
        ordered_pairs |= {
            (first, second)
            for i, first in enumerate(factors)
            for second in factors[i + 1 :]
            if first != second
        }
        if node.operator in (Operator.POW, Operator.EXP) and any(
            len(arg.free_variables & names) > 1 for arg in node.args
        ):
            return True
    return any((second, first) in ordered_pairs for first, second in ordered_pairs)
