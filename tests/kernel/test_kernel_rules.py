"""The exact subgoals of each rule, and corrupted steps that each must reject."""

import pytest
from kernel_goals import SCALAR_RULE_NAMES, compute_subgoals, format_goal, parse_goal

from mplproof.kernel.errors import KernelError

# A goal, a rule with its arguments, and every subgoal. Most goals are false: the rule must not lose that.
SUBGOAL_CASES = [
    (
        "0 < x < 2 || (x - 1)*(x - 3/2)*exp(x) > 0",
        ("factor",),
        ["0 < x < 2 || 1 - x > 0", "0 < x < 2 || 3 - 2*x > 0"],
    ),
    ("0 < x < 2 || (x - 1)^2*(3/2 - x) >= 0", ("factor",), ["0 < x < 2 || 3 - 2*x >= 0"]),
    (
        "0 < x < 2; x < y < 3 || y - x^2 > 0",
        ("split", "x", "1"),
        ["0 < x < 1; x < y < 3 || y - x^2 > 0", "1 < x < 2; x < y < 3 || y - x^2 > 0"],
    ),
    (
        "0 < x < 2; 0 < y < 1 || x - y >= 0",
        ("split", "y", "x"),
        [
            "0 < x < 2 || 1 - x > 0",
            "0 < x < 2; 0 < y < x || x - y >= 0",
            "0 < x < 2; x < y < 1 || x - y >= 0",
        ],
    ),
    ("0 < x < 1; 0 < y || x - y > 0", ("last", "x"), ["0 < y; 0 < x < 1 || x - y > 0"]),
    ("x || x > 0", ("add", "x^3", True), ["x || x^3 > 0", "x || x - x^3 >= 0"]),
    ("x || x > 0", ("add", "x^3", False), ["x || x^3 >= 0", "x || x - x^3 > 0"]),
    ("x || x - 1 > 0", ("sides", "x", "square"), ["x || x >= 0", "x || x^2 - 1 > 0"]),
    ("0 < x || x - 1 > 0", ("sides", "x", "ln"), ["0 < x || ln(x) > 0"]),
    ("x || x - 1 > 0", ("sides", "x", "exp"), ["x || exp(x) - e > 0"]),
    ("y; 0 < x || y*x + y - 1 > 0", ("monotone", "x", "1", True, False), ["y || y - 1 > 0", "y || y >= 0"]),
    ("y; 0 < x || y*x + y - 1 > 0", ("monotone", "x", "1", True, True), ["y || y - 1 >= 0", "y || y > 0"]),
    ("y; 0 < x < 1 || x*y^2 >= 0", ("monotone", "x", "y^2", False, False), ["y || -y > 0", "|| -1 >= 0"]),
    (
        "y; 0 < x < 1 || y*x^2 + y + x > 0",
        ("hump", "x", "1", "1", False),
        ["y || y > 0", "y || 2*y + 1 > 0", "y || -2*y >= 0"],
    ),
    (
        "y; 0 < x < 1 || y*x^2 + y + x > 0",
        ("hump", "x", "1", "1", True),
        ["y || y >= 0", "y || 2*y + 1 >= 0", "y || -2*y > 0"],
    ),
    (
        "y; 0 < x || y + (y - 1)/x > 0",
        ("shift", "x", "1", 2),
        ["y || y >= 0", "y; 0 < x || (2*y - 2)/(x^2 + 2*x) > 0"],
    ),
    (
        "x; y || x > 0",
        ("bound", "", "for t > 0, t != 2, t = 1: t^2 < t", ("y",), "x^3", True),
        [
            "y || y > 0",
            "y || 2 - y > 0",
            "y || 1 - y >= 0",
            "y || y - 1 >= 0",
            "x || x^3 > 0",
            "x; y || x^3*y^2 + x - x^3*y >= 0",
            "t > 0, t != 2, t = 1: t^2 < t",
        ],
    ),
    (
        "x; y || x > 0",
        ("bound", "", "for t >= 0: t <= t^2", ("y",), "x^3", False),
        ["y || y >= 0", "x || x^3 >= 0", "x; y || x^3*y + x - x^3*y^2 > 0", "t >= 0: t <= t^2"],
    ),
    ("0 < x < 1; x < y || y^2 > 0", ("restate",), ["0 < x, x < 1, x < y: y^2 > 0"]),
    ("x < y", ("order", ("y", "x")), ["y; x | x < y"]),
    (
        "0 < x < 2; 0 < y < 1 | x < y",
        ("cut", "y", "x"),
        [
            "0 < x < 2 || 1 - x > 0",
            "0 < x < 2; 0 < y < x | x < y",
            "0 < x < 2; y = x | x < y",
            "0 < x < 2; x < y < 1 | x < y",
        ],
    ),
    ("x | for x^3 < 1: x > 5", ("exclude", 0), ["x || x^3 - 1 >= 0"]),
    ("x | for x^3 <= 1: x > 5", ("exclude", 0), ["x || x^3 - 1 > 0"]),
    ("0 < x | for x = 1: x > 5", ("exclude", 0), ["0 < x || 1 - x > 0"]),
    ("x | for x != 1: x > 5", ("exclude", 0), ["x || x - 1 >= 0", "x || 1 - x >= 0"]),
    ("0 < x < 1 | for ln(x - 2/3) > 0: x > 5", ("exclude", 0), ["0 < x < 1 || 2 - 3*x > 0"]),
    ("x | 0 <= x < 2", ("conclude",), ["x || x >= 0", "x || 2 - x > 0"]),
    ("x | x^3 = 1", ("conclude",), ["x || 1 - x^3 >= 0", "x || x^3 - 1 >= 0"]),
    (
        "x; y | for x < y: x^3 < 1",
        ("combine", (0,), ("y",)),
        ["y || y >= 0", "x; y || x*y + 1 - y^2 - x^3 > 0"],
    ),
    ("x; y | for x < y: x^3 < 1", ("combine", (0,), ("2",)), ["x; y || 2*x + 1 - 2*y - x^3 >= 0"]),
    ("x; y | for x <= y: x^3 < 1", ("combine", (0,), ("2",)), ["x; y || 2*x + 1 - 2*y - x^3 > 0"]),
    (
        "x; y | for x = y: x^3 = 1",
        ("combine", (0,), ("y",)),
        ["x; y || x*y + 1 - y^2 - x^3 >= 0", "x; y || y^2 + x^3 - x*y - 1 >= 0"],
    ),
    ("0 < x <= 1", ("each_link",), ["0 < x", "x <= 1"]),
    ("for x > 0: x > 0", ("assumption",), []),
    ("for x > 0, x < 1: x > 2", ("forget", 0), ["x < 1: x > 2"]),
    ("x > 2", ("have", "x > 3"), ["x > 3", "x > 3: x > 2"]),
    (
        "x > 2",
        ("cases", "1/x < ln(x)"),
        ["x != 0", "ln(x) - ln(x) = 0", "1/x < ln(x): x > 2", "1/x >= ln(x): x > 2"],
    ),
    (
        "for abs(1/x) < 3: abs(1/x) > 2",
        ("branch", "abs(1/x)"),
        ["abs(1/x) < 3: x != 0", "1/x < 3, 1/x >= -1/x: 1/x > 2", "-1/x < 3, -1/x >= 1/x: -1/x > 2"],
    ),
    (
        "min(x, y, 1) > 2",
        ("branch", "min(x, y, 1)"),
        ["x <= y, x <= 1: x > 2", "y <= x, y <= 1: y > 2", "1 <= x, 1 <= y: 1 > 2"],
    ),
    (
        "for x < 1, y < 1: KL(x, y) > 2",
        ("contrapose", 0),
        ["x < 1, y < 1: KL(x, y) - KL(x, y) = 0", "y < 1, KL(x, y) <= 2: x >= 1"],
    ),
    (
        "for n in Z, n >= 0: x > 2",
        ("use", "", "for m in Z, t > m: t > 0", ("2^n", "sqrt(x)")),
        [
            "t > m: t > 0",
            "n >= 0: 2^n - 2^n = 0",
            "n >= 0: n >= 0",
            "n >= 0: sqrt(x) - sqrt(x) = 0",
            "n >= 0: sqrt(x) > 2^n",
            "n >= 0, sqrt(x) > 0: x > 2",
        ],
    ),
    (
        "for H(1/x) < 1: H(1/x) > 2",
        ("let", "H(1/x)", "u", False),
        ["H(1/x) < 1: x != 0", "H(1/x) < 1: 0 <= 1/x", "H(1/x) < 1: 1/x <= 1", "u < 1, u = H(1/x): u > 2"],
    ),
    (
        "binomial(1/x, y) > 2",
        ("let", "binomial(1/x, y)", "u", False),
        ["x != 0", "1/x > -1", "u = binomial(1/x, y): u > 2"],
    ),
    (
        "(1/x)^2 + x^(-2) + x^0.5 + x/0 > 2",
        ("let", "(1/x)^2 + x^(-2) + x^0.5 + x/0", "u", False),
        [
            "x != 0",
            "x^(-2) - x^(-2) = 0",
            "x^0.5 - x^0.5 = 0",
            "0 != 0",
            "u = (1/x)^2 + x^(-2) + x^0.5 + x/0: u > 2",
        ],
    ),
    ("(1/x)/2 > 2", ("let", "(1/x)/2", "u", False), ["x != 0", "u = 1/x/2: u > 2"]),
    (
        "for n in Z: n > 2",
        ("let", "sum(1/k, k, 2^n, 3^(n + 1))", "u", False),
        [
            "2^n - 2^n = 0",
            "n >= 0",
            "3^(n + 1) - 3^(n + 1) = 0",
            "n + 1 >= 0",
            "2^n <= k, k <= 3^(n + 1): k != 0",
            "u = sum(1/k, k, 2^n, 3^(n + 1)): n > 2",
        ],
    ),
    ("floor(1/x) > 2", ("let", "floor(1/x)", "u", True), ["x != 0", "u = floor(1/x): u > 2"]),
    (
        "diff(x^2, x) + sum(x, x, 1, 2) + sum(x*u, u, 1, 2) > x",
        ("let", "x", "u", False),
        ["u = x: diff(x^2, x) + sum(x, x, 1, 2) + sum(x*u, u, 1, 2) > u"],
    ),
    (
        "for n in Z, 2^n < 3^(n + 1): n > 2",
        ("tighten", 0),
        [
            "2^n < 3^(n + 1): 2^n - 2^n = 0",
            "2^n < 3^(n + 1): n >= 0",
            "2^n < 3^(n + 1): 3^(n + 1) - 3^(n + 1) = 0",
            "2^n < 3^(n + 1): n + 1 >= 0",
            "2^n + 1 <= 3^(n + 1): n > 2",
        ],
    ),
    (
        "for n, m in Z, n < 9, m > 0: n > 2",
        ("induct", "n", "2^m", True),
        [
            "n < 9, m > 0: 2^m - 2^m = 0",
            "n < 9, m > 0: m >= 0",
            "n < 9, m > 0: n >= 2^m",
            "2^m < 9, m > 0: 2^m > 2",
            "n + 1 < 9, m > 0, n >= 2^m: n < 9",
            "n + 1 < 9, m > 0, n >= 2^m, n < 9, m > 0, n > 2: n + 1 > 2",
        ],
    ),
    ("for n in Z: n > 2", ("induct", "n", "0", False), ["n <= 0", "0 > 2", "n <= 0, n > 2: n - 1 > 2"]),
    (
        "0 < n < 5 | for n in Z: n > 9",
        ("no_integer", "n", "1"),
        ["0 < n < 5 || n - 1 > 0", "0 < n < 5 || 2 - n > 0"],
    ),
    ("x + ln(x) > 2", ("rewrite", "ln(x)", "x"), ["ln(x) = x", "x + x > 2"]),
    (
        "for n in Z, n >= 0: sum(k, k, 2^n, 3^(n + 1)) > 2",
        ("split_range", "sum(k, k, 2^n, 3^(n + 1))", "5^(n + 2)", "7"),
        [
            "n >= 0: 2^n - 2^n = 0",
            "n >= 0: n >= 0",
            "n >= 0: 5^(n + 2) - 5^(n + 2) = 0",
            "n >= 0: n + 2 >= 0",
            "n >= 0: 3^(n + 1) - 3^(n + 1) = 0",
            "n >= 0: n + 1 >= 0",
            "n >= 0: 7 = 5^(n + 2) + 1",
            "n >= 0: 2^n <= 7",
            "n >= 0: 5^(n + 2) <= 3^(n + 1)",
            "n >= 0: sum(k, k, 2^n, 5^(n + 2)) + sum(k, k, 7, 3^(n + 1)) > 2",
        ],
    ),
    (
        "for n in Z: prod(k, k, 1, n) > 2",
        ("split_range", "prod(k, k, 1, n)", "n - 1", "n"),
        ["n = (n - 1) + 1", "1 <= n", "n - 1 <= n", "prod(k, k, 1, n - 1)*n > 2"],
    ),
    (
        "for n in Z: n > 2",
        ("termwise", "sum(k, k, 2^n, 3^(n + 1))", "<=", "sum(1/k, k, 0, 0)", (), (), False),
        [
            "2^n - 2^n = 0",
            "n >= 0",
            "3^(n + 1) - 3^(n + 1) = 0",
            "n + 1 >= 0",
            "2^n <= 3^(n + 1) + 1",
            "2^n - 2^n = 0",
            "2^n != 0",
            "2^n <= k, k <= 3^(n + 1): k <= 1/(k + 1) - 1/k",
            "sum(k, k, 2^n, 3^(n + 1)) <= 1/(3^(n + 1) + 1) - 1/2^n: n > 2",
        ],
    ),
    (
        "for n in Z: x > 2",
        (
            "termwise",
            "sum(KL(x, k), k, 1, n)",
            ">=",
            "sum(0, k, 0, 0)",
            ("1/x",),
            ("sum(k, k, 2^n, 3^(n + 1))",),
            True,
        ),
        [
            "1 <= n + 1",
            "x != 0",
            "2^n - 2^n = 0",
            "n >= 0",
            "3^(n + 1) - 3^(n + 1) = 0",
            "n + 1 >= 0",
            "3^(n + 1) - 2^n = n - 1",
            "1 <= k, k <= n: KL(x, k) - KL(x, k) = 0",
            "1 <= k, k <= n: KL(x, k) >= 1/x*(3^(n + 1) - (k - 1))",
            "sum(KL(x, k), k, 1, n) >= 1/x*sum(k, k, 2^n, 3^(n + 1)): x > 2",
        ],
    ),
    (
        "for x < y: ln(2*x) < 1",
        ("estimate", -1, (0, 0, 1), (True, True), True),
        ["2 > 0", "2*x > 0", "ln(2*y) <= 1"],
    ),
    (
        "for z*x > 1, x <= y: z > 9",
        ("estimate", 0, (0, 1), (True,), False),
        ["z*x > 1: z >= 0", "z*y > 1: z > 9"],
    ),
    ("for x < y: z/x > 1", ("estimate", -1, (0, 1), (False,), True), ["x > 0", "z > 0", "z/y >= 1"]),
    ("for x < y: x/z > 1", ("estimate", -1, (0, 0), (False,), False), ["z < 0", "y/z > 1"]),
    ("for x < y: z*x > 1", ("estimate", -1, (0, 1), (False,), False), ["1*z <= 0", "z*y > 1"]),
    ("for x < y: x^z < 1", ("estimate", -1, (0, 0), (True,), True), ["x >= 0", "z > 0", "y^z <= 1"]),
    ("for x < y: z^x > 1", ("estimate", -1, (0, 1), (False,), False), ["z > 0", "z <= 1", "z^y > 1"]),
    (
        "for x < y: sqrt(atan(KL(1/2, 0) + x)) < sqrt(pi/2)",
        ("estimate", -1, (0, 0, 0, 1), (True, True, True), True),
        [
            "KL(1/2, 0) - KL(1/2, 0) = 0",
            "KL(1/2, 0) - KL(1/2, 0) = 0",
            "KL(1/2, 0) - KL(1/2, 0) = 0",
            "atan(KL(1/2, 0) + x) >= 0",
            "sqrt(atan(KL(1/2, 0) + y)) <= sqrt(pi/2)",
        ],
    ),
    (
        "0 < x < 2; x < y < 3 || y - 2*x > 0",
        ("split", "x", "1"),
        [
            "1 < y < 3 || y - 2 > 0",
            "0 < x < 1; x < y < 3 || y - 2*x > 0",
            "1 < x < 2; x < y < 3 || y - 2*x > 0",
        ],
    ),
    ("0 < x < 1 || x > 0", ("split", "x", "-1"), ["|| -1 > 0", "0 < x < -1 || x > 0", "-1 < x < 1 || x > 0"]),
    (
        "for n in Z: prod(KL(x, k), k, 1, n) > 2",
        ("logarithms", "prod(KL(x, k), k, 1, n)"),
        [
            "1 <= k, k <= n: KL(x, k) - KL(x, k) = 0",
            "1 <= k, k <= n: KL(x, k) > 0",
            "exp(sum(ln(KL(x, k)), k, 1, n)) > 2",
        ],
    ),
    ("x || x^2 > 0", ("factor",), ["x || -x > 0"]),
    ("x | x^2 > 0", ("conclude",), ["x || x^2 > 0"]),
    ("x | for 0 < 1: x^2 > 0", ("combine", (0,), ("x^2",)), ["|| 0 > 0"]),
    ("x || 0 >= 0", ("factor",), []),
    ("x | x != 1", ("conclude",), ["x || 1 - x > 0"]),
    ("for 0 <= x <= 1: x^2 < 2", ("boxes", False, (".",)), []),
    ("x^2 >= 0", ("smt",), []),
    ("x - 1 < floor(x) <= x", ("axiom", "the definition of floor", ()), []),
]
SUM, EMPTY_SUM = "sum(k, k, 1, n)", "sum(0, k, 0, 0)"
REJECTED_CASES = [
    ("x || 0 > 0", "factor"),
    ("x || -exp(x) >= 0", "factor"),
    ("x; y || x > 0", "split", "x", "y"),
    ("x || x > 0", "split", "y", "1"),
    ("x || x > 0", "split", "x", "1/0"),
    ("x; x < y || y > 0", "last", "x"),
    ("x || x > 0", "add", "KL(1, 0)", True),
    ("x || x > 0", "sides", "x", "sin"),
    ("0 < x || x - 1 > 0", "sides", "-x", "ln"),
    ("0 < x || -x > 0", "monotone", "x", "-1", True, True),
    ("0 < x || x > 0", "monotone", "x", "0", True, True),
    ("0 < x || ln(x) > 0", "monotone", "x", "1", True, True),
    ("x; x < y || x + y > 0", "monotone", "x", "1", True, True),
    ("0 < x || sin(x) >= 0", "monotone", "x", "1", False, False),
    ("0 < x < 1 || x^2 - x > 0", "hump", "x", "1", "-1", True),
    ("0 < x < 1 || ln(1 - x) > 0", "hump", "x", "1", "1", True),
    ("0 < x < 1 || 1 - 2*x > 0", "shift", "x", "1", 1),
    ("0 < x || x - 1 >= 0", "shift", "x", "1", 0),
    ("x || x^2 - 1 >= 0", "shift", "x", "1", -1),
    ("x || x^2 - x >= 0", "bound", "", "for n in Z: n <= n^2", ("x",), "1", False),
    ("x || x^2 > 0", "bound", "", "0 <= t^2", ("x",), "1", True),
    ("x || x^2 > 0", "bound", "", "t != t + 1", ("x",), "1", False),
    ("x || x^2 > 0", "bound", "", "0 <= t^2", (), "1", False),
    ("x < y", "order", ("x", "x")),
    ("0 < x | x < 1", "order", ("x",)),
    ("x < 1", "order", ("y",)),
    ("x < 1", "cut", "x", "1"),
    ("x; y | x < y", "cut", "x", "y"),
    ("x | for x > 0: x > 1", "exclude", -1),
    ("x | for x > 0: x > 1", "exclude", 1),
    ("0 < x | for (-x)^x > 0: x > 1", "exclude", 0),
    ("x < 1", "conclude"),
    ("x | x/0 = x/0", "conclude"),
    ("x | x != x", "conclude"),
    ("x | for x >= 0: x != 0", "combine", (0,), ("1",)),
    ("x | for x >= 0: 0 <= x <= 1", "combine", (0,), ("1",)),
    ("x | for x >= 0: 0 = x", "combine", (0,), ("1",)),
    ("x | for x != 0: x <= 0", "combine", (0,), ("1",)),
    ("x | for x >= 0: x >= 0", "combine", (0,), ()),
    ("x || x > 0", "each_link"),
    ("for x >= 0: x > 0", "assumption"),
    ("x > 0", "forget", 0),
    ("x > 0", "have", "y > 0"),
    ("x > 0", "have", "x + 1"),
    ("x > 0", "cases", "0 < x < 1"),
    ("x + y > 0", "branch", "x + y"),
    ("for x > 0: 0 < x < 1", "contrapose", 0),
    ("x > 0", "use", "", "for n in Z: n <= n^2", ("x",)),
    ("x > 0", "use", "", "t <= t", ()),
    ("x > 0", "use", "", "t <= t", ("y",)),
    ("for x > y: x != 1", "estimate", -1, (0,), (), False),
    ("x > 0", "use", "", "diff(s*t, t) = s", ("x", "x")),
    ("floor(x) = u", "let", "floor(x)", "u", True),
    ("x > 0", "let", "x", "u", True),
    ("for n in Z: n > 0", "let", "n/2", "u", True),
    ("for n in Z: n > 0", "let", "n + 0.5", "u", True),
    ("for n in Z, 0 <= n: n > 0", "tighten", 0),
    ("for 0 < x: x >= 1", "tighten", 0),
    ("for x >= 0: x <= x^2", "induct", "x", "0", True),
    ("for n in Z: n > 0", "induct", "n", "n", True),
    ("0 < n | for n in Z: n > 1", "induct", "n", "0", True),
    ("0 < x < 1 | x > 1", "no_integer", "x", "0"),
    ("0 < n < 5 | for n in Z: n > 9", "no_integer", "n", "n - 1/2"),
    ("x > 0", "rewrite", "x", "x > 0"),
    ("x > 0", "split_range", "max(x, x, 1, 2)", "1", "2"),
    ("x > 0", "split_range", "sum(k, k, 1, 2)", "x", "x + 1"),
    ("for n in Z: n > 0", "termwise", SUM, "<", EMPTY_SUM, (), (), False),
    ("for n in Z: n > 0", "termwise", SUM, "<=", EMPTY_SUM, ("1",), (), False),
    ("for n in Z: n > 0", "termwise", "prod(k, k, 1, n)", "<=", EMPTY_SUM, (), (), False),
    ("for n in Z: n > 0", "logarithms", SUM),
    ("for x < y: x > 1", "estimate", -1, (0,), (), False),
    ("for x <= y: x < 1", "estimate", -1, (0,), (), True),
    ("for x != y: x > 1", "estimate", -1, (0,), (), False),
    ("for x < y: x != 1", "estimate", -1, (1,), (), False),
    ("for x < y: x = 1", "estimate", -1, (0,), (), False),
    ("for x < y: x < 1 < 0", "estimate", -1, (0,), (), False),
    ("for x > y: z > 1", "estimate", -1, (0,), (), False),
    ("for x < y: z > 1", "estimate", -1, (0,), (), False),
    ("for x < y: 1 < x + 1 + z", "estimate", -1, (-2,), (), False),
    ("for x < y: x < 1", "estimate", -1, (2,), (), False),
    ("for x < y: -x < 1", "estimate", -1, (0, 0), (), False),
    ("for x < y: -x < 1", "estimate", -1, (0, 0), (True,), False),
    ("for x < y: sin(x) < 1", "estimate", -1, (0, 0), (True,), False),
    ("for x < y: floor(x) < 1", "estimate", -1, (0, 0), (True,), True),
    ("for 0 <= x <= 1: x^2 < 1", "boxes", False, (".",)),
    ("0 < x < 1 | for n in Z: n > x", "boxes", False, (".",)),
    ("x <= floor(x) <= x", "axiom", "the definition of floor", ()),
    ("x - 1 < floor(x) <= x", "axiom", "the definition of floor", (1,)),
    ("x > 0", "axiom", "Stirling's series", (0, -1)),
    ("x > 0", "axiom", "Stirling's series", (10**9, 0)),
    ("x > 0", "axiom", "no such axiom", ()),
]


@pytest.mark.parametrize(
    ("initial_goal", "step", "expected"), SUBGOAL_CASES, ids=[row[1][0] for row in SUBGOAL_CASES]
)
def test_a_rule_leaves_these_subgoals(initial_goal, step, expected):
    assert [format_goal(subgoal) for subgoal in compute_subgoals(initial_goal, *step)] == expected


@pytest.mark.parametrize("case", REJECTED_CASES, ids=[row[1] for row in REJECTED_CASES])
def test_a_corrupted_step_is_rejected(case):
    initial_goal = parse_goal(case[0])
    with pytest.raises(KernelError):
        compute_subgoals(initial_goal, *case[1:])


@pytest.mark.parametrize("rule", ["restate", "smt"])
def test_a_fixed_value_is_not_put_under_a_derivative(rule):
    _, face, _ = compute_subgoals("x | diff(x^2, x) = 0", "cut", "x", "1")
    with pytest.raises(KernelError):
        compute_subgoals(face, rule)


def test_a_fixed_variable_is_not_free():
    _, face, _ = compute_subgoals("x | for n in Z: x > n", "cut", "x", "1")
    for step in [("order", ("x",)), ("let", "1", "x", False), ("induct", "n", "0", True)]:
        with pytest.raises(KernelError):
            compute_subgoals(face, *step)


def test_a_later_cut_updates_the_fixed_values():
    _, diagonal, _ = compute_subgoals("x; y | x < y", "cut", "y", "2*x")
    _, point, _ = compute_subgoals(diagonal, "cut", "x", "1")
    assert format_goal(point) == "y = 2; x = 1 | x < y"


def test_every_rule_is_in_both_tables():
    assert {step[0] for _, step, _ in SUBGOAL_CASES} == SCALAR_RULE_NAMES
    assert {case[1] for case in REJECTED_CASES} | {"restate", "smt"} == SCALAR_RULE_NAMES


def test_a_cut_must_be_above_the_lower_bound():
    obligation, *_ = compute_subgoals("0 < x | x > 1", "cut", "x", "-1")
    assert format_goal(obligation) == "|| -1 > 0"


def test_abs_increases_only_from_a_nonnegative_argument():
    subgoals = compute_subgoals("for x <= y: abs(x) <= 1", "estimate", -1, (0, 0), (True,), False)
    assert [format_goal(subgoal) for subgoal in subgoals] == ["x >= 0", "abs(y) <= 1"]
