"""Untyped expressions to typed ones: the shape of every node, with unknown dimensions unified."""

from collections.abc import Sequence

from mplproof.core.expressions import Apply, Binder, Expr, Number, Relation, Variable, make_call
from mplproof.core.operators import ASYMPTOTIC_COMPARATORS, SEMIDEFINITE_COMPARATORS, Category, Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import ONE, Shape
from mplproof.core.types import (
    REAL,
    FunctionType,
    SequenceType,
    SetType,
)
from mplproof.elaboration import overloads
from mplproof.elaboration.base import IMPLICIT_DOMAIN, REALS, UNKNOWN_DIMENSION
from mplproof.elaboration.dimensions import SCALAR_SHAPE, find_location
from mplproof.elaboration.distributions import NORMAL_DENSITY, make_normal_density
from mplproof.elaboration.overloads import Typed, replace_operator
from mplproof.elaboration.ranks import SCALAR, get_type_rank
from mplproof.elaboration.shape_table import SIZED_OPERATORS, ShapeTable
from mplproof.syntax.errors import ReadError

_ORDER_OF_SEMIDEFINITE = {"prec": "<", "preceq": "<=", "succ": ">", "succeq": ">="}
_DERIVATIVES = (Operator.GRADIENT, Operator.JACOBIAN, Operator.HESSIAN)
_RANGED = (Operator.SUM, Operator.PRODUCT, Operator.SERIES, Operator.INTEGRAL)
_LINEAR_BINDERS = frozenset(
    {
        Operator.SUM,
        Operator.SUM_OVER,
        Operator.SERIES,
        Operator.INTEGRAL,
        Operator.INTEGRAL_OVER,
        Operator.LIMIT,
    }
)
_SET_NAMES = (Operator.VARIABLE, Operator.ENTRY, Operator.APPLY)
_RANGE_FORMS = {Operator.SUM_OVER: Operator.SUM, Operator.PRODUCT_OVER: Operator.PRODUCT}


class ShapeResolver(ShapeTable):
    """Resolves the overloads of formulas in turn, and collects the shapes of their free variables."""

    def resolve(self, node: Expr) -> Typed:
        """Return `node` with its overloads resolved. The shape of a domain is that of its members."""
        match node:
            case Number():
                return Typed(node)
            case Variable(name):
                if name[0] == "?":
                    raise ReadError(
                        "`...` and O(.) cannot stand here", node.location, "write `f = O(g) as n -> inf`"
                    )
                return Typed(node, self.bound.get(name) or self.get_symbol_shape(name))
            case Relation():
                return self._resolve_relation(node)
            case Binder():
                return self._resolve_binder(node)
        if node.operator in (Operator.ENTRY, Operator.APPLY):
            return self._resolve_entry(node) if node.operator is Operator.ENTRY else self._resolve_call(node)
        if node.operator in SIZED_OPERATORS and node.args:
            return self._resolve_sized(node)
        if node.operator in (Operator.VECTOR, Operator.MATRIX):
            rows = [(row,) if node.operator is Operator.VECTOR else row.args for row in node.args]
            return overloads.resolve_blocks(
                self.dimensions, node, [[*map(self.resolve, row)] for row in rows]
            )
        if node.operator in (Operator.ABS, Operator.CARDINALITY) and self._is_set(
            node.args[0], node.operator
        ):
            return Typed(
                replace_operator(node, Operator.CARDINALITY, self._resolve_domain(node.args[0]).expression)
            )
        if node.operator is Operator.MEMBER:
            member, domain = (
                self.resolve(node.args[0]),
                self._resolve_domain(node.args[1], self.resolve(node.args[0]).shape),
            )
            overloads.join(
                self.dimensions, node, (member, domain), "{} cannot be in a set whose members are each {}"
            )
            return Typed(node.with_args(member.expression, domain.expression))
        return self._resolve_operator(node, [self.resolve(arg) for arg in node.args])

    def _is_set(self, node: Expr, operator: Operator) -> bool:
        is_set_variable = isinstance(node, Variable) and (
            node.name in self.sets or isinstance(self.declared.get(node.name), SetType)
        )
        return is_set_variable or operator is Operator.CARDINALITY

    def _resolve_operator(self, node: Apply, operands: list[Typed]) -> Typed:
        operator, dimensions = node.operator, self.dimensions
        if operator in (Operator.MUL, Operator.MATMUL):
            return overloads.resolve_product(dimensions, node, operands)
        if operator in (Operator.ADD, Operator.FINITE_SET):
            args, shape = overloads.join(
                dimensions,
                node,
                operands,
                "cannot add {} and {}" if operator is Operator.ADD else "a set cannot have both {} and {}",
            )
            return Typed(node.with_args(*args), shape)
        if operator is Operator.POW:
            return overloads.resolve_power(dimensions, node, *operands)
        if operator in (Operator.ABS, Operator.NORM, Operator.P_NORM, Operator.SPECTRAL_NORM):
            return overloads.resolve_norm(dimensions, node, operands, self.choose_matrix_norm)
        if operator.category is Category.LINEAR_ALGEBRA:
            return overloads.resolve_matrix_function(dimensions, node, operands)
        if operator is Operator.CASES:
            positions = [index for index in range(len(operands)) if index % 2 or index == len(operands) - 1]
            values, shape = overloads.join(
                dimensions, node, [operands[index] for index in positions], "one case is {} and another is {}"
            )
            args = [operand.expression for operand in operands]
            for index, value in zip(positions, values, strict=True):
                args[index] = value
            return Typed(node.with_args(*args), shape)
        result = node.with_args(*[operand.expression for operand in operands])
        if all(operand.is_scalar for operand in operands) or operator is Operator.JOINT:
            return Typed(result)
        first, last = operands[0], operands[-1]
        if operator in (Operator.NEG, Operator.EXPECTATION) or (
            operator in (Operator.DIV, Operator.DIFF) and last.is_scalar
        ):
            return Typed(result, first.shape)
        if operator is Operator.DIFF:
            return self._resolve_binder(
                Binder(Operator.GRADIENT, node.args[0], *_as_variable(node.args[1]), node.location)
            )
        if operator is Operator.SQRT:
            return (
                overloads.resolve_matrix_function(
                    dimensions, replace_operator(node, Operator.MATRIX_SQRT, *node.args), operands
                )
                if first.is_matrix
                else self._reject_array(node, operands)
            )
        if (
            operator in (Operator.VARIANCE, Operator.COVARIANCE)
            and first.shape[1] == operands[-2].shape[1] == ONE
        ):
            return Typed(result, (first.shape[0], operands[-2].shape[0]))
        return self._reject_array(node, operands)

    def _reject_array(self, node: Expr, operands: Sequence[Typed]) -> Typed:
        shape = next(operand.shape for operand in reversed(operands) if not operand.is_scalar)
        template = (
            "cannot divide by {}"
            if node.operator is Operator.DIV
            else f"`{node.operator}` takes a number, not {{}}"
        )
        raise self.dimensions.make_error(template, node, shape, is_conclusive=False)

    def _resolve_scalars(self, node: Expr, args: Sequence[Expr]) -> list[Expr]:
        operands = [self.resolve(arg) for arg in args]
        if not all(operand.is_scalar for operand in operands):
            self._reject_array(node, operands)
        return [operand.expression for operand in operands]

    def _resolve_sized(self, node: Apply) -> Typed:
        """Resolve `I`, `0`, `1` or `R^n`, whose arguments are dimensions."""
        if self.is_scalar_only:
            return Typed(
                REALS
                if node.operator is Operator.REALS
                else Number(int(node.operator is not Operator.ZEROS), node.location)
            )
        sizes = [
            self.dimensions.make_unknown() if is_inferred_dimension(size) else size for size in node.args
        ]
        self._resolve_scalars(node, [size for size in node.args if not is_inferred_dimension(size)])
        columns = sizes[-1] if len(sizes) == 2 or node.operator is Operator.IDENTITY else ONE
        return Typed(node.with_args(*sizes), (sizes[0], columns))

    def _resolve_relation(self, node: Relation) -> Typed:
        sides = [self.resolve(side) for side in node.args]
        if node.comparators[0] in ASYMPTOTIC_COMPARATORS:
            return Typed(node.with_args(*[side.expression for side in sides]))
        args, shape = overloads.join(self.dimensions, node, sides, "cannot compare {} with {}")
        comparators = node.comparators
        if ONE in shape:  # between vectors the order holds in each entry
            comparators = tuple([_ORDER_OF_SEMIDEFINITE.get(each, each) for each in comparators])
        elif any(comparator in SEMIDEFINITE_COMPARATORS for comparator in comparators):
            overloads.require_square(self.dimensions, node, Typed(node, shape), "the semidefinite order")
        if "approx" in comparators and shape != SCALAR_SHAPE:
            raise self.dimensions.make_error(
                "`approx` compares numbers, not {}", node, shape, is_conclusive=False
            )
        return Typed(Relation(tuple(args), comparators, node.location, node.text))

    def _resolve_entry(self, node: Apply) -> Typed:
        head, indices = node.args[0], self._resolve_scalars(node, node.args[1:])
        is_sequence = (
            isinstance(head, Variable)
            and head.name not in self.bound
            and (
                head.name.endswith("_")
                or isinstance(self.declared.get(head.name), SequenceType)
                or self.is_scalar_only
            )
        )
        if isinstance(head, Variable) and is_sequence:
            self.sequences.add(head.name)
            shape = self.get_symbol_shape(head.name)
            sizes = [
                self.lengths.setdefault(
                    (head.name, axis), self.dimensions.make_unknown(f"n_{head.name.rstrip('_')}")
                )
                for axis in range(len(indices))
            ]
        else:
            head, array_shape = self.resolve(head)
            digits = indices[0].text if len(indices) == 1 and isinstance(indices[0], Number) else None
            if ONE not in array_shape and digits and len(digits) == 2:  # `A_{12}`
                indices = [Number(int(digit), indices[0].location) for digit in digits]
            shape, sizes = SCALAR_SHAPE, [size for size in array_shape if size != ONE or len(indices) == 2]
            if len(sizes) != len(indices) and not (
                array_shape == SCALAR_SHAPE
                and len(indices) == 1
                and head.operator is Operator.VARIABLE
                and self._is_declared_array(head)
            ):
                template = (
                    f"{{}} does not take {'one index' if len(indices) == 1 else f'{len(indices)} indices'}"
                )
                raise self.dimensions.make_error(template, node, array_shape, is_conclusive=False)
        for index, size in zip(indices, sizes, strict=False):
            if isinstance(index, Variable) and index.name in self.index_sizes:
                self.dimensions.unify(size, self.index_sizes[index.name])
        return Typed(node.with_args(head, *indices), shape)

    def _is_declared_array(self, variable: Expr) -> bool:
        return (
            isinstance(variable, Variable)
            and get_type_rank(self.declared.get(variable.name, REAL)) is not SCALAR
        )

    def _resolve_call(self, node: Apply) -> Typed:
        head, arguments = node.args[0], [self.resolve(arg) for arg in node.args[1:]]
        if head == NORMAL_DENSITY:
            density = make_normal_density(
                node.args[1], node.args[2], node.args[3], not arguments[0].is_scalar
            )
            density.location = node.location
            return self.resolve(density)
        if not isinstance(head, Variable) or head.name[0] == "?":
            raise ReadError("O(.) cannot stand here", node.location, "write `f = g + O(h) as n -> inf`")
        declared = self.declared.get(head.name)
        parameters = declared.parameters if isinstance(declared, FunctionType) else None
        arity = self.arities.setdefault(head.name, len(parameters or arguments))
        if arity != len(arguments):
            raise ReadError(
                f"`{head.name}` takes {arity} argument{'s' * (arity > 1)}, not {len(arguments)}",
                node.location,
            )
        args = []
        for position, argument in enumerate(arguments):
            key = f"{head.name}/{position}"
            if key not in self.shapes and not parameters and argument.expression != overloads.ZERO:
                self.shapes[key] = argument.shape
            parameter = Typed(head, self.get_symbol_shape(key, parameters[position] if parameters else None))
            args.append(
                overloads.join(
                    self.dimensions, node, (parameter, argument), f"`{head.name}` takes {{}}, not {{}}"
                )[0][1]
            )
        return Typed(node.with_args(head, *args), self.get_symbol_shape(head.name))

    def _resolve_domain(self, domain: Expr, member_shape: Shape | None = None) -> Typed:
        """Resolve `domain`. A set variable of unknown shape gets `member_shape`."""
        if isinstance(domain, Variable):
            self.sets.add(domain.name)
            if member_shape and not isinstance(self.declared.get(domain.name), SetType):
                self.shapes.setdefault(domain.name, member_shape)
            return Typed(domain, self.get_symbol_shape(domain.name))
        return self.resolve(domain)

    def _get_bound_shape(self, name: str) -> Shape:
        """Return the shape of the variable `name` that a binder binds with no typed domain."""
        if name in self.shapes or name in self.declared:
            return self.get_symbol_shape(name)
        return self.dimensions.make_shape(SCALAR if self.is_scalar_only else self.ranks.get(name), name)

    def make_implicit_domain(self, binder: Binder, is_index: bool) -> Expr:
        """Return the domain of the number that `binder` binds, which the notation does not give."""
        if is_index:
            self.implicit_sizes.append((binder, self.dimensions.make_unknown(f"n_{binder.variable.name}")))
            return make_call(Operator.RANGE, 1, self.implicit_sizes[-1][1])
        if binder.operator in _RANGE_FORMS:
            raise make_missing_limits_error(binder)
        return REALS

    def _fill_domain(self, binder: Binder, domain: Expr) -> Expr:
        if domain.operator is Operator.FILTER:
            return domain.with_args(*domain.args[:2], self._fill_domain(binder, domain.args[2]))
        if domain != IMPLICIT_DOMAIN:
            return domain
        shape = self._get_bound_shape(binder.variable.name)
        if shape != SCALAR_SHAPE and binder.operator not in _RANGE_FORMS:
            return make_call(Operator.REALS, *shape[: 1 + (shape[1] != ONE)])
        indices = [*node.args[1:] for node in walk(binder.body) if node.operator is Operator.ENTRY]
        return self.make_implicit_domain(
            binder, any(binder.variable.name in index.free_variables for index in indices)
        )

    def _resolve_binder(self, node: Binder) -> Typed:
        name, operator = node.variable.name, node.operator
        if operator in _RANGED:
            operands, bound_shape = self._resolve_scalars(node, node.operands), SCALAR_SHAPE
        elif operator in _DERIVATIVES:
            point, bound_shape = self.resolve(node.operands[0])
            operands = [point]
        else:
            domain, bound_shape = self._resolve_filled_domain(self._fill_domain(node, node.operands[0]), name)
            operands = [domain, *self._resolve_scalars(node, node.operands[1:])]
            if operator in _RANGE_FORMS and domain.operator is Operator.RANGE:
                operator, operands = _RANGE_FORMS[operator], list(domain.args)
        body = self._resolve_body(
            node, bound_shape, operands if operator in _RANGED else _get_range(operands[0])
        )
        shape = body.shape if operator in _LINEAR_BINDERS else SCALAR_SHAPE
        if (
            operator in _DERIVATIVES
            and not body.is_scalar
            and body.shape[1] == bound_shape[1] == ONE
            and operator is not Operator.HESSIAN
        ):
            operator, shape = Operator.JACOBIAN, (body.shape[0], bound_shape[0])
        elif not body.is_scalar and operator not in _LINEAR_BINDERS:
            self._reject_array(node, [body])
        elif operator in (Operator.GRADIENT, Operator.ARGMAX, Operator.ARGMIN, Operator.FILTER):
            shape = bound_shape
        elif operator in _DERIVATIVES:
            if bound_shape[1] != ONE:
                self._reject_array(node, [Typed(node, bound_shape)])
            shape = (bound_shape[0] if operator is Operator.HESSIAN else ONE), bound_shape[0]
        return Typed(
            Binder(operator, body.expression, node.variable, tuple(operands), node.location, node.text), shape
        )

    def _resolve_filled_domain(self, domain: Expr, name: str) -> Typed:
        if domain.operator is Operator.RANGE and any(each[0] == "?" for each in domain.free_variables):
            return Typed(domain)
        if domain.operator is Operator.REALS and any(
            each[0] == "?" and each != "?" for each in domain.free_variables
        ):
            return Typed(domain, (domain.args[0], (*domain.args, ONE)[1]))
        if isinstance(domain, Binder):
            inner = self._resolve_filled_domain(domain.operands[0], name)
            condition = self._resolve_body(domain, inner.shape, _get_range(inner.expression)).expression
            return Typed(domain.with_args(condition, domain.variable, inner.expression), inner.shape)
        return self._resolve_domain(
            domain, self._get_bound_shape(name) if domain.operator in _SET_NAMES else None
        )

    def _resolve_body(self, binder: Binder, bound_shape: Shape, limits: Sequence[Expr]) -> Typed:
        name, outer_bound, outer_sizes = binder.variable.name, self.bound, self.index_sizes
        self.index_sizes = {key: size for key, size in outer_sizes.items() if key != name}
        if (
            len(limits) == 2
            and limits[0] == ONE
            and isinstance(limits[1], Variable)
            and limits[1].name not in outer_bound
        ):
            self.index_sizes[name] = limits[1]
            self.sizes_by_index.setdefault(name, []).append(limits[1])
        self.bound = {**outer_bound, name: bound_shape}
        try:
            return self.resolve(binder.body)
        finally:
            self.bound, self.index_sizes = outer_bound, outer_sizes


def is_inferred_dimension(size: Expr) -> bool:
    """Return whether `size` is unknown, or was named by an earlier inference."""
    return size == UNKNOWN_DIMENSION or (
        isinstance(size, Variable) and size.name.startswith(("dim_", "rows_", "cols_"))
    )


def _get_range(domain: Expr) -> Sequence[Expr]:
    while domain.operator is Operator.FILTER:
        domain = domain.args[2]
    return domain.args if domain.operator is Operator.RANGE else ()


def _as_variable(variable: Expr) -> tuple[Variable, tuple[Expr]]:
    assert isinstance(variable, Variable)
    return variable, (variable,)


def make_missing_limits_error(binder: Expr) -> ReadError:
    noun = "product" if "prod" in binder.operator else "sum" if "sum" in binder.operator else "operator"
    location = find_location(binder)
    if location and location.signs:
        location = location._replace(span=location.signs[0], outer=location.signs[0])
    return ReadError(f"this {noun} has no limits", location, r"write `\sum_{k=1}^{n}`")
