"""The codes of the caveats that elaborating a paper's formula can give, by what they put in doubt."""

# The formula was not read: it has no expression.
UNREAD_CODES = {
    "syntax-error": "its brackets or operators cannot be parsed",
    "inexact-relation": "its relation is no equation, inequality or membership",
    "asymptotic": "it has O(.) in a form that has no exact reading",
    "ill-typed": "no assignment of types fits it",
}
# The reading is more general than the formula: a proof holds for the formula, and a counterexample may not.
GENERALIZING_CODES = {
    "uninterpreted-term": "a term was read as an arbitrary value",
    "unknown-macro": "a command that is not defined was read as a name",
    "unknown-set": "a set of which nothing is known was read as any finite set",
    "implicit-range": "a sum, an integral or an extremum does not give its range",
    "implicit-dependence": "a derivative is of a name that does not show its variable",
    "function-as-value": "a name stands both for a function or a set and for a value",
    "density-notation": "each of `p(x)`, `p(y)` and `p(x | y)` was read as a function of its own",
    "partial-expectation": "an expectation has a subscript, which names a distribution or a condition",
    "guessed-random": "the spelling decided which names are random",
    "guessed-shape": "the spelling decided which names are vectors or matrices",
    "assumed-function": "a letter was read as the standard function of that name",
    "asymptotic-variable": "the variable that grows in O(.) is not stated",
    "tuple-as-vector": "a list in brackets was read as a vector",
}
# The reading is a special case of the formula: a counterexample holds for the formula, and a proof may not.
SPECIALIZING_CODES = {
    "scalar-fallback": "its vectors and matrices fit no shapes, and were read as numbers",
}
# The formula may mean something else.
AMBIGUOUS_CODES = {
    "ambiguous-reading": "it has more readings than were returned",
    "ambiguous-braces": "braces that print nothing decide how far a script or a factor reaches",
    "ambiguous-script": "a script has several digits and no braces",
    "ambiguous-row": "a row may continue the previous one, or start a new formula",
    "ambiguous-operator": "an operator such as `\\wedge` or an evaluation bar has more than one use",
}
