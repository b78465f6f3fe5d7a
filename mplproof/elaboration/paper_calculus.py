"""What a paper leaves unwritten in calculus: the domain of an integral, and the variable of a derivative."""

from mplproof.core.expressions import Binder, Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.source import Location
from mplproof.core.traversal import make_fresh_name, walk
from mplproof.elaboration import paper_calls, paper_names
from mplproof.elaboration.base import IMPLICIT_DOMAIN
from mplproof.elaboration.names import is_name, take_name
from mplproof.elaboration.opaque import is_opaque
from mplproof.elaboration.paper_base import PaperState
from mplproof.elaboration.sets import make_unknown_interval
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.names import count_indices, split_name
from mplproof.syntax.notation import INDEX_LETTERS
from mplproof.syntax.tree import get_core

# The letters that a gradient with no subscript is in, the likeliest first.
_GRADIENT_VARIABLES = ("theta", "theta_bf", "theta_star", "theta_hat", "w", "w_bf", "x", "x_bf")


def check_domain(state: PaperState, binder: Binder) -> Expr:
    """Add a caveat if `binder` does not give its domain. An integral over an unknown set is over an
    interval.
    """
    domain, variable = binder.operands[0], binder.variable
    is_integral = binder.operator is Operator.INTEGRAL_OVER
    if is_integral and domain == variable:  # `\int_x f(x) \, dx`
        domain = IMPLICIT_DOMAIN
    if IMPLICIT_DOMAIN.name in domain.free_variables:
        state.add_caveat("implicit-range", f"nothing gives the range of `{variable.text}`", variable.location)
    elif is_integral and domain.operator not in (Operator.REALS, Operator.INTERVAL, Operator.FILTER):
        if not isinstance(domain, Variable):
            raise ReadError("this integral is over an unknown set", binder.location)
        state.add_caveat("unknown-set", f"`{domain.text}` is read as any interval", domain.location)
        domain = make_unknown_interval(domain.name)
    return binder.with_args(binder.body, variable, domain, *binder.operands[1:])


def read_gradient_operand(state: PaperState, stream: Stream) -> Expr:
    """Implement `Elaborator.read_call`. Anything but a function of one argument is in its likeliest
    variable.
    """
    if is_name(core := get_core(stream.factor)):
        stream.take()
        name = take_name(stream, core, is_paper=True)
        indexed, group = paper_names.resolve_indices(state, stream, name, core), stream.take_group("(")
        if group is None:
            raise ReadError("expected an argument", core.location)
        operand = paper_calls.make_call_of_group(state, stream, indexed, group, name.head)
        if len(operand.args) == 2 + count_indices(min(operand.args[0].free_variables)):
            return operand
    else:
        operand = state.read_factor(stream)
    names = [name for name in _GRADIENT_VARIABLES if name in operand.free_variables]
    if not names or (len(names) > 1 and not names[0].startswith("theta")):
        raise ReadError("this gradient does not name its variable", operand.location)
    state.add_caveat("implicit-dependence", f"the gradient is read as one in `{names[0]}`", operand.location)
    return make_call(Operator.LIST, operand, Variable(names[0]), Variable(names[0]))


def resolve_derivative(state: PaperState, body: Expr, variable: Variable, location: Location) -> Expr | None:
    """Implement `Elaborator.check_derivative`. Raises `ReadError` if `body` does not show `variable`."""
    if any(isinstance(node, Variable) and is_opaque(node.name) for node in walk(body)):
        state.add_caveat("implicit-dependence", "an uninterpreted term may depend on the variable", location)
    if variable.name in body.free_variables:
        return None
    derivative = _differentiate_in_entry(body, variable)
    if derivative is None:
        state.add_caveat(
            "implicit-dependence", f"the formula does not show where `{variable.text}` occurs", location
        )
        raise ReadError("the body does not show the variable", location)
    derivative.location = location
    return derivative


def _differentiate_in_entry(body: Expr, variable: Variable) -> Expr | None:
    """Return the derivative of `body` in `variable`, such as `w_j`, as that in an entry of w; None if it is
    none.
    """
    parts = split_name(variable.name)
    letters = [*word for word in parts.subscripts]
    if not letters or not all(letter in INDEX_LETTERS or letter.isdigit() for letter in letters):
        return None
    indices = [Number(int(letter)) if letter.isdigit() else Variable(letter) for letter in letters]
    array, family = Variable(parts.get_family()), parts.get_family() + "_" * len(indices)
    if array.name in body.free_variables:
        return make_call(Operator.ENTRY, make_call(Operator.GRADIENT, body, array, array), *indices)
    nodes = list(walk(body))
    bound = {node.variable for node in nodes if isinstance(node, Binder)}
    if family not in body.free_variables or not bound.isdisjoint(indices):
        return None
    step = Variable(make_fresh_name("h", {node.name for node in nodes if isinstance(node, Variable)}))

    def shift(node: Expr) -> Expr:
        """Return `node` with `step` added to the one entry."""
        if node.operator is not Operator.ENTRY or node.args[0] != Variable(family):
            return node.with_args(*map(shift, node.args)) if family in node.free_variables else node
        equations = [
            make_relation(own, "=", index)
            for own, index in zip(node.args[1:], indices, strict=True)
            if own != index
        ]
        if not equations:
            return node + step
        is_summed = any(
            not each.args[0].free_variables.isdisjoint([name.name for name in bound]) for each in equations
        )
        return node + step * make_call(Operator.INDICATOR, *equations) if is_summed else node

    return make_call(Operator.GRADIENT, shift(body), step, 0)
