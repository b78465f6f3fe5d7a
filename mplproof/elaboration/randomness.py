"""Which names of a paper's formulas are random variables."""

from collections.abc import Iterator, Sequence, Set

from mplproof.core.caveats import Provenance
from mplproof.core.expressions import Binder, Expr, Relation, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.syntax.notation import IMPLICIT, make_word_set

_MOMENTS = (Operator.EXPECTATION, Operator.VARIANCE, Operator.COVARIANCE)
_RANDOM_LETTERS = make_word_set("X Y Z W U xi zeta")
_CONSTANT_LETTERS = make_word_set(
    "a b c d i j k m n p q t alpha beta gamma delta eta theta kappa lambda mu nu "
    "rho sigma tau C K L N T Sigma"
)


def get_value_names(expression: Expr) -> list[str]:
    """Return the free variables and sequences whose values `expression` takes, outside indices and
    moments.
    """
    return list(dict.fromkeys(_iterate_value_names(expression, frozenset())))


def _iterate_value_names(node: Expr, bound: frozenset[str]) -> Iterator[str]:
    if isinstance(node, Variable):
        if node.name not in bound and node.name[0] != "?":
            yield node.name
    elif isinstance(node, Binder):
        yield from _iterate_value_names(node.body, bound | {node.variable.name})
        if node.operator in (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN):
            yield from _iterate_value_names(node.operands[0], bound)
    elif node.operator not in _MOMENTS:
        args = node.args[1:] if node.operator is Operator.APPLY else node.args
        for position, arg in enumerate(args):
            if node.operator is not Operator.ENTRY or position == 0 or arg.operator is Operator.ENTRY:
                yield from _iterate_value_names(arg, bound)


def _is_constant_letter(name: str) -> bool:
    stem, *decorations = name.split("_")
    is_estimate = not {"hat", "bar", "tilde"}.isdisjoint(decorations)
    return "star" in decorations or (stem in _CONSTANT_LETTERS and not is_estimate)


def find_random_names(
    formulas: Sequence[Expr], declared: Set[str], habitual: Set[str], fixed: Set[str]
) -> dict[str, Provenance]:
    """Return the names of `formulas` that are random besides `declared`, and how reliably each is.

    `habitual` are random elsewhere in the document, and `fixed` cannot be random.
    """
    nodes = [*walk(formula) for formula in formulas]
    certain = {*get_value_names(node) for node in nodes if node.operator is Operator.JOINT}
    certain |= {
        *get_value_names(node.args[0])[:1]
        for node in nodes
        if isinstance(node, Relation) and node.text == IMPLICIT
    }
    certain |= {node.name for node in nodes if isinstance(node, Variable) and "__sim" in node.name}
    random = dict.fromkeys(certain - declared, Provenance.INFERRED)
    outside = {*get_value_names(formula) for formula in formulas}
    for moment in (node for node in nodes if node.operator in _MOMENTS):
        names = [
            name
            for arg in moment.args
            for name in get_value_names(arg)
            if name not in fixed and name in moment.free_variables
        ]
        for name in names:
            stem = name.partition("_")[0]
            is_realization = stem.islower() and any(
                other.partition("_")[0] == stem.upper() for other in names
            )
            if stem in _RANDOM_LETTERS and (name not in outside or name in habitual):
                random.setdefault(name, Provenance.INFERRED)
            elif (
                name not in outside
                and not is_realization
                and (name in habitual or not _is_constant_letter(name))
            ):
                random.setdefault(name, Provenance.INFERRED if len(names) == 1 else Provenance.DEFAULT)
        if names and all(name not in random and name not in declared for name in names):
            inner = [name for name in names if name not in outside] or [
                name for name in names if name in habitual
            ]
            random |= dict.fromkeys(inner, Provenance.INFERRED if len(inner) == 1 else Provenance.DEFAULT)
        if not any(name in random or name in declared for name in moment.free_variables):
            heads = [node.args[0] for node in walk(moment) if node.operator is Operator.APPLY]
            random |= dict.fromkeys({*head.free_variables for head in heads}, Provenance.DEFAULT)
    return {
        name: provenance for name, provenance in random.items() if name not in declared and name[0] != "?"
    }
