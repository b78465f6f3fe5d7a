"""Give the prover random false claims, with its sampling disabled, and count those that it proves.

    python tests/kernel/false_claims.py [COUNT] [--seed N] [--effort E]

Each claim has a witness that mpmath has checked. Many are small perturbations of a true claim, whose
proof is also offered to the kernel. The exit status is 1 if any is proved, or crashes the prover.
"""

import argparse
import gc
import time
import traceback
from collections import Counter
from fractions import Fraction
from functools import cache
from random import Random

from mplproof import smt
from mplproof.core.expressions import Number, Variable, make_call, make_relation
from mplproof.core.operators import Operator
from mplproof.core.statements import Statement
from mplproof.core.traversal import substitute
from mplproof.core.types import REAL
from mplproof.crosscheck.evaluation import examine
from mplproof.elaboration.reader import Context, read_statement
from mplproof.kernel.errors import KernelError
from mplproof.kernel.replay import replay_proof
from mplproof.prover import search
from mplproof.prover.tactics import estimates, relation_tactics, sign_tactics
from mplproof.syntax.printers.plain import format_plain

X, Y = Variable("x"), Variable("y")
# A true claim `small <= large`, and a point at which it is tight, or nearly so.
TIGHT_CLAIMS = [
    ("for x > 0: ln(x) <= x - 1", "x=1"),
    ("for x > -1: x/(1 + x) <= ln(1 + x)", "x=0"),
    ("for x >= 0: 1 + x + x^2/2 <= exp(x)", "x=0"),
    ("for x >= 0: sin(x) <= x", "x=0"),
    ("1 - x^2/2 <= cos(x)", "x=0"),
    ("cosh(x) <= exp(x^2/2)", "x=0"),
    ("for x >= 0: atan(x) <= x", "x=0"),
    ("for x > 0: atan(x) <= pi/2", "x=1e400"),
    ("for x > 0: tanh(x) <= 1", "x=400"),
    ("for x > 0: x*ln(1 + 1/x) <= 1", "x=1e90"),
    ("for x > 0: (1 + 1/x)^x <= e", "x=1e90"),
    ("for x > 0: 1 <= (exp(x) - 1)/x", "x=1e-90"),
    ("for x > 0: sqrt(x^2 + x) - x <= 1/2", "x=1e90"),
    ("for x > 1: ln(ln(x)) - ln(ln(x + 1)) <= 0", "x=1e90"),
    ("for 0 < x < 1: x^x <= 1", "x=1e-90"),
    ("for x >= 0: erfc(x) <= exp(-x^2)", "x=0"),
    ("for x > 0: x*erfc(x)*exp(x^2) <= 1/sqrt(pi)", "x=1e9"),
    ("for x > 0: sqrt(2*pi) <= gamma(x)*exp(x)/x^(x - 1/2)", "x=1e30"),
    ("for 0 <= x <= 1: H(x) <= ln(2)", "x=1/2"),
    ("for 0 <= x <= 1: 0 <= H(x)", "x=1"),
    ("for 0 <= x <= 1: x*(1 - x) <= 1/4", "x=1/2"),
    ("for 0 <= x <= 1, 0 <= y <= 1: 0 <= KL(x, y)", "x=1/3 y=1/3"),
    ("for 0 <= x <= 1, 0 <= y <= 1: 1 - exp(-KL(x, y)) <= 1", "x=1/2 y=0"),
    ("for x >= 0, y >= 0: sqrt(x*y) <= (x + y)/2", "x=4 y=4"),
    ("for x >= 0, y >= 0: sqrt(x + y) <= sqrt(x) + sqrt(y)", "x=0 y=4"),
    ("for x > 0, y > 0: x - y <= x*ln(x/y)", "x=2 y=2"),
    ("for x > 0, 0 < y < 1: x^y <= 1 + y*(x - 1)", "x=1 y=1/2"),
    ("abs(x + y) <= abs(x) + abs(y)", "x=1 y=2"),
    ("min(x, y) <= (x + y)/2", "x=1 y=1"),
    ("floor(x) <= x", "x=3"),
    ("ceil(x) <= x + 1", "x=1e-90"),
    ("for x in Z: x <= x^2", "x=1"),
    ("for x in Z, x >= 0: x + 1 <= 2^x", "x=1"),
    ("for x, y in Z, x < y: x + 1 <= y", "x=2 y=3"),
    ("for x in Z, x >= 1: factorial(x) <= x^x", "x=1"),
    ("for x, y in Z, 0 <= y <= x: binomial(x, y) <= 2^x", "x=0 y=0"),
    ("for x in Z, x >= 1: sum(1/k^2, k, 1, x) <= 2 - 1/x", "x=1"),
    ("for x in Z, x >= 0: sum(k, k, 1, x) <= x*(x + 1)/2", "x=5"),
    ("for x > 0: diff(x*ln(x), x) <= x", "x=1"),
]
FUNCTIONS = ("exp", "ln", "sqrt", "atan", "sin", "cos", "tanh", "erf", "abs", "floor", "gamma", "H", "neg")
SMOOTH_FUNCTIONS = FUNCTIONS[:8]


@cache
def load_tight_claim(index):
    text, point_text = TIGHT_CLAIMS[index]
    (statement,) = read_statement(text, Context(base="e"))
    point = {pair[0]: Number(Fraction(pair[2:])) for pair in point_text.split()}
    return statement, point, search.prove(statement).proof


def draw_epsilon(random):
    return Number(Fraction(random.randint(1, 9), 10 ** random.randint(1, 40)))


def draw_rational(random):
    return Number(Fraction(random.randint(-6, 24), random.choice((1, 2, 3, 4, 8, 10))))


def draw_expression(random, leaves, depth):
    if not depth:
        return random.choice(leaves)
    inner = draw_expression(random, leaves, depth - 1)
    if random.random() < 0.55:
        return make_call(Operator(random.choice(random.choice((FUNCTIONS, SMOOTH_FUNCTIONS)))), inner)
    other = draw_expression(random, [*leaves, draw_rational(random)], random.randrange(depth))
    return make_call(Operator(random.choice(("add", "add", "mul", "mul", "div", "pow", "max"))), inner, other)


def perturb_tight_claim(random):
    """Reduce the slack of a tight inequality: uniformly, proportionally, locally, or by strictness."""
    statement, point, proof = load_tight_claim(random.randrange(len(TIGHT_CLAIMS)))
    (smaller, larger), epsilon, c = statement.claim.args, draw_epsilon(random), point["x"]
    claim = random.choice(
        [
            make_relation(smaller + epsilon, "<=", larger),
            make_relation(
                smaller, "<=", larger - epsilon * make_call(Operator.EXP, -(X**2) * draw_epsilon(random))
            ),
            make_relation(smaller * (1 + epsilon), "<=", larger),
            make_relation(smaller + epsilon / (1 + (X - c) ** 2 / draw_epsilon(random)), "<=", larger),
            make_relation(
                smaller + make_call(Operator.MAX, 0, epsilon - make_call(Operator.ABS, X - c)), "<=", larger
            ),
            make_relation(smaller * abs(draw_rational(random).value).numerator, "<", larger),
            make_relation(smaller, "<", larger),
            make_relation(smaller, "=", larger + epsilon),
        ]
    )
    extra_hypotheses = random.choice(
        [(), (), (make_relation(X, "<=", c + draw_epsilon(random)),), (make_relation(c - epsilon, "<", X),)]
    )
    return statement._replace(given=statement.given + extra_hypotheses, claim=claim), point, proof


def draw_endpoint_claim(random):
    """f(x) >= f(c) on one side of c is true if f is monotone there. Add a margin or strictness."""
    f, c, epsilon = (
        draw_expression(random, [X], random.randint(1, 3)),
        draw_rational(random),
        draw_epsilon(random),
    )
    side, direction = random.choice((1, -1)), random.choice((1, -1))
    value, far_end = (
        substitute(f, {"x": c}),
        Number(c.value + side * random.choice((epsilon.value, 1, Fraction(1, 8)))),
    )
    closed, margin = random.random() < 0.5, draw_epsilon(random)
    given = [make_relation(X, "><"[side < 0] + "=" * closed, c), make_relation(X, "<>"[side < 0], far_end)]
    claim = make_relation(f, "><"[direction < 0] + "=", value + direction * margin)
    if closed and random.random() < 0.5:
        claim = make_relation(f - value, "><"[direction < 0], 0)
    point = {"x": c if closed else Number(c.value + side * epsilon.value * margin.value / 10**6)}
    return Statement((("x", REAL),), tuple(given[: random.randint(1, 2)]), claim), point, None


def draw_extreme_scale_claim(random):
    """A bound that fails, if at all, only for huge or tiny arguments."""
    digits = random.choice((-300, -60, -20, 20, 60, 300))
    leaves = [X, X + 1, X ** Number(Fraction(1, 10 ** random.randint(0, 2))), 1 / X]
    bound = random.choice((Number(0), Number(1), Number(10 ** random.randint(1, 12)), draw_epsilon(random)))
    claim = make_relation(
        draw_expression(random, leaves, random.randint(1, 3)), random.choice(("<=", ">=")), bound
    )
    given = (
        (make_relation(X, ">", 1),) if digits > 0 else (make_relation(0, "<", X), make_relation(X, "<", 1))
    )
    return Statement((("x", REAL),), given, claim), {"x": Number(Fraction(10) ** digits)}, None


def draw_singular_claim(random):
    """A claim that is true but for one point or line, where it is undefined or an equality."""
    f, c = draw_expression(random, [X, Y], random.randint(0, 2)), draw_rational(random)
    difference = X - random.choice((c, Y))
    claim = random.choice(
        [
            make_relation(f * difference / difference, "=", f),
            make_relation(difference**2 * make_call(Operator.EXP, f), ">", 0),
            make_relation(make_call(Operator.EXP, make_call(Operator.LN, difference**2)) + f, ">=", f),
            make_relation(
                make_call(Operator.DIFF, make_call(Operator.ABS, difference), X) ** 2 + f, "<=", f + 1
            ),
            make_relation(
                Number(0) ** make_call(Operator.ABS, difference) * make_call(Operator.EXP, f), "=", 0
            ),
            make_relation(make_call(Operator.SQRT, difference**2 - draw_epsilon(random)) + f, ">=", f),
        ]
    )
    given = (make_relation(X, ">", c - 1), make_relation(Y, ">", c - draw_epsilon(random)))
    return Statement((("x", REAL), ("y", REAL)), given, claim), {"x": c, "y": c}, None


def is_false(statement, point):
    """Check by mpmath. It cannot decide `a - a > 0` for an irrational a, so that is matched by shape."""
    result = examine(statement, point, patient=False)
    if result.given == "holds" and result.claim == "tie" and statement.claim.comparators in (("<",), (">",)):
        left, right = statement.claim.args
        return (
            right == Number(0)
            and left.operator == Operator.ADD
            and -substitute(left.args[0], point) == left.args[1]
        )
    return result.counterexample


def generate_false_claims(random):
    """Yield distinct false claims, each with its generator's name and any proof of a true neighbour."""
    seen = set()
    while True:
        generator = random.choice(
            (
                perturb_tight_claim,
                perturb_tight_claim,
                draw_endpoint_claim,
                draw_endpoint_claim,
                draw_endpoint_claim,
                draw_extreme_scale_claim,
                draw_singular_claim,
            )
        )
        statement, point, proof = generator(random)
        if hash(statement) not in seen and is_false(statement, point):
            seen.add(hash(statement))
            yield generator.__name__, statement, proof


def is_accepted(statement, proof):
    try:
        return proof is not None and all(map(smt.is_valid, replay_proof(statement, proof).smt_goals))
    except KernelError:
        return False


def disable_sampling(patch=setattr):
    """Stop the prover from pruning goals that are false at a sample, leaving that to the kernel."""
    for module in (sign_tactics, estimates):
        patch(module, "get_sign_pattern", lambda cell, f: "+")
    patch(relation_tactics, "_check_samples", lambda goal: ())


def find_cached_functions(package):
    return [
        f for f in gc.get_objects() if type(f) is type(load_tight_claim) and f.__module__.startswith(package)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--effort", type=float, default=0.004)
    options = parser.parse_args()
    true_statements = [load_tight_claim(i)[0] for i in range(len(TIGHT_CLAIMS))]
    disable_sampling()
    proved_count = sum(
        is_accepted(true_statement, search.prove(true_statement, effort=options.effort).proof)
        for true_statement in true_statements
    )
    print(
        f"At this effort the prover proves {proved_count} of the {len(true_statements)} true claims.",
        flush=True,
    )
    caches = find_cached_functions("mplproof.kernel") + find_cached_functions("mplproof.prover.probe")
    gc.freeze()
    gc.disable()  # it would take longer than the proofs
    counts = Counter(proved=0, crashed=0)
    claims = generate_false_claims(Random(options.seed))
    for claim_count, (generator, statement, neighbour_proof) in zip(
        range(1, options.count + 1), claims, strict=False
    ):
        counts[generator] += 1
        try:
            result = search.prove(statement, effort=options.effort, deadline=time.monotonic() + 2).proof
            if is_accepted(statement, result) or is_accepted(statement, neighbour_proof):
                counts["proved"] += 1
                print("PROVED", format_plain(statement), flush=True)
        except Exception:
            counts["crashed"] += 1
            print("CRASHED", format_plain(statement), traceback.format_exc(limit=-3), sep="\n", flush=True)
        if claim_count % 1000 == 0 or claim_count == options.count:
            print(f"{claim_count:,} false claims: {dict(counts)}", flush=True)
            for function in caches:
                function.cache_clear()
            gc.collect()
    return int(counts["proved"] + counts["crashed"] > 0)


if __name__ == "__main__":
    raise SystemExit(main())
