"""The three provers, each a function from a statement and a limit in seconds to a run that is yet to start.

What the function does itself, which is to translate the statement, is not timed. The peers are taken at
their word, and neither is asked to show that the claim is defined. mplproof gets no hints and no lemmas.
"""

import signal
import time
from contextlib import contextmanager, suppress

import sympy
import z3

from mplproof import smt
from mplproof.core.expressions import split_links
from mplproof.core.types import INTEGER, REAL
from mplproof.crosscheck.sympy_trees import to_sympy
from mplproof.crosscheck.z3_bounds import Bounded
from mplproof.engine.decision import decide


def with_mplproof(statement, limit):
    """Search, counterexample search and the kernel's replay are all timed."""
    return lambda: decide(statement, deadline=time.monotonic() + 2 * limit).verdict == "proved"


def with_z3(statement, limit):
    """Z3 has no transcendental functions, so it is given the bounds on them that its second opinion uses."""
    smt.RESOURCE_LIMIT = 10**9  # the clock alone limits it here
    problem = Bounded(statement)
    given = problem.translate_hypotheses()
    problem.translate_relation(statement.claim)
    claim = statement.claim
    goals = [
        z3.Not(
            problem.make_conjunction(
                map(problem.translate_link, claim.args, claim.comparators, claim.args[1:], strict=False)
            )
        )
    ]
    basic = [given, *goals, *problem.definedness_conditions, *problem.finite, *problem.exact, *problem.basic]
    tries = [basic, *[basic + more for more in (problem.mutual, problem.sharp) if more]]
    effort = limit / len(tries) / smt.TIMEOUT_SECONDS
    return lambda: any(problem.solve(formulas, effort).status == "unsat" for formulas in tries)


class OutOfTime(BaseException):
    pass


@contextmanager
def share(seconds):
    """So that one method that hangs leaves time for the others. Windows has only the overall limit."""

    def stop(*_):
        raise OutOfTime

    timed = hasattr(signal, "setitimer")
    with suppress(OutOfTime, Exception):
        try:
            if timed:
                signal.signal(signal.SIGPROF, stop)
                signal.setitimer(signal.ITIMER_PROF, seconds)
            yield
        finally:
            if timed:
                signal.setitimer(signal.ITIMER_PROF, 0)


def gaps(chain, values, base):
    """Each link as (gap, sign), meaning `gap sign 0`, with `<` and `<=` turned round."""
    for link in split_links(chain):
        gap, (sign,) = to_sympy(link.args[0] - link.args[1], values, base), link.comparators
        yield (-gap, sign.replace("<", ">")) if "<" in sign else (gap, sign)


def relational(gap, sign):
    return sympy.Rel(gap, 0, "==" if sign == "=" else sign)


def ranges(statement):
    """For each variable, the interval that the hypotheses about it alone leave."""
    found = {name: sympy.S.Reals for name, _ in statement.variables}
    for chain in statement.given:
        for link in split_links(chain):
            if len(link.free_variables) == 1:
                (name,) = link.free_variables
                with share(1):
                    found[name] &= relational(*next(gaps(link, {}, statement.base))).as_set()
    return found


def signed(name, kind, interval):
    """A symbol with all that SymPy's assumptions can hold."""
    known = {INTEGER: kind == INTEGER, REAL: True}
    with suppress(Exception):
        known["nonnegative"] = bool(interval.inf >= 0)
        known["positive"] = known["nonnegative"] and sympy.S.Zero not in interval
    return sympy.Symbol(name, **{fact: True for fact, holds in known.items() if holds})


def inside(symbol, interval):
    """The variable in terms of a positive one, whose assumptions then carry the bounds."""
    if not isinstance(interval, sympy.Interval) or not interval.inf.is_finite:
        return symbol
    whole = {INTEGER: True} if symbol.is_integer else {}
    if interval.sup.is_finite and not whole:
        t = sympy.Dummy(positive=True)
        return interval.inf + interval.measure * t / (1 + t)
    return interval.inf + sympy.Dummy(**whole, **{"positive" if interval.left_open else "nonnegative": True})


def with_sympy(statement, limit):
    """Assumptions, `factor`, `simplify` and `ask`; in one variable also `minimum` and `solveset`."""
    intervals = ranges(statement)
    symbols = {name: signed(name, kind, intervals[name]) for name, kind in statement.variables}
    shifted = {symbol: inside(symbol, intervals[name]) for name, symbol in symbols.items()}
    given = [relational(*gap) for chain in statement.given for gap in gaps(chain, symbols, statement.base)]
    with_values = gaps(statement.claim, symbols, statement.base)

    def shown(gap, sign):
        def evident(expression):
            return relational(expression, sign) is sympy.true

        methods = [
            lambda: evident(gap) or evident(gap.subs(shifted)),
            lambda: evident(sympy.factor(gap)) or evident(sympy.factor(gap.subs(shifted))),
            lambda: evident(sympy.simplify(gap)) or evident(sympy.simplify(gap.subs(shifted))),
            lambda: sympy.ask(relational(gap, sign), sympy.And(*given)) is True,
        ]
        if len(gap.free_symbols) == 1:
            (x,) = gap.free_symbols
            domain, y = intervals[x.name], sympy.Dummy(real=True)
            methods[2:2] = [
                lambda: ">" in sign and evident(sympy.minimum(gap.subs(x, y), y, domain)),
                lambda: sympy.solveset(~relational(gap.subs(x, y), sign), y, domain) is sympy.S.EmptySet,
            ]
        for method in methods:
            with share(limit / 3):
                if method():
                    return True
        return False

    return lambda: all(shown(*gap) for gap in with_values)


CONTENDERS = {"mplproof": with_mplproof, "SymPy": with_sympy, "Z3": with_z3}
