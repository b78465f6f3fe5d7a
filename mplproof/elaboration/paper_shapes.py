"""Shapes in a paper, where a binder may have no domain and a set may have an index."""

from mplproof.core.expressions import Binder, Expr, Variable
from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.core.typecheck import Shape
from mplproof.elaboration.base import REALS
from mplproof.elaboration.overloads import Typed
from mplproof.elaboration.ranks import (
    SCALAR_LETTERS,
)
from mplproof.elaboration.sets import make_unknown_interval
from mplproof.elaboration.shapes import ShapeResolver


class PaperShapeResolver(ShapeResolver):
    def make_implicit_domain(self, binder: Binder, is_index: bool) -> Expr:
        """A sum over a value, or an extremum of an unknown function, is over some set named after its
        letter.
        """
        variable = binder.variable
        if is_index and (variable.name in SCALAR_LETTERS or binder.operator is not Operator.INTEGRAL_OVER):
            return super().make_implicit_domain(binder, is_index)
        if binder.operator not in (Operator.SUM_OVER, Operator.PRODUCT_OVER):
            arguments = [*node.args[1:] for node in walk(binder.body) if node.operator is Operator.APPLY]
            is_label = arguments.count(variable) == list(walk(binder.body)).count(variable)
            if binder.operator is Operator.INTEGRAL_OVER and any(
                variable.name in each.free_variables for each in arguments
            ):
                return make_unknown_interval(variable.name.replace("_prime", ""))
            if not is_label or binder.operator in (Operator.INTEGRAL_OVER, Operator.FORALL):
                return REALS
        return Variable(f"{variable.name.replace('_prime', '')}_domain")

    def unify_index_ranges(self) -> None:
        """Give each `\\sum_i` whose range is still unknown that of another binder of the same letter."""
        for binder, size in self.implicit_sizes:
            for other in self.sizes_by_index.get(binder.variable.name, ()):
                self.dimensions.unify(size, other)

    def _resolve_domain(self, domain: Expr, member_shape: Shape | None = None) -> Typed:
        if domain.operator is not Operator.APPLY and domain.operator is not Operator.ENTRY:
            return super()._resolve_domain(domain, member_shape)
        head = domain.args[0]  # a family of sets, such as `N(i)` or `S_t`
        assert isinstance(head, Variable)
        self.set_families.add(head.name)
        if member_shape:
            self.shapes.setdefault(head.name, member_shape)
        return self.resolve(domain)
