"""Words that describe a matrix or a function in a hypothesis, and the signature `f: R^d -> R`."""

from mplproof.core.expressions import Apply, Expr, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.traversal import make_fresh_name
from mplproof.core.typecheck import get_type_variables
from mplproof.core.types import REAL, FunctionType, Type
from mplproof.elaboration.base import UNKNOWN_DIMENSION, Elaborator, make_tree_error
from mplproof.elaboration.quantifiers import make_type_domain
from mplproof.elaboration.sets import SetDescription, read_set
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import IMPLICIT
from mplproof.syntax.tree import Chain, Items, Product, SyntaxTree


def read_function_type(
    elaborator: Elaborator, source: SyntaxTree, target: SyntaxTree
) -> tuple[FunctionType, SetDescription]:
    """Return the type of a function from the product of sets `source` to `target`, and the set `target`."""
    is_product = isinstance(source, Product) and all(operator.kind == "*" for operator in source.operators)
    factors = source.factors if isinstance(source, Product) and is_product else (source,)
    parameters: list[Type] = [read_set(elaborator, factor).get_member_type() for factor in factors]
    values = read_set(elaborator, target)
    result = values.get_member_type() if values.dimensions else REAL
    parameters = [REAL if isinstance(parameter, str) else parameter for parameter in parameters]
    return FunctionType(tuple(parameters), result), SetDescription() if values.dimensions else values


def read_signature(elaborator: Elaborator, declaration: SyntaxTree) -> tuple[FunctionType, SetDescription]:
    """Read `f: A -> B`."""
    arrow = declaration.items[-1] if isinstance(declaration, Items) else declaration
    if not isinstance(arrow, Chain) or [relation.kind for relation in arrow.relations] != ["->"]:
        raise make_tree_error(declaration, "a signature", "write `f: R^d -> R`")
    return read_function_type(elaborator, *arrow.sides)


def make_attribute_condition(elaborator: Elaborator, attribute: str, subject: Expr) -> Expr:
    """Return the proposition that `subject` is `attribute`, such as `symmetric` or `convex`."""
    elaborator.needs_typing = True
    transposed = make_call(Operator.TRANSPOSE, subject)
    match attribute:
        case "symmetric":
            return make_relation(subject, "=", transposed)
        case "psd" | "positive semidefinite" | "positive definite":
            return make_relation(subject, "succ" if attribute == "positive definite" else "succeq", 0)
        case "invertible":
            return make_relation(make_call(Operator.DETERMINANT, subject), "!=", 0)
        case "orthogonal":
            return make_relation(
                transposed * subject, "=", Apply(Operator.IDENTITY, (UNKNOWN_DIMENSION,), text=IMPLICIT)
            )
    declared = elaborator.get_type(subject.name) if isinstance(subject, Variable) else None
    if not isinstance(declared, FunctionType) or len(declared.parameters or (REAL,)) != 1:
        raise ReadError(
            f"only a function of one argument can be {attribute}", subject.location, "write `f: R^d -> R`"
        )
    used_names = subject.free_variables | get_type_variables(declared)
    x, y, weight = (Variable(make_fresh_name(stem, used_names)) for stem in "uvt")

    def call(argument: Expr) -> Expr:
        return make_call(Operator.APPLY, subject, argument)

    chord = weight * call(x) + (1 - weight) * call(y)
    body = make_relation(call(weight * x + (1 - weight) * y), "<=" if attribute == "convex" else ">=", chord)
    domain = make_type_domain((declared.parameters or (REAL,))[0])
    for variable, variable_domain in ((weight, make_call(Operator.INTERVAL, 0, 1)), (y, domain), (x, domain)):
        body = make_call(Operator.FORALL, body, variable, variable_domain)
    return body
