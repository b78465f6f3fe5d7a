"""Finds cuts of a cell after which a function has one sign on each part."""

from collections.abc import Callable, Iterator
from functools import partial

from flint import fmpq

from mplproof.kernel.algebra import functions as fn
from mplproof.kernel.algebra.cells import Cell, ObligationCollector, SignGoal
from mplproof.kernel.algebra.rational_functions import (
    ONE,
    ZERO,
    RationalFunction,
    factorize,
    make_constant,
    make_generator,
    make_variable,
)
from mplproof.kernel.errors import KernelError
from mplproof.prover.probe import find_unknown_sign_factors, get_sign_pattern, is_numerically_zero
from mplproof.prover.tactics.shapes import find_dependent_generators, group_terms, make_monomial_logarithm
from mplproof.prover.work import WORK

type Cut = tuple[str, RationalFunction]
type Solver = Callable[[ObligationCollector], list[RationalFunction]]


def find_cut(cell: Cell, f: RationalFunction, strict: bool = True) -> Cut | None:
    """Return a valid cut at a zero of `f`, or one that must precede it. Return None if no zero is found."""
    for p in find_unknown_sign_factors(cell, f, strict):
        if p.free_variables:
            x = max(p.free_variables, key=cell.names.index)
            if cut := _find_root_cut(cell, p, x, partial(solve_for_variable, p, x)) or guess_cut(cell, p, x):
                return cut
    return None


def find_cut_for_obligations(obligations: list[SignGoal]) -> Cut | None:
    """Return a cut that one of `obligations` needs. Their cells are prefixes of the goal's cell."""
    for cell, f, strict in obligations:
        if cut := find_cut(cell, f, strict):
            return cut
        if get_sign_pattern(cell, f) in ("mixed", "-"):
            raise KernelError("a sign changes where no cut was found")
    return None


def find_cut_at(cell: Cell, x: str, position: RationalFunction) -> Cut | None:
    """Return the cut `x = position`, or an earlier cut where that crosses a bound. None if it is outside."""
    base, (_, low, high) = cell.get_prefix(x), cell.get_fibre(x)
    differences = ([] if low is None else [position - low]) + ([] if high is None else [high - position])
    if any(base.is_trivially_positive(-difference, strict=False) for difference in differences):
        return None
    for difference in differences:
        if cut := find_cut(base, difference):
            return cut
    return (
        (x, position)
        if all(get_sign_pattern(base, difference) == "+" for difference in differences)
        else None
    )


def _find_root_cut(cell: Cell, p: RationalFunction, x: str, solver: Solver) -> Cut | None:
    collector = ObligationCollector(cell.get_prefix(x), [])
    WORK.done += 3
    try:
        roots = solver(collector)
    except KernelError:
        roots = []
    try:
        if cut := find_cut_for_obligations(collector.obligations):
            return cut
    except KernelError:
        return None
    return next(
        (
            cut
            for root in roots
            if is_numerically_zero(cell, p, x, root) and (cut := find_cut_at(cell, x, root))
        ),
        None,
    )


def solve_for_variable(
    f: RationalFunction, x: str, collector: ObligationCollector, depth: int = 0
) -> list[RationalFunction]:
    """Return closed forms that include the zeros of `f` in `x`, or an empty list if none is found."""
    if depth > 4 or f.is_zero:
        return []
    roots = []
    for p, n in factorize(f)[1]:
        if n > 0 and x in p.free_variables:
            roots += _solve_factor(p, x, collector, depth + 1)
        elif n > 0 and p.free_variables:
            collector.require_strict_sign(p)  # where this is 0, so is f, whatever x is
    return roots


def _solve_factor(
    p: RationalFunction, x: str, collector: ObligationCollector, depth: int
) -> list[RationalFunction]:
    indices = find_dependent_generators(p, x)
    parts = p.collect_terms(indices)
    atoms = [p.ring.atoms[i] for i in indices]
    if len(indices) == 1:
        values = _find_polynomial_roots({n: c for (n,), c in parts.items()}, collector)
        return [*_invert_generator(p, indices[0], value, x, collector, depth) for value in values]
    if all(atom.kind == "ln" for atom in atoms) and max(map(sum, parts)) == 1:
        unit = next(c for powers, c in parts.items() if any(powers))
        collector.require_strict_sign(unit)
        ratio = fn.exp(p / unit)
        return (
            []
            if any(ratio.ring.atoms[i].kind == "exp" for i in find_dependent_generators(ratio, x))
            else solve_for_variable(ratio - 1, x, collector, depth)
        )
    if len(parts) == 2 and any(atom.kind == "exp" for atom in atoms):
        (a, c), (b, d) = parts.items()
        if all(i == j or atom.kind in ("exp", "root", "var") for atom, i, j in zip(atoms, a, b, strict=True)):
            logarithm = make_monomial_logarithm(p.ring, indices, [i - j for i, j in zip(a, b, strict=True)])
            return solve_for_variable(
                logarithm - fn.ln(fn.divide(-d, c, collector), collector), x, collector, depth
            )
    for i in indices:
        if p.ring.generators[i][1] == 2 and p.ring.atoms[i].kind == "root":
            remainder = p.collect_terms([i]).get((0,), ZERO)
            return solve_for_variable(remainder * remainder - (p - remainder) ** 2, x, collector, depth)
    return []


def _find_polynomial_roots(
    coefficients: dict[int, RationalFunction], collector: ObligationCollector
) -> list[RationalFunction]:
    n = max(coefficients)
    if n == 0:
        return []
    c = fn.divide(coefficients.get(0, ZERO), coefficients[n], collector)
    if n == 1 or coefficients.keys() == {n}:
        return [-c]
    if coefficients.keys() == {0, n}:
        sign = -collector.require_strict_sign(c)
        magnitude = fn.power(-c * sign, ONE / n, collector)
        return [magnitude * sign] if n % 2 else [magnitude, -magnitude] if sign > 0 else []
    if n > 2:
        return []
    middle = coefficients[1] / coefficients[2] / -2
    spread = fn.power(middle * middle - c, fn.HALF, collector)
    return [middle + spread, middle - spread]


def _invert_generator(
    p: RationalFunction, i: int, value: RationalFunction, x: str, collector: ObligationCollector, depth: int
) -> list[RationalFunction]:
    """Return the values of `x` at which generator `i` of `p` equals `value`."""
    atom, q = p.ring.generators[i]
    if atom.kind == "var" and q == 1:
        return [value]
    if atom.kind in ("var", "root", "exp") and (value.is_zero or collector.require_strict_sign(value) < 0):
        return []
    match atom.kind:
        case "var":
            return [value**q]
        case "root":
            inner = [value**q]
        case "exp":
            inner = [fn.ln(value, collector) * q]
        case "ln":
            inner = [fn.exp(value)]
        case "cos" | "sin" if not value.free_variables:
            angles = [fn.PI * fmpq(k, 12) for k in range(-48, 49) if k % 2 == 0 or k % 3 == 0]
            inner = [angle for angle in angles if fn.cos_sin(angle)[atom.kind == "sin"] == value]
        case _:
            inner = [ZERO] if atom.kind == "atan" and value.is_zero else []
    return [*solve_for_variable(atom.arg - u, x, collector, depth) for u in inner]


def guess_cut(cell: Cell, p: RationalFunction, x: str) -> Cut | None:
    """Return a cut at the first of `generate_zero_candidates` where `p` is numerically 0."""
    indices = find_dependent_generators(p, x)
    if (
        len(indices) == 1
        and p.numerator_poly.degrees()[indices[0]] <= 2
        and p.ring.atoms[indices[0]].kind == "var"
    ):
        return None
    for guess in generate_zero_candidates(cell, p, x):
        if is_numerically_zero(cell, p, x, guess) and (cut := find_cut_at(cell, x, guess)):
            return cut
    return None


def generate_zero_candidates(cell: Cell, p: RationalFunction, x: str) -> Iterator[RationalFunction]:
    """Yield common values of `x`, and then those where a coefficient or a function in `p` vanishes."""
    base = cell.get_prefix(x)
    earlier = [make_variable(y) for y in base.names if y in p.free_variables]
    common_values = [
        *earlier,
        ZERO,
        ONE,
        fn.HALF,
        -ONE,
        *[g for y in earlier for g in (ONE - y, -y, y / 2, y * 2, y * -2)],
        make_constant(2),
    ]
    yield from common_values
    seen_roots = set(common_values)
    candidates = [*group_terms(p, x).values()]
    for atom, q in p.ring.generators:
        if x in atom.free_variables and atom.height:
            candidates.append(atom.arg - (atom.kind in ("ln", "root")))
            candidates += [make_generator(atom, q)] * (atom.kind in ("sin", "cos"))
    candidates += [
        a.arg - b.arg for a in p.ring.atoms for b in p.ring.atoms if a.kind == b.kind and a.key < b.key
    ]
    for candidate in candidates[:24]:
        collector = ObligationCollector(base, [])
        WORK.done += 2
        try:
            roots = solve_for_variable(candidate, x, collector) if len(candidate.numerator_poly) < 12 else []
        except KernelError:
            continue
        for root in roots:
            if root not in seen_roots and all(
                get_sign_pattern(obligation.cell, obligation.function) == "+"
                for obligation in collector.obligations
            ):
                seen_roots.add(root)
                yield root
