"""The operator that `*`, `^`, bars and norms stand for, given the shapes of their operands."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from mplproof.core.expressions import INFINITY, Apply, Expr, Number, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import make_fresh_name
from mplproof.core.typecheck import ONE, Shape, add_dimensions
from mplproof.elaboration.brackets import BARE_NORM, SUBSCRIPTED_NORM
from mplproof.elaboration.dimensions import SCALAR_SHAPE, Dimensions
from mplproof.elaboration.linear import get_integer
from mplproof.elaboration.ranks import TRANSPOSE_LETTER
from mplproof.syntax.errors import ReadError
from mplproof.syntax.notation import FROBENIUS, IMPLICIT
from mplproof.syntax.tokens import Choose

ZERO = Number(0)
_DOTS = (r"\cdot", "·", "⋅", r"\bullet")


class Typed(NamedTuple):
    expression: Expr
    shape: Shape = SCALAR_SHAPE

    @property
    def is_scalar(self) -> bool:
        return self.shape == SCALAR_SHAPE

    @property
    def is_matrix(self) -> bool:
        return ONE not in self.shape


def replace_operator(node: Expr, operator: Operator, *args: Expr) -> Expr:
    return make_call(operator, *args, location=node.location)


def make_zeros(zero: Expr, shape: Shape) -> Expr:
    """Return the written `zero` as an array of `shape`."""
    if shape == SCALAR_SHAPE:
        return zero
    return Apply(Operator.ZEROS, shape[: 1 + (shape[1] != ONE)], zero.location, IMPLICIT)


def join(
    dimensions: Dimensions, node: Expr, operands: Sequence[Typed], template: str
) -> tuple[list[Expr], Shape]:
    """Return `operands`, which must have one shape, and that shape. A written 0 takes any shape."""
    shapes = [shape for expression, shape in operands if expression != ZERO] or [SCALAR_SHAPE]
    for shape in shapes[1:]:
        if not dimensions.unify_shapes(shapes[0], shape):
            is_broadcast = SCALAR_SHAPE in (shapes[0], shape)
            raise dimensions.make_error(template, node, shapes[0], shape, is_conclusive=not is_broadcast)
    return [
        make_zeros(expression, shapes[0]) if expression == ZERO else expression for expression, _ in operands
    ], shapes[0]


def require_square(dimensions: Dimensions, node: Expr, operand: Typed, action: str) -> None:
    if not dimensions.unify(*operand.shape):
        raise dimensions.make_error(f"cannot take {action} of {{}}, which is not square", node, operand.shape)


def _locate_factors(node: Expr, first: int, last: int) -> Location | None:
    """Return the location of the arguments `first` to `last` of the product `node`."""
    whole, start, end = node.location, node.args[first].location, node.args[last].location
    if (first, last) == (0, len(node.args) - 1):
        return whole
    if whole is None or start is None or end is None or not whole.excerpt is start.excerpt is end.excerpt:
        return None
    span = start.outer[0], end.outer[1]
    return Location(whole.excerpt, span, span, whole.signs[first:last])


def resolve_product(dimensions: Dimensions, node: Expr, factors: Sequence[Typed]) -> Typed:
    """Group the arrays among `factors` into matrix products, each up to where it becomes a number."""
    if sum(not factor.is_scalar for factor in factors) < 2:
        shape = next((factor.shape for factor in factors if not factor.is_scalar), SCALAR_SHAPE)
        return Typed(replace_operator(node, Operator.MUL, *[factor.expression for factor in factors]), shape)
    groups: list[list[int]] = []  # of the indices of the factors of each argument of the result
    chain: list[int] = []
    shape = SCALAR_SHAPE
    for index, factor in enumerate(factors):
        if factor.is_scalar or not chain:
            groups.append([index])
            chain, shape = (chain, shape) if factor.is_scalar else (groups[-1], factor.shape)
            continue
        if shape[1] == ONE and factor.shape[0] != ONE and _has_dot(node, index):
            return _resolve_dot_product(dimensions, node, factors, index)
        if not dimensions.unify(shape[1], factor.shape[0]):
            are_vectors = shape[1] == factor.shape[1] == ONE
            raise dimensions.make_error(
                "cannot multiply {} by {}", node, shape, factor.shape, is_conclusive=not are_vectors
            )
        chain.append(index)
        shape = shape[0], factor.shape[1]
        chain = [] if shape == SCALAR_SHAPE else chain
    args = [
        make_call(
            Operator.MATMUL,
            *[factors[index].expression for index in group],
            location=_locate_factors(node, group[0], group[-1]),
        )
        if len(group) > 1
        else factors[group[0]].expression
        for group in groups
    ]
    location = node.location
    if location and len(location.signs) == len(factors) - 1:
        location = location._replace(signs=tuple([location.signs[group[0] - 1] for group in groups[1:]]))
    return Typed(args[0] if len(args) == 1 else make_call(Operator.MUL, *args, location=location), shape)


def _has_dot(node: Expr, index: int) -> bool:
    """Return whether a dot is written before the argument at `index` of the product `node`."""
    location = node.location
    return (
        location is not None
        and len(location.signs) >= index
        and location.excerpt.text[slice(*location.signs[index - 1])] in _DOTS
    )


def _resolve_dot_product(dimensions: Dimensions, node: Expr, factors: Sequence[Typed], cut: int) -> Typed:
    sides = []
    for first, last in ((0, cut - 1), (cut, len(factors) - 1)):
        part = make_call(
            Operator.MUL, *node.args[first : last + 1], location=_locate_factors(node, first, last)
        )
        sides.append(
            resolve_product(dimensions, part, factors[first : last + 1]) if last > first else factors[first]
        )
    args, _ = join(dimensions, node, sides, "cannot take the inner product of {} and {}")
    return Typed(
        make_call(
            Operator.INNER,
            *args,
            location=node.location and node.location._replace(signs=node.location.signs[cut - 1 : cut]),
        )
    )


def _get_fraction(exponent: Expr) -> Fraction | None:
    if exponent.operator is Operator.NEG:
        value = _get_fraction(exponent.args[0])
        return value and -value
    if exponent.operator is Operator.DIV:
        numerator, denominator = map(get_integer, exponent.args)
        return Fraction(numerator, denominator) if numerator and denominator else None
    return exponent.value if isinstance(exponent, Number) else None


def resolve_power(dimensions: Dimensions, node: Expr, base: Typed, exponent: Typed) -> Typed:
    if not exponent.is_scalar:
        raise dimensions.make_error("an exponent cannot be {}", node, exponent.shape, is_conclusive=False)
    if base.is_scalar:
        return Typed(node.with_args(base.expression, exponent.expression))
    operand, power = base.expression, _get_fraction(exponent.expression)
    if exponent.expression in (TRANSPOSE_LETTER, -TRANSPOSE_LETTER):
        if exponent.expression != TRANSPOSE_LETTER:
            require_square(dimensions, node, base, "the inverse")
            operand = make_call(Operator.INVERSE, operand)
        return Typed(replace_operator(node, Operator.TRANSPOSE, operand), (base.shape[1], base.shape[0]))
    if not base.is_matrix:
        raise dimensions.make_error("cannot take a power of {}", node, base.shape, is_conclusive=False)
    require_square(dimensions, node, base, "the inverse" if power == -1 else "a power")
    if power is not None and power.denominator == 2:
        operand, power = make_call(Operator.MATRIX_SQRT, operand), power * 2
        if power == 1:
            return Typed(replace_operator(node, Operator.MATRIX_SQRT, base.expression), base.shape)
        exponent = Typed(Number(power) if power > 0 else -Number(-power))
    if power == -1:
        return Typed(replace_operator(node, Operator.INVERSE, operand), base.shape)
    return Typed(replace_operator(node, Operator.MATRIX_POWER, operand, exponent.expression), base.shape)


def resolve_norm(dimensions: Dimensions, node: Expr, operands: Sequence[Typed], choose: Choose) -> Typed:
    """Resolve `|x|`, `\\|x\\|` and `\\|x\\|_p`. The bare norm of a matrix is Frobenius or spectral."""
    operand, order = operands[0].expression, operands[-1]
    if len(operands) == 2 and order.is_matrix:  # the norm that a definite matrix induces
        factors = [
            Typed(make_call(Operator.TRANSPOSE, operand), (operands[0].shape[1], operands[0].shape[0])),
            order,
            operands[0],
        ]
        form = resolve_product(
            dimensions, replace_operator(node, Operator.MUL, operand, order.expression, operand), factors
        )
        if not form.is_scalar:
            raise dimensions.make_error(
                "{} does not induce a norm on {}", node, order.shape, operands[0].shape, is_conclusive=False
            )
        return Typed(replace_operator(node, Operator.SQRT, form.expression))
    if len(operands) == 2 and not order.is_scalar:
        raise dimensions.make_error(
            "the order of a norm cannot be {}", node, order.shape, is_conclusive=False
        )
    if operands[0].is_scalar:
        return Typed(
            node.with_args(operand)
            if node.operator is Operator.ABS
            else replace_operator(node, Operator.ABS, operand)
        )
    is_matrix = operands[0].is_matrix
    if node.operator is Operator.ABS and is_matrix:
        if not dimensions.unify(*operands[0].shape):
            raise dimensions.make_error(
                "bars round {} are no determinant", node, operands[0].shape, is_conclusive=False
            )
        return Typed(replace_operator(node, Operator.DETERMINANT, operand))
    if len(operands) == 1:
        is_spectral = is_matrix and (
            node.operator is Operator.SPECTRAL_NORM or (node.text == BARE_NORM and not choose(2))
        )
        text = FROBENIUS if is_matrix and not is_spectral else None
        return Typed(
            Apply(Operator.SPECTRAL_NORM if is_spectral else Operator.NORM, (operand,), node.location, text)
        )
    if order.expression == Number(2) and (is_matrix or node.text == SUBSCRIPTED_NORM):
        return Typed(replace_operator(node, Operator.SPECTRAL_NORM if is_matrix else Operator.NORM, operand))
    if not is_matrix:
        return Typed(replace_operator(node, Operator.P_NORM, operand, order.expression))
    if order.expression not in (ONE, INFINITY):
        raise dimensions.make_error(
            "only the norms 1, 2, inf and F apply to {}", node, operands[0].shape, is_conclusive=False
        )
    indices = [Variable(make_fresh_name(stem, operand.free_variables)) for stem in "ij"]
    inner, outer = (0, 1) if order.expression == ONE else (1, 0)
    magnitude = make_call(Operator.ABS, make_call(Operator.ENTRY, operand, *indices))
    total = make_call(Operator.SUM, magnitude, indices[inner], 1, operands[0].shape[inner])
    outer_range = make_call(Operator.RANGE, 1, operands[0].shape[outer])
    return Typed(replace_operator(node, Operator.MAX_OVER, total, indices[outer], outer_range))


def resolve_blocks(dimensions: Dimensions, node: Expr, rows: Sequence[Sequence[Typed]]) -> Typed:
    """Resolve a vector or a matrix of numbers or blocks. A written 0 takes the shape of its position."""
    if len({len(row) for row in rows}) > 1:
        raise ReadError("the rows of this matrix differ in length", node.location)
    lines: list[list[Expr]] = []  # the heights of the rows, and the widths of the columns
    for axis, blocks_by_line in enumerate((rows, list(zip(*rows, strict=True)))):
        lines.append([])
        for blocks in blocks_by_line:
            shapes = [shape for expression, shape in blocks if expression != ZERO] or [SCALAR_SHAPE]
            for shape in shapes[1:]:
                if not dimensions.unify(shapes[0][axis], shape[axis]):
                    raise dimensions.make_error(
                        "cannot put {} next to {} in a matrix", node, shapes[0], shape, is_conclusive=False
                    )
            lines[axis].append(shapes[0][axis])
    cells = [
        [
            make_zeros(block, (height, width)) if block == ZERO else block
            for (block, _), width in zip(row, lines[1], strict=True)
        ]
        for row, height in zip(rows, lines[0], strict=True)
    ]
    shape = add_dimensions(lines[0]), add_dimensions(lines[1])
    if node.operator is Operator.VECTOR and shape[1] == ONE:
        return Typed(node.with_args(*[row[0] for row in cells]), shape)
    return Typed(
        replace_operator(node, Operator.MATRIX, *[make_call(Operator.LIST, *row) for row in cells]), shape
    )


def resolve_matrix_function(dimensions: Dimensions, node: Expr, operands: Sequence[Typed]) -> Typed:
    """Resolve an operator of linear algebra. On numbers it is the scalar operator that it generalizes."""
    operator, operand = node.operator, operands[0]
    rows, columns = operand.shape
    if operator in (Operator.INNER, Operator.HADAMARD):
        action = "inner" if operator is Operator.INNER else "entrywise"
        args, shape = join(dimensions, node, operands, f"cannot take the {action} product of {{}} and {{}}")
        product = replace_operator(node, Operator.MUL if shape == SCALAR_SHAPE else operator, *args)
        return Typed(product, SCALAR_SHAPE if operator is Operator.INNER else shape)
    if operand.is_scalar:
        exponents = {
            Operator.INVERSE: -ONE,
            Operator.MATRIX_POWER: operands[-1].expression,
            Operator.MATRIX_SQRT: ONE / 2,
        }
        is_power = operator in exponents
        return (
            Typed(replace_operator(node, Operator.POW, operand.expression, exponents[operator]))
            if is_power
            else operand
        )
    result = node.with_args(*[each.expression for each in operands])
    if operator is Operator.TRANSPOSE:
        return Typed(result, (columns, rows))
    if operator is Operator.DIAGONAL:
        if columns != ONE:
            raise dimensions.make_error(
                "`diag` takes a vector, not {}", node, operand.shape, is_conclusive=False
            )
        return Typed(result, (rows, rows))
    actions = {
        Operator.TRACE: "the trace",
        Operator.DETERMINANT: "the determinant",
        Operator.INVERSE: "the inverse",
    }
    require_square(
        dimensions, node, operand, actions.get(operator, "a power" if "mat" in operator else "an eigenvalue")
    )
    keeps_shape = operator in (Operator.INVERSE, Operator.MATRIX_POWER, Operator.MATRIX_SQRT)
    return Typed(result, operand.shape if keeps_shape else SCALAR_SHAPE)
