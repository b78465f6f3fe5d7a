"""The notational habits of a document, from the syntax trees of all its formulas."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from mplproof.core.operators import Operator
from mplproof.core.traversal import walk
from mplproof.elaboration.occurrences import scan_tree
from mplproof.elaboration.paper_elaborator import PaperElaborator
from mplproof.elaboration.paper_relations import read_formula
from mplproof.elaboration.randomness import get_value_names
from mplproof.elaboration.ranks import Rank, RankInference
from mplproof.elaboration.symbol_table import SymbolTable, Usage
from mplproof.syntax.tree import SyntaxTree

# A formula without one of these shows nothing about arrays or random variables.
_EVIDENCE = (
    *(r"\top", "^T", "{T}", r"\|", "Vert", "||", "langle", "nabla", "succ", "prec", "det", "tr", "Tr", "'"),
    *("E", "Var", "intercal"),
)
_MAX_ELABORATED_FORMULAS = 1_500


def collect_usage(trees: Iterable[SyntaxTree]) -> SymbolTable:
    """Return a table with no declarations, and the usage of the names in `trees`."""
    distinct = list({tree.text: tree for tree in trees}.values())
    usage = Usage()
    for tree in distinct:
        local = scan_tree(tree)
        for field_name in ("functions", "densities", "values", "bound", "iterates", "labels"):
            getattr(usage, field_name).update(getattr(local, field_name))
        for family, letters in local.indices.items():
            usage.indices.setdefault(family, set()).update(letters)
        usage.has_prime_transposes |= local.has_prime_transposes
    table = SymbolTable({}, usage)
    informative = [tree for tree in distinct if any(piece in tree.text for piece in _EVIDENCE)]
    votes: defaultdict[str, Counter[Rank]] = defaultdict(Counter)
    random_names: set[str] = set()
    for tree in informative[:_MAX_ELABORATED_FORMULAS]:
        formulas = read_formula(PaperElaborator(table, tree, lambda _: 0), tree)
        inference = RankInference({}, set(), {})
        inference.infer(formulas)
        for name, rank in inference.ranks.items():
            votes[name][rank] += 1
        for node in (*walk(formula) for formula in formulas):
            if (
                node.operator in (Operator.EXPECTATION, Operator.VARIANCE)
                and len(names := get_value_names(node.args[0])) == 1
            ):
                random_names |= {*names}
    usage.ranks = {name: counts.most_common(1)[0][0] for name, counts in votes.items()}
    usage.random = random_names
    return table
