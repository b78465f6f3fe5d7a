"""The meanings that every document starts with, and those that well-known packages add."""

from functools import cache

from mplproof.documents.commands import conditionals, definitions, environments, layout, overlays
from mplproof.documents.expander import Expander
from mplproof.documents.macros import Alias, Meaning, Primitive
from mplproof.documents.tokens import Token, make_command_set, tokenize

# Macros of LaTeX and common packages, and fallbacks for macros that nearly all authors define alike.
_STANDARD_MACROS = r"""
\NewDocumentCommand\abs{s m}{\left|#2\right|} \NewDocumentCommand\norm{s m}{\left\|#2\right\|}
\def\R{\mathbb{R}} \def\N{\mathbb{N}} \def\Z{\mathbb{Z}}
\def\mleft{\left} \def\mright{\right} \def\lparen{(} \def\rparen{)} \def\vcentcolon{:} \def\hiderel#1{#1}
\def\hdots{\ldots} \def\dotsm{\cdots} \def\Vec{\vec} \def\uppi{\pi} \def\operatornamewithlimits{\operatorname}
\def\texorpdfstring#1#2{#1} \def\mathchoice#1#2#3#4{#1} \def\splitfrac#1#2{#1#2} \def\splitdfrac#1#2{#1#2}
\def\empty{} \def\@empty{} \def\space{ } \def\unexpanded#1{#1} \def\require#1{}
\def\@firstofone#1{#1} \def\@firstoftwo#1#2{#1} \def\@secondoftwo#1#2{#2}
\def\@gobble#1{} \def\@gobbletwo#1#2{}
\def\@namedef#1{\expandafter\def\csname#1\endcsname} \def\@nameuse#1{\csname#1\endcsname}
\let\csdef\@namedef \let\csuse\@nameuse \def\csgdef#1{\expandafter\gdef\csname#1\endcsname}
\def\undef#1{\let#1\undefined} \def\ifdefempty#1{\expandafter\ifblank\expandafter{#1}}
\def\newbool#1{\expandafter\newif\csname if#1\endcsname} \let\newboolean\newbool
\let\providebool\newbool \let\provideboolean\newbool
\def\setbool#1#2{\csname#1#2\endcsname} \let\setboolean\setbool
\def\booltrue#1{\setbool{#1}{true}} \def\boolfalse#1{\setbool{#1}{false}}
\def\newtoggle#1{\newbool{toggle@#1}} \let\providetoggle\newtoggle \def\settoggle#1{\setbool{toggle@#1}}
\def\toggletrue#1{\settoggle{#1}{true}} \def\togglefalse#1{\settoggle{#1}{false}}
"""
_BRAKET_MACROS = r"""
\def\bra#1{\left\langle#1\right|} \def\ket#1{\left|#1\right\rangle} \def\braket#1{\left\langle#1\right\rangle}
\def\set#1{\left\{#1\right\}} \let\Bra\bra \let\Ket\ket \let\Braket\braket \let\Set\set
"""
_COMMATH_MACROS = r"""
\def\define@fence#1#2#3{\DeclareDocumentCommand#1{o m}{\left#2##2\right#3}}
\define@fence\abs|| \define@fence\envert|| \define@fence\norm\|\| \define@fence\enVert\|\|
\define@fence\del() \define@fence\sbr[] \define@fence\cbr\{\} \define@fence\set\{\} \define@fence\eval.|
\define@fence\intoo() \define@fence\intcc[] \define@fence\intoc(] \define@fence\intco[)
\def\dif{\mathrm{d}}
\def\define@derivative#1#2{\DeclareDocumentCommand#1{o m m}{%
  \IfValueTF{##1}{\frac{#2^{##1}##2}{#2##3^{##1}}}{\frac{#2##2}{#2##3}}}}
\define@derivative\od\dif \let\tod\od \let\dod\od \define@derivative\pd\partial \let\tpd\pd \let\dpd\pd
"""
_PHYSICS_MACROS = r"""
\def\define@fence#1#2#3{\DeclareDocumentCommand#1{t\big t\Big t\bigg t\Bigg s m}{\left#2##6\right#3}}
\define@fence\abs|| \define@fence\vqty|| \define@fence\norm\|\| \let\absolutevalue\abs
\define@fence\pqty() \define@fence\bqty[] \define@fence\Bqty\{\}
\DeclareDocumentCommand\qty{t\big t\Big t\bigg t\Bigg}{%
  \@ifnextchar({\qty@round}{\@ifnextchar[{\qty@square}{\@ifnextchar|{\qty@bars}{\Bqty}}}}
\DeclareDocumentCommand\qty@round{r()}{\left(#1\right)} \DeclareDocumentCommand\qty@square{o}{\left[#1\right]}
\DeclareDocumentCommand\qty@bars{r||}{\left|#1\right|} \let\quantity\qty
\def\define@derivative#1#2{\DeclareDocumentCommand#1{s o m g g}{%
  \IfValueTF{##5}{\frac{#2^2##3}{#2##4#2##5}}{%
    \frac{#2\IfValueT{##2}{^{##2}}\IfValueT{##4}{##3}}{#2\IfValueTF{##4}{##4}{##3}\IfValueT{##2}{^{##2}}}}}}
\define@derivative\dv{\mathrm{d}} \let\derivative\dv \define@derivative\pdv\partial \let\partialderivative\pdv
\DeclareDocumentCommand\dd{o g}{\mathrm{d}\IfValueT{#1}{^{#1}}\IfValueT{#2}{#2}} \let\differential\dd
\DeclareDocumentCommand\order{s m}{\mathcal{O}\left(#2\right)}
\DeclareDocumentCommand\eval{s g}{\IfValueTF{#2}{\left.#2\right|}{\evaluated}}
\DeclareDocumentCommand\vb{s m}{\mathbf{#2}} \DeclareDocumentCommand\va{s m}{\vec{#2}}
\DeclareDocumentCommand\vu{s m}{\hat{\mathbf{#2}}} \def\vdot{\cdot} \def\cross{\times}
\DeclareDocumentCommand\grad{g}{\nabla\IfValueT{#1}{#1}} \let\gradient\grad
\def\div{\operatorname{div}} \def\curl{\operatorname{curl}} \def\divisionsymbol{/} \def\flatfrac#1#2{#1/#2}
\def\tr{\operatorname{tr}} \def\Tr{\operatorname{Tr}} \let\trace\tr \def\rank{\operatorname{rank}}
\def\erf{\operatorname{erf}}
\DeclareDocumentCommand\bra{s m}{\left\langle#2\right|}
\DeclareDocumentCommand\ket{s m}{\left|#2\right\rangle}
\DeclareDocumentCommand\braket{s m g}{\left\langle#2\middle|\IfValueTF{#3}{#3}{#2}\right\rangle}
\DeclareDocumentCommand\ketbra{s m g}{\ket{#2}\bra{\IfValueTF{#3}{#3}{#2}}} \let\dyad\ketbra \let\op\ketbra
\DeclareDocumentCommand\mel{s m m m}{\left\langle#2\middle|#3\middle|#4\right\rangle}
\DeclareDocumentCommand\expval{s m g}{\IfValueTF{#3}{\mel{#3}{#2}{#3}}{\left\langle#2\right\rangle}}
\let\ip\braket \let\innerproduct\braket \let\ev\expval \let\matrixel\mel
\DeclareDocumentCommand\comm{s m m}{\left[#2,#3\right]} \let\commutator\comm
\DeclareDocumentCommand\qq{s m}{\quad\text{#2}\quad} \def\qc{,\quad} \def\qand{\qq{and}} \def\qif{\qq{if}}
\def\qor{\qq{or}} \def\qfor{\qq{for}} \def\qthen{\qq{then}} \def\qsince{\qq{since}}
\def\pmqty#1{\begin{pmatrix}#1\end{pmatrix}} \def\bmqty#1{\begin{bmatrix}#1\end{bmatrix}}
\DeclareDocumentCommand\mqty{d() o}{\IfValueTF{#1}{\pmqty{#1}}{\IfValueTF{#2}{\bmqty{#2}}{\matrixquantity}}}
"""
_PACKAGE_MACROS = {"braket": _BRAKET_MACROS, "commath": _COMMATH_MACROS, "physics": _PHYSICS_MACROS}
_PHYSICS_FUNCTIONS = make_command_set(
    "sin cos tan cot sec csc sinh cosh tanh coth arcsin arccos arctan log ln"
)


def _run_definitions(meanings: dict[str, Meaning], source: str) -> dict[str, Meaning]:
    """Return the meanings that the TeX code `source` defines, starting from `meanings`."""
    expander = Expander(meanings)
    expander.expand(tokenize(source, ""))
    return {name: meaning for name, meaning in expander.meanings.items() if expander.is_user_defined(name)}


@cache
def get_standard_meanings() -> dict[str, Meaning]:
    """Return the meanings that do not depend on a package or on the file system."""
    meanings: dict[str, Meaning] = {r"\finish environment": Primitive(environments.finish_environment)}
    for module in (conditionals, definitions, environments, layout, overlays):
        meanings |= module.COMMANDS.primitives
    meanings |= {rf"\begin {name}": environments.HIDDEN for name in environments.HIDDEN_ENVIRONMENTS}
    return meanings | _run_definitions(meanings, _STANDARD_MACROS)


def get_markdown_meanings() -> dict[str, Meaning]:
    """Return the meanings for MathJax and KaTeX, in which `\\empty` is a symbol."""
    return get_standard_meanings() | {r"\empty": Alias(r"\emptyset")}


def get_package_meanings(package: str) -> dict[str, Meaning]:
    """Return the meanings that `package` adds; none if it is not one of the known packages."""
    return _load_package(package) if package in _PACKAGE_MACROS else {}


@cache
def _load_package(package: str) -> dict[str, Meaning]:
    meanings = _run_definitions(get_standard_meanings(), _PACKAGE_MACROS[package])
    if package == "physics":
        meanings |= dict.fromkeys(_PHYSICS_FUNCTIONS, Primitive(_print_function_power, is_redefinable=True))
    return meanings


def _print_function_power(expander: Expander, command: Token) -> None:
    """In the physics package, `\\sin[2](x)` prints a power, and `\\sin[x]` prints brackets."""
    expander.output.append(command)
    if (option := expander.stream.read_optional(nested=True)) is not None:
        is_power = expander.stream.peek_nonspace() == "("
        opening, closing = (("^", "{"), "}") if is_power else (("[",), "]")
        expander.stream.push(
            [*command.derive_tokens(*opening), *option, *command.derive_tokens(closing)], command
        )
