"""Plants random typos in true claims, and stores the features of the repairs that the search ranks.

    python tests/repair/plant_typos.py lemmas/classics --seed 1 > typos.jsonl

Each output line has one typo. `fit_repair_weights.py` reads them.
"""

import argparse
import json
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from random import Random

from mplproof.core.evidence import SearchOptions
from mplproof.core.expressions import Expr, Number, Relation, Variable
from mplproof.core.operators import MIRRORED_COMPARATORS, Operator
from mplproof.core.statements import Statement, is_scalar
from mplproof.core.traversal import replace_at_path
from mplproof.elaboration.reader import Context, read_statement
from mplproof.engine.decision import decide
from mplproof.repair.mutations.sites import Site, generate_sites
from mplproof.repair.mutations.structure import move_brackets
from mplproof.repair.ranking.search import RepairSearch
from mplproof.repair.terms import join_operands, negate_term, replace_item
from mplproof.runner.inputs import Inputs
from mplproof.syntax.errors import ReadError
from mplproof.syntax.printers.plain import format_plain

TYPO_SHARES = {"constant": 27, "sign": 20, "direction": 11, "exponent": 12, "variable": 11, "omission": 10}
TYPO_SHARES |= {"brackets": 3, "inversion": 2, "hypothesis": 4}
MAX_ATTEMPTS = 6  # for each claim, to plant a typo that makes it false
MAX_CANDIDATES = 14
TIMEOUT_SECONDS = 15


def generate_typos(kind: str, site: Site, statement: Statement) -> Iterator[Expr]:
    """Yield the mistyped forms of `site` for the typo `kind`."""
    node, args = site.node, site.node.args
    match kind, node:
        case "constant", Number(value) if value.denominator == 1 and not site.is_exponent:
            yield from (Number(changed) for changed in (value + 1, value - 1, 2 * value) if changed > 0)
        case "sign", _ if site.parent is Operator.ADD and site.path[-1] > 0:
            yield negate_term(node)
        case "direction", Relation(_, comparators):
            for index, comparator in enumerate(comparators):
                yield Relation(args, replace_item(comparators, index, MIRRORED_COMPARATORS[comparator]))
        case "exponent", _ if node.operator is Operator.POW and isinstance(args[1], Number):
            yield from (args[0], args[0], args[0] ** Number(args[1].value + 1))
        case "variable", Variable():
            yield from (Variable(name) for name, _ in statement.variables)
        case "omission", _ if node.operator in (Operator.ADD, Operator.MUL):
            yield from (join_operands(node.operator, args[:i] + args[i + 1 :]) for i in range(len(args)))
        case "brackets", _:
            yield from (replacement.expression for replacement in move_brackets(node))
        case "inversion", _ if node.operator is Operator.DIV:
            yield args[1] / args[0]


def plant_typo(statement: Statement, kind: str, random: Random) -> Statement | None:
    """Return `statement` with a typo of `kind`, read from its text, or None if no site admits one."""
    given = statement.given
    if kind == "hypothesis":
        variants = [statement._replace(given=given[:i] + given[i + 1 :]) for i in range(len(given))]
    else:
        variants = [
            statement._replace(claim=replace_at_path(statement.claim, site.path, typo))
            for site in generate_sites(statement.claim, dict(statement.variables))
            for typo in generate_typos(kind, site, statement)
            if typo != site.node
        ]
    try:
        return (
            read_statement(format_plain(random.choice(variants)), Context(statement.base))[0]
            if variants
            else None
        )
    except ReadError:
        return None


def record_typo(statement: Statement, random: Random) -> dict[str, object] | None:
    """Return the ranked candidates for one typo that makes the true `statement` false."""
    for kind in random.choices(list(TYPO_SHARES), list(TYPO_SHARES.values()), k=MAX_ATTEMPTS):
        mistyped = plant_typo(statement, kind, random)
        if mistyped is None or set(mistyped.variables) != set(statement.variables):
            continue
        deadline = time.monotonic() + TIMEOUT_SECONDS
        outcome = decide(mistyped, effort=0.02, deadline=deadline, options=SearchOptions(0, simplest=False))
        if outcome.verdict not in ("refuted", "undefined") or outcome.point is None:
            continue
        search = RepairSearch(mistyped, outcome.point, deadline=deadline)
        candidates = []
        for _, candidate, features in islice(search.generate_results(), MAX_CANDIDATES):
            edited = search.make_statement(candidate)
            record = {"text": format_plain(edited), "is_intended": search.are_equivalent(edited, statement)}
            kinds = [mutation.kind for mutation in candidate.mutations]
            candidates.append(record | {"kind": kinds[0], "cost": candidate.cost, "features": features})
        return {
            "source": format_plain(statement),
            "typo": format_plain(mistyped),
            "kind": kind,
            "candidates": candidates,
        }
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help=".lemma files, or directories, of true claims")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--rounds", type=int, default=1, help="the number of typos for each claim")
    arguments = parser.parse_args()
    random = Random(arguments.seed)
    claims = [
        claim for claim in Inputs(arguments.paths).read_claims() if claim.readings and not claim.erratum
    ]
    statements = [
        claim.readings[0] for claim in claims if is_scalar(claim.readings[0]) and not claim.premises
    ]
    for _ in range(arguments.rounds):
        for statement in random.sample(statements, len(statements)):
            if record := record_typo(statement, random):
                print(json.dumps(record), flush=True)


if __name__ == "__main__":
    main()
