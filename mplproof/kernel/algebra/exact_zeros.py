"""Decides by normalization that a constant is exactly zero, which ball arithmetic cannot show."""

from flint import ctx

from mplproof.core.expressions import Expr
from mplproof.kernel.algebra.cells import ObligationCollector, make_cell
from mplproof.kernel.algebra.normalizer import Normalizer
from mplproof.kernel.algebra.values import PRECISION_BITS
from mplproof.kernel.errors import KernelError
from mplproof.kernel.typecheck import convert_to_nats


def is_exactly_zero(constant: Expr) -> bool:
    """Return True only if `constant`, with logarithms in base e, is defined and equals 0."""
    collector = ObligationCollector(make_cell(()), [])
    try:
        with ctx.workprec(PRECISION_BITS):
            normal_form = Normalizer(collector, {}, frozenset()).normalize_finite(
                convert_to_nats(constant, "e")
            )
    except KernelError:
        return False
    return normal_form.is_zero and not collector.obligations
