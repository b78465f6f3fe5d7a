"""The last phase of reading a statement: type inference, and the hypotheses that its notation implies."""

from collections.abc import Mapping, Sequence

from mplproof.core.expressions import INFINITY, Apply, Binder, Expr, Number, Relation, Variable, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import get_exposed_variables, walk
from mplproof.core.typecheck import TypeCheckError, get_type_variables, infer_type
from mplproof.core.types import (
    INTEGER,
    REAL,
    SEQUENCE,
    DistributionType,
    FunctionType,
    MatrixType,
    SequenceType,
    Type,
    VectorType,
)
from mplproof.elaboration import quantifiers, statement_checks, structure
from mplproof.elaboration.base import UNKNOWN_DIMENSION
from mplproof.elaboration.dimensions import find_location
from mplproof.elaboration.ranks import (
    SCALAR,
    TRANSPOSE_LETTER,
    RankInference,
    get_parameter_ranks,
    get_type_rank,
)
from mplproof.elaboration.scope import Scope, TypeRefinement, describe_type
from mplproof.elaboration.shape_table import SIZED_OPERATORS
from mplproof.elaboration.shapes import ShapeResolver, make_missing_limits_error
from mplproof.elaboration.statement_elaborator import StatementElaborator
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import split_name
from mplproof.syntax.notation import IMPLICIT

_IDENTITY_NAMES = ("I", "I_bf", "I_bb", "Id")
_SEMIDEFINITE_ORDERS = {">": "succ", ">=": "succeq"}


def assign_types(elaborator: StatementElaborator, formulas: list[Expr], has_claim: bool) -> list[Expr]:
    """Return `formulas` typed, with implied hypotheses before the last. `scope.types` gets the inferred
    types.

    If `has_claim`, the last of `formulas` is a claim or a lone formula, and the others are hypotheses.
    """
    scope = elaborator.scope
    hypotheses, claims = (formulas[:-1], formulas[-1:]) if has_claim else (formulas, [])
    # Until a claim shows their arguments.
    deferred = [each for each in hypotheses if not has_claim and _find_bare_tables(scope, each)]
    hypotheses = [each for each in hypotheses if each not in deferred]
    hypotheses = [*_expand_hypothesis(elaborator, hypothesis, formulas) for hypothesis in hypotheses]
    for claim in claims:
        _check_bare_tables(elaborator, claim)
        hypotheses = _declare_claim_indices(elaborator, hypotheses, claim)
    formulas = statement_checks.resolve_randomness(scope, [*hypotheses, *claims])
    if elaborator.distributions:
        if not has_claim:
            raise ReadError(
                "a named distribution must be stated with its claim",
                formulas[-1].location if formulas else None,
            )
        formulas = structure.eliminate_distributed(elaborator, formulas)
    formulas, dimensions = _resolve_shapes(elaborator, formulas)
    implied = [make_relation(Variable(name), ">=", 1) for name in dimensions]
    if has_claim:
        implied += _check_entry_ranges(elaborator, [*implied, *formulas])
    environment = {
        name: scope.get_type(name) for formula in formulas for name in formula.free_variables
    } | scope.types
    environment |= {
        name: INTEGER for declared in list(environment.values()) for name in get_type_variables(declared)
    }
    for formula in formulas:
        statement_checks.check_binder_depth(formula)
        try:
            infer_type(formula, environment)
        except TypeCheckError as error:
            raise ReadError(
                f"ill-typed: {error.message}", find_location(error.expression) or find_location(formula)
            ) from None
    split = len(formulas) - has_claim
    hypotheses = [*formulas[:split], *implied]
    dimensions = sorted({*get_type_variables(declared) for declared in environment.values()})
    leading = [each for name in dimensions if (each := make_relation(Variable(name), ">=", 1)) in hypotheses]
    return [*leading, *[each for each in hypotheses if each not in leading], *deferred, *formulas[split:]]


def _expand_hypothesis(
    elaborator: StatementElaborator, hypothesis: Expr, formulas: Sequence[Expr]
) -> list[Expr]:
    """Expand the bare names of `hypothesis`. `A > 0` of a square matrix is about its entries, or is `A \\succ
    0`.
    """
    get_type = elaborator.scope.get_type
    if (
        isinstance(hypothesis, Relation)
        and len(hypothesis.args) == 2
        and isinstance(subject := hypothesis.args[0], Variable)
    ):
        declared, order = get_type(subject.name), _SEMIDEFINITE_ORDERS.get(hypothesis.comparators[0])
        is_square = isinstance(declared, MatrixType) and declared.rows == declared.columns
        if is_square and order and hypothesis.args[1] == Number(0) and not elaborator.choose(2):
            return [Relation(hypothesis.args, (order,), hypothesis.location)]
    return quantifiers.expand_bare_names(hypothesis, formulas, get_type, elaborator.index_ranges)


def _find_bare_tables(scope: Scope, node: Expr) -> list[str]:
    """Return the sequences, functions and distributions that stand in `node` with no index or argument."""
    types = {name: scope.get_type(name) for name in sorted(get_exposed_variables(node))}
    return [
        name
        for name, each in types.items()
        if isinstance(each, (SequenceType, FunctionType, DistributionType))
    ]


def _check_bare_tables(elaborator: StatementElaborator, claim: Expr) -> None:
    scope = elaborator.scope
    for node in (claim, *[each.args[0] for each in walk(claim) if each.operator is Operator.EXPECTATION]):
        for name in _find_bare_tables(scope, node):
            message = f"the {describe_type(scope.get_type(name))} `{name}` needs an index or an argument here"
            raise ReadError(message, claim.location)


def _declare_claim_indices(
    elaborator: StatementElaborator, hypotheses: list[Expr], claim: Expr
) -> list[Expr]:
    """Make each free index of `claim` an integer at which its entries exist."""
    scope = elaborator.scope
    for name in quantifiers.find_free_indices(
        claim, lambda name: name in scope.stated or name in scope.context.variables
    ):
        was_declared, scope.types[name] = scope.is_declared(name), INTEGER
        domain, conditions = quantifiers.restrict_index(claim, name, scope.get_type, elaborator.index_ranges)
        if domain.args and not was_declared:
            sides = (domain.args[0], Variable(name), domain.args[1])[: 2 + (domain.args[1] != INFINITY)]
            hypotheses = [*hypotheses, Relation(sides, ("<=",) * (len(sides) - 1)), *conditions]
    for hypothesis in hypotheses:
        for node in walk(hypothesis):
            if isinstance(node, Binder) and node.text == IMPLICIT and scope.is_declared(node.variable.name):
                node.text = None  # `a_i > 0` would now be about the declared i
    return hypotheses


def _infer_ranks(scope: Scope, declared: Mapping[str, Type], formulas: Sequence[Expr]) -> RankInference:
    """Infer the ranks of the names that no hypothesis puts in a set."""
    fixed = {
        name: get_type_rank(each)
        for name, each in declared.items()
        if name in scope.stated or name in scope.context.variables or each not in (REAL, SEQUENCE)
    }
    families = {name for name, each in declared.items() if isinstance(each, SequenceType)}
    inference = RankInference(fixed | get_parameter_ranks(declared), families, {})
    inference.infer(formulas)
    return inference


def _resolve_matrix_names(scope: Scope, formulas: list[Expr]) -> list[Expr]:
    """In a statement about arrays, read `I` as the identity, and an undeclared `^T` as a transposition."""
    subjects = {formula.args[0] for formula in formulas[:-1] if formula.args}

    def rewrite(node: Expr) -> Expr:
        if isinstance(node, Variable) and node not in subjects and node.name not in scope.stated:
            stem, _, size = node.name.rpartition("_")
            if node.name in _IDENTITY_NAMES or (
                stem in _IDENTITY_NAMES and (size.isdigit() or scope.is_declared(size))
            ):
                scope.types.pop(node.name, None)
                dimension = (
                    UNKNOWN_DIMENSION
                    if node.name in _IDENTITY_NAMES
                    else Number(int(size))
                    if size.isdigit()
                    else Variable(size)
                )
                return Apply(
                    Operator.IDENTITY,
                    (dimension,),
                    node.location,
                    IMPLICIT if node.name in _IDENTITY_NAMES else None,
                )
        args = [rewrite(arg) for arg in node.args]
        if (
            node.operator is Operator.POW
            and args[1] == TRANSPOSE_LETTER
            and not is_t_variable
            and args[0].free_variables
        ):
            return Apply(Operator.TRANSPOSE, (args[0],), node.location)
        return node.with_args(*args)

    nodes = [*walk(formula) for formula in formulas]
    exponent_count = sum(node.operator is Operator.POW and node.args[1] == TRANSPOSE_LETTER for node in nodes)
    is_t_variable = "T" in scope.stated or nodes.count(TRANSPOSE_LETTER) > exponent_count
    return [rewrite(formula) for formula in formulas]


def _resolve_shapes(elaborator: StatementElaborator, formulas: list[Expr]) -> tuple[list[Expr], list[str]]:
    """Return `formulas` with their overloads resolved, and the dimensions that no hypothesis declares."""
    scope = elaborator.scope
    names = {*formula.free_variables for formula in formulas} | scope.types.keys()
    declared = {name: scope.get_type(name) for name in names if scope.is_declared(name)}
    inference = _infer_ranks(scope, declared, formulas)
    if any(name == "T" or name.startswith(_IDENTITY_NAMES) for name in names):
        has_literal = any(node.operator is Operator.MATRIX for formula in formulas for node in walk(formula))
        if has_literal or any(rank is not SCALAR for rank in inference.ranks.values()):
            formulas = _resolve_matrix_names(scope, formulas)
            inference = _infer_ranks(scope, declared, formulas)
    resolver = ShapeResolver(declared, inference.ranks, elaborator.choose)
    formulas = [resolver.resolve(formula).expression for formula in formulas]
    if binder := resolver.find_unlimited_binder():
        raise make_missing_limits_error(binder)
    formulas, dimensions = resolver.name_dimensions(formulas, "d")
    free_names = frozenset().union(*[formula.free_variables for formula in formulas])
    if "T" not in free_names | scope.stated:
        scope.types.pop("T", None)
    for name in scope.order_names(free_names):
        if name in free_names and (inferred := resolver.get_type(name)) != scope.get_type(name):
            scope.types[name] = inferred
    _check_undeclared_entries(scope, formulas, free_names - declared.keys())
    sized_nodes = [node for formula in formulas for node in walk(formula) if node.operator in SIZED_OPERATORS]
    sizes = {*dimensions, *[*node.free_variables & free_names for node in sized_nodes]}
    sizes |= {*get_type_variables(each) for each in scope.types.values()}
    undeclared = sorted(name for name in sizes if scope.get_type(name) is REAL and name not in scope.stated)
    scope.types |= dict.fromkeys(undeclared, INTEGER)
    return formulas, undeclared


def _check_undeclared_entries(scope: Scope, formulas: Sequence[Expr], undeclared: frozenset[str]) -> None:
    """Raise `ReadError` if `x_1` was read as a number of its own, and the undeclared x as a vector."""
    for name in sorted(undeclared):
        family = split_name(name).get_family()
        if (
            family != name
            and family in undeclared
            and scope.get_type(name) is REAL
            and scope.get_type(family) is not REAL
        ):
            location = next(
                node.location for formula in formulas for node in walk(formula) if node == Variable(name)
            )
            raise ReadError(
                f"`{name}` may be an entry of `{family}`", location, f"declare it: `for {family} in R^n`"
            )


def _check_entry_ranges(elaborator: StatementElaborator, formulas: list[Expr]) -> list[Expr]:
    """Return the sizes that literal indices need. A vector that is read outside its range is a sequence."""
    scope = elaborator.scope
    outside, requirements = quantifiers.check_entry_ranges(formulas, scope.get_type)
    nodes = [*walk(formula) for formula in formulas] if outside else []
    entry_heads = [node.args[0] for node in nodes if node.operator is Operator.ENTRY]
    sequences = [
        name
        for name in outside & scope.stated
        if isinstance(scope.get_type(name), VectorType)
        and nodes.count(Variable(name)) == entry_heads.count(Variable(name))
    ]
    if sequences:
        raise TypeRefinement(dict.fromkeys(sequences, SEQUENCE))
    return requirements
