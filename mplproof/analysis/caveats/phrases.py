"""English phrases that cast doubt on a formula. They only withhold verdicts: none makes a premise."""

import re
from typing import NamedTuple

from mplproof.analysis.prose.keywords import compile_phrases, make_word_set


class PhraseRule(NamedTuple):
    code: str
    message: str
    pattern: re.Pattern[str]


def _make_rule(code: str, message: str, *alternatives: str) -> PhraseRule:
    return PhraseRule(code, message, compile_phrases(*alternatives))


# Each applies to every link of a sentence that matches.
SENTENCE_RULES = (
    _make_rule(
        "denied",
        "its sentence may deny it",
        r"false\w*|wrong\w*|incorrect|mistak\w*|erroneous\w*|fails?|failed",
        r"flaw\w*|invalid|bogus|fallac\w*|paradox\w*|nonsens\w*",
        r"typos?|misprint\w*|errat\w+|(printed|published) version|claims that|claimed that|answered",
        r"impossible|counter ?examples?|violat\w*|naive\w*|tempt\w*|conjecture\w*|cannot",
        r"(not|n t|never) (\w+ )?(true|hold|the case|valid|correct|always|follow|have|write|claim|say)",
    ),
    _make_rule(
        "foreign-sentence",
        "its sentence is not in English",
        r"soit|tel|telle|que|alors|pour|donc|si|est|sei|dann|wenn|mit|und|gilt|ist|sea|entonces|para|sia|seja",
        r"[^\x00-\u03ff]+",
    ),
    _make_rule("convention", "it may be a convention", r"convention\w*|abuse|formally"),
    _make_rule(
        "possibly-modular",
        "its arithmetic may not be that of the reals",
        r"mod|modulo|xor|binary(?! entropy)|parity|group",
    ),
    _make_rule("two-valued", "its variables may take two values only", r"signs|rademacher|bits"),
    _make_rule(
        "rough-statement",
        "it may be meant roughly",
        r"approximat(?!ion (ratio|factor))\w*|roughly|nearly|asymptotic\w*|ignor\w*|neglect\w*|up to",
        r"(discard|drop|omit)\w*",
        r"(independent of|additive|plus an?) (\$|constants?|\w+ terms?)|constant terms?",
        r"taylor|heuristic\w*|informal\w*|precision|floating|(first|second|leading|lower|higher) order",
    ),
    _make_rule(
        "negation", "its sentence may deny it", r"not|no|never|n t|neither|nor|unless|would|might|hope"
    ),
    _make_rule(
        "one-case",
        "it may be one case of several",
        r"either|or|iff|only|whether|otherwise|\w+ \?|(probability|event|chance) that|for which|^cases?",
    ),
    _make_rule(
        "equation-to-solve",
        "it may be an equation to solve",
        r"exists?|solv\w*|solutions?|roots? (of|is|are)|balanc\w*|equat(e|es|ing)|must|should|want",
        r"stationar\w*|fixed point|optimality|(for|with) some|program(me)?|infinitely (many|often)",
        r"(constraint|condition|requirement)s? (\w+ )?(becomes?|reads?|reduces?|simplif\w+)",
    ),
    _make_rule(
        "loose-wording",
        "it may be meant roughly",
        r"about|around|(?<!in )order|intuitive\w*|notation\w*|interpret\w*",
    ),
)

# These apply to a whole proof, theorem or paragraph.
HYPOTHETICAL = compile_phrases(
    r"contradict\w*|contrary|absurd\w*|(suppose|assume) (not|otherwise)|are equivalent",
    r"(satisf\w*|suppose|assume|if|such that|under)\b.* following",
    r"following (condition|assumption|constraint)s|one of the following|true or false|quiz|myths?",
)
SUPPOSING = compile_phrases(r"suppose|assume")
HYPOTHESIS_IN_WORDS = compile_phrases(
    r"large\w*|small\w*|sufficiently|enough|loss of generality|wlog|w l o g|close to|even|odd|suitabl\w*",
    r"appropriate\w*|there (is|are)|exists?|cases?|otherwise|assumptions?|choice|construction",
    r"(by|under|from|using) (the |our )?hypothes[ie]s(?! (class|space))",
    r"(universal|absolute|numerical|some|the) constants?|onwards?",
    r"(this|that|these|such an?) (range|regime|region|interval|setting|event|values)",
    r"if necessary|the rest|remaining|normali[sz]\w*|rescal\w*|homogeneity|unit interval|former|latter",
    r"eventually|all but|except|neighbou?rhood|near|symmetr\w*|induct\w*|piece|regimes|distinguish",
    r"(satisf\w*|as in|under|according to|meets?|obeys?) (\w+ |\( )?reference|reference (\) )?holds?",
    r"(if|assume|assuming|suppose|whenever)(?!( [^\s$]+){0,4} \$)",
)
MODULAR_ARITHMETIC = compile_phrases(
    r"mod|modulo|congruen\w+|characteristic (two|2|\$)|(finite|galois) fields?"
)
NONCOMMUTING_OBJECTS = compile_phrases(
    r"matrices|operators|quaternions?|octonions?|(cross|wedge|outer|cartesian) products?",
    r"commutat\w+|non ?commut\w+",
    r"permutations|concatenat\w+|ordinals?",
    r"(non ?abelian|symmetric|free|dihedral) group|in (a|any|the) (group|ring)",
)
# These apply to a whole section.
OTHER_ARITHMETIC = compile_phrases(
    r"mod|modul\w+|congruen\w+|residues?|fields?|rings?|characteristic|xor|boolean|tropical|semirings?",
    r"ordinals?|cardinals?|permutations?|cosets?|ideals?|monoids?|quaternions?|idempotent|projections?",
)
OTHER_ENTROPY = compile_phrases(
    r"(differential|neumann|quantum|r.?nyi|tsallis|topological) entrop\w+",
    r"quantum|hamiltonian|density (matrix|operator)",
    r"continuous random (variable|vector)s?|with (\w+ )?density|gaussian",
)
# These apply to the whole document.
FINITE_ARITHMETIC = compile_phrases(
    r"(finite|galois) fields?|modular arithmetic|tropical|semirings?|boolean algebras?"
)
CHANGING_CONSTANTS = compile_phrases(
    r"line to line|(generic|unspecified) constants?|(may|can) (change|vary|differ)"
)
ENGLISH = compile_phrases(r"the|of|and|is|we|for|that|then|let|with|by|if|so|this")

# These suggest that an equation picks out some values, and is no identity.
PARTICULAR_VALUES = compile_phrases(
    r"equations?|curves?|lines?|planes?|surfaces?|satisf\w*|obeys?|equilibri\w*",
    r"conditions?|constraints?|recurrences?|updates?|iterates?|assumptions?|hypothes[ie]s",
    r"construction|vanish\w*",
)
# So do these, unless the sentence gives the values.
TUNED_VALUES = compile_phrases(r"optim\w*|(min|max)imi[sz]\w*|choice|setting|with \$")
LEADS_TO = compile_phrases(
    r"impl(y|ies)|(entail|mean|yield|give|lead|force|ensure|guarantee|amount|become|reduce|suffice)s?",
    r"is (equivalent|the same|sufficient|necessary|needed|required|assumed)",
)
EXPLAINS = compile_phrases(r"here|indeed|since|because|us(es?|ed|ing)|follows|due to|holds|where")
NEGATIVE = compile_phrases(r"(?<!non )negative|non ?positive")
# After a formula, these say where it holds.
RESTRICTS = re.compile(
    r"(on|in|at|under|within|inside|outside|near) "
    r"(?!particular|general|fact|reference|turn|order|(the|this) (\w+ )?(step|line|inequality|equality)|$)"
)
# After a number, any other word may be its unit.
NON_UNITS = make_word_set(
    ", : ; ( ) and or but so then hence thus therefore since because as while which that where",
    "by from in on at to of we it this is are be holds gives yields implies the a an respectively",
    "with for if when reference",
    "pairs edges ways elements points subsets terms choices outcomes nodes strings vertices valid using",
)
