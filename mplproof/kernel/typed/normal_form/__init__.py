"""The normal form of a typed expression: a polynomial in scalar atoms and words of array factors.

Wherever an expression and its subterms have finite values, its normal form has the same value, and the
subterms of the normal form have finite values too. Equal values can have different normal forms.
"""
