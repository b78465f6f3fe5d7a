"""The leading term of a side of an asymptotic relation, as text to show with a counterexample."""

from mplproof.core.expressions import INFINITY, Binder
from mplproof.kernel.algebra.rational_functions import ONE, RationalFunction
from mplproof.kernel.algebra.scales import Scale
from mplproof.kernel.calculus import asymptotics
from mplproof.kernel.calculus.expander import Expander
from mplproof.kernel.calculus.oracle import ParameterOracle
from mplproof.kernel.errors import KernelError


def format_growth(side: Binder, oracle: ParameterOracle) -> str:
    """Return text such as "about 0.5*n^2*ln(n)" for the lambda `side`, which has no free variable."""
    name = side.variable.name
    written_name = name.partition("#")[0]  # instantiation adds a suffix to bound names

    def format_leading_term(expander: Expander) -> str:
        expansion = expander.expand(side.body)
        if expansion.is_zero:
            return "0"
        leading = expander.arithmetic.split_leading_term(expansion)
        if not leading.radius.is_zero():
            return f"of order {_format_term(ONE, leading.scale, written_name, oracle)}"
        return f"about {_format_term(leading.coefficient, leading.scale, written_name, oracle)}"

    try:
        [path] = asymptotics.list_paths(name, side.operands[0], INFINITY, oracle)
        return asymptotics.run_with_increasing_order(oracle, path, format_leading_term)
    except KernelError:
        return "of no single order"


def _format_term(coefficient: RationalFunction, scale: Scale, name: str, oracle: ParameterOracle) -> str:
    factors = [] if coefficient == ONE and scale else [_format_constant(coefficient, oracle)]
    for base, exponent in scale:
        if not isinstance(base, int):
            factors.append(f"exp({_format_term(exponent, base, name, oracle)})")
            continue
        power = _format_constant(exponent, oracle)
        suffix = "" if exponent == ONE else f"^({power})" if power.startswith("-") else f"^{power}"
        factors.append("ln(" * (base - 1) + name + ")" * (base - 1) + suffix)
    return "*".join(factors)


def _format_constant(constant: RationalFunction, oracle: ParameterOracle) -> str:
    return f"{float(oracle.evaluate_at_sample(constant)):.6g}"
