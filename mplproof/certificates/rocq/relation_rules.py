"""The translation of each rule for a `RelationGoal`. Each function returns a proof of the goal's claim."""

from collections.abc import Callable

from mplproof.certificates.rocq import ExportError, cell_rules, logic_rules, sum_rules
from mplproof.certificates.rocq.derivation import Derivation
from mplproof.certificates.rocq.estimates import translate_estimate
from mplproof.certificates.rocq.squares import translate_sum_of_squares
from mplproof.kernel.goals import RelationGoal


def translate_axiom(_derivation: Derivation[RelationGoal], name: str, _parameters: tuple[int, ...]) -> str:
    """Reject an axiom of the kernel for which `library_facts` has no proof."""
    raise ExportError(f"the proof rests on {name}, which the Rocq library does not prove")


RELATION_RULES: dict[str, Callable[..., str]] = {
    "order": cell_rules.translate_weakening,
    "forget": cell_rules.translate_weakening,
    "cut": cell_rules.translate_cut,
    "exclude": cell_rules.translate_exclude,
    "conclude": cell_rules.translate_conclude,
    "combine": cell_rules.translate_combine,
    "restate": cell_rules.translate_restate,
    "no_integer": cell_rules.translate_no_integer,
    "each_link": logic_rules.translate_each_link,
    "assumption": logic_rules.translate_assumption,
    "have": logic_rules.translate_have,
    "cases": logic_rules.translate_cases,
    "branch": logic_rules.translate_branch,
    "contrapose": logic_rules.translate_contrapose,
    "use": logic_rules.translate_use,
    "let": logic_rules.translate_let,
    "tighten": logic_rules.translate_tighten,
    "induct": logic_rules.translate_induct,
    "rewrite": logic_rules.translate_rewrite,
    "split_range": sum_rules.translate_split_range,
    "termwise": sum_rules.translate_termwise,
    "estimate": translate_estimate,
    "sum_of_squares": translate_sum_of_squares,
    "axiom": translate_axiom,
}
