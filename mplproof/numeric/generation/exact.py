"""Converts a model in floating point to the exact form that the kernel certifies."""

import math
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from fractions import Fraction

from flint import ctx

from mplproof.core.evidence import Point
from mplproof.core.expressions import Expr, Number, make_call
from mplproof.core.operators import Operator
from mplproof.core.types import DistributionType
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError
from mplproof.kernel.instantiation.arrays import Array, make_scalar
from mplproof.kernel.instantiation.certification import PRECISION_BITS
from mplproof.kernel.instantiation.errors import UndefinedError
from mplproof.kernel.instantiation.expansion import Expander
from mplproof.kernel.instantiation.values import PROBABILITIES_KEY, Scope
from mplproof.numeric.evaluation.linear_algebra import to_matrix
from mplproof.numeric.generation.builder import Address, ModelBuilder
from mplproof.numeric.generation.functions import make_literal
from mplproof.numeric.generation.scalars import Drawn
from mplproof.numeric.model import OUTCOME, FloatValue, LazyTable, Model, RandomValue, list_entries, make_key

MAX_DENOMINATOR = 100_000
RECONSTRUCTION_TOLERANCE = 2e-13


def reconstruct_fraction(value: float) -> Fraction | None:
    """Return the short fraction or decimal that `value` is a rounding of, if there is one."""
    if value.is_integer() or abs(value) < 1e-14:
        return Fraction(round(value))
    candidates = Fraction(f"{value:.7g}"), Fraction(value).limit_denominator(MAX_DENOMINATOR)
    return next(
        (each for each in candidates if math.isclose(each, value, rel_tol=RECONSTRUCTION_TOLERANCE)), None
    )


def to_exact_number(value: float) -> Expr:
    """Return the short fraction, or the root of one, that `value` is a rounding of, or else a decimal."""
    if (fraction := reconstruct_fraction(value)) is not None:
        return Number(fraction)
    if square := reconstruct_fraction(value**2):
        root = make_call(Operator.SQRT, square)
        return root if value > 0 else -root
    return Number(Fraction(f"{value:.7g}"))


def make_point(builder: ModelBuilder) -> Point | None:
    """Return the model of `builder` exactly. It may fail a hypothesis that held only approximately."""
    exact_values: dict[tuple[Address, int | None], Expr] = {}
    outcomes = [[outcome] for outcome in range(len(builder.model.probabilities))]
    try:
        point = _make_literals(builder, exact_values, outcomes)
        for location, drawn in list(builder.formulas.items()):
            if any(reconstruct_fraction(entry) is None for entry in list_entries(drawn.value)):
                with suppress(KernelError, UndefinedError, InsufficientPrecisionError):
                    exact_values[location] = make_literal(_expand_formula(builder, point, drawn))
                    point = _make_literals(builder, exact_values, outcomes)
    except OverflowError, ValueError:  # a value is infinite or nan
        return None
    return _make_literals(builder, exact_values, _group_outcomes(builder.model)) if outcomes[1:] else point


def _group_outcomes(model: Model) -> list[list[int]]:
    """Return the outcomes in groups that no random variable distinguishes, ordered by their values."""
    columns = [*_find_random_values(value) for value in model.values.values()]
    groups = defaultdict(list)
    for outcome in range(len(model.probabilities)):
        groups[make_key([column[outcome] for column in columns])].append(outcome)
    return [groups[key] for key in sorted(groups)]


def _find_random_values(value: FloatValue) -> list[RandomValue]:
    if isinstance(value, dict):
        return [*_find_random_values(entry) for entry in value.values()]
    return [value] if type(value) is RandomValue else []


def _expand_formula(builder: ModelBuilder, point: Point, drawn: Drawn) -> Array:
    assert drawn.formula is not None and drawn.source is not None
    bindings = dict(drawn.source.bindings)
    outcome = bindings.pop(OUTCOME, 0)
    scope = Scope({name: make_scalar(to_exact_number(value)) for name, value in bindings.items()}, outcome)
    with ctx.workprec(PRECISION_BITS):
        array = Expander(builder.plan.statement, point).expand_array(drawn.formula, scope)
    if any(entry.free_variables for row in array for entry in row):
        raise KernelError("the value of a derivative has no closed form here")
    return array


def _make_list(*items: Expr | Fraction) -> Expr:
    return make_call(Operator.LIST, *items)


def _make_row(arguments: Hashable, conditions: Hashable, value: Expr) -> Expr:
    assert isinstance(arguments, tuple) and isinstance(conditions, tuple)
    keys = [
        [Fraction(entry).limit_denominator(MAX_DENOMINATOR) for entry in key]
        for key in (arguments, conditions)
    ]
    return _make_list(_make_list(*keys[0]), _make_list(*keys[1]), _make_list(value))


def _make_literals(
    builder: ModelBuilder,
    exact_values: dict[tuple[Address, int | None], Expr],
    outcome_groups: list[list[int]],
) -> Point:
    model = builder.model

    def convert_value(value: FloatValue, address: Address, outcome: int | None = None) -> Expr:
        if (address, outcome) in exact_values:
            return exact_values[address, outcome]
        if type(value) is RandomValue:
            return _make_list(*[convert_value(value[first], address, first) for first, *_ in outcome_groups])
        if isinstance(value, dict):
            rows = [_make_row(key, (), convert_value(value[key], (address[0], key))) for key in sorted(value)]
            return make_call(Operator.TABLE, *rows)
        if type(value) is tuple:
            return make_call(Operator.FINITE_SET, *[convert_value(each, address) for each in value])
        if callable(value):
            return value.to_expression(to_exact_number)  # type: ignore[no-any-return]
        matrix = to_matrix(value)
        return make_literal(tuple([tuple(map(to_exact_number, row)) for row in matrix.tolist()]))

    point = {}
    for name, declared in sorted(
        builder.plan.types.items(), key=lambda pair: pair[0] not in builder.plan.dimensions
    ):
        value = model.values[name]
        if isinstance(declared, DistributionType):
            rows = [
                _make_row(key, condition, to_exact_number(weight))
                for condition in sorted(value)
                for key, weight in sorted(value[condition].items())
            ]
            point[name] = make_call(Operator.TABLE, *rows)
            continue
        table = model.vector_tables.get(name)
        if table is not None and len(table) > len(list_entries(value)):
            value = table | {(float(index),): entry for index, entry in enumerate(list_entries(value), 1)}
        if type(value) is LazyTable and not value and builder.plan.entry_constraints[name]:
            value[1.0,]  # a hypothesis on every entry needs one to copy
        point[name] = convert_value(value, (name, None))
    if builder.plan.random_names:
        point[PROBABILITIES_KEY] = _make_list(
            *[
                sum([model.exact_probabilities[outcome] for outcome in group], Fraction(0))
                for group in outcome_groups
            ]
        )
    return point
