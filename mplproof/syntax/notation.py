"""The spelling tables: the words, commands and characters of plain text, LaTeX and Unicode, by token kind."""

from mplproof.core.operators import FUNCTIONS, SCALAR_COMPARATORS, SEMIDEFINITE_COMPARATORS


def _invert(table: dict[str, str]) -> dict[str, str]:
    """Map each space-separated spelling in a value of `table` to its key."""
    return {spelling: meaning for meaning, spellings in table.items() for spelling in spellings.split()}


def make_word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_GREEK_NAMES = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau upsilon "
    "phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Upsilon Phi Psi Omega "
    "ell varphi vartheta varrho varsigma varpi"
)
GREEK = dict(zip(_GREEK_NAMES.split(), "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩℓϕϑϱςϖ", strict=True))
LETTERS = {
    **{f"\\{name}": name for name in GREEK},
    **{f"\\var{name}": name for name in GREEK if name[0].isupper()},
    **{letter: name for name, letter in GREEK.items()},
    **{r"\varepsilon": "epsilon", "ϵ": "epsilon", "µ": "mu", "∆": "Delta", r"\varkappa": "kappa"},
    **{"ℝ": "R_bb", "ℤ": "Z_bb", "ℕ": "N_bb", "ℚ": "Q_bb", "𝔼": "E_bb", "ℙ": "P_bb", r"\Pr": "Pr"},
}
# Commands that documents define in a preamble which may be missing, with their customary meaning.
CUSTOMARY_COMMANDS = _invert(
    {
        "E_bb": r"\E \EE \bbE \Ex \Expect \expect",
        "P_bb": r"\P \PP \bbP \Prob \prob \pr",
        "R_bb": r"\R \RR \bbR \reals \Reals",
        "N_bb": r"\NN \bbN",
        "Z_bb": r"\Z \ZZ \bbZ",
        "Var": r"\Var \var",
        "Cov": r"\Cov \cov",
        "tr": r"\tr \Tr \trace",
        "diag": r"\diag",
        "epsilon": r"\eps",
        "d": r"\dd \dif",
    }
)

_RELATION_SPELLINGS = {
    "<": r"< \lt",
    ">": r"> \gt",
    "<=": r"<= ≤ ⩽ ≦ \le \leq \leqslant \leqq",
    ">=": r">= ≥ ⩾ ≧ \ge \geq \geqslant \geqq",
    "=": "= ==",
    "!=": r"!= ≠ \ne \neq",
    ":=": r":= ≔ ≜ \coloneqq \coloneq \triangleq \defeq \doteq \colonequals",
    "=:": r"=: ≕ \eqqcolon \eqcolon",
    "prec": r"\prec ≺",
    "preceq": r"\preceq \preccurlyeq ⪯ ≼",
    "succ": r"\succ ≻",
    "succeq": r"\succeq \succcurlyeq ⪰ ≽",
    "approx": r"\approx \simeq \thickapprox \approxeq ≈ ≃",
    "equiv": r"\equiv ≡",
    "propto": r"\propto ∝",
    "lesssim": r"\lesssim \lessapprox ≲",
    "gtrsim": r"\gtrsim \gtrapprox ≳",
    "asymp": r"\asymp ≍",
    "in": r"\in ∈",
    "notin": r"\notin ∉",
    "subset": r"\subset \subseteq \subsetneq ⊂ ⊆",
    "~": r"\sim \thicksim ∼",
    "->": r"-> → \to \rightarrow \longrightarrow \leftrightarrow ↔",
    "mapsto": r"\mapsto \longmapsto ↦",
    "assign": r"\gets \leftarrow \longleftarrow ←",
    "independent": r"\perp \bot \indep \Perp ⊥ ⫫ ⟂",
    "relation": r"\ll \gg ≪ ≫ \cong \supset \supseteq \supsetneq ⊃ ⊇ \ni \nmid \nleq \ngeq \nless \ngtr "
    r"\nsim \nsubseteq \sqsubseteq \models \vdash \uparrow \downarrow \nearrow \searrow \leadsto "
    r"\rightsquigarrow \hookrightarrow \rightharpoonup \gtrless \lessgtr",
}
_SEPARATOR_SPELLINGS = {
    ",": ",",
    ";": ";",
    ":": r": \colon \vcentcolon",
    ".": ".",
    "|": r"| ∣ \vert \mid \given",
    "||": r"\| ‖ ∥ \parallel \Vert",
    "for": r"\forall ∀",
    "exists": r"\exists \nexists ∃",
    "and": r"\land ∧",
    "or": r"\lor",
    "implies": r"\implies \Rightarrow \Longrightarrow \therefore ⇒ ⟹ =>",
    "impliedby": r"\impliedby \Leftarrow \Longleftarrow \because ⇐",
    "iff": r"\iff \Leftrightarrow \Longleftrightarrow ⇔ ⟺",
}
SYMBOLS = _invert(
    {
        **_RELATION_SPELLINGS,
        **_SEPARATOR_SPELLINGS,
        "+": "+",
        "-": "- − – ‐ ‑",
        "pm": r"\pm \mp ± ∓",
        "*": r"* · ⋅ × ∗ ∙ \cdot \times \ast \bullet \cdotp \centerdot",
        "/": r"/ ÷ ∕ ⁄ \div",
        "odot": r"\odot ⊙",
        "circ": r"\circ ∘",
        "otimes": r"\otimes ⊗",
        "oplus": r"\oplus ⊕",
        "mod": r"\bmod \mod \pmod",
        "cup": r"\cup \sqcup ∪",
        "cap": r"\cap ∩",
        "setminus": r"\setminus \backslash \smallsetminus ∖",
        "wedge": r"\wedge",
        "vee": r"\vee ∨",
        "^": "^ **",
        "_": "_",
        "!": "!",
        "%": r"\%",
        "'": r"' ′ ’ \prime",
        "...": r"... … ⋯ \dots \ldots \cdots \dotsc \dotsb \dotsm \hdots \vdots \ddots",
        "(": r"( \lparen",
        ")": r") \rparen",
        "[": r"[ \lbrack",
        "]": r"] \rbrack",
        "{": "{",
        "}": "}",
        r"\{": r"\{ \lbrace",
        r"\}": r"\} \rbrace",
        "|<": r"\lvert",
        "|>": r"\rvert",
        "||<": r"\lVert",
        "||>": r"\rVert",
        "⟨": r"\langle ⟨ 〈",
        "⟩": r"\rangle ⟩ 〉",
        "⌊": r"⌊ \lfloor",
        "⌋": r"⌋ \rfloor",
        "⌈": r"⌈ \lceil",
        "⌉": r"⌉ \rceil",
        "&": "&",
        "frac": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac",
        "binom": r"\binom \dbinom \tbinom",
        "over": r"\over",
        "choose": r"\choose",
        "root": r"\sqrt",
        "radical": "√",
        "sum": r"\sum ∑",
        "prod": r"\prod ∏",
        "integral": r"\int \iint \iiint ∫",
        "bigop": r"\bigcup \bigcap \bigoplus \bigotimes \bigvee \bigwedge \bigsqcup \oint \limsup \liminf",
        "partial": r"\partial ∂",
        "nabla": r"\nabla ∇ \triangledown \bigtriangledown",
        "infinity": r"\infty ∞",
        "emptyset": r"\emptyset \varnothing ∅",
        "negation": r"\neg \lnot ¬",
        "top": r"\top \intercal \transpose ⊤",
        "star": r"\star ⋆ ★",
        "dagger": r"\dagger \dag †",
        "underbrace": r"\underbrace \overbrace \underbracket \overbracket",
        "overset": r"\overset \stackrel",
        "underset": r"\underset",
        "buildrel": r"\buildrel",
        "xarrow": r"\xrightarrow \xlongequal \xRightarrow",
        "substack": r"\substack",
        "not": r"\not",
        "wrapper": r"\ensuremath \mathop \mathbin \mathrel \mathopen \mathclose",
    }
)

# Token kinds, by their role in the grammar.
NAME_KINDS = frozenset(("word", "name", "prose"))
ORDER_RELATIONS = frozenset((*SCALAR_COMPARATORS, *SEMIDEFINITE_COMPARATORS))
RELATIONS = frozenset(_RELATION_SPELLINGS)
SEPARATORS = frozenset(_SEPARATOR_SPELLINGS) | make_word_set("attribute iid determined as text quad row")
SUM_OPERATORS = make_word_set("+ - pm cup cap setminus oplus wedge vee mod")
PRODUCT_OPERATORS = make_word_set("* / odot circ otimes")
PREFIX_OPERATORS = make_word_set("function sum prod integral bigop nabla partial radical negation")
CLOSERS = {
    **{"(": ")", "[": "]", "{": "}", r"\{": r"\}", "⌊": "⌋", "⌈": "⌉", "⟨": "⟩"},
    **{"|<": "|>", "||<": "||>", "begin": "endarray"},
}
CLOSING_KINDS = frozenset(CLOSERS.values())

KEYWORDS = _invert(
    {
        "for": "for For forall",
        "in": "in",
        "subset": "subset",
        "and": "and",
        "or": "or",
        "as": "as",
        "implies": "implies",
        "infinity": "inf infinity oo",
        "independent": "independent",
        "iid": "iid i.i.d",
        "attribute": "random sequence function distribution "
        "symmetric psd invertible orthogonal convex concave",
        **{comparator: comparator for comparator in (*SEMIDEFINITE_COMPARATORS, "approx")},
    }
)
PHRASES = {
    **dict.fromkeys(
        ("for all", "For all", "for any", "for every", "for each", "if", "when", "whenever"), "for"
    ),
    **dict.fromkeys(("with", "such that"), "and"),
    **dict.fromkeys(("positive definite", "positive semidefinite"), "attribute"),
    **{"function of": "determined", "independent of": "independent", "given": "|"},
}
# In a paper, one of these words in `\text` is prose, and any other single word is a name.
CONNECTIVE_WORDS = make_word_set(
    "where with if otherwise else since by so then thus hence therefore when on is are at to of from over "
    "under but because while i.e e.g s.t a.s a.e w.p w.h.p o.w iff times"
)

RECIPROCALS = {"sec": "cos", "csc": "sin", "sech": "cosh", "csch": "sinh", "coth": "tanh"}
INVERSES = {name: f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}
# Names that are functions before a bracket, and variables elsewhere.
CALLABLE_NAMES = _invert({"H": "H", "gamma": "gamma Gamma", "KL": "KL kl D_KL d_KL"})
FUNCTION_WORDS = {
    **{name: str(name) for name in FUNCTIONS if name not in CALLABLE_NAMES},
    **{name: name for name in (*RECIPROCALS, "cot", "log10", "diff", "sum", "prod")},
    **{f"arc{name}": inverse for name, inverse in INVERSES.items()},
    **{"arsinh": "asinh", "arcosh": "acosh", "artanh": "atanh", "binom": "binomial"},
    **{"lg": "log2", "log_2": "log2", "log_10": "log10", "log_e": "ln"},
}
# Functions when written as a command or in an upright font. As plain words they can be variables.
OPERATOR_WORDS = make_word_set("det sup inf lim arg argmax argmin")
# Runs of letters that are one name even in LaTeX.
WHOLE_WORDS = make_word_set("simplex Ber Bernoulli Pr Var Cov TV KL indicator relent")

# Letters that name an integer where the notation leaves it open, as under a limit or a maximum.
INTEGER_LETTERS = make_word_set("i j k l m n d ell K M N T")
INDEX_LETTERS = make_word_set("i j k l m n t ell")
REAL_LETTERS = make_word_set("x y z")

# Values of `Expr.text` that record notation, for the printers.
# Left unwritten: a quantifier over a free index, the size of `I` or `0`, the `= 1` of an event.
IMPLICIT = "implicit"
FROBENIUS = "frobenius"  # the `norm` of a matrix

# A decorated letter is one name: its stem, accents, subscripts and marks, joined by `_` in that order.
FONTS = _invert(
    {
        "bf": r"\mathbf \boldsymbol \bm \pmb \bold \mathbfit \vb",
        "cal": r"\mathcal \mathscr",
        "bb": r"\mathbb \mathds \mathbbm \Bbb",
        "frak": r"\mathfrak",
        "": r"\mathrm \mathsf \mathit \mathtt \mathnormal",
    }
)
FONT_SWITCHES = {r"\bf": "bf", r"\cal": "cal"}
ACCENTS = FONTS | _invert(
    {
        "tilde": "\\tilde \\widetilde \u0303",
        "hat": "\\hat \\widehat \u0302",
        "bar": "\\bar \\overline \\widebar \u0304 \u0305",
        "under": r"\underline",
        "check": r"\check \widecheck",
        "dot": r"\dot",
        "ddot": r"\ddot",
        "breve": r"\breve",
        "vec": r"\vec \overrightarrow",
    }
)
MARKS = {
    "*": "star",
    "star": "star",
    "+": "plus",
    "-": "minus",
    "'": "prime",
    "dagger": "dagger",
    "circ": "circ",
}

THIN_SPACES = {"\\,", "\\:", "\\;", "\\>", "\\ ", "\\\n", "~", r"\thinspace", r"\enspace", "\u2009"}
WIDE_SPACES = {r"\quad", r"\qquad", r"\hfill"}
_IGNORED_COMMANDS = make_word_set(
    "displaystyle textstyle scriptstyle scriptscriptstyle limits nolimits nonumber notag qedhere "
    "mathord mathinner boxed allowbreak smash mathclap mathllap mathrlap "
    "lefteqn shoveleft shoveright MoveEqLeft relax xspace nobreak hline strut mathstrut protect pause small "
    "footnotesize scriptsize tiny normalsize large Large qed negthinspace negmedspace negthickspace it"
)
IGNORED = {"$", r"\(", r"\)", r"\[", r"\]", r"\!", r"\/", "\u200b", "\u2061", "\u2062", "\ufeff"} | {
    f"\\{name}" for name in _IGNORED_COMMANDS
}

# Why a statement rejects a mathematical symbol that a paper may contain.
UNSUPPORTED_SYMBOLS = _invert(
    {
        "stands for two values: state each case by itself": r"\pm \mp ± ∓",
        "is not exact: state a bound on the difference": r"\propto \cong",
        "hides a constant: state the constant": r"\ll \gg ≪ ≫",
        "is outside the language: write `\\lim` if the limit exists": r"\limsup \liminf",
        "is outside the language: every variable is universally quantified": r"\exists ∃",
    }
)

SUPERSCRIPTS = dict(zip("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾ⁿⁱᵏᵐˣᵗᵀ", "0123456789+-()nikmxtT", strict=True))
SUBSCRIPTS = dict(zip("₀₁₂₃₄₅₆₇₈₉₊₋ₐₑₓₖₘₙₚₛₜᵢⱼ", "0123456789+-aexkmnpstij", strict=True))
