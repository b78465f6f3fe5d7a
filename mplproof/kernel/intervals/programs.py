"""An expression and its first derivatives as a straight-line program, and three ways to enclose it on a box.

Each slot of a program denotes a function on the box. The enclosure of a function that may be undefined
somewhere on the box is NaN, and so is that of every slot that uses it.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial
from operator import add, mul
from typing import Any, NamedTuple

from flint import arb, fmpq

from mplproof.core.expressions import Apply, Expr, Variable, make_call
from mplproof.core.operators import Operator
from mplproof.core.statements import LogBase
from mplproof.core.traversal import walk
from mplproof.kernel.derivatives import differentiate_expression
from mplproof.kernel.errors import InsufficientPrecisionError, KernelError, UndefinedValueError
from mplproof.kernel.evaluation.ball_arithmetic import BALL_FUNCTIONS, Value
from mplproof.kernel.evaluation.balls import PointEvaluator
from mplproof.kernel.intervals import taylor_models
from mplproof.kernel.intervals.images import (
    ABS_DERIVATIVE,
    NAN,
    ROUNDING_DERIVATIVE,
    UNDEFINED_INTERVAL,
    Interval,
    compute_hull,
    enclose_image,
    make_ball,
)
from mplproof.kernel.intervals.taylor_models import TaylorModel
from mplproof.kernel.operator_properties import expand_definition

type Box = tuple[Interval, ...]

_ARGUMENT = Variable("u")  # the argument in the derivative of a unary function
_BINARY_FUNCTIONS: dict[str, Any] = {Operator.ADD: add, Operator.MUL: mul}


class Instruction(NamedTuple):
    """`operation` applied to the slots `left` and `right`, which are equal if it is unary."""

    operation: str  # an `Operator`, or a derivative operation of `images`
    parameter: Any  # the exponent of `pow`, the order of `polygamma`, or the key of a constant
    left: int
    right: int


class Program:
    """Instructions that each use only earlier slots. The first slots are the variables `names`."""

    def __init__(self, names: Sequence[str], base: LogBase) -> None:
        self.variable_count, self.base = len(names), base
        self.variable_slots = {name: slot for slot, name in enumerate(names)}
        self.instructions = [Instruction(Operator.VARIABLE, slot, slot, slot) for slot in range(len(names))]
        self.constants: dict[int, arb] = {}
        self._slots: dict[Instruction, int] = {}
        self._zero, self._one = self._emit_constant(fmpq(0)), self._emit_constant(fmpq(1))
        self.compile_derivative = cache(self._compile_derivative)

    def compile_expression(self, expression: Expr, variable_slots: Mapping[str, int] | None = None) -> int:
        """Return the slot of `expression`. No part is dropped: a finite enclosure implies definedness."""
        operator = expression.operator
        if not expression.free_variables and all(
            node.operator is not Operator.X_LN_X for node in walk(expression)
        ):
            return self._emit_constant(evaluate_constant(expression, self.base), expression)
        if isinstance(expression, Variable):
            return (variable_slots or self.variable_slots)[expression.name]
        if operator in (Operator.BINARY_ENTROPY, Operator.KL):
            return self.compile_expression(_expand_information(expression, self.base), variable_slots)
        if operator is Operator.POW:
            return self._compile_power(expression, variable_slots)
        if (definition := expand_definition(expression, self.base)) is not expression:
            return self.compile_expression(definition, variable_slots)
        is_arithmetic = operator in (Operator.ADD, Operator.MUL, Operator.NEG, Operator.DIV)
        is_function = operator in BALL_FUNCTIONS or operator in (Operator.X_LN_X, Operator.POLYGAMMA)
        if not isinstance(expression, Apply) or not (is_arithmetic or is_function):
            raise KernelError(f"boxes cannot enclose `{operator}`")
        slots = [self.compile_expression(arg, variable_slots) for arg in expression.args]
        match operator:
            case Operator.ADD | Operator.MUL:
                while len(slots) > 1:  # a balanced tree keeps the program shallow
                    slots = [*slots[2:], self._emit_binary(operator, slots[0], slots[1])]
                return slots[0]
            case Operator.NEG:
                return self._emit_binary(Operator.MUL, self._emit_constant(fmpq(-1)), slots[0])
            case Operator.DIV:
                return self._emit_binary(Operator.MUL, slots[0], self._emit_reciprocal(slots[1]))
        return self._emit_unary(operator, slots[0], expression.order)

    def _compile_power(self, power: Expr, variable_slots: Mapping[str, int] | None) -> int:
        base, exponent = power.args
        exponent_value = None if exponent.free_variables else evaluate_constant(exponent, self.base)
        if type(exponent_value) is fmpq:
            return self._emit_unary(
                Operator.POW, self.compile_expression(base, variable_slots), exponent_value
            )
        exponential = make_call(Operator.EXP, exponent * make_call(Operator.LN, base))
        return self.compile_expression(exponential, variable_slots)

    def _compile_derivative(self, slot: int, variable_slot: int) -> int:
        """Return the slot of a partial derivative of `slot`. At a kink it encloses both one-sided values."""
        operation, parameter, left, right = self.instructions[slot]
        if operation in (Operator.VARIABLE, Operator.NUMBER):
            return self._one if slot == variable_slot else self._zero
        inner_derivative = self.compile_derivative(left, variable_slot)
        match operation:
            case Operator.ADD:
                return self._emit_sum(inner_derivative, self.compile_derivative(right, variable_slot))
            case Operator.MUL:
                first_term = self._emit_product(inner_derivative, right)
                second_term = self._emit_product(left, self.compile_derivative(right, variable_slot))
                return self._emit_sum(first_term, second_term)
            case Operator.POW:
                power = left if parameter == 2 else self._emit_unary(Operator.POW, left, parameter - 1)
                outer_derivative = self._emit_product(self._emit_constant(parameter), power)
            case Operator.ABS:
                outer_derivative = self._emit_unary(ABS_DERIVATIVE, left)
            case Operator.FLOOR | Operator.CEIL:
                outer_derivative = self._emit_unary(ROUNDING_DERIVATIVE, left)
            case Operator.X_LN_X:
                outer_derivative = self.compile_expression(make_call(Operator.LN, _ARGUMENT) + 1, {"u": left})
            case _:
                application = Apply(Operator(operation), (_ARGUMENT,), order=parameter)
                derivative = differentiate_expression(application, "u", self.base)
                outer_derivative = self.compile_expression(derivative, {"u": left})
        return self._emit_product(outer_derivative, inner_derivative)

    def _emit_instruction(self, instruction: Instruction) -> int:
        """Return the slot of `instruction`, which is appended unless an equal one exists."""
        if instruction not in self._slots:
            self._slots[instruction] = len(self.instructions)
            self.instructions.append(instruction)
        return self._slots[instruction]

    def _emit_unary(self, operation: str, operand: int, parameter: Any = None) -> int:
        return self._emit_instruction(Instruction(operation, parameter, operand, operand))

    def _emit_binary(self, operation: str, left: int, right: int) -> int:
        return self._emit_instruction(Instruction(operation, None, min(left, right), max(left, right)))

    def _emit_constant(self, value: Value, source: Expr | None = None) -> int:
        """Return the slot of a constant. A ball has no equality, so its `source` identifies it."""
        slot = self._emit_unary(Operator.NUMBER, 0, value if type(value) is fmpq else source)
        self.constants[slot] = arb(value)
        return slot

    def _emit_reciprocal(self, slot: int) -> int:
        instruction = self.instructions[slot]
        if instruction.operation == Operator.SQRT:  # one Taylor expansion in place of two
            return self._emit_unary(Operator.POW, instruction.left, fmpq(-1, 2))
        return self._emit_unary(Operator.POW, slot, fmpq(-1))

    def _emit_sum(self, left: int, right: int) -> int:
        """Add two slots of a derivative, omitting a zero."""
        if self._zero in (left, right):
            return left if right == self._zero else right
        return self._emit_binary(Operator.ADD, left, right)

    def _emit_product(self, left: int, right: int) -> int:
        """Multiply two slots of a derivative, simplifying zeros and ones."""
        if self._zero in (left, right):
            return self._zero
        if self._one in (left, right):
            return right if left == self._one else left
        return self._emit_binary(Operator.MUL, left, right)


def _expand_information(application: Expr, base: LogBase) -> Expr:
    """Write H or KL with x ln x, so that a finite enclosure shows each argument to be between 0 and 1."""
    p, q = application.args[0], application.args[-1]
    negative_entropy = make_call(Operator.X_LN_X, p) + make_call(Operator.X_LN_X, 1 - p)
    if application.operator is Operator.KL:
        in_nats = negative_entropy - p * make_call(Operator.LN, q) - (1 - p) * make_call(Operator.LN, 1 - q)
    else:
        in_nats = -negative_entropy
    return in_nats / make_call(Operator.LN, 2) if base == "2" else in_nats


class EnclosureEvaluator:
    """Evaluates on boxes the instructions of `program` that `output_slots` depend on."""

    def __init__(self, program: Program, output_slots: Iterable[int]) -> None:
        used_slots = set(output_slots)
        for slot in range(max(used_slots), program.variable_count - 1, -1):
            if slot in used_slots and slot not in program.constants:
                used_slots.update((program.instructions[slot].left, program.instructions[slot].right))
        self.constants = {slot: value for slot, value in program.constants.items() if slot in used_slots}
        self.steps = [
            (slot, *program.instructions[slot])
            for slot in sorted(used_slots - self.constants.keys())
            if slot >= program.variable_count
        ]
        self._ball_steps = [
            (
                slot,
                _BINARY_FUNCTIONS.get(operation) or partial(_enclose_unary, operation, parameter),
                left,
                right,
            )
            for slot, operation, parameter, left, right in self.steps
        ]

    def compute_balls(self, box: Box) -> dict[int, arb]:
        """Enclose each slot by ball arithmetic, which is the fastest method."""
        balls = dict(enumerate(map(make_ball, box))) | self.constants
        for slot, function, left, right in self._ball_steps:
            balls[slot] = function(balls[left], balls[right])
        return balls

    def compute_intervals(self, box: Box) -> dict[int, Interval]:
        """Enclose each slot by interval arithmetic, the tightest method on wide boxes and at boundaries."""
        intervals = dict(enumerate(box)) | {slot: compute_hull(ball) for slot, ball in self.constants.items()}
        for slot, operation, parameter, left_slot, right_slot in self.steps:
            left, right = intervals[left_slot], intervals[right_slot]
            if left is UNDEFINED_INTERVAL or right is UNDEFINED_INTERVAL:
                intervals[slot] = UNDEFINED_INTERVAL
            elif operation is Operator.ADD:
                intervals[slot] = compute_hull(left[0] + right[0], left[1] + right[1])
            elif operation is Operator.MUL:
                intervals[slot] = compute_hull(
                    *[left_end * right_end for left_end in left for right_end in right]
                )
            else:
                intervals[slot] = enclose_image(operation, parameter, *left)
        return intervals

    def compute_model(self, box: Box, balls: Mapping[int, arb], output_slot: int) -> TaylorModel | None:
        """Return a Taylor model of `output_slot`, the tightest method on small boxes, or None on failure.

        `balls` is the result of `compute_balls`. The model's order decreases with the box's dimension.
        """
        dimension = sum(low < high for low, high in box)
        order = {1: 8, 2: 5, 3: 4}.get(dimension, 3 if dimension < 9 else 2)
        models = {slot: taylor_models.make_variable_model(slot, side) for slot, side in enumerate(box)}
        models |= {slot: taylor_models.make_constant_model(ball) for slot, ball in self.constants.items()}
        for slot, operation, parameter, left, right in self.steps:
            if operation is Operator.ADD:
                models[slot] = taylor_models.add_models(models[left], models[right])
            elif operation is Operator.MUL:
                models[slot] = taylor_models.multiply_models(models[left], models[right], order)
            elif model := taylor_models.apply_function(
                operation, parameter, models[left], balls[left], order
            ):
                models[slot] = model
            else:
                return None
        is_finite = all(
            coefficient.is_finite() for terms in models[output_slot] for coefficient in terms.values()
        )
        return models[output_slot] if is_finite else None


def evaluate_constant(expression: Expr, base: LogBase) -> Value:
    """Return the finite value of `expression`, which has no variables, or raise `KernelError`."""
    try:
        value = PointEvaluator({}, base).evaluate(expression)
    except UndefinedValueError, InsufficientPrecisionError:
        raise KernelError("a constant may be undefined") from None
    if type(value) is float:
        raise KernelError("a constant is infinite")
    return value


def _enclose_unary(operation: str, parameter: Any, operand: arb, _: arb) -> arb:
    if not operand.is_finite():
        return NAN
    return make_ball(enclose_image(operation, parameter, operand.lower(), operand.upper()))
