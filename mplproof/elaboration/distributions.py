"""The standard distributions: their densities, and expectations under them as integrals or series."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from mplproof.core.expressions import (
    INFINITY,
    PI,
    Expr,
    Number,
    Relation,
    Variable,
    make_call,
    make_relation,
    split_links,
)
from mplproof.core.operators import MIRRORED_COMPARATORS, Operator
from mplproof.core.traversal import get_exposed_variables
from mplproof.elaboration.base import NO_VARIABLES, Elaborator
from mplproof.elaboration.names import is_name, take_name
from mplproof.elaboration.stream import Stream
from mplproof.syntax.errors import ReadError
from mplproof.syntax.tree import Group, SyntaxTree, is_token, split_items

# Applied to a point, a mean and a variance. `shapes` replaces it by the formula for their shapes.
NORMAL_DENSITY = Variable("?normal")


class Distribution(NamedTuple):
    """`density` is with respect to the counting measure if `is_discrete`, between `low` and `high`."""

    density: Callable[[Expr], Expr]
    low: Expr
    high: Expr
    conditions: tuple[Expr, ...]  # on the parameters
    mean: Expr
    variance: Expr
    is_discrete: bool = False


def _exp(exponent: Expr) -> Expr:
    return make_call(Operator.EXP, exponent)


def _gamma(argument: Expr) -> Expr:
    return make_call(Operator.GAMMA, argument)


def _multiply(*factors: Expr | int) -> Expr:
    """Return the product of those `factors` that are not 1."""
    product = make_call(Operator.MUL, *[factor for factor in factors if factor != Number(1)])
    return product if len(product.args) > 1 else next(iter(product.args), Number(1))


def _require_positive(*parameters: Expr) -> tuple[Expr, ...]:
    return tuple([make_relation(parameter, ">", 0) for parameter in parameters if parameter.free_variables])


def _require_probability(p: Expr, comparators: tuple[str, str] = ("<=", "<=")) -> tuple[Expr, ...]:
    return (Relation((Number(0), p, Number(1)), comparators),) if p.free_variables else ()


def _make_normal(mean: Expr, variance: Expr) -> Distribution:
    def density(x: Expr) -> Expr:
        deviation = x if mean == Number(0) else x - mean
        return _exp(-(deviation**2 / _multiply(2, variance))) / make_call(
            Operator.SQRT, _multiply(2, PI, variance)
        )

    return Distribution(density, -INFINITY, INFINITY, _require_positive(variance), mean, variance)


def _make_exponential(rate: Expr) -> Distribution:
    def density(x: Expr) -> Expr:
        return _multiply(rate, _exp(-_multiply(rate, x)))

    return Distribution(density, Number(0), INFINITY, _require_positive(rate), 1 / rate, 1 / rate**2)


def _make_uniform(low: Expr, high: Expr) -> Distribution:
    conditions = (make_relation(low, "<", high),) if low.free_variables | high.free_variables else ()
    return Distribution(
        lambda _: 1 / (high - low), low, high, conditions, (low + high) / 2, (high - low) ** 2 / 12
    )


def _make_gamma(shape: Expr, rate: Expr) -> Distribution:
    def density(x: Expr) -> Expr:
        return _multiply(rate**shape / _gamma(shape), x ** (shape - 1), _exp(-_multiply(rate, x)))

    return Distribution(
        density, Number(0), INFINITY, _require_positive(shape, rate), shape / rate, shape / rate**2
    )


def _make_beta(a: Expr, b: Expr) -> Distribution:
    def density(x: Expr) -> Expr:
        return _multiply(_gamma(a + b) / (_gamma(a) * _gamma(b)), x ** (a - 1), (1 - x) ** (b - 1))

    variance = a * b / ((a + b) ** 2 * (a + b + 1))
    return Distribution(density, Number(0), Number(1), _require_positive(a, b), a / (a + b), variance)


def _make_laplace(*parameters: Expr) -> Distribution:
    mean, scale = (Number(0), *parameters)[-2:]

    def density(x: Expr) -> Expr:
        return _exp(-(make_call(Operator.ABS, x if mean == Number(0) else x - mean) / scale)) / (2 * scale)

    return Distribution(density, -INFINITY, INFINITY, _require_positive(scale), mean, 2 * scale**2)


def _make_poisson(rate: Expr) -> Distribution:
    def mass(k: Expr) -> Expr:
        return rate**k * _exp(-rate) / make_call(Operator.FACTORIAL, k)

    return Distribution(mass, Number(0), INFINITY, _require_positive(rate), rate, rate, is_discrete=True)


def _make_geometric(p: Expr, first: int = 1) -> Distribution:
    def mass(k: Expr) -> Expr:
        return p * (1 - p) ** (k - 1 if first else k)

    conditions, mean = _require_probability(p, ("<", "<")), (1 if first else 1 - p) / p
    return Distribution(mass, Number(first), INFINITY, conditions, mean, (1 - p) / p**2, is_discrete=True)


def _make_binomial(n: Expr, p: Expr) -> Distribution:
    def mass(k: Expr) -> Expr:
        return _multiply(make_call(Operator.BINOMIAL, n, k), p**k, (1 - p) ** (n - k))

    conditions = (make_relation(n, ">=", 0), *_require_probability(p))
    return Distribution(mass, Number(0), n, conditions, n * p, n * p * (1 - p), is_discrete=True)


# For each family: its names, its parameter counts, and one constructor for each convention in use.
_FAMILIES: list[tuple[str, tuple[int, ...], tuple[Callable[..., Distribution], ...]]] = [
    ("N N_cal Normal Norm Gaussian", (2,), (_make_normal,)),
    ("Exp Exponential", (1,), (_make_exponential,)),
    ("U U_cal Unif Uniform", (2,), (_make_uniform,)),
    ("Gam Ga Gamma", (2,), (_make_gamma, lambda shape, scale: _make_gamma(shape, 1 / scale))),
    ("Bet Beta", (2,), (_make_beta,)),
    ("Lap Laplace", (1, 2), (_make_laplace,)),
    ("chisq", (1,), (lambda degrees: _make_gamma(degrees / 2, Number(1) / 2),)),
    ("Poi Pois Poiss Poisson", (1,), (_make_poisson,)),
    ("Geo Geom Geometric", (1,), (_make_geometric, lambda p: _make_geometric(p, 0))),
    ("Bin Binom Binomial", (2,), (_make_binomial,)),
    ("Ber Bern Bernoulli", (1,), (lambda p: _make_binomial(Number(1), p),)),
]
FAMILIES = {
    name: (counts, constructors) for names, counts, constructors in _FAMILIES for name in names.split()
}


def make_distribution(elaborator: Elaborator, name: str, parameters: Sequence[Expr]) -> Distribution | None:
    """Return the distribution of the family `name`, or None if that takes another number of `parameters`."""
    counts, constructors = FAMILIES.get(name, ((), ()))
    if len(parameters) not in counts:
        return None
    return constructors[elaborator.choose(len(constructors)) if constructors[1:] else 0](*parameters)


def read_family(elaborator: Elaborator, tree: SyntaxTree) -> tuple[str, list[Expr]] | None:
    """Return the name and the parameters of `tree` if it is a standard distribution, such as `N(0, 1)`."""
    stream = Stream(tree)
    core = stream.take()
    if is_token(core, "chi") and is_token(stream.take_script("^"), "2"):
        degrees = stream.take_script("_") or stream.take_group()
        return ("chisq", [elaborator.elaborate(degrees)]) if degrees else None
    name = take_name(stream, core, elaborator.is_paper).head.value if is_name(core) else ""
    group = stream.take_group(("(", "["))
    if name not in FAMILIES or group is None or stream.suffixes or stream.operator.kind != "end":
        return None
    content = group.content
    if isinstance(content, Group) and name.startswith("U"):  # U([0, 1])
        if content.opener.kind != "[":
            return None
        content = content.content
    return name, [elaborator.elaborate(item) for item in split_items(content, ",")]


def read_density(elaborator: Elaborator, stream: Stream, name: str) -> Expr | None:
    """Read the arguments of a density such as `N(x; \\mu, \\sigma^2)`, or return None if they do not
    follow.
    """
    group = stream.peek_group("(") if name in FAMILIES and not stream.suffixes else None
    parts = split_items(group.content, ";", "|") if group else []
    if len(parts) != 2 or len(split_items(parts[1], ",")) not in FAMILIES[name][0]:
        return None
    stream.take()
    point, parameters = (
        elaborator.elaborate(parts[0]),
        [*map(elaborator.elaborate, split_items(parts[1], ","))],
    )
    distribution = make_distribution(elaborator, name, parameters)
    assert distribution is not None
    elaborator.needs_typing = True
    if FAMILIES[name][1] == (_make_normal,):
        return make_call(Operator.APPLY, NORMAL_DENSITY, point, *parameters)
    conditions = list(distribution.conditions)
    if distribution.low != -INFINITY:
        conditions.append(make_relation(distribution.low, "<=", point))
    if distribution.high != INFINITY:
        conditions.append(make_relation(point, "<=", distribution.high))
    elaborator.given += [
        each for each in conditions if each.free_variables.isdisjoint(elaborator.bound_names)
    ]
    return distribution.density(point)


def make_normal_density(point: Expr, mean: Expr, covariance: Expr, is_multivariate: bool) -> Expr:
    if not is_multivariate:
        return _make_normal(mean, covariance).density(point)
    deviation = point - mean
    quadratic_form = make_call(
        Operator.MUL,
        make_call(Operator.TRANSPOSE, deviation),
        make_call(Operator.INVERSE, covariance),
        deviation,
    )
    determinant = make_call(Operator.DETERMINANT, _multiply(2, PI, covariance))
    return _exp(-(quadratic_form / 2)) / make_call(Operator.SQRT, determinant)


def integrate_out(
    expression: Expr,
    distributions: Mapping[str, Distribution],
    are_independent: Callable[[frozenset[str]], bool],
) -> Expr:
    """Replace each moment of the variables in `distributions` by an integral or a series against their
    densities.
    """
    if expression.free_variables.isdisjoint(distributions):
        return expression
    expression = expression.with_args(
        *[integrate_out(arg, distributions, are_independent) for arg in expression.args]
    )
    if expression.operator not in (Operator.EXPECTATION, Operator.VARIANCE, Operator.COVARIANCE):
        return expression
    joint_index = 2 if expression.operator is Operator.COVARIANCE else 1
    values, (joint, *events) = expression.args[:joint_index], expression.args[joint_index:]
    names = frozenset().union(*map(get_exposed_variables, (*values, *events))) & distributions.keys()
    if joint != NO_VARIABLES:
        raise ReadError(
            "a variable with a named distribution can only be conditioned on an event", expression.location
        )
    if not are_independent(frozenset(names)):
        message = f"nothing gives the joint distribution of {' and '.join(sorted(names))}"
        raise ReadError(message, expression.location, f"add `{', '.join(sorted(names))} independent`")

    def take_mean(body: Expr) -> Expr:
        for name in sorted(names & body.free_variables, reverse=True):
            body = _integrate(body, Variable(name), distributions[name])
        return body

    if events:
        is_probability = values[0].operator is Operator.INDICATOR
        joined = (
            make_call(Operator.INDICATOR, *values[0].args, *events[0].args)
            if is_probability
            else values[0] * events[0]
        )
        result = take_mean(joined) / take_mean(events[0])
    elif expression.operator is Operator.EXPECTATION:
        result = take_mean(values[0])
    elif expression.operator is Operator.VARIANCE:
        result = take_mean(values[0] ** 2) - take_mean(values[0]) ** 2
    else:
        result = take_mean(values[0] * values[1]) - take_mean(values[0]) * take_mean(values[1])
    result.location = result.location or expression.location
    return result


def _integrate(body: Expr, variable: Variable, distribution: Distribution) -> Expr:
    """Return the mean of `body` over `variable`. An event that bounds `variable` becomes the limits."""
    density = distribution.density(variable)
    low, high = distribution.low, distribution.high
    if body.operator is Operator.INDICATOR and (limits := _find_limits(body, variable, distribution)):
        body, (low, high) = Number(1), limits
    integrand = _multiply(body, density)
    if not distribution.is_discrete:
        return make_call(Operator.INTEGRAL, integrand, variable, low, high)
    if high == INFINITY:
        return make_call(Operator.SERIES, integrand, variable, low)
    return make_call(Operator.SUM, integrand, variable, low, high)


def _find_limits(event: Expr, variable: Variable, distribution: Distribution) -> tuple[Expr, Expr] | None:
    """Return the limits of integration of `event` if it is one bound on a continuous `variable`."""
    links = [*split_links(proposition) for proposition in event.args]
    if distribution.is_discrete or len(links) != 1 or not isinstance(link := links[0], Relation):
        return None
    (left, right), comparator = link.args, link.comparators[0]
    if right == variable:
        left, right, comparator = right, left, MIRRORED_COMPARATORS[comparator]
    if left != variable or variable.name in right.free_variables or comparator[0] not in "<>":
        return None
    if distribution.low != -INFINITY:
        right = make_call(Operator.MAX, right, distribution.low)
    if distribution.high != INFINITY:
        right = make_call(Operator.MIN, right, distribution.high)
    return (distribution.low, right) if comparator[0] == "<" else (right, distribution.high)
