"""The expansion of defined names, where they are used."""

from mplproof.core.expressions import Expr, Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import is_scalar_expression
from mplproof.core.traversal import CaptureError, make_fresh_name, substitute
from mplproof.elaboration.base import Elaborator
from mplproof.elaboration.context import Context, Definition
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import MAX_NODES, LimitError, ReadError


class DefinitionExpander:
    """Expands the definitions of `context`, each in one reading throughout a statement."""

    def __init__(self, elaborator: Elaborator, context: Context) -> None:
        self.elaborator, self.context = elaborator, context
        self.bodies: dict[str, Expr] = {}
        self.node_count = 0  # inserted so far

    def count_nodes(self, node_count: int, stream: Stream, start: int) -> None:
        self.node_count += node_count
        if self.node_count > MAX_NODES:
            message = f"more than the limit of {MAX_NODES:,} nodes, with definitions and sums expanded"
            raise LimitError(message, stream.locate(start))

    def get_body(self, definition: Definition, stream: Stream, start: int) -> Expr:
        self.count_nodes(definition.node_count, stream, start)
        if definition.name not in self.bodies:
            body = definition.bodies[self.elaborator.choose(len(definition.bodies))]
            self.bodies[definition.name] = body
            self.elaborator.needs_typing |= not is_scalar_expression(body)
        return self.bodies[definition.name]

    def expand(
        self, definition: Definition, args: list[Expr], order: int, stream: Stream, start: int
    ) -> Expr:
        """Return the derivative of this `order` of `definition`, at `args`."""
        body = self.get_body(definition, stream, start)
        if order:
            if len(args) > 1 + definition.name.endswith("_"):
                raise stream.make_error(
                    "a prime does not say which argument varies", start, "write `diff(f, x)`"
                )
            parameter = definition.parameters[-1]
            for _ in range(order):
                body = make_call(Operator.DIFF, body, Variable(parameter), location=stream.locate(start))
            if not isinstance(args[-1], Variable) or args[-1].name in body.free_variables - {parameter}:
                args[-1] = self._name_point(args[-1], parameter, stream)
        try:
            return substitute(body, dict(zip(definition.parameters, args, strict=True)))
        except CaptureError as error:
            raise stream.make_error(
                str(error), start, "name the argument in a hypothesis: `for t = ...`"
            ) from None

    def _name_point(self, point: Expr, parameter: str, stream: Stream) -> Expr:
        """Read g'(1/2) as g'(t) with the hypothesis t = 1/2. `point` must be rational, so that t exists."""
        magnitude = point.args[0] if point.operator is Operator.NEG else point
        parts = magnitude.args if magnitude.operator is Operator.DIV else (magnitude, Number(1))
        is_rational = all(isinstance(part, Number) for part in parts) and parts[1] != Number(0)
        if not is_rational or "_at" in stream.excerpt.text:
            raise ReadError(
                "a derivative is taken at a variable", point.location, "name this point: `for t = ...`"
            )
        given = self.elaborator.given
        used_names = frozenset().union(self.context.variables, *[each.free_variables for each in given])
        variable = Variable(make_fresh_name(f"{parameter}_at", used_names))
        given.append(make_relation(variable, "=", point))
        return variable
