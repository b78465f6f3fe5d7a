"""Builds the model that a plan and a table of parameters determine."""

import itertools
from collections.abc import Hashable, Sequence
from functools import cached_property

lazy import numpy as np

from mplproof.core.expressions import Variable
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.typecheck import get_shape
from mplproof.core.types import (
    INTEGER,
    REAL,
    DistributionType,
    FunctionType,
    RandomType,
    ScalarType,
    SequenceType,
    SetType,
    Type,
    VectorType,
)
from mplproof.numeric.evaluation import call_guarded
from mplproof.numeric.evaluation.compiler import compile_value
from mplproof.numeric.evaluation.linear_algebra import MAX_DIMENSION
from mplproof.numeric.evaluation.margins import compile_claim
from mplproof.numeric.evaluation.probability import compile_joint
from mplproof.numeric.generation.arrays import draw_array, find_definition
from mplproof.numeric.generation.closed_forms import (
    draw_geometric_sequence,
    draw_polynomial,
)
from mplproof.numeric.generation.functions import Shape
from mplproof.numeric.generation.parameters import Parameters
from mplproof.numeric.generation.plan import Plan
from mplproof.numeric.generation.projection import project_entries
from mplproof.numeric.generation.requirements import Requirement, are_satisfied, match_constraints
from mplproof.numeric.generation.scalars import ALWAYS_TIGHT, CLAMPED, Drawn, InfeasibleError, draw_scalar
from mplproof.numeric.generation.spaces import DependencyStructure, ProbabilitySpace, normalize_weights
from mplproof.numeric.model import FloatValue, LazyTable, Model, RandomValue, list_entries, make_key

MAX_TESTED_INDEX = 60

type Address = tuple[str, tuple[float, ...] | None]  # a variable, and the key if it is an entry of one


class ModelFactory:
    """The analysis of one statement that all of its models share."""

    def __init__(self, statement: Statement) -> None:
        self.plan = Plan(statement)
        has_real_bounds = any(
            self.plan.types.get(name) is REAL for each in statement.given for name in each.free_variables
        )
        reordered = Plan(statement, draws_reals_last=True) if has_real_bounds else self.plan
        self.plans = (self.plan,) if reordered.owners == self.plan.owners else (self.plan, reordered)
        self.structure = DependencyStructure(self.plan)
        self.hypotheses = [compile_claim(hypothesis, self.plan.context) for hypothesis in self.plan.given]
        self.step_count = 0  # of the attempts that gave no model

    def build_model(self, parameters: Parameters) -> ModelBuilder | None:
        """Return the builder of the model for `parameters`, or None if that model fails a hypothesis."""
        builder = ModelBuilder(self, parameters)
        if call_guarded(builder.draw_all, builder.model) is True:
            return builder
        self.step_count += builder.model.step_count
        return None


class ModelBuilder:
    """Draws the values of `model` on demand. `formulas` has those that a formula gives exactly, in order."""

    def __init__(self, factory: ModelFactory, parameters: Parameters) -> None:
        self.factory, self.parameters = factory, parameters
        self.plan = factory.plans[parameters.choose_index(len(factory.plans), "plan")]
        self.model = Model(self.plan.statement.base, self.plan.context.random_names, self._draw_variable)
        self.formulas: dict[tuple[Address, int | None], Drawn] = {}  # also by outcome, if it is random

    @cached_property
    def _space(self) -> ProbabilitySpace:
        return ProbabilitySpace(self.factory.structure, self.parameters)

    def draw_all(self) -> bool:
        model, types = self.model, self.plan.types
        model.count_steps(20)
        if self.plan.random_names:
            model.exact_probabilities = self._space.probabilities
            model.probabilities = [p.numerator / p.denominator for p in model.exact_probabilities]
            model.count_steps(3 * len(model.probabilities))
        integers = [model.values[name] for name in self.plan.order if types[name] is INTEGER]
        model.last_tested_index = int(min(max([1, *integers]) + 1, MAX_TESTED_INDEX))
        for name in self.plan.order:
            model.values[name]
        return all(hypothesis(model, {}) >= 0 for hypothesis in self.factory.hypotheses)

    def get_shape(self, value_type: Type) -> Shape:
        shape = get_shape(value_type)
        if shape is None:
            raise InfeasibleError("a function of functions has no supported model")
        rows, columns = [int(compile_value(size, self.plan.context)(self.model, {})) for size in shape]
        if not (1 <= rows <= MAX_DIMENSION and 1 <= columns <= MAX_DIMENSION):
            raise InfeasibleError(f"a dimension must be from 1 to {MAX_DIMENSION}")
        return rows, columns

    def _draw_variable(self, name: str) -> FloatValue:
        declared = self.plan.types[name]
        requirements = [Requirement(each, {}, self.model) for each in self.plan.value_constraints[name]]
        if declared is INTEGER:
            size = self.parameters.get_size(name, name in self.plan.dimensions)
            return draw_scalar(size, requirements, is_integer=True, tightness=CLAMPED).value
        if isinstance(declared, DistributionType):
            return LazyTable(lambda condition: self._draw_weights(name, condition))
        if isinstance(declared, SequenceType) and name in self.plan.closed_form_names:
            return draw_geometric_sequence(name, self.parameters)
        value = self._draw_value((name, None), (), declared, requirements)
        if type(value) is LazyTable and requirements:
            self._project_table(value, requirements)
        return value

    def _draw_value(
        self,
        address: Address,
        path: tuple[Hashable, ...],
        value_type: Type,
        requirements: Sequence[Requirement],
    ) -> FloatValue:
        """Return a value of `value_type`. `path` distinguishes its parameters from others of the variable."""
        name, key = address
        match value_type:
            case RandomType(element):
                return self._draw_random(address, element, requirements)
            case FunctionType() if name in self.plan.closed_form_names:
                return draw_polynomial(self, name, path, value_type, requirements)
            case SequenceType(element) | FunctionType(_, element):
                return LazyTable(
                    lambda entry_key: self._draw_entry(name, entry_key, path, element, key is None)
                )
            case SetType(element):
                count = max(1, int(self.parameters.get_size(name, is_dimension=True)))
                elements = [
                    self._draw_array(address, (*path, index), element, ()).value for index in range(count)
                ]
                return tuple({make_key([each]): each for each in elements}.values())
        drawn = self._draw_array(address, path, value_type, requirements)
        if drawn.formula is not None:
            self.formulas[address, None] = drawn
        return drawn.value

    def _draw_entry(
        self, name: str, key: tuple[float, ...], path: tuple[Hashable, ...], element: Type, is_outermost: bool
    ) -> FloatValue:
        self.model.count_steps(3)
        constraints = self.plan.entry_constraints[name] if is_outermost else []
        table = self.model.values[name]
        if is_outermost and len(key) == 1 and any(not each.is_on_single_entry for each in constraints):
            first = int(max([index for (index,) in table if index < key[0]], default=key[0] - 1)) + 1
            for index in range(first, int(key[0]) if key[0].is_integer() else first):
                table[float(index),]  # in order, so that a recurrence does not recurse deeply
        requirements = list(match_constraints(constraints, key, self.model))
        return self._draw_value((name, key), (*path, key), element, requirements)

    def _draw_array(
        self,
        address: Address,
        path: tuple[Hashable, ...],
        value_type: Type,
        requirements: Sequence[Requirement],
    ) -> Drawn:
        """Return a scalar, a vector or a matrix."""
        name, key = address
        if isinstance(value_type, ScalarType):
            return self._draw_scalar(name, path, requirements, value_type is INTEGER)
        if definition := find_definition(requirements):
            return definition
        row_count, column_count = shape = self.get_shape(value_type)
        self.model.count_steps(row_count * column_count)
        if key is None and self.plan.types[name] == value_type:
            entries = self._draw_constrained_entries(name, shape, isinstance(value_type, VectorType))
        else:
            positions = itertools.product(range(row_count), range(column_count))
            entries = [self.parameters.get_value(name, *path, *position) for position in positions]
        return Drawn(draw_array(np.array(entries).reshape(shape), requirements))

    def _draw_scalar(
        self,
        name: str,
        path: tuple[Hashable, ...],
        requirements: Sequence[Requirement],
        is_integer: bool = False,
    ) -> Drawn:
        parameter = self.parameters.get_value(name, *path)
        if not requirements and not is_integer:
            return Drawn(parameter)
        tightness = self.parameters.get_uniform("tightness", name)
        if self.plan.draws_reals_last and self.parameters.get_uniform("tight bounds") < 0.5:
            is_bound = any(not self._is_scalar_constraint(each) for each in requirements)
            tightness = ALWAYS_TIGHT if is_bound else tightness
        return draw_scalar(parameter, requirements, is_integer, tightness)

    def _is_scalar_constraint(self, requirement: Requirement) -> bool:
        types = map(self.plan.types.get, requirement.constraint.proposition.free_variables)
        return all(each is None or isinstance(each, ScalarType) for each in types)

    def _draw_constrained_entries(self, name: str, shape: Shape, is_vector: bool) -> list[float]:
        """Return the entries of the variable `name`, each drawn to meet the hypotheses on single entries."""
        ranges = [range(1, size + 1) for size in (shape[:1] if is_vector else shape)]
        constraints = self.plan.entry_constraints[name]

        def draw_entry(key: tuple[float, ...]) -> FloatValue:
            is_outside = not all(index in indices for index, indices in zip(key, ranges, strict=False))
            requirements = list(match_constraints(constraints, key, self.model, ignores_ranges=is_outside))
            if is_outside and self.parameters.get_uniform("cyclic") < 0.3:
                cyclic = list_entries(self.model.values[name])[int(key[0] - 1) % shape[0]]
                if are_satisfied(requirements, cyclic):
                    return cyclic
            return self._draw_scalar(name, key, requirements).value

        table = self.model.values[name] = LazyTable(draw_entry)
        if is_vector:
            self.model.vector_tables[name] = table
        try:
            return [table[tuple(map(float, key))] for key in itertools.product(*ranges)]
        finally:
            del self.model.values[name]

    def _draw_random(
        self, address: Address, element: Type, requirements: Sequence[Requirement]
    ) -> RandomValue:
        """Return a value at each outcome, which is the symbol there if only equalities matter."""
        name, key = address
        if key is not None:
            return self._draw_symbol_values(
                address, self._space.draw_entry_symbols(name, key), element, requirements
            )
        structure, symbols = self.factory.structure, self._space.get_variable_symbols(name)
        representative = structure.representatives[name]
        is_numeric = structure.has_numeric_values[name] or structure.has_numeric_values[representative]
        if not is_numeric and isinstance(element, ScalarType):
            return RandomValue(map(float, symbols))
        if self.plan.order.index(representative) < self.plan.order.index(name):
            known_symbols = self._space.get_variable_symbols(representative)
            values = dict(zip(known_symbols, self.model.values[representative], strict=True))
            return RandomValue([values.get(symbol, values[known_symbols[0]]) for symbol in symbols])
        return self._draw_symbol_values(address, symbols, element, requirements)

    def _draw_symbol_values(
        self, address: Address, symbols: Sequence[int], element: Type, requirements: Sequence[Requirement]
    ) -> RandomValue:
        """Draw a value for each symbol under the pointwise requirements, and then meet the others."""
        name, key = address
        representative = self.factory.structure.representatives.get(name, name)
        parameter_key = None if self._space.has_identical_entries else key
        pointwise = [each for each in requirements if each.constraint.is_pointwise]
        varies = any(each.constraint.has_other_random_variables for each in pointwise)
        labels = range(len(symbols)) if varies else symbols
        drawn: dict[int, Drawn] = {}
        for outcome, (label, symbol) in enumerate(zip(labels, symbols, strict=True)):
            if label not in drawn:
                at_outcome = [each.at_outcome(outcome) for each in pointwise]
                drawn[label] = self._draw_array(
                    (representative, key or ()), (parameter_key, symbol), element, at_outcome
                )
            if drawn[label].formula is not None and len(pointwise) == len(requirements):
                self.formulas[address, outcome] = drawn[label]
        if len(pointwise) == len(requirements):
            return RandomValue([drawn[label].value for label in labels])
        shape = self.get_shape(element)

        def make_random_value(entries: list[float]) -> RandomValue:
            values = entries if shape == (1, 1) else list(np.array(entries).reshape(-1, *shape))
            by_label = dict(zip(drawn, values, strict=True))
            return RandomValue([by_label[label] for label in labels])

        entries = [*list_entries(each.value) for each in drawn.values()]
        return RandomValue(project_entries(entries, make_random_value, requirements))

    def _draw_weights(self, name: str, condition: Hashable) -> dict[Hashable, float]:
        """Return a distribution on the values of the variables that the statement applies `name` to."""
        uses = [
            node.args[1]
            for node in self.plan.nodes
            if node.operator is Operator.WEIGHT and node.args[0] == Variable(name)
        ]
        support = list(
            dict.fromkeys([*compile_joint(joint, self.plan.context)(self.model, {}) for joint in uses])
        )
        weights = [self.parameters.get_weight(name, condition, index) for index in range(len(support))]
        requirements = list(match_constraints(self.plan.entry_constraints[name], (), self.model))
        if (
            len(weights) > 1
            and self.parameters.get_uniform("zero weight", name) < 0.2
            and are_satisfied(requirements, 0.0)
        ):
            weights[self.parameters.choose_index(len(weights), name, condition)] = 0
        shares = list(map(float, normalize_weights(*weights)))
        if not all(are_satisfied(requirements, share) for share in shares):
            raise InfeasibleError(f"the weights of {name} fail a hypothesis")
        return dict(zip(support, shares, strict=True))

    def _project_table(self, table: LazyTable, requirements: Sequence[Requirement]) -> None:
        """Change the scalar entries that `requirements` read until they hold, as for a given sum."""
        name = requirements[0].constraint.name
        self.model.values[name] = table
        margins = [requirement.compute_margin(table) for requirement in requirements]  # this draws entries
        if all(margin >= 0 for margin in margins):
            return
        keys = [key for key, value in table.items() if type(value) is float]

        def store_entries(entries: list[float]) -> LazyTable:
            table.update(zip(keys, entries, strict=True))
            self.model.cache.clear()
            return table

        if not keys:
            raise InfeasibleError(f"the entries of {name} fail a hypothesis")
        project_entries([table[key] for key in keys], store_entries, requirements)
        self.formulas = {
            location: drawn for location, drawn in self.formulas.items() if location[0][0] != name
        }
        for key in keys:
            if not are_satisfied(
                list(match_constraints(self.plan.entry_constraints[name], key, self.model)), table[key]
            ):
                raise InfeasibleError(f"the entries of {name} fail a hypothesis")
